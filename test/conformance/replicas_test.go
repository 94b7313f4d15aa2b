package conformance

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestReplicasShareOneSchedule(t *testing.T) {
	type row struct {
		trigger trigger.Trigger
		period  time.Duration
	}
	conformEach(t, map[string]row{
		"rate":   {rate(tick, misfireAll), tick},
		"cron":   {cron("* * * * * *", misfireAll), second},
		"custom": {everyWhole(tick), tick},
	}, func(f *fleet, c row) {
		var starting sync.WaitGroup
		for _, r := range []*replica{f.start(), f.start(), f.start()} {
			starting.Go(func() { must(r.Schedule(r.define(task{Trigger: c.trigger}))) })
		}
		starting.Wait()
		f.awaitRuns(int(3 * second / c.period))
		f.assertGrid(f.runs(), c.period)
		assert.Empty(f, f.failures())
	}, shared)
}

func TestARollingRestartLosesAndRepeatsNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		for i := range 4 {
			f.start().schedule(task{Trigger: rate(tick, misfireAll), Run: takes(tick / 2)})
			if i > 0 {
				f.replicas[i-1].exit()
			}
			f.awaitRuns(len(f.runs()) + 2)
		}
		f.assertGrid(f.runs(), tick)
	}, shared)
}

func TestARestartMovesNothing(t *testing.T) {
	conformEach(t, map[string]trigger.Trigger{
		"rate":     rate(7 * day),
		"delay":    delay(7 * day),
		"one time": after(7 * day),
		"custom":   trigger.Func(func(c trigger.Context) (time.Time, bool) { return c.Now.Add(7 * day), true }),
	}, func(f *fleet, when trigger.Trigger) {
		a := f.start()
		before := a.schedule(task{Trigger: when}).await(func(a *assert.Assertions, s scheduling.Status) {
			a.True(s.Next.After(f.at(day)))
		})
		a.exit()
		f.sleep(tick)
		j := f.start().schedule(task{Trigger: when})
		f.linger()
		assert.Equal(f, before.Runs, j.awaitNext(before.Next).Runs)
		assert.Empty(f, f.events(scheduling.EventRescheduled))
	}, shared)
}

func TestAOneTimeTaskRunsOnceAndEndsEverywhere(t *testing.T) {
	conform(t, func(f *fleet) {
		once := task{Trigger: after(2 * tick)}
		for _, j := range []*job{f.start().schedule(once), f.start().schedule(once)} {
			j.awaitFinished()
		}
		assert.EqualValues(f, 1, f.start().schedule(once).awaitFinished().Runs)
		assert.Len(f, f.runs(), 1)
	}, shared)
}

func TestARetryMovesToAnotherReplica(t *testing.T) {
	conform(t, func(f *fleet) {
		a, g := f.start(), f.gate()
		flaky := task{Trigger: at(f.began), Run: g.then(fail), Policy: policy{Retries: 2, Backoff: tick}}
		onA := a.schedule(flaky)
		f.awaitRuns(1)
		onA.Cancel()
		g.open()
		onA.awaitDone()
		a.exit()
		assert.EqualValues(f, 3, f.start().schedule(flaky).awaitFinished().Failures)
		assert.Equal(f, []int{1, 2, 3}, f.attempts())
		assert.Equal(f, []time.Duration{0, 0, 0}, f.logical())
	}, shared)
}

func TestDowntimeFollowsTheMisfirePolicy(t *testing.T) {
	conformEach(t, misfires, func(f *fleet, misfire trigger.Option) {
		a, ticking := f.start(), task{Trigger: rate(tick, misfire)}
		a.schedule(ticking)
		f.awaitRuns(1)
		a.exit()
		down := time.Now()
		f.sleep(13 * tick / 2)
		b, up := f.start(), time.Now()
		b.schedule(ticking)
		runs := f.awaitRunsWhere(2, on(b))
		f.awaitAccounted(tick)
		assert.Less(f, runs[0].Scheduled.Sub(down), 2*tick, "the pending occurrence runs")
		assert.GreaterOrEqual(f, runs[0].Lateness, 4*tick)
		if trigger.Describe(ticking.Trigger).Misfire == trigger.MisfireAll {
			f.assertGrid(f.runs(), tick)
		} else {
			f.assertNoneScheduledIn(runs[0].Scheduled, up)
		}
	}, shared)
}

func TestDaysOfDowntime(t *testing.T) {
	type row struct {
		task    task
		logical []time.Duration
		dropped int64
	}
	conformEach(t, map[string]row{
		"all":         {task{Trigger: cron("@daily", misfireAll)}, []time.Duration{day, 2 * day, 3 * day}, 0},
		"skip":        {task{Trigger: cron("@daily")}, []time.Duration{day}, 2},
		"maxLateness": {task{Trigger: cron("@daily"), Policy: policy{MaxLateness: hour}}, nil, 3},
	}, func(f *fleet, c row) {
		a := f.start()
		a.schedule(c.task)
		a.exit()
		f.until(3*day + 12*hour)
		assert.Equal(f, c.dropped, f.start().schedule(c.task).awaitNext(f.at(4*day)).Dropped)
		assert.Equal(f, c.logical, f.logical())
	}, shared, virtual)
}

