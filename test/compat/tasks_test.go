package compat

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

// checkTasks sees the default namespace run what it owes.
func (f fixture) checkTasks(t *testing.T, s *service) {
	checks := map[string]func(*testing.T, *service, Report){
		Claimed: f.rerunsTheDeadHolders, HandedOver: takesOver, Retrying: retries, Finished: staysFinished, Backlog: f.worksOffTheBacklog,
	}
	if !f.first || f.engine != River {
		checks[Paused], checks[Manual], checks[Rescheduled] = staysPaused, runsOnRequest, followsTheOverride
	}
	if !f.first {
		checks[AtStart] = runsAtStart
	}
	if f.Billing != nil {
		checks[Orders] = keepsItsOwnInstances
	}
	// The tasks that must not run are looked at last, when they have had every chance to.
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		t.Run(name, func(t *testing.T) { checks[name](t, s, f.Tasks[name]) })
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tasks)) {
		if checks[name] == nil {
			t.Run(name, func(t *testing.T) { keepsItsTime(t, s, name, f.Tasks[name]) })
		}
	}
}

func keepsItsTime(t *testing.T, s *service, name string, stored Report) {
	next, ran := s.report(t, name).Next, s.runsOf(name)
	if time.Now().Before(stored.Next) {
		assert.Empty(t, ran)
		assert.Equal(t, stored.Next, next)
		return
	}
	first := s.awaitRuns(t, name, 1)[0]
	assert.Equal(t, 1, first.Attempt)
	assert.WithinDuration(t, stored.Next, first.Scheduled, TaskNamed(name).Policy.Jitter)
	got := s.awaitReport(t, name, func(r Report) bool { return r.Runs > stored.Runs })
	assert.Equal(t, stored.Failures, got.Failures)
	assert.GreaterOrEqual(t, got.Dropped, stored.Dropped)
}

// finishes checks that the pending occurrence succeeds at one more run, which it gives.
func finishes(t *testing.T, s *service, name string, failures int64) call {
	got := s.awaitReport(t, name, func(r Report) bool { return r.Last.Outcome == scheduling.OutcomeSucceeded })
	runs := s.runsOf(name)
	require.Len(t, runs, 1)
	assert.Equal(t, runs[0].Scheduled.Add(Century), got.Next)
	assert.Equal(t, [2]int64{failures + 1, failures}, [2]int64{got.Runs, got.Failures})
	return runs[0]
}

func (f fixture) rerunsTheDeadHolders(t *testing.T, s *service, stored Report) {
	require.Equal(t, scheduling.StateRunning, stored.State)
	run := finishes(t, s, Claimed, 1)
	assert.True(t, run.Scheduled.Before(f.Dumped), "%v is not the occurrence that was claimed", run.Scheduled)
	assert.Equal(t, 2, run.Attempt)
	assert.Equal(t, scheduling.OutcomeCrashed, s.report(t, Claimed).History[0].Outcome)
}

func takesOver(t *testing.T, s *service, stored Report) {
	require.Equal(t, scheduling.OutcomeInterrupted, stored.Last.Outcome)
	assert.Equal(t, stored.Last.Scheduled, finishes(t, s, HandedOver, stored.Failures).Scheduled)
}

func retries(t *testing.T, s *service, stored Report) {
	require.Equal(t, scheduling.StateRetrying, stored.State)
	run := finishes(t, s, Retrying, 1)
	assert.Equal(t, stored.Last.Scheduled, run.Scheduled)
	assert.Equal(t, 2, run.Attempt)
}

func staysFinished(t *testing.T, s *service, stored Report) {
	require.Equal(t, scheduling.StateFinished, stored.State)
	assert.Equal(t, scheduling.StateFinished, s.report(t, Finished).State)
	assert.Empty(t, s.runsOf(Finished))
}

func (f fixture) worksOffTheBacklog(t *testing.T, s *service, stored Report) {
	s.awaitReport(t, Backlog, func(r Report) bool { return r.Next.After(time.Now().Add(Century / 2)) })
	runs := s.runsOf(Backlog)
	// The old schedule ran on for four periods. River stored only the first as owed.
	owed := 4
	if f.engine == River {
		owed = 1
	}
	require.GreaterOrEqual(t, len(runs), owed)
	for i, run := range runs {
		assert.Equal(t, stored.Last.Scheduled.Add(time.Duration(i+1)*BacklogPeriod), run.Scheduled)
		assert.True(t, run.Scheduled.Before(f.Dumped), "%v is after the schedule was replaced", run.Scheduled)
	}
}

func staysPaused(t *testing.T, s *service, stored Report) {
	require.Equal(t, scheduling.StatePaused, stored.State)
	assert.Empty(t, s.runsOf(Paused))
	resumed := time.Now()
	require.NoError(t, s.Resume(t.Context(), Paused))
	run := s.awaitRuns(t, Paused, 1)[0]
	assert.True(t, run.Scheduled.After(resumed.Add(-time.Second)), "%v passed during the pause", run.Scheduled)
	assert.Zero(t, run.Scheduled.Sub(stored.History[0].Scheduled)%time.Second, "it is off its grid")
	s.awaitReport(t, Paused, func(r Report) bool { return r.Dropped > stored.Dropped })
}

func runsOnRequest(t *testing.T, s *service, stored Report) {
	got := s.awaitReport(t, Manual, func(r Report) bool { return r.Runs > 0 })
	assert.True(t, got.Last.Manual)
	assert.Len(t, s.runsOf(Manual), 1)
	assert.Equal(t, stored.Next, got.Next)
}

func followsTheOverride(t *testing.T, s *service, stored Report) {
	runs := s.awaitRuns(t, Rescheduled, 2)
	assert.Equal(t, stored.Next, runs[0].Scheduled)
	assert.Zero(t, runs[1].Scheduled.UnixNano()%int64(2*time.Second), "it is off its grid")
	assert.Equal(t, "cron */2 * * * * * in Asia/Tokyo", s.report(t, Rescheduled).Schedule)
}

// The run that was waiting and the one for this start are one.
func runsAtStart(t *testing.T, s *service, _ Report) {
	s.awaitReport(t, AtStart, func(r Report) bool { return r.Runs > 0 && r.Next.After(Distant()) })
	assert.Len(t, s.runsOf(AtStart), 1)
}

// The namespace Billing has the same method and key, with another time and other data.
func keepsItsOwnInstances(t *testing.T, s *service, _ Report) {
	s.awaitReport(t, Orders, func(r Report) bool { return len(r.Instances) == 0 })
	runs := s.runsOf(Orders)
	require.Len(t, runs, 1)
	assert.Equal(t, Night(2), runs[0].Scheduled)
	assert.Equal(t, OrderFor(Default, KeyDue), runs[0].Data)
}
