package storetest

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

func aWriteFollowsVersions(s subject) {
	const big = math.MaxInt64 - 1 // No float64 tells it from its neighbours.
	write := func(replaces, version int64, state string) store.Swap {
		return store.Swap{Row: store.Row{ID: store.ID{Name: "task"}, Version: version, State: state}, Replaces: replaces}
	}
	first, second := write(0, big, "first"), write(big, 7, "second")
	assert.Equal(s, []bool{false}, s.swap(second), "there is no row to replace")
	assert.Empty(s, s.get(first.Row))

	s.apply(first)
	assert.Equal(s, []bool{false}, s.swap(write(0, 2, "rival")), "there is a row")
	assert.Equal(s, []bool{false}, s.swap(write(big+1, 3, "near miss")))
	assert.Equal(s, []store.Row{first.Row}, s.replica().get(first.Row, newRow("missing", "")))

	s.apply(second)
	assert.Equal(s, []bool{false}, s.swap(write(big, 4, "too late")))
	assert.Equal(s, []store.Row{second.Row}, s.get(first.Row), "a version need not rise")
}

func aNewRowMayBeTooLate(s subject) {
	now := s.now()
	late := func(key string) store.Swap { return store.Swap{Row: newRow("late", key), Before: now} }
	early := func(key string) store.Swap { return store.Swap{Row: newRow("early", key), Before: now.Add(time.Hour)} }
	assert.Equal(s, []bool{false}, s.swap(late("a")))
	assert.Equal(s, []bool{true}, s.swap(early("a")))
	assert.Equal(s, []bool{false, true, true}, s.swap(late("b"), early("b"), store.Swap{Row: newRow("any time", "")}))

	rival := early("a")
	rival.Version++
	assert.Equal(s, []bool{false}, s.swap(rival), "there is a row")
	rival.Before = now
	assert.Equal(s, []bool{false, false}, s.swap(rival, late("c")))
	assert.Empty(s, s.list(store.ListQuery{Name: "late", Limit: plenty}))
	assert.Equal(s, []store.Row{early("a").Row, early("b").Row}, s.list(store.ListQuery{Name: "early", Limit: plenty}))

	// A database may need another statement for this condition, which must take any value too.
	for i, text := range oddTexts() {
		row := store.Row{
			ID: store.ID{Name: text, Key: text}, Version: math.MaxInt64 - 1, Queue: "q" + text, Due: past(i), Failed: true, OwedSince: past(i),
			State: strings.Repeat(text, 1000), Data: `"` + strings.Repeat("語", 2000*i) + `"`,
		}
		s.apply(store.Swap{Row: row, Before: now.Add(time.Hour)})
		assert.Equal(s, []store.Row{row}, s.get(row))
	}
}

func aWriteReplacesEveryField(s subject) {
	bare := store.Row{ID: store.ID{Name: "mail", Key: "a"}, Version: 1}
	s.insert(bare)
	assert.Equal(s, []store.Row{bare}, s.get(bare))

	full := store.Row{ID: bare.ID, Version: 2, Queue: "q", Due: past(1), Failed: true, OwedSince: past(2), State: "state", Data: "[1]"}
	s.apply(store.Swap{Row: full, Replaces: 1})
	assert.Equal(s, []store.Row{full}, s.get(bare))
	assert.Equal(s, []store.Row{full}, s.list(store.ListQuery{Name: "mail", Failed: true, Limit: plenty}))

	moved := rewrite(full)
	moved.Queue, moved.Due, moved.OwedSince = "other", past(3), past(4)
	s.apply(moved)
	assert.Equal(s, []time.Time{{}, past(3)}, s.peek("q", "other"))
	assert.Equal(s, past(4), s.owed("mail"))

	bare.Version = 4
	s.apply(store.Swap{Row: bare, Replaces: moved.Version})
	assert.Equal(s, []store.Row{bare}, s.list(store.ListQuery{Name: "mail", Limit: plenty}))
	assert.Empty(s, s.list(store.ListQuery{Name: "mail", Failed: true, Limit: plenty}))
	assert.Equal(s, []time.Time{{}}, s.peek("other"))
	assert.Zero(s, s.owed("mail"))
}

