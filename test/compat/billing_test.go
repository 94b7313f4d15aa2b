package compat

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// A debt is a run that a dump owes.
type debt struct {
	Name, Key string
	// Scheduled is zero for a manual run, whose time no report gives.
	Scheduled              time.Time
	Attempt, Shard, Shards int
	Manual, Backfill       bool
}

func (c call) debt() debt {
	d := debt{c.Name, c.Key, c.Scheduled, c.Attempt, c.Shard, c.Shards, c.Manual, c.Backfill}
	if c.Manual {
		d.Scheduled = time.Time{}
	}
	return d
}

// owedAtOnce gives the runs that the namespace Billing owes, apart from those of its recurring schedules.
func owedAtOnce(stored map[string]Report) []debt {
	halfDone, sharded := stored[HalfDone].Shards.Scheduled, stored[Sharded].Shards.Scheduled
	return []debt{
		{Name: HalfDone, Scheduled: halfDone, Attempt: 2, Shard: 3, Shards: 7},
		{Name: HalfDone, Scheduled: halfDone, Attempt: 2, Shard: 4, Shards: 7},
		{Name: HalfDone, Scheduled: halfDone, Attempt: 1, Shard: 5, Shards: 7},
		{Name: HalfDone, Scheduled: halfDone, Attempt: 1, Shard: 6, Shards: 7},
		{Name: Sharded, Scheduled: sharded, Attempt: 2, Shard: 1, Shards: 3},
		{Name: Sharded, Scheduled: sharded, Attempt: 1, Shard: 2, Shards: 3},
		{Name: AfterSharded, Scheduled: sharded, Attempt: 1},

		{Name: BusyFollower, Scheduled: Night(1), Attempt: 2},
		{Name: BusyFollower, Scheduled: Night(2), Attempt: 1},
		{Name: BusyFollower, Scheduled: Night(4), Attempt: 1},
		{Name: Untold, Scheduled: stored[Undelivered].Last.Scheduled, Attempt: 1},

		{Name: Backfilled, Scheduled: Night(13), Attempt: 2, Backfill: true},
		{Name: Backfilled, Scheduled: Night(14), Attempt: 1, Backfill: true},
		{Name: Backfilled, Scheduled: Night(15), Attempt: 1, Backfill: true},
		{Name: AfterBackfilled, Scheduled: Night(13), Attempt: 1, Backfill: true},
		{Name: AfterBackfilled, Scheduled: Night(14), Attempt: 1, Backfill: true},
		{Name: AfterBackfilled, Scheduled: Night(15), Attempt: 1, Backfill: true},

		{Name: ClaimedManual, Attempt: 2, Manual: true},

		{Name: Orders, Key: KeyDue, Scheduled: Night(1), Attempt: 1},
		{Name: Orders, Key: KeyUnicode, Scheduled: Night(2), Attempt: 1},
		{Name: Orders, Key: KeyReplaced, Scheduled: Night(3), Attempt: 1},
		{Name: Orders, Key: KeyRetrying, Scheduled: Night(1), Attempt: 2},
		{Name: Orders, Key: KeyAsked, Attempt: 1, Manual: true},
		{Name: ClaimedMails, Key: KeyClaimed, Scheduled: Night(1), Attempt: 2},
		{Name: ClaimedMails, Key: KeyClaimedNow, Attempt: 2, Manual: true},
		{Name: ClaimedMails, Key: KeyPutAgain, Scheduled: Night(2), Attempt: 1},
	}
}

// owedOnResume gives the runs that pauses hold back.
func owedOnResume() []debt {
	return []debt{
		{Name: PausedFollower, Scheduled: Night(1), Attempt: 1},
		{Name: PausedFollower, Scheduled: Night(2), Attempt: 1},
		{Name: PausedFollower, Scheduled: Night(4), Attempt: 1},
		{Name: Orders, Key: KeyPaused, Scheduled: Night(4), Attempt: 1},
		{Name: PausedMethod, Key: KeyDue, Scheduled: Night(1), Attempt: 1},
	}
}

// isListed leaves out the runs whose number depends on the day of the test.
func (s *service) isListed(c call) bool {
	switch c.Name {
	case Backfilled, AfterBackfilled:
		return c.Backfill
	case Undelivered, Untold:
		return !c.Scheduled.After(s.stored[Undelivered].Last.Scheduled)
	}
	return c.Key != KeyEverySecond && c.Key != KeyFailed
}

func assertRanOnly(t *testing.T, s *service, owed []debt) {
	t.Helper()
	var ran []debt
	for _, c := range s.callsWhere(s.isListed) {
		ran = append(ran, c.debt())
	}
	assert.ElementsMatch(t, owed, ran)
}

