package conformance

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

// snoozes is a body that puts its occurrence off that many times, and then does b.
func snoozes(times int, d time.Duration, b body) body {
	return func(ctx context.Context) error {
		if runOf(ctx).Snoozes < times {
			return fmt.Errorf("not ready: %w", scheduling.Snooze(d))
		}
		return b(ctx)
	}
}

func TestASnoozeKeepsTheOccurrenceAndItsRetries(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{
			Trigger: at(f.at(tick)), Run: snoozes(2, 2*tick, onlyFirst(fail)), Policy: policy{Retries: 1, Backoff: tick, MaxLateness: minute},
		})
		status := j.awaitFinished()
		assert.Equal(f, []time.Duration{tick, tick, tick, tick}, f.logical())
		assert.Equal(f, []int{1, 2, 3, 4}, f.attempts())
		f.assertAt(f.at(5*tick), f.runs()[2].Start, "the attempt after two snoozes")
		assert.Equal(f, []scheduling.Outcome{scheduling.OutcomeSnoozed, scheduling.OutcomeSnoozed, scheduling.OutcomeFailed, scheduling.OutcomeSucceeded}, j.outcomes())
		assert.NoError(f, j.history()[0].Err)
		assert.EqualValues(f, 1, status.Failures)
		assert.Equal(f, []error{errBroken}, f.failures())
	})
}

func TestASnoozedTaskIsOverdueThroughARestartAndANewSchedule(t *testing.T) {
	conform(t, func(f *fleet) {
		hourly := task{Trigger: f.hourlyFrom(0), Run: snoozes(1, day, succeed)}
		j := f.start().schedule(hourly)
		j.awaitState(scheduling.StateSnoozed)
		j = j.skipTo(second, hourly)
		j.reschedule(leapDay())
		status := j.awaitState(scheduling.StateSnoozed)
		assert.Equal(f, 1, status.Snoozes)
		assert.Positive(f, status.Overdue)
		assert.Zero(f, status.Failures)
		assert.WithinDuration(f, f.at(day), status.Next, minute)
		assert.Len(f, f.runs(), 1)
		assert.Empty(f, f.events(scheduling.EventFailed))
	})
}

func TestASnoozedInstanceLeavesItsMethodOverdue(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: doing(snoozes(1, hour, succeed)), Concurrency: 1})
		o.put("a", after(0))
		o.put("b", after(0))
		assert.Equal(f, 1, o.awaitState("a", scheduling.StateSnoozed).Snoozes)
		o.awaitState("b", scheduling.StateSnoozed)
		f.sleep(second)
		assert.GreaterOrEqual(f, o.status().Overdue, second)
		assert.Empty(f, o.keys(scheduling.InstanceQuery{Failed: true}))

		f.ok(o.RunNow(f.Context(), "a"))
		f.awaitRuns(3)
		f.eventually(func(a *assert.Assertions) { a.Zero(o.get("a").Status.Active) })
		f.ok(o.RunNow(f.Context(), "a")) // That wakes the manual run, which has snoozed too.
		o.awaitLeft("b")
	}, instances)
}

func TestAnInterruptedRunCannotSnooze(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: func(ctx context.Context) error {
			_ = f.untilCancelled(ctx)
			return scheduling.Snooze(0)
		}})
		f.awaitRuns(1)
		j.awaitState(scheduling.StateRunning)
		j.interrupt()
		status := j.awaitNext(f.at(hour))
		assert.Equal(f, scheduling.OutcomeInterrupted, status.Last.Outcome)
		assert.WithinDuration(f, f.began, status.Failed, 0)
		assert.Len(f, f.runs(), 1)
	})
}

func TestManyShardsSnoozeWithTheirOwnCheckpoints(t *testing.T) {
	conform(t, func(f *fleet) {
		const shards = 50
		j := f.start().schedule(task{Trigger: after(0), Policy: policy{Shards: shards}, Run: func(ctx context.Context) error {
			run := runOf(ctx)
			shard, found, err := scheduling.LastCheckpoint[int](ctx)
			if err != nil || found {
				assert.Equal(f, [2]int{run.Shard, 1}, [2]int{shard, run.Snoozes})
				return err
			}
			if err := scheduling.Checkpoint(ctx, run.Shard); err != nil {
				return err
			}
			return scheduling.Snooze(minute + time.Duration(run.Shard)*time.Millisecond)
		}})
		assert.Equal(f, 1, j.awaitState(scheduling.StateSnoozed).Snoozes)
		f.until(30 * second)
		j.reschedule(after(hour)) // That gives up retries, and no snooze.
		f.until(minute)
		status := j.awaitEnded(2 * shards)
		assert.Zero(f, status.Failures)
		assert.Len(f, f.runs(), 2*shards)
		assert.Empty(f, f.failures())
	}, hasShards, virtual)
}

func TestCancelBackfillGivesUpASnoozedOccurrence(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: leapDay(), Run: snoozes(1, hour, succeed)})
		backfiller := as[native.Controller](f, j.Future)
		f.ok(backfiller.Backfill(f.Context(), []time.Time{time.Date(1996, 2, 29, 0, 0, 0, 0, time.UTC)}))
		j.awaitState(scheduling.StateSnoozed)
		f.ok(backfiller.CancelBackfill(f.Context()))
		assert.False(f, j.awaitState(scheduling.StateScheduled).Backfill.Active)
	}, hasShards)
}

func TestARunHearsOfAShutdownAndHandsOver(t *testing.T) {
	conform(t, func(f *fleet) {
		keeps := f.Fencing || !f.Shared
		nightly := task{Trigger: f.hourlyFrom(0), Policy: policy{OnCrash: scheduling.CrashSkip}, Run: func(ctx context.Context) error {
			if runOf(ctx).Snoozes > 0 {
				return nil
			}
			<-scheduling.Stopping(ctx)
			assert.NoError(f, ctx.Err())
			assert.Equal(f, keeps, scheduling.Checkpoint(ctx, 7) == nil)
			return scheduling.Snooze(0)
		}}
		a := f.start(withGrace(hour))
		a.schedule(nightly)
		f.awaitRuns(1)
		a.exit()
		assert.Less(f, time.Since(f.began), minute)
		if f.Shared {
			j := f.start().schedule(nightly)
			assert.Zero(f, j.awaitNext(f.at(hour)).Failures)
			require.Equal(f, []time.Duration{0, 0}, f.logical())
			if keeps {
				assert.Equal(f, "7", j.history()[0].Report.Checkpoint)
			}
		}
		assert.Empty(f, f.failures())
	}, drains)
}
