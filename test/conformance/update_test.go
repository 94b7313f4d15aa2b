package conformance

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestUpdateWithTheSameTriggerTakesOnlyTheRunAndThePolicy(t *testing.T) {
	conform(t, func(f *fleet) {
		when := rate(2*hour, trigger.InitialDelay(hour))
		j := f.start().schedule(task{Trigger: when, Run: succeed})
		next := j.Status().Next
		f.sleep(tick)
		j.update(task{Trigger: when, Run: f.untilCancelled, Policy: policy{Timeout: tick}})
		j.runNow()
		assert.Equal(f, scheduling.OutcomeTimedOut, j.awaitEnded(1).Last.Outcome)
		j.awaitNext(next)
		assert.Empty(f, f.events(scheduling.EventRescheduled))
	})
}

func TestUpdateUndoesARescheduleOnlyWithANewTrigger(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(hour)})
		j.reschedule(leapDay())
		j.update(task{Trigger: f.hourlyFrom(hour), Policy: policy{Retries: 1}})
		f.linger()
		j.awaitNext(firstOf(leapDay()))
		j.update(task{Trigger: f.hourlyFrom(2 * hour)})
		assert.False(f, j.awaitNext(f.at(2*hour)).Rescheduled)
	})
}

func TestAPolicyThatDoesNotSuitARescheduleUndoesIt(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: leapDay()})
		j.reschedule(f.hourlyFrom(hour))
		j.update(task{Trigger: leapDay(), Policy: policy{Jitter: 2 * hour}})
		j.await(func(a *assert.Assertions, s scheduling.Status) { a.False(s.Rescheduled) })
	})
}

func TestUpdateWithACustomTriggerUndoesAReschedule(t *testing.T) {
	conform(t, func(f *fleet) {
		custom := task{Trigger: onlyAt(f.at(hour))}
		j := f.start().schedule(custom)
		j.reschedule(leapDay())
		j.awaitNext(firstOf(leapDay()))
		j.update(custom)
		assert.Equal(f, trigger.KindCustom, j.awaitNext(f.at(hour)).Schedule.Kind)
	})
}

func TestAZoneIsNotItsName(t *testing.T) {
	conform(t, func(f *fleet) {
		in := func(hours int) trigger.Trigger {
			return cron("0 0 9 29 2 *", trigger.In(time.FixedZone("", hours*3600)))
		}
		j := f.start().schedule(task{Trigger: in(9)})
		j.awaitNext(firstOf(in(9)))
		j.update(task{Trigger: in(-5)})
		j.awaitNext(firstOf(in(-5)))
	})
}

func TestATriggerIsNotAskedTwiceAtOnce(t *testing.T) {
	conform(t, func(f *fleet) {
		var calls atomic.Int32
		var stalled, overlapped atomic.Bool
		asking := make(chan struct{})
		slow := task{Trigger: trigger.Func(func(c trigger.Context) (time.Time, bool) {
			if calls.Add(1) > 1 {
				overlapped.Store(true)
			}
			defer calls.Add(-1)
			if !c.LastScheduled.IsZero() && !stalled.Swap(true) {
				close(asking)
				f.stall()
			}
			return onlyAt(f.at(tick), f.at(hour)).Next(c)
		})}
		j := f.start().schedule(slow)
		<-asking
		j.update(slow)
		j.awaitNext(f.at(hour))
		assert.False(f, overlapped.Load())
	})
}

// stall lets other goroutines work for a while. It must not sleep in virtual time,
// which stands still if one of them waits for a lock that the caller holds.
func (f *fleet) stall() {
	if !f.Virtual {
		time.Sleep(second)
		return
	}
	for range 2000 {
		runtime.Gosched()
	}
}

func TestResetUndoesAReschedule(t *testing.T) {
	conformEach(t, map[string]func(*fleet) trigger.Trigger{
		"rate":   func(f *fleet) trigger.Trigger { return f.hourlyFrom(hour) },
		"custom": func(f *fleet) trigger.Trigger { return onlyAt(f.at(hour)) },
	}, func(f *fleet, declare func(*fleet) trigger.Trigger) {
		declared := trigger.Describe(declare(f)).String()
		j := f.start().schedule(task{Trigger: declare(f)})
		j.reset()
		status := j.awaitNext(f.at(hour))
		assert.Equal(f, declared, status.Declared.String())
		assert.False(f, status.Rescheduled)
		require.Empty(f, f.events(scheduling.EventRescheduled), "there was nothing to undo")

		j.reschedule(leapDay())
		status = j.awaitNext(firstOf(leapDay()))
		assert.Equal(f, "0 0 0 29 2 *", status.Schedule.Expression)
		assert.Equal(f, declared, status.Declared.String())
		assert.True(f, status.Rescheduled)

		j.reset()
		status = j.awaitNext(f.at(hour))
		assert.Equal(f, declared, status.Schedule.String())
		assert.False(f, status.Rescheduled)
		assert.Len(f, f.awaitEvents(2, scheduling.EventRescheduled), 2)
	})
}

func TestResetAbandonsARetry(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: leapDay(), Run: fail, Policy: policy{Retries: 1, Backoff: hour}})
		j.reschedule(rate(day))
		j.awaitState(scheduling.StateRetrying)
		j.reset()
		j.awaitNext(firstOf(leapDay()))
		assert.Len(f, f.runs(), 1)
	})
}
