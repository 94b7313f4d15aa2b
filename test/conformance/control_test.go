package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func manual(r run) bool { return r.Manual }

func TestRunNowIsOneAttemptOutsideTheSchedule(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(hour), Run: fail, Policy: policy{Retries: 3, Backoff: tick}})
		f.until(tick)
		j.runNow()
		assert.True(f, j.awaitEnded(1).Last.Manual)
		j.awaitNext(f.at(hour))
		f.linger()
		require.Len(f, f.runs(), 1)
		r := f.runs()[0]
		assert.True(f, r.Manual)
		assert.Equal(f, 1, r.Attempt)
		assert.WithinRange(f, r.Scheduled, f.began, r.Start.Add(tick), "the time of the request")
	})
}

func TestRunNowWaitsForTheRunInFlightAndRequestsMerge(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: g.wait})
		f.awaitRuns(1)
		j.runNow()
		j.runNow()
		f.linger()
		require.Len(f, f.runs(), 1)
		g.open()
		j.awaitEnded(2)
		j.awaitNext(f.at(hour))
		f.linger()
		assert.Equal(f, []bool{false, true}, each(f.runs(), manual))
	})
}

func TestRunNowWorksDuringAPause(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(hour)})
		j.pause()
		j.runNow()
		assert.Equal(f, scheduling.StatePaused, j.awaitEnded(1).State)
	})
}

func TestRunNowLeavesAPendingRetryAlone(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: after(0), Run: onlyFirst(fail), Policy: policy{Retries: 1, Backoff: hour}})
		retry := j.awaitState(scheduling.StateRetrying).Next
		j.runNow()
		status := j.awaitEnded(2)
		assert.Equal(f, scheduling.StateRetrying, status.State)
		assert.WithinDuration(f, retry, status.Next, 0)
	})
}

func TestRunNowDoesNotMoveAFixedDelay(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: delay(hour)})
		next := j.awaitEnded(1).Next
		f.sleep(tick)
		j.runNow()
		assert.WithinDuration(f, next, j.awaitEnded(2).Next, 0)
	})
}

func TestInterruptNeedsARunInFlight(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(hour), Run: f.untilCancelled})
		assert.ErrorIs(f, j.controller().Interrupt(f.Context()), scheduling.ErrNotRunning)
		j.runNow()
		f.awaitRuns(1)
		j.interrupt()
		assert.Equal(f, scheduling.OutcomeInterrupted, j.awaitEnded(1).Last.Outcome)
		assert.ErrorIs(f, j.controller().Interrupt(f.Context()), scheduling.ErrNotRunning)
	})
}

func TestAnInterruptDoesNotReachTheNextRun(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start(withSteadyLease).schedule(task{Trigger: f.hourlyFrom(-90*minute, misfireAll), Run: g.wait})
		f.awaitRuns(1)
		j.interrupt()
		f.awaitRuns(2)
		f.linger()
		g.open()
		j.awaitNext(f.at(30 * minute))
		assert.Equal(f, []scheduling.Outcome{scheduling.OutcomeInterrupted, scheduling.OutcomeSucceeded}, j.outcomes())
	})
}

func TestCancelStopsAWaitingTask(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: rate(tick)})
		j.awaitEnded(1)
		assert.True(f, j.Cancel())
		assert.False(f, j.Cancel())
		j.awaitDone()
		before := len(f.runs())
		assert.Zero(f, j.awaitState(scheduling.StateCancelled).Next)
		f.linger()
		assert.Len(f, f.runs(), before)
		assert.Len(f, f.events(scheduling.EventCancelled), 1)
	})
}

func TestCancelLetsARunEndButNotRetry(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: rate(tick), Run: g.then(fail), Policy: policy{Retries: 3, Backoff: tick}})
		f.awaitRuns(1)
		assert.True(f, j.Cancel())
		f.sleep(tick)
		assert.False(f, j.isDone())
		g.open()
		j.awaitDone()
		assert.Equal(f, scheduling.OutcomeFailed, j.awaitEnded(1).Last.Outcome)
		f.linger()
		assert.Len(f, f.runs(), 1)
	})
}

func TestATaskThatHasEndedRefusesControls(t *testing.T) {
	conformEach(t, map[string]func(*replica) *job{
		"finished": func(r *replica) *job { return r.schedule(task{Trigger: after(0)}) },
		"cancelled": func(r *replica) *job {
			j := r.schedule(task{Trigger: rate(hour)})
			j.awaitEnded(1)
			j.Cancel()
			return j
		},
	}, func(f *fleet, end func(*replica) *job) {
		j, ctx := end(f.start()), f.Context()
		j.awaitDone()
		c := j.controller()
		for name, err := range map[string]error{
			"Pause": c.Pause(ctx), "Resume": c.Resume(ctx), "RunNow": c.RunNow(ctx), "Reschedule": c.Reschedule(ctx, rate(tick)),
			"Update": c.Update(ctx, j.replica.define(task{Trigger: rate(tick)})),
		} {
			assert.ErrorIs(f, err, scheduling.ErrEnded, name)
		}
		assert.Len(f, j.history(), 1)
	})
}
