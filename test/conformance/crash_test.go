package conformance

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

// crashInARun starts a replica that is cut off for good as soon as it runs the task.
func (f *fleet) crashInARun(t task) {
	f.Helper()
	r := f.start(withBriefLease)
	t.Run = func(ctx context.Context) error {
		r.Cut()
		return f.untilCancelled(ctx)
	}
	must(r.Schedule(r.define(t)))
	f.eventually(func(a *assert.Assertions) { a.True(r.IsCut(), "%s has not begun a run", r.Name) })
}

func TestARunMayOutlastItsLease(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		long := task{Trigger: after(0), Run: g.wait}
		f.start(withSteadyLease).schedule(long)
		f.awaitRuns(1)
		onB := f.start(withSteadyLease).schedule(long)
		f.sleep(steadyLease + 2*second)
		onB.awaitState(scheduling.StateRunning)
		g.open()
		assert.Zero(f, onB.awaitFinished().Failures)
		assert.Len(f, f.runs(), 1)
	}, shared)
}

func TestACrashedRunIsRerunAfterALease(t *testing.T) {
	conform(t, func(f *fleet) {
		hourly := task{Trigger: f.hourlyFrom(0)}
		f.crashInARun(hourly)
		hourly.MaxLateness = second // The wait for the lease is not lateness.
		status := f.start(withBriefLease).schedule(hourly).awaitNext(f.at(hour))
		require.Equal(f, []time.Duration{0, 0}, f.logical())
		runs := f.runs()
		assert.False(f, runs[1].Start.Before(f.at(briefLease)), "the rerun waits for the lease")
		if f.Virtual { // A row in the dead replica's share waits for another's next poll.
			assert.WithinDuration(f, f.at(briefLease), runs[1].Start, second)
		}
		assert.Equal(f, f.Fencing, runs[1].Token > runs[0].Token)
		assert.Equal(f, scheduling.OutcomeSucceeded, status.Last.Outcome)
		assert.Equal(f, [2]int64{2, 1}, [2]int64{status.Runs, status.Failures})
	}, shared)
}

func TestARerunCountsAsAnAttemptButNotAsARetry(t *testing.T) {
	conform(t, func(f *fleet) {
		failing := task{Trigger: at(f.began), Run: fail, Policy: policy{Retries: 1, Backoff: tick}}
		f.crashInARun(failing)
		j := f.start().schedule(failing)
		j.awaitFinished()
		assert.Equal(f, []int{1, 2, 3}, f.attempts())
		assert.Equal(f, []scheduling.Outcome{scheduling.OutcomeCrashed, scheduling.OutcomeFailed, scheduling.OutcomeFailed}, j.outcomes())
		assert.Equal(f, "A", j.history()[0].Replica)
	}, shared)
}

func TestACrashedRunIsGivenUp(t *testing.T) {
	type row struct {
		onCrash scheduling.CrashPolicy
		crashes int
	}
	conformEach(t, map[string]row{
		"after three reruns": {scheduling.CrashRerun, 4},
		"on request":         {scheduling.CrashSkip, 1},
	}, func(f *fleet, c row) {
		hourly := task{Trigger: f.hourlyFrom(0), Policy: policy{OnCrash: c.onCrash, Retries: 5}}
		for range c.crashes {
			f.crashInARun(hourly)
		}
		status := f.start().schedule(hourly).awaitNext(f.at(hour))
		assert.Len(f, f.runs(), c.crashes)
		assert.Equal(f, scheduling.OutcomeCrashed, status.Last.Outcome)
		assert.EqualValues(f, c.crashes, status.Failures)
		if c.onCrash == scheduling.CrashRerun {
			f.eventually(func(a *assert.Assertions) { a.ErrorContains(errors.Join(f.failures()...), "given up") })
		}
	}, shared)
}

func TestAHolderThatCannotRenewIsCancelledAndItsResultRefused(t *testing.T) {
	conform(t, func(f *fleet) {
		a, cancelled, late, rerun := f.start(withSteadyLease), make(chan int, 1), f.gate(), f.gate()
		a.schedule(task{Trigger: f.hourlyFrom(0), Run: onlyFirst(func(ctx context.Context) error {
			_ = f.untilCancelled(ctx)
			cancelled <- len(f.runs())
			return late.ignoringContext(ctx)
		})})
		f.awaitRuns(1)
		onB := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: rerun.then(fail)})
		a.Cut()
		f.awaitRuns(2)
		if begun := <-cancelled; f.Virtual {
			assert.Equal(f, 1, begun, "it is cancelled before another begins")
		}
		a.Mend()
		late.open()
		f.linger()
		assert.Equal(f, scheduling.StateRunning, onB.Status().State)
		rerun.open()
		status := onB.awaitNext(f.at(hour))
		assert.Equal(f, [2]int64{2, 2}, [2]int64{status.Runs, status.Failures})
		assert.Zero(f, status.LastSuccess)
	}, shared)
}

// outage cuts every replica off for a while, and calls meanwhile at its beginning.
func (f *fleet) outage(d time.Duration, meanwhile func()) {
	for _, r := range f.replicas {
		r.Cut()
	}
	meanwhile()
	f.sleep(d)
	for _, r := range f.replicas {
		r.Mend()
	}
}

func TestAnOutageStartsNothingAndLosesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		ticking := task{Trigger: rate(tick, misfireAll), Run: g.wait}
		f.start().schedule(ticking)
		f.start().schedule(ticking)
		f.awaitRuns(1)
		f.outage(0, func() {
			g.open()
			f.awaitEvents(1, scheduling.EventError)
			f.linger()
			assert.Len(f, f.runs(), 1)
		})
		f.assertGrid(f.awaitRuns(8), tick)
	}, shared)
}

func TestRunsThatFinishDuringALongOutageAreNotRepeated(t *testing.T) {
	conform(t, func(f *fleet) {
		const tasks = 6
		g := f.gate()
		var jobs []*job
		for _, r := range []*replica{f.start(withBriefLease), f.start(withBriefLease)} {
			for i := range tasks {
				jobs = append(jobs, r.schedule(task{Name: fmt.Sprint(i), Trigger: at(f.began), Run: g.ignoringContext}))
			}
		}
		f.awaitRuns(tasks)
		f.outage(briefLease+second, g.open)
		for _, j := range jobs {
			j.awaitFinished()
		}
		assert.Len(f, f.runs(), tasks)
	}, shared)
}

func TestAnOutageShowsInHealthStatusAndControls(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		j := r.schedule(task{Trigger: f.hourlyFrom(0), Run: fail})
		j.awaitNext(f.at(hour))
		health := as[scheduling.HealthChecker](f, r.scheduler).Health
		require.NoError(f, health(f.Context()), "a failing task is no reason")

		r.Cut()
		f.eventually(func(a *assert.Assertions) { a.Error(health(f.Context())) })
		status := j.await(func(a *assert.Assertions, s scheduling.Status) { a.NotZero(s.StaleSince) })
		assert.WithinRange(f, status.StaleSince, f.at(-tick), time.Now())
		assert.WithinDuration(f, f.at(hour), status.Next, 0, "the status is what was last seen")
		ctx, cancel := context.WithTimeout(f.Context(), 2*second)
		defer cancel()
		assert.Error(f, j.controller().Pause(ctx))

		r.Mend()
		f.eventually(func(a *assert.Assertions) { a.NoError(health(f.Context())) })
		j.await(func(a *assert.Assertions, s scheduling.Status) { a.Zero(s.StaleSince) })
		require.NoError(f, r.Shutdown(f.Context()))
		assert.Error(f, health(f.Context()))
	}, shared)
}
