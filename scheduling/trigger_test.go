package scheduling_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// slowToAnswer fires every second, and takes ten seconds over its second answer.
func slowToAnswer() trigger.Trigger {
	asked := 0
	return trigger.Func(func(c trigger.Context) (time.Time, bool) {
		asked++
		if asked == 2 {
			time.Sleep(10 * second)
		}
		return c.Now.Add(second), true
	})
}

func TestControlsTakeEffectWhenASlowTriggerAnswers(t *testing.T) {
	inBubble(t, func(r *rig) {
		slow := r.add("slow", slowToAnswer(), nothing)
		r.add("other", rate(second), nothing)
		r.until(2)
		assert.Equal(r, scheduling.StateRunning, slow.Status().State)
		brief, cancel := context.WithTimeout(r.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(r, slow.Resume(brief), context.DeadlineExceeded)
		require.NoError(r, slow.Pause(r.Context()))
		require.NoError(r, slow.RunNow(r.Context()))
		assert.Less(r, time.Since(r.began), 3*second)
		r.until(15)
		assert.Equal(r, []float64{1, 11}, r.startsOf("slow"))
		assert.True(r, slow.Status().Last.Manual)
		assert.Equal(r, scheduling.StatePaused, slow.Status().State)
		assert.Len(r, r.startsOf("other"), 16)
	}, scheduling.WithPoolSize(2))
}

func TestATriggerMayControlItsOwnTask(t *testing.T) {
	for name, c := range map[string]struct {
		control func(context.Context, scheduling.Controller) error
		starts  []float64
	}{
		"Pause":  {func(ctx context.Context, c scheduling.Controller) error { return c.Pause(ctx) }, []float64{1}},
		"RunNow": {func(ctx context.Context, c scheduling.Controller) error { return c.RunNow(ctx) }, []float64{1, 1.1, 2, 3, 4}},
		"Reschedule": {
			func(ctx context.Context, c scheduling.Controller) error { return c.Reschedule(ctx, rate(3*second)) }, []float64{1, 4},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(r *rig) {
				task, asked := make(chan scheduling.Controller, 1), 0
				task <- r.add("job", trigger.Func(func(at trigger.Context) (time.Time, bool) {
					asked++
					if asked == 2 {
						assert.NoError(r, c.control(r.Context(), <-task))
					}
					return at.Now.Add(second), true
				}), nothing)
				r.until(4)
				assert.Equal(r, c.starts, r.startsOf("job"))
			})
		})
	}
}

func TestNoRunBeginsAfterACancelThatCameWhileTheTriggerWasAsked(t *testing.T) {
	for name, stop := range map[string]func(*rig, scheduling.Future){
		"Cancel":   func(r *rig, f scheduling.Future) { assert.True(r, f.Cancel()) },
		"Shutdown": func(r *rig, _ scheduling.Future) { assert.NoError(r, r.pool.Shutdown(r.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(r *rig) {
				// With overlap, the trigger is asked for the next time before a run begins.
				future := r.addWith(scheduling.Policy{AllowOverlap: true}, "slow", slowToAnswer(), nothing)
				r.until(2)
				stop(r, future)
				<-future.Done()
				assert.Equal(r, 11*second, time.Since(r.began))
				r.until(20)
				assert.Empty(r, r.startsOf("slow"))
			})
		})
	}
}

func TestARescheduleToATriggerThatFailsChangesNothing(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := r.add("job", rate(5*second), nothing)
		r.until(1)
		require.ErrorContains(r, task.Reschedule(r.Context(), trigger.Func(nil)), "trigger panicked")
		r.until(5)
		assert.Equal(r, []float64{0, 5}, r.startsOf("job"))
		assert.False(r, task.Status().Rescheduled)
		assert.Empty(r, r.eventsOf(scheduling.EventRescheduled))
	})
}

type calendarFunc func(time.Time) bool

func (f calendarFunc) IsWorkday(t time.Time) bool { return f(t) }

// The calendar takes the pool's lock, so this would hang if it were asked under it.
func TestACalendarIsAskedWithoutTheLockAlsoWhenTheClockIsSetBack(t *testing.T) {
	inBubble(t, func(r *rig) {
		var step time.Duration
		wall := func() (now time.Time) {
			r.locked(func() { now = time.Now().Add(step) })
			return now
		}
		r.start(scheduling.WithWallClock(wall))
		open := calendarFunc(func(time.Time) bool { return r.pool.PoolSize() == 1 })
		r.add("job", cron("0 30 * * * *", trigger.OnCalendar("", open)), nothing)
		r.until(0.5)
		r.locked(func() { step = -5 * time.Hour })
		r.until(3600)
		require.Len(r, r.runsOf("job"), 1)
		assert.WithinDuration(r, r.began.Add(-270*time.Minute), r.runsOf("job")[0].Scheduled, 0)
	})
}

func TestUpdateGivesARescheduleTheNewCalendar(t *testing.T) {
	inBubble(t, func(r *rig) {
		openOn := func(day int) scheduling.Task {
			task := r.task("job", cron("@yearly"), nothing)
			task.Calendars = func(name string) (trigger.Calendar, bool) {
				return calendarFunc(func(t time.Time) bool { return t.Day() == day }), name == "bank"
			}
			return task
		}
		task := must(r.pool.Schedule(openOn(5))).(scheduling.Controller)
		require.ErrorContains(r, task.Reschedule(r.Context(), cron("@daily", trigger.OnCalendar("shop", nil))), `no calendar "shop"`)
		require.NoError(r, task.Reschedule(r.Context(), cron("@daily", trigger.OnCalendar("bank", nil))))
		assert.Equal(r, 5, task.Status().Next.Day())
		require.NoError(r, task.Update(r.Context(), openOn(9)))
		assert.Equal(r, 9, task.Status().Next.Day())
		assert.True(r, task.Status().Rescheduled)
	})
}
