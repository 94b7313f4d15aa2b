package cluster_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestDailyRestartsDoNotResetAWeeklyRate(t *testing.T) {
	inBubble(t, func(f *fleet) {
		for d := range 22 {
			f.until(float64(d * day))
			r := f.start("A")
			r.add(rate(7*day), nothing)
			f.until(float64(d*day + 30))
			r.stop()
		}
		assert.Equal(f, []float64{0, 7 * day, 14 * day, 21 * day}, f.starts())
	})
}

func TestDowntime(t *testing.T) {
	for name, c := range map[string]struct {
		trigger trigger.Trigger
		back    float64
		want    []float64
		dropped int64
	}{
		"daily, misfire all": {cron("@daily", trigger.OnMisfire(trigger.MisfireAll)), 3.5 * day, []float64{day, 2 * day, 3 * day}, 0},
		"daily":              {cron("@daily"), 3.5 * day, []float64{day}, 2},
		"rate 5 s":           {rate(5), 14*day + 1, []float64{0, 5}, 14*day/5 - 1},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fleet) {
				a := f.start("A")
				a.add(c.trigger, nothing)
				a.stop()
				f.until(c.back)
				onB := f.start("B").add(c.trigger, nothing)
				f.until(c.back + 3)
				assert.Equal(f, c.want, f.logical())
				assert.Equal(f, c.dropped, onB.Status().Dropped)
			})
		})
	}
}

func TestARollingDeployChangesTheScheduleOnce(t *testing.T) {
	for name, c := range map[string]struct{ old, new trigger.Trigger }{
		"cron":   {cron("*/10 * * * * *"), cron("*/30 * * * * *")},
		"custom": {every(10 * second), every(30 * second)},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fleet) {
				deploy := func(at float64, t trigger.Trigger) *replica {
					f.until(at)
					r := f.start("R")
					r.add(t, nothing)
					return r
				}
				old1, old2 := deploy(0, c.old), deploy(0, c.old)
				new1 := deploy(21, c.new)
				old1.stop()
				old3 := deploy(35, c.old) // an old one restarts in the middle
				new2 := deploy(62, c.new)
				new1.stop()
				f.until(95)
				old2.stop()
				f.until(121)
				new2.stop() // a rollback: the old one that is left takes over
				f.until(151)
				old3.stop()
				deploy(152, c.new)
				f.until(185)
				assert.Equal(f, []float64{10, 20, 30, 60, 90, 120, 130, 140, 150, 180}, f.starts())
				assert.Equal(f, "[]", f.reported())
			})
		})
	}
}

func TestAnOldReplicaFollowsTheNewScheduleUntilItsAuthorIsGone(t *testing.T) {
	inBubble(t, func(f *fleet) {
		onOld := f.start("old").add(rate(100), nothing)
		f.until(1)
		canary := f.start("new")
		canary.add(rate(3), nothing)
		canary.cut.Store(true)
		assert.Equal(f, 3*second, onOld.Status().Schedule.Period)
		f.until(120)
		assert.Equal(f, []float64{0, 3, 6, 9, 12, 15, 18, 118}, f.starts())
	})
}

func TestADeployStillMakesTheRunThatWasDue(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		a.add(cron("10 * * * * *"), nothing)
		a.stop()
		f.until(15)
		f.start("B").add(cron("0 2 * * * *"), nothing)
		f.until(125)
		assert.Equal(f, []float64{10, 120}, f.logical())
	})
}

func TestControlIsClusterWideAndSurvivesRestarts(t *testing.T) {
	inBubble(t, func(f *fleet) {
		ctx := f.Context()
		a, b := f.start("A"), f.start("B")
		onA := a.add(rate(10), takes(2*second))
		onB := b.add(rate(10), takes(2*second))
		f.until(1)
		f.ok(onB.Pause(ctx))
		f.ok(onB.RunNow(ctx))
		f.ok(onB.RunNow(ctx))
		f.until(15)
		assert.Equal(f, scheduling.StatePaused, onA.Status().State)
		a.stop()
		b.stop()

		c := f.start("C")
		onC := c.add(rate(10), nothing)
		f.until(35)
		f.ok(onC.Resume(ctx))
		f.until(41)
		f.ok(onC.Reschedule(ctx, cron("*/7 * * * * *")))
		assert.ErrorContains(f, onC.Reschedule(ctx, every(second)), "other replicas could not follow")
		c.stop()

		onD := f.start("D").add(rate(10), nothing)
		f.until(50)
		assert.Equal(f, []float64{0, 2, 40, 42, 49}, f.starts())
		assert.True(f, f.seen()[1].Manual)
		assert.Equal(f, []string{"10 dropped paused", "40 succeeded C", "42 succeeded D", "49 succeeded D"}, f.history(onD)[2:])
		status := onD.Status()
		assert.Equal(f, [2]int64{5, 3}, [2]int64{status.Runs, status.Dropped})
		assert.Equal(f, "*/7 * * * * *", status.Schedule.Expression)
		assert.WithinDuration(f, f.began.Add(49*second), status.LastSuccess, 0)

		f.ok(onD.Update(ctx, c.task("job", rate(20), nothing)))
		f.until(70)
		assert.Equal(f, []float64{69}, f.starts()[5:], "a change in the code ends the operator's schedule")
	})
}