// checkBilling sees the namespace Billing run what it owes.
func checkBilling(t *testing.T, s *service) {
	owed := owedAtOnce(s.stored)
	s.awaitCalls(t, len(owed), s.isListed)
	t.Run("shards", func(t *testing.T) { finishesItsShards(t, s) })
	t.Run("backfill", func(t *testing.T) { finishesItsBackfill(t, s) })
	t.Run(ClaimedToSkip, func(t *testing.T) {
		got := s.awaitReport(t, ClaimedToSkip, func(r Report) bool { return r.Next.After(time.Now()) })
		assert.Equal(t, scheduling.OutcomeCrashed, got.Last.Outcome)
	})
	assertRanOnly(t, s, owed)

	orders, _ := s.Instances(Orders)
	require.NoError(t, orders.Resume(t.Context(), KeyPaused))
	require.NoError(t, s.Resume(t.Context(), PausedMethod))
	require.NoError(t, s.Resume(t.Context(), PausedFollower))
	s.awaitCalls(t, len(owed)+len(owedOnResume()), s.isListed)
	t.Run("followers", func(t *testing.T) { followsInOrder(t, s) })
	t.Run("instances", func(t *testing.T) { runsItsInstances(t, s) })
}

func finishesItsShards(t *testing.T, s *service) {
	for _, name := range []string{HalfDone, Sharded} {
		got := s.awaitReport(t, name, func(r Report) bool { return r.Shards.Total == 0 && r.Next.After(time.Now()) })
		assert.Equal(t, s.stored[name].Shards.Scheduled.Add(Century), got.Next, name)
	}
	got := s.awaitReport(t, AfterHalfDone, func(r Report) bool { return r.Dropped == 1 && len(r.History) == 1 })
	assert.Equal(t, scheduling.DropFirstFailed, got.History[0].Reason)
}

func finishesItsBackfill(t *testing.T, s *service) {
	got := s.awaitReport(t, Backfilled, func(r Report) bool { return !r.Backfill.Active })
	assert.Equal(t, scheduling.BackfillProgress{First: Night(1), Last: Night(15), Total: 15, Done: 15, Failed: 1}, got.Backfill)
	for _, name := range []string{Backfilled, AfterBackfilled} {
		for i, c := range s.callsWhere(func(c call) bool { return c.Name == name && c.Backfill }) {
			assert.Equal(t, [2]time.Time{Night(12 + i), Night(13 + i)}, [2]time.Time{c.Previous, c.Scheduled}, name)
		}
	}
	// Only the long history tells that the first night has a success.
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		missing, err := s.PreviewBackfill(t.Context(), Backfilled, Night(1), Night(16), registrar.OnlyMissing())
		require.NoError(c, err)
		require.Len(c, missing, 1)
		assert.Equal(c, Night(2), missing[0].UTC())
	}, waitLimit, pollInterval)
	assert.Subset(t, s.report(t, Backfilled).Searched, s.stored[Backfilled].Searched)

	if next := s.stored[Backfilled].Next; time.Now().After(next) {
		live := s.awaitCalls(t, 1, func(c call) bool { return c.Name == Backfilled && !c.Backfill })
		assert.Equal(t, next, live[0].Scheduled)
	}
}

func followsInOrder(t *testing.T, s *service) {
	for _, name := range []string{BusyFollower, PausedFollower} {
		var nights [][2]time.Time
		for _, c := range s.runsOf(name) {
			nights = append(nights, [2]time.Time{c.Previous, c.Scheduled})
		}
		assert.Equal(t, [][2]time.Time{{{}, Night(1)}, {Night(1), Night(2)}, {Night(3), Night(4)}}, nights, name)
		s.awaitReport(t, name, func(r Report) bool { return r.Dropped == 1 })
	}
}

func runsItsInstances(t *testing.T, s *service) {
	stored := s.stored[Orders].Instances
	recurring := s.awaitCalls(t, 2, func(c call) bool { return c.Key == KeyEverySecond })
	assert.Equal(t, stored[KeyEverySecond].Next, recurring[0].Scheduled)
	assert.Equal(t, stored[KeyEverySecond].Last.Scheduled, recurring[0].Previous)

	isFailed := func(c call) bool { return c.Key == KeyFailed }
	assert.Empty(t, s.callsWhere(isFailed))
	if !mayHaveExpired(stored[KeyFailed]) {
		orders, _ := s.Instances(Orders)
		require.NoError(t, orders.RunNow(t.Context(), KeyFailed))
		s.awaitCalls(t, 1, isFailed)
	}

	for _, name := range []string{ClaimedMails, PausedMethod} {
		s.awaitReport(t, name, func(r Report) bool { return len(r.Instances) == 0 })
	}
	waiting := maps.Clone(stored)
	maps.DeleteFunc(waiting, func(key string, r Report) bool { return key == KeyAsked || r.Next.Before(time.Now()) })
	require.NotEmpty(t, waiting)
	left := append(slices.Collect(maps.Keys(waiting)), KeyEverySecond)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		got := s.report(t, Orders).Instances
		delete(got, KeyFailed)
		assert.ElementsMatch(c, left, slices.Collect(maps.Keys(got)))
	}, waitLimit, pollInterval)
	got := s.report(t, Orders).Instances
	for key, want := range waiting {
		assertSame(t, key, want, got[key])
	}
	for _, c := range s.callsWhere(func(c call) bool { return c.Key != "" }) {
		assert.Equal(t, OrderFor(Billing, c.Key), c.Data)
	}
}