func aWriteMayKeepTheData(s subject) {
	row := newRow("mail", "a")
	keep := rewrite(row)
	keep.KeepData, keep.State, keep.Data = true, "new state", `"ignored"`
	assert.Equal(s, []bool{false}, s.swap(keep))

	s.insert(row)
	s.apply(keep)
	want := keep.Row
	want.Data = row.Data
	assert.Equal(s, []store.Row{want}, s.get(row))
}

func aRemovalLeavesNothing(s subject) {
	row := waiting("a", "q", past(0))
	row.Failed, row.OwedSince = true, past(0)
	assert.Equal(s, []bool{false}, s.swap(removal(row)), "there is no row to remove")
	s.insert(row)
	assert.Equal(s, []bool{false}, s.swap(removal(rewrite(row).Row)), "the version is another")
	assert.Equal(s, []store.Row{row}, s.get(row))

	s.apply(store.Swap{Row: store.Row{ID: row.ID, Version: 2}, Replaces: 1, Remove: true})
	assertUnseen(s, row)
	assert.Equal(s, []bool{false}, s.swap(rewrite(row)), "a late write does not bring it back")

	again := store.Row{ID: row.ID, Version: 3}
	s.insert(again)
	assert.Equal(s, []store.Row{again}, s.get(row))
}

// assertUnseen checks that no call finds the row, nor any other of its name or queue.
func assertUnseen(s subject, row store.Row) {
	s.Helper()
	assert.Empty(s, s.get(row))
	assert.Empty(s, s.list(store.ListQuery{Name: row.Name, Limit: plenty}))
	assert.Empty(s, s.list(store.ListQuery{Name: row.Name, Failed: true, Limit: plenty}))
	assert.Zero(s, s.owed(row.Name))
	assert.Equal(s, []time.Time{{}}, s.peek(row.Queue))
	assert.Empty(s, s.queued(store.QueueQuery{Queue: row.Queue, Limit: plenty}))
	assert.Zero(s, s.claim(request(row.Queue, plenty)))
}

func aWriteClearsTheClaim(s subject) {
	row := waiting("a", "q", past(0))
	forged := row
	forged.ClaimedAt, forged.Holder = past(1), "nobody"
	s.insert(forged)
	assert.Equal(s, []store.Row{row}, s.get(row))

	for _, keepData := range []bool{false, true} {
		claimed := s.claim(request("q", 1)).Rows
		require.Len(s, claimed, 1)
		back := rewrite(claimed[0])
		back.Queue, back.Due, back.KeepData = row.Queue, row.Due, keepData
		s.apply(back)
		row.Version = back.Version
		assert.Equal(s, []store.Row{row}, s.get(row))
		assert.Equal(s, []time.Time{{}}, s.peek(store.Running))
	}
}

func aBatchIsAppliedSwapBySwap(s subject) {
	assert.Empty(s, s.swap())
	assert.Empty(s, s.get())

	changed, kept, removed, stale, taken := newRow("z", "1"), newRow("y", ""), newRow("x", "1"), newRow("z", "2"), newRow("", "1")
	s.insert(changed, kept, removed, stale, taken)
	added, missing := newRow("x", "2"), newRow("y", "1")
	change, keep := rewrite(changed), rewrite(kept)
	change.Data, keep.Data, keep.KeepData = "[2]", "", true

	written := s.swap(change, removal(rewrite(stale).Row), store.Swap{Row: added}, store.Swap{Row: rewrite(taken).Row},
		removal(removed), rewrite(missing), keep)
	assert.Equal(s, []bool{true, false, true, false, true, false, true}, written)
	assert.Equal(s, []store.Row{taken, added, rewrite(kept).Row, change.Row, stale}, s.get(changed, kept, removed, stale, taken, added, missing))
}