func TestInterruptReachesAnotherReplica(t *testing.T) {
	inBubble(t, func(f *fleet) {
		policy := scheduling.Policy{Retries: 3}
		f.start("A").addWith(policy, rate(100), takes(time.Hour))
		onB := f.start("B").addWith(policy, rate(100), nothing)
		f.until(1)
		f.ok(onB.Interrupt(f.Context()))
		f.until(50)
		assert.Equal(f, []string{"0 interrupted A"}, f.history(onB))
		assert.Equal(f, 5*second, onB.Status().Last.Duration)
		assert.ErrorIs(f, onB.Interrupt(f.Context()), scheduling.ErrNotRunning)
	})
}

func TestCancelWithdrawsThisReplicaOnly(t *testing.T) {
	inBubble(t, func(f *fleet) {
		onA := f.start("A").add(rate(10), takes(2*second))
		onB := f.start("B").add(rate(10), nothing)
		assert.True(f, onA.Cancel())
		<-onA.Done()
		assert.Equal(f, 2*second, time.Since(f.began))
		assert.Equal(f, scheduling.StateCancelled, onA.Status().State)
		assert.ErrorIs(f, onA.Pause(f.Context()), scheduling.ErrEnded)
		f.until(300)
		history := f.history(onB)
		assert.Len(f, history, 10, "the history is bounded")
		assert.Equal(f, "300 succeeded B", history[9])
	})
}

func TestALongRunSurvivesAnyNumberOfHandovers(t *testing.T) {
	inBubble(t, func(f *fleet) {
		r := f.start("R0")
		on := r.add(after(0), takes(5*time.Minute))
		for i := 1; i <= 4; i++ {
			f.until(float64(30 * i))
			next := f.start(fmt.Sprint("R", i))
			on = next.add(after(0), takes(5*time.Minute))
			_ = r.Shutdown(context.Background())
			r = next
		}
		f.until(600)
		assert.Contains(f, f.history(on), "0 succeeded R4", f.reported())
	})
}

func TestAnOverdueOneTimeTaskRunsOnceThoughItsDelayChanged(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		a.add(after(10), nothing)
		a.stop()
		f.until(20)
		f.start("B").add(after(30), nothing)
		f.until(100)
		assert.Len(f, f.logical(), 1)
	})
}

func TestAChangedScheduleFirstCatchesUp(t *testing.T) {
	inBubble(t, func(f *fleet) {
		all := trigger.OnMisfire(trigger.MisfireAll)
		a := f.start("A")
		a.add(cron("0 0 0 * * *", all), nothing)
		a.stop()
		f.until(3.5 * day)
		on := f.start("B").add(cron("0 30 0 * * *", all), nothing)
		f.until(3.5*day + 10)
		assert.Equal(f, []float64{day, 2 * day, 3 * day}, f.logical())
		assert.Equal(f, (4*day+1800)*second, on.Status().Next.Sub(f.began))
	})
}

func TestACancelledTasksScheduleGoesOutOfForce(t *testing.T) {
	for name, next := range map[string]trigger.Trigger{"custom": every(30 * second), "cron": cron("@yearly")} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fleet) {
				f.start("old").add(cron("*/10 * * * * *"), nothing)
				f.until(1)
				n := f.start("new")
				must(n.Schedule(n.task("other", cron("@yearly"), nothing)))
				on := n.add(next, nothing)
				f.until(2)
				on.Cancel()
				f.until(300)
				assert.NotEmpty(f, f.starts(), f.reported())
			})
		})
	}
}

func TestARescheduleToOneRunCanBeUndone(t *testing.T) {
	inBubble(t, func(f *fleet) {
		a := f.start("A")
		f.ok(a.add(rate(10), nothing).Reschedule(f.Context(), after(5)))
		f.until(20)
		a.stop()
		on := f.start("B").add(rate(10), nothing)
		assert.NoError(f, on.Reschedule(f.Context(), rate(10)))
	})
}

func TestAForgottenTaskThatAnotherReplicaHasStartsAfresh(t *testing.T) {
	inBubble(t, func(f *fleet) {
		on := f.start("A").add(rate(10), nothing)
		f.until(1)
		f.ok(f.start("B").Forget(f.Context(), "job"))
		f.until(30)
		assert.Equal(f, []float64{0, 5, 15, 25}, f.starts())
		assert.EqualValues(f, 3, on.Status().Runs)
	})
}