func TestCancelWithdrawsOneReplica(t *testing.T) {
	conform(t, func(f *fleet) {
		ticking := task{Trigger: rate(tick, misfireAll)}
		onA, onB := f.start().schedule(ticking), f.start().schedule(ticking)
		f.awaitRuns(1)
		assert.True(f, onA.Cancel())
		onA.awaitDone()
		before := len(f.runs())
		for _, r := range f.awaitRuns(before + 3)[before:] {
			assert.Equal(f, "B", r.On.Name)
		}
		f.assertGrid(f.runs(), tick)
		assert.NotEqual(f, scheduling.StateCancelled, onB.Status().State)
	}, shared)
}

func TestAReplicaRunsOnlyTheTasksThatItHas(t *testing.T) {
	conform(t, func(f *fleet) {
		a, b := f.start(), f.start()
		a.schedule(task{Name: "A", Trigger: rate(tick)})
		b.schedule(task{Name: "B", Trigger: rate(tick)})
		f.awaitRunsWhere(2, named("A"))
		f.awaitRunsWhere(2, named("B"))
		assert.Empty(f, f.runsWhere(func(r run) bool { return r.Name != r.On.Name }))
		assert.Empty(f, f.failures())
	}, shared)
}

func TestANameIsDataAndIsUsedOnce(t *testing.T) {
	conform(t, func(f *fleet) {
		r, odd := f.start(), task{Name: `O'Brien's "täsk"; {a,b} \ %s $1 *`, Trigger: rate(hour)}
		j := r.schedule(odd)
		_, err := r.Schedule(r.define(odd))
		assert.ErrorContains(f, err, "name")
		assert.Equal(f, odd.Name, j.awaitEnded(1).Last.Name)
	}, shared)
}

func TestControlsReachEveryReplicaAndSurviveRestarts(t *testing.T) {
	conform(t, func(f *fleet) {
		hourly := task{Trigger: f.hourlyFrom(hour)}
		onA, onB := f.start().schedule(hourly), f.start().schedule(hourly)
		onB.pause()
		onB.reschedule(leapDay())
		onB.runNow()
		assert.Equal(f, scheduling.StatePaused, onA.awaitEnded(1).State)
		onA.replica.exit()
		onB.replica.exit()

		onC := f.start().schedule(hourly)
		assert.Equal(f, "0 0 0 29 2 *", onC.awaitState(scheduling.StatePaused).Schedule.Expression)
		onC.resume()
		onC.awaitNext(firstOf(leapDay()))
		require.Len(f, onC.history(), 1)
		assert.Equal(f, f.runs()[0].On.Name, onC.history()[0].Replica)
	}, shared)
}

func TestResetReachesEveryReplica(t *testing.T) {
	conform(t, func(f *fleet) {
		hourly := task{Trigger: f.hourlyFrom(hour)}
		onA, onB := f.start().schedule(hourly), f.start().schedule(hourly)
		onA.reschedule(leapDay())
		status := onB.awaitNext(firstOf(leapDay()))
		assert.True(f, status.Rescheduled)
		assert.Equal(f, hour, status.Declared.Period)
		onB.reset()
		assert.False(f, onA.awaitNext(f.at(hour)).Rescheduled)
	}, shared)
}

func TestARescheduleToOneRunCanBeUndone(t *testing.T) {
	conform(t, func(f *fleet) {
		hourly := task{Trigger: f.hourlyFrom(hour)}
		onA := f.start().schedule(hourly)
		onA.reschedule(after(0))
		onA.awaitEnded(1)
		onA.replica.exit()
		onB := f.start().schedule(hourly)
		onB.reschedule(leapDay())
		onB.awaitNext(firstOf(leapDay()))
	}, shared)
}

func TestInterruptReachesAnotherReplica(t *testing.T) {
	conform(t, func(f *fleet) {
		stuck := task{Trigger: f.hourlyFrom(0), Run: f.untilCancelled, Policy: policy{Retries: 3}}
		f.start().schedule(stuck)
		f.awaitRuns(1)
		onB := f.start().schedule(stuck)
		onB.interrupt()
		last := onB.awaitNext(f.at(hour)).Last
		assert.Equal(f, scheduling.OutcomeInterrupted, last.Outcome)
		assert.Equal(f, "A", last.Replica)
		assert.True(f, !f.Virtual || last.Duration <= onB.replica.lease/3)
	}, shared)
}

func TestListingsThatOverlapAreASecondOldAtMost(t *testing.T) {
	conform(t, func(f *fleet) {
		a, b := f.start(), f.start()
		var onA, onB []*job
		for i := range 30 {
			idle := task{Name: fmt.Sprint(i), Trigger: leapDay()}
			onA = append(onA, &job{Future: must(a.Schedule(a.define(idle))), fleet: f})
			onB = append(onB, &job{Future: must(b.Schedule(b.define(idle))), fleet: f})
		}
		f.linger()
		for _, j := range onA {
			j.pause()
		}
		f.linger()
		b.SetLatency(time.Millisecond)
		var listings sync.WaitGroup
		for range 4 {
			listings.Go(func() {
				for _, j := range onB {
					if s := j.Future.Status(); s.StaleSince.IsZero() && !assert.Equal(f, scheduling.StatePaused, s.State) {
						return
					}
				}
			})
		}
		listings.Wait()
	}, shared)
}
