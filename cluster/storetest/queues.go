package storetest

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

func theClockIsInMicroseconds(s subject) {
	before := s.now()
	require.NotZero(s, before)
	row := newRow("task", "")
	s.insert(row)
	for _, ids := range [][]store.ID{nil, {{Name: "missing"}}, {row.ID}} {
		now, _, err := s.store.Get(s.Context(), s.namespace, nil, ids)
		require.NoError(s, err)
		assert.WithinRange(s, now, before, s.now())
		assert.Zero(s, now.Nanosecond()%1000)
	}
	now, _, err := s.store.Peek(s.Context(), s.namespace, []string{"q"})
	require.NoError(s, err)
	assert.WithinRange(s, now, before, s.now())
	assert.Zero(s, now.Nanosecond()%1000)
}

func peekGivesTheEarliestOfEachQueue(s subject) {
	later := s.now().Add(time.Hour)
	s.insert(waiting("a", "due", past(2)), waiting("b", "due", past(1)), waiting("c", "due", later), waiting("d", "ahead", later))
	assert.Equal(s, []time.Time{past(1), {}, later, past(1)}, s.peek("due", "empty", "ahead", "due"))
	assert.Empty(s, s.peek())
}

func aClaimMovesRowsToRunning(s subject) {
	before := s.now()
	mail, task, other := waiting("a", "q", before), newRow("task", ""), waiting("b", "other", past(0))
	mail.Failed, mail.OwedSince = true, past(5)
	task.Queue, task.Due = "q", past(0)
	s.insert(mail, task, other)

	ask := request("q", plenty)
	ask.Lease += time.Microsecond
	claimed := s.claim(ask)
	require.Len(s, claimed.Rows, 2)
	assert.Zero(s, claimed.Next, "nothing is left in the queue")
	for i, want := range []store.Row{mail, task} {
		at := claimed.Rows[i].ClaimedAt
		assert.WithinRange(s, at, before, s.now())
		assert.Zero(s, at.Nanosecond()%1000)
		want.Version, want.Holder, want.ClaimedAt = ask.Version, ask.Holder, at
		want.Queue, want.Due = store.Running, at.Add(ask.Lease)
		assert.Equal(s, want, claimed.Rows[i])
	}

	assert.Equal(s, claimed.Rows, s.replica().get(mail, task))
	assert.Equal(s, claimed.Rows, sorted(s.queued(store.QueueQuery{Queue: store.Running, Limit: plenty})))
	assert.Equal(s, claimed.Rows[:1], s.list(store.ListQuery{Name: "mail", Failed: true, Limit: plenty}))
	assert.Equal(s, past(5), s.owed("mail"))
	assert.Equal(s, []time.Time{{}, other.Due}, s.peek("q", "other"))
	assert.WithinRange(s, s.peek(store.Running)[0], before.Add(ask.Lease), s.now().Add(ask.Lease))
	assert.Equal(s, []bool{false}, s.swap(rewrite(mail)), "the claim has changed the version")
}

func aClaimTakesTheEarliest(s subject) {
	soon := s.now().Add(time.Hour)
	s.insert(waiting("a", "q", past(3)), waiting("b", "q", past(1)), waiting("c", "q", past(4)), waiting("d", "q", past(2)), waiting("e", "q", past(4)),
		waiting("far", "q", soon.Add(time.Microsecond)), waiting("soon", "q", soon), waiting("sooner", "other", soon.Add(-time.Minute)))
	assert.Empty(s, s.claim(request("q", 0)).Rows)

	full := s.claim(request("q", 2))
	assert.Equal(s, []string{"b", "d"}, keysOf(full.Rows))
	assert.Contains(s, []time.Time{{}, soon}, full.Next)

	rest := s.claim(request("q", 4))
	assert.Equal(s, []string{"a", "c", "e"}, keysOf(rest.Rows))
	assert.Equal(s, soon, rest.Next)
	assert.Equal(s, store.Claimed{Next: soon}, s.claim(request("q", 4)))
}

func aClaimMayBeginAtATime(s subject) {
	soon := s.now().Add(time.Hour)
	s.insert(waiting("before", "q", past(1)), waiting("on", "q", past(2)), waiting("past", "q", past(3)), waiting("soon", "q", soon))
	ask := request("q", plenty)
	ask.From = past(2)
	claimed := s.claim(ask)
	assert.Subset(s, keysOf(claimed.Rows), []string{"on", "past"})
	assert.Equal(s, soon, claimed.Next)

	rest := s.claim(request("q", plenty))
	assert.ElementsMatch(s, []string{"before", "on", "past"}, keysOf(append(claimed.Rows, rest.Rows...)))
}

