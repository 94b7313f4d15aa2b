package conformance

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAnInstanceThatFailsForGoodStaysToBeRetried(t *testing.T) {
	conform(t, func(f *fleet) {
		var mended atomic.Bool
		o := f.start().orders(ordersTask{Policy: policy{Retries: 2, Backoff: tick}, Run: doing(func(context.Context) error {
			if mended.Load() {
				return nil
			}
			return errBroken
		})})
		o.put("later", leapDay())
		o.put("a", after(0))
		status := o.awaitState("a", scheduling.StateFailed)
		assert.Equal(f, []int{1, 2, 3}, f.attempts())
		f.assertAt(f.runs()[0].Scheduled.Add(3*tick), f.runs()[2].Start, "the second retry")
		assert.Equal(f, []any{int64(3), "broken"}, []any{status.Failures, status.Last.Err.Error()})
		assert.Len(f, must(o.History(f.Context(), "a")), 3)
		assert.Equal(f, []string{"a"}, o.keys(scheduling.InstanceQuery{Failed: true}))
		assert.Equal(f, "a", f.awaitEvents(2, scheduling.EventRetrying)[0].Key)
		assert.WithinDuration(f, firstOf(leapDay()), o.status().Next, 0)
		f.sleep(second)
		assert.Greater(f, o.status().Overdue, second/2, "the method is overdue while a failure stands")

		f.ok(o.RunNow(f.Context(), "a"))
		f.awaitRuns(6)
		o.awaitState("a", scheduling.StateFailed)
		mended.Store(true)
		f.ok(o.RunNow(f.Context(), "a"))
		o.awaitLeft("later")
		assert.Zero(f, o.status().Overdue)
	}, instances)
}

func TestAFailedInstanceIsRemovedAfterFourteenDays(t *testing.T) {
	conform(t, func(f *fleet) {
		failing := ordersTask{Run: doing(fail)}
		o := f.start().orders(failing)
		o.put("a", after(0))
		o.awaitState("a", scheduling.StateFailed)
		if f.Shared {
			o.replica.exit()
		}
		f.until(14*day - 5*second)
		if f.Shared {
			o = f.start().orders(failing)
		}
		f.linger()
		o.awaitLeft("a")
		o.awaitLeft()
		assert.Len(f, f.runs(), 1)
	}, instances, virtual)
}

func TestThePolicyAppliesToEachInstance(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: doing(f.untilCancelled), Policy: policy{MaxLateness: minute, Timeout: tick, Jitter: second}})
		o.put("late", at(f.at(-hour)))
		o.put("slow", after(0))
		assert.Equal(f, scheduling.OutcomeTimedOut, o.awaitState("slow", scheduling.StateFailed).Last.Outcome)
		o.awaitState("late", scheduling.StateFailed)
		assert.Equal(f, "late", f.awaitEvents(1, scheduling.EventDropped)[0].Key)
		assert.Equal(f, []string{"slow"}, f.keys())
		assert.Positive(f, f.runs()[0].Start.Sub(f.runs()[0].Scheduled), "jitter")
	}, instances)
}

func TestOneInstanceIsPausedAlone(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		o := f.start().orders(ordersTask{Run: doing(onlyFirst(g.wait))})
		o.put("a", rate(tick, misfireAll))
		f.awaitRuns(1)
		f.ok(o.Pause(f.Context(), "a"))
		f.ok(o.RunNow(f.Context(), "a"))
		assert.Equal(f, 1, o.get("a").Status.Active)
		g.open()
		assert.True(f, f.awaitRuns(2)[1].Manual)
		o.put("b", after(0))
		f.awaitRunsWhere(1, keyed("b"))
		o.put("a", rate(2*tick, misfireAll))
		f.linger()
		assert.Equal(f, []string{"a", "a", "b"}, f.keys(), "a Put keeps the pause")
		assert.Equal(f, scheduling.StatePaused, o.get("a").Status.State)

		resumed := time.Now()
		f.ok(o.Resume(f.Context(), "a"))
		assert.True(f, f.awaitRuns(4)[3].Scheduled.After(resumed.Add(-tick)), "what passed is dropped")
		assert.Positive(f, f.dropped(scheduling.DropPaused))
	}, instances)
}

func TestAWholeMethodIsControlledByItsName(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, o := f.Context(), f.start().orders(ordersTask{})
		other := o
		if f.Shared {
			other = f.start().orders(ordersTask{})
		}
		f.ok(other.tasks.PauseWithReason(ctx, methodName, "audit"))
		o.put("once", after(0))
		o.put("rate", rate(tick, misfireAll))
		o.put("manual", after(day))
		f.ok(o.RunNow(ctx, "manual"))
		o.awaitLeft("once", "rate")
		f.linger()
		status := o.status()
		assert.Equal(f, []any{scheduling.StatePaused, "audit", time.Duration(0)}, []any{status.State, status.PauseReason, status.Overdue})
		assert.Equal(f, []string{"manual"}, f.keys())

		resumed := time.Now()
		f.ok(other.tasks.Resume(ctx, methodName))
		f.awaitRunsWhere(1, keyed("once"))
		assert.True(f, f.awaitRunsWhere(1, keyed("rate"))[0].Scheduled.After(resumed.Add(-tick)), "what passed is dropped")
	}, instances)
}

func TestConcurrencyBoundsAMethodWhoseBacklogIsOverdue(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: doing(f.untilCancelled), Concurrency: 2, Policy: policy{Retries: 1}})
		for _, key := range []string{"a", "b", "c"} {
			o.put(key, after(0))
		}
		f.awaitRuns(2)
		f.linger()
		running := must(o.tasks.Running(f.Context(), methodName))
		assert.ElementsMatch(f, []string{"a", "b"}, each(running, func(r scheduling.Record) string { return r.Key }))
		status := o.status()
		assert.Equal(f, []any{scheduling.StateRunning, 2}, []any{status.State, status.Active})
		assert.Greater(f, status.Overdue, second)

		f.ok(o.tasks.Interrupt(f.Context(), methodName))
		assert.Equal(f, scheduling.OutcomeInterrupted, o.awaitState("a", scheduling.StateFailed).Last.Outcome)
		assert.Equal(f, "c", f.awaitRuns(3)[2].Key)
	}, instances)
}

func TestInstancesLeaveAWorkerToTasksAndYieldTheNext(t *testing.T) {
	conform(t, func(f *fleet) {
		r, first, rest := f.start(), f.gate(), f.gate()
		o := r.orders(ordersTask{Run: func(ctx context.Context, _ string) error {
			if runOf(ctx).Key == "0" {
				return first.wait(ctx)
			}
			return rest.wait(ctx)
		}})
		for i := range 2 * workers {
			o.put(fmt.Sprint(i), after(0))
		}
		f.awaitRuns(workers - 1)
		f.linger()
		require.Len(f, f.runs(), workers-1)
		r.schedule(task{Name: "has the free one", Trigger: after(0), Run: rest.wait})
		f.awaitRuns(workers)
		r.schedule(task{Name: "has the next", Trigger: rate(hour, trigger.InitialDelay(tick)), Run: rest.wait})
		f.linger()
		first.open()
		assert.Equal(f, "has the next", f.awaitRuns(workers + 1)[workers].Name)
		rest.open()
		o.awaitLeft()
	}, instances)
}