type unknownTx struct{}

func (unknownTx) IsTransaction() {}

func anUnknownTransactionIsRefused(s subject) {
	row := newRow("mail", "a")
	_, err := s.store.Put(s.Context(), s.namespace, unknownTx{}, []store.Swap{{Row: row}})
	assert.ErrorIs(s, err, errors.ErrUnsupported)
	_, _, err = s.store.Get(s.Context(), s.namespace, unknownTx{}, []store.ID{row.ID})
	assert.ErrorIs(s, err, errors.ErrUnsupported)
	assert.Empty(s, s.get(row))
}

func listFollowsTheKeys(s subject) {
	rows := []store.Row{newRow("mail", ""), waiting("a", "q", past(9)), waiting("b", "q", past(1)), newRow("mail", "bb"), newRow("mail", "c")}
	rows[1].Failed, rows[4].Failed = true, true
	s.insert(rows[4], rows[2], rows[0], rows[3], rows[1], newRow("mai", "z"), newRow("mail2", ""), newRow("", "a"))

	assert.Equal(s, rows, s.list(store.ListQuery{Name: "mail", Limit: plenty}))
	assert.Equal(s, rows[2:4], s.list(store.ListQuery{Name: "mail", From: "b", Limit: 2}))
	assert.Equal(s, rows[3:], s.list(store.ListQuery{Name: "mail", From: "ba", Limit: plenty}))
	assert.Empty(s, s.list(store.ListQuery{Name: "mail", From: "d", Limit: plenty}))
	assert.Empty(s, s.list(store.ListQuery{Name: "mail"}), "the limit is zero")
	assert.Equal(s, []store.Row{newRow("", "a")}, s.list(store.ListQuery{Limit: plenty}))

	assert.Equal(s, []store.Row{rows[1], rows[4]}, s.list(store.ListQuery{Name: "mail", Failed: true, Limit: 2}))
	assert.Equal(s, rows[4:], s.list(store.ListQuery{Name: "mail", From: "b", Failed: true, Limit: 1}))
}

func owedGivesTheEarliest(s subject) {
	first, second, other := newRow("mail", "z"), newRow("mail", ""), newRow("mail2", "")
	first.OwedSince, second.OwedSince, other.OwedSince = past(1), past(2), past(0)
	s.insert(newRow("mail", "owes nothing"))
	assert.Zero(s, s.owed("mail"))

	s.insert(second, first, other)
	assert.Equal(s, past(1), s.owed("mail"))
	assert.Zero(s, s.owed(""))
	s.apply(removal(first))
	assert.Equal(s, past(2), s.owed("mail"))
}

func aPairIsAppliedWhole(s subject) {
	from := func(key string) store.Row { return newRow("old", key) }
	to := func(key string) store.Row { return newRow("new", key) }
	move := func(key string) [2]store.Swap { return [2]store.Swap{rewrite(from(key)), {Row: to(key)}} }
	swapPairs := func(pairs ...[2]store.Swap) []bool {
		written, err := s.store.SwapPairs(s.Context(), s.namespace, pairs)
		require.NoError(s, err)
		return written
	}
	s.insert(from("a"), from("b"), from("taken"), to("taken"))

	assert.Equal(s, []bool{false}, swapPairs(move("taken")))
	assert.Equal(s, []store.Row{from("taken")}, s.get(from("taken")), "the first swap is not applied without the second")
	assert.Equal(s, []bool{true, false, true}, swapPairs(move("b"), move("missing"), move("a")))
	assert.Equal(s, []store.Row{to("a"), to("b"), rewrite(from("a")).Row}, s.replica().get(to("a"), to("b"), to("missing"), from("a")))

	assert.Equal(s, []bool{true}, swapPairs([2]store.Swap{removal(from("taken")), rewrite(to("taken"))}))
	assert.Equal(s, []store.Row{rewrite(to("taken")).Row}, s.get(from("taken"), to("taken")))
}
