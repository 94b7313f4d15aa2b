package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

func TestStatusFollowsARun(t *testing.T) {
	conform(t, func(f *fleet) {
		r, g := f.start(), f.gate()
		j := r.schedule(task{Trigger: f.hourlyFrom(0), Run: g.wait})
		f.awaitRuns(1)
		status := j.awaitState(scheduling.StateRunning)
		assert.Equal(f, 1, status.Active)
		assert.Zero(f, status.Next)
		assert.Empty(f, status.Last.Outcome)
		assert.Equal(f, hour, status.Schedule.Period)

		f.sleep(tick)
		g.open()
		status = j.awaitNext(f.at(hour))
		assert.Zero(f, status.Active)
		assert.Zero(f, status.StaleSince)
		assert.Equal(f, [3]int64{1, 0, 0}, [3]int64{status.Runs, status.Failures, status.Dropped})
		last := status.Last
		assert.Equal(f, "job", last.Name)
		assert.Equal(f, scheduling.OutcomeSucceeded, last.Outcome)
		assert.WithinDuration(f, f.began, last.Scheduled, 0)
		f.assertAt(f.began, last.Start, "the start")
		f.assertAt(f.at(tick), f.at(last.Duration), "the duration")
		f.assertAt(f.at(tick), status.LastSuccess, "the success")
		if f.Shared {
			assert.Equal(f, r.Name, last.Replica)
		}
	})
}

func TestRunningListsTheRunInFlight(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		hourly := task{Trigger: f.hourlyFrom(0), Run: g.wait}
		j := f.start().schedule(hourly)
		if f.awaitRuns(1); f.Shared {
			j = f.start().schedule(hourly)
		}
		running := must(as[native.Controller](f, j.Future).Running(f.Context()))
		require.Len(f, running, 1)
		assert.Equal(f, "job", running[0].Name)
		assert.Equal(f, 1, running[0].Attempt)
		assert.WithinDuration(f, f.began, running[0].Scheduled, 0)
		f.assertAt(f.began, running[0].Start, "the start")
		if f.Shared {
			assert.Equal(f, "A", running[0].Replica)
		}
		g.open()
		j.awaitEnded(1)
		assert.Empty(f, must(as[native.Controller](f, j.Future).Running(f.Context())))
	})
}

func TestHistoryHasAttemptsAndDropsOldestFirst(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-150*minute, misfireAll), Run: onlyFirst(fail), Policy: policy{Retries: 1, Backoff: tick, MaxLateness: hour}})
		j.awaitNext(f.at(30 * minute))
		j.runNow()
		j.awaitEnded(3)
		require.Equal(f, []scheduling.Outcome{
			scheduling.OutcomeDropped, scheduling.OutcomeFailed, scheduling.OutcomeSucceeded, scheduling.OutcomeSucceeded,
		}, j.outcomes())
		history := j.history()
		assert.WithinDuration(f, f.at(-150*minute), history[0].Scheduled, 0)
		assert.Equal(f, scheduling.DropLate, history[0].Reason)
		assert.Equal(f, 2, history[0].Count)
		assert.EqualError(f, history[1].Err, "broken")
		assert.GreaterOrEqual(f, history[1].Lateness, 30*minute)
		assert.Equal(f, 2, history[2].Attempt)
		assert.True(f, history[3].Manual)
	})
}

func TestHistoryKeepsTheLatestTen(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-12*hour+30*minute, misfireAll)})
		assert.EqualValues(f, 12, j.awaitNext(f.at(30*minute)).Runs)
		assert.Equal(f, f.logical()[2:], each(j.history(), func(r scheduling.Record) time.Duration { return r.Scheduled.Sub(f.began) }))
	})
}

// awaitOverdue waits until the task is overdue since that instant, or for zero, not overdue.
func (j *job) awaitOverdue(since time.Time) {
	j.fleet.Helper()
	j.await(func(a *assert.Assertions, s scheduling.Status) {
		if since.IsZero() {
			a.Zero(s.Overdue)
		} else {
			a.InDelta(time.Since(since).Seconds(), s.Overdue.Seconds(), 2)
		}
	})
}

func TestOverdueCountsFromTheOldestOccurrenceWithoutASuccess(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-150*minute, misfireAll), Run: func(ctx context.Context) error {
			if r := runOf(ctx); r.Manual || r.Scheduled.Equal(f.at(-150*minute)) {
				return nil
			}
			return errBroken
		}})
		j.awaitNext(f.at(30 * minute))
		j.awaitOverdue(f.at(-90 * minute))
		j.pause()
		j.awaitOverdue(time.Time{})
		j.resume()
		j.awaitOverdue(f.at(-90 * minute))
		j.runNow()
		j.awaitOverdue(time.Time{})
	})
}

func TestARunInFlightIsOverdueUntilItSucceeds(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-30 * minute), Run: g.wait})
		f.awaitRuns(1)
		j.awaitOverdue(f.at(-30 * minute))
		g.open()
		j.awaitOverdue(time.Time{})
	})
}

func TestATaskThatDropsEveryOccurrenceIsOverdue(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-90*minute, misfireAll), Policy: policy{MaxLateness: minute}})
		j.awaitNext(f.at(30 * minute))
		j.awaitOverdue(f.at(-90 * minute))
	})
}

func TestWhatAPauseDroppedIsNotOverdue(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: rate(2*second, misfireAll)})
		j.pause()
		f.until(5 * second)
		j.resume()
		assert.Zero(f, j.awaitNext(f.at(6*second)).Overdue)
	}, virtual)
}