func aClaimIsDueAfterItsLease(s subject) {
	s.insert(waiting("ended", "q", past(1)), waiting("held", "q", past(2)))
	brief := request("q", 1)
	brief.Lease = 0
	s.claim(brief)
	s.claim(request("q", 1))
	assert.Equal(s, []string{"ended"}, keysOf(s.queued(store.QueueQuery{Queue: store.Running, Until: s.now(), Limit: plenty})))

	again := store.ClaimRequest{Queue: store.Running, Limit: plenty, Version: 9, Holder: "another", Lease: time.Hour}
	taken := s.claim(again).Rows
	require.Equal(s, []string{"ended"}, keysOf(taken))
	assert.Equal(s, "another", taken[0].Holder)
	assert.Len(s, s.queued(store.QueueQuery{Queue: store.Running, Limit: plenty}), 2)
	assert.Empty(s, s.queued(store.QueueQuery{Queue: store.Running, Until: s.now(), Limit: plenty}))
}

func queuedGivesTheEarliest(s subject) {
	rows := []store.Row{waiting("d", "q", past(1)), waiting("c", "q", past(2)), waiting("b", "q", past(3)), waiting("a", "q", s.now().Add(time.Hour))}
	rows[0].Name, rows[2].Name = "mail2", "task"
	s.insert(rows[2], rows[0], rows[3], rows[1], waiting("e", "other", past(0)))

	assert.Equal(s, rows, s.queued(store.QueueQuery{Queue: "q", Limit: plenty}))
	assert.Equal(s, rows[:3], s.queued(store.QueueQuery{Queue: "q", Limit: 3}))
	assert.Equal(s, rows[:2], s.queued(store.QueueQuery{Queue: "q", Until: past(2), Limit: plenty}))
	assert.Empty(s, s.queued(store.QueueQuery{Queue: "q"}), "the limit is zero")

	assert.Equal(s, []store.Row{rows[1], rows[3]}, s.queued(store.QueueQuery{Queue: "q", Name: "mail", Limit: 2}))
	assert.Equal(s, rows[1:2], s.queued(store.QueueQuery{Queue: "q", Name: "mail", Limit: 1}))
	assert.Equal(s, rows[1:2], s.queued(store.QueueQuery{Queue: "q", Name: "mail", Until: past(3), Limit: plenty}))
	assert.Empty(s, s.queued(store.QueueQuery{Queue: "q", Name: "mai", Limit: plenty}))
}

func aRowNeedsAQueueAndATimeToBeDue(s subject) {
	rows := []store.Row{waiting("no queue", "", past(0)), waiting("no time", "q", time.Time{})}
	s.insert(rows...)
	for _, queue := range []string{"", "q"} {
		assert.Equal(s, []time.Time{{}}, s.peek(queue))
		assert.Empty(s, s.queued(store.QueueQuery{Queue: queue, Limit: plenty}))
		assert.Zero(s, s.claim(request(queue, plenty)))
	}
	assert.Equal(s, rows, s.get(rows...))

	s.insert(waiting("due", "q", past(1)))
	assert.Equal(s, []time.Time{past(1)}, s.peek("q"))
}

func queuesAreNamedInOrder(s subject) {
	queues := func(after string, limit int) []string {
		names, err := s.store.Queues(s.Context(), s.namespace, after, limit)
		require.NoError(s, err)
		return names
	}
	assert.Empty(s, queues("", plenty))
	emptied := waiting("gone", "b", past(1))
	s.insert(waiting("1", "a", past(1)), waiting("2", "a", past(2)), waiting("3", "é", past(1)), waiting("4", "a ", past(1)),
		waiting("5", "B", s.now().Add(time.Hour)), waiting("6", "", past(1)), emptied)
	s.apply(removal(emptied))
	assert.Equal(s, []string{"B", "a", "a ", "é"}, queues("", plenty))
	assert.Equal(s, []string{"B", "a"}, queues("", 2))
	assert.Equal(s, []string{"a ", "é"}, queues("a", 2))
}

func aCountStopsAtItsLimit(s subject) {
	count := func(query store.CountQuery) int {
		n, err := s.store.Count(s.Context(), s.namespace, query)
		require.NoError(s, err)
		return n
	}
	failed, elsewhere := waiting("failed", "other", past(1)), newRow("mail2", "failed")
	failed.Failed, elsewhere.Failed = true, true
	s.insert(waiting("1", "q", past(1)), waiting("2", "q", past(2)), waiting("3", "q", past(2)),
		waiting("later", "q", s.now().Add(time.Hour)), waiting("never", "q", time.Time{}), failed, elsewhere)
	assert.Equal(s, 3, count(store.CountQuery{Queue: "q", Limit: plenty}))
	assert.Equal(s, 2, count(store.CountQuery{Queue: "q", Limit: 2}))
	assert.Equal(s, 1, count(store.CountQuery{FailedOf: "mail", Limit: plenty}))
	assert.Zero(s, count(store.CountQuery{Queue: "empty", Limit: plenty}))
}

func aCountMayBeOfLaterRows(s subject) {
	later := s.now().Add(time.Hour)
	s.insert(waiting("a", "q", past(0)), waiting("b", "q", later), waiting("c", "q", later), waiting("d", "other", later), waiting("e", "q", time.Time{}))
	assert.Equal(s, 2, s.count(store.CountQuery{Queue: "q", Later: true, Limit: plenty}))
	assert.Equal(s, 1, s.count(store.CountQuery{Queue: "q", Later: true, Limit: 1}))
}
