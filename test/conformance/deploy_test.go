package conformance

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// deploy starts a replica whose code has this trigger.
func (f *fleet) deploy(when trigger.Trigger) *job {
	f.Helper()
	return f.start(withBriefLease).schedule(task{Trigger: when})
}

// instants is a custom trigger whose text tells its versions apart.
type instants struct {
	trigger.Trigger
	text string
}

func (i instants) String() string { return i.text }

func TestARollingDeployChangesTheScheduleOnce(t *testing.T) {
	conformEach(t, map[string]func(*fleet, time.Duration) trigger.Trigger{
		"rate":   func(f *fleet, d time.Duration) trigger.Trigger { return f.hourlyFrom(d) },
		"custom": func(f *fleet, d time.Duration) trigger.Trigger { return instants{onlyAt(f.at(d)), d.String()} },
	}, func(f *fleet, version func(*fleet, time.Duration) trigger.Trigger) {
		old1, old2 := f.deploy(version(f, hour)), f.deploy(version(f, hour))
		new1 := f.deploy(version(f, 2*hour))
		old2.awaitNext(f.at(2 * hour))

		old1.replica.exit()
		old3 := f.deploy(version(f, hour))
		f.linger()
		assert.WithinDuration(f, f.at(2*hour), old3.Status().Next, 0, "an old replica that restarts changes nothing")
		assert.Len(f, f.events(scheduling.EventRescheduled), 1)

		new1.replica.exit()
		old3.awaitNext(f.at(hour))
		assert.Empty(f, f.runs())
	}, shared)
}

func TestRunsGoOnThroughADeployAndARollback(t *testing.T) {
	conform(t, func(f *fleet) {
		const old, updated = 2 * tick, 3 * tick
		f.deploy(rate(old, misfireAll))
		f.awaitRuns(2)
		canary := f.deploy(rate(updated, misfireAll))
		f.awaitGap(updated)
		canary.replica.exit()
		f.awaitGap(old)
		logical := f.logical()
		assert.True(f, slices.IsSorted(logical))
		assert.Equal(f, logical, slices.Compact(slices.Clone(logical)), "no occurrence runs twice")
	}, shared)
}

// awaitGap waits for three further runs in a row that are a period apart.
func (f *fleet) awaitGap(period time.Duration) {
	f.Helper()
	before := len(f.runs())
	f.eventually(func(a *assert.Assertions) {
		if times := f.logical()[before:]; a.GreaterOrEqual(len(times), 3) {
			times = times[len(times)-3:]
			a.Equal([]time.Duration{times[0], times[0] + period, times[0] + 2*period}, times)
		}
	})
}

func TestTheOldScheduleReturnsWhenTheNewOneIsWithdrawn(t *testing.T) {
	conformEach(t, map[string]func(*job){
		"by a crash": func(j *job) { j.replica.Cut() },
		"by Cancel":  func(j *job) { j.Cancel() },
	}, func(f *fleet, withdraw func(*job)) {
		old := f.deploy(f.hourlyFrom(hour))
		canary := f.deploy(leapDay())
		canary.replica.schedule(task{Name: "other", Trigger: leapDay()})
		old.awaitNext(firstOf(leapDay()))
		withdraw(canary)
		old.awaitNext(f.at(hour))
	}, shared)
}

func TestAStopAndStartDeployCanBeRolledBack(t *testing.T) {
	conform(t, func(f *fleet) {
		for _, first := range []time.Duration{hour, 2 * hour, hour} {
			j := f.deploy(f.hourlyFrom(first))
			j.awaitNext(f.at(first))
			j.replica.exit()
		}
	}, shared)
}

func TestAnOutageInADeployKeepsTheNewSchedule(t *testing.T) {
	conform(t, func(f *fleet) {
		old, updated := f.deploy(f.hourlyFrom(hour)), f.deploy(leapDay())
		old.awaitNext(firstOf(leapDay()))
		f.outage(briefLease+second, func() {})
		f.sleep(briefLease + second)
		updated.awaitNext(firstOf(leapDay()))
		assert.Len(f, f.events(scheduling.EventRescheduled), 1)
	}, shared)
}

func TestADeployCarriesARateOnFromTheLastRun(t *testing.T) {
	conform(t, func(f *fleet) {
		f.deploy(f.hourlyFrom(-30 * minute)).awaitNext(f.at(30 * minute))
		f.deploy(rate(2 * hour)).awaitNext(f.at(90 * minute))
		assert.Len(f, f.runs(), 1)
	}, shared)
}

// leaveDue stores a task, and lets its first occurrence fall due while no replica is up.
func (f *fleet) leaveDue(when trigger.Trigger) (due time.Time) {
	f.Helper()
	j := f.deploy(when)
	due = j.Status().Next
	j.replica.exit()
	if len(f.runs()) > 0 {
		f.Skip("the machine is so busy that the occurrence came before the replica had stopped")
	}
	f.sleep(time.Until(due) + tick)
	return due
}

func TestADeployFirstMakesTheRunThatWasDue(t *testing.T) {
	conform(t, func(f *fleet) {
		due := f.leaveDue(rate(hour, trigger.InitialDelay(2*second)))
		f.deploy(leapDay()).awaitNext(firstOf(leapDay()))
		assert.Equal(f, []time.Duration{due.Sub(f.began)}, f.logical())
	}, shared)
}

func TestADeployFirstCatchesUp(t *testing.T) {
	conform(t, func(f *fleet) {
		f.leaveDue(rate(tick, misfireAll, trigger.InitialDelay(2*second)))
		f.sleep(5 * tick / 2)
		f.deploy(leapDay()).awaitNext(firstOf(leapDay()))
		assert.GreaterOrEqual(f, len(f.runs()), 4)
		f.assertGrid(f.runs(), tick)
	}, shared)
}

func TestAOneTimeTaskThatIsDueRunsOnceThoughItsDelayChanged(t *testing.T) {
	conform(t, func(f *fleet) {
		f.leaveDue(after(2 * second))
		f.deploy(after(tick)).awaitFinished()
		f.deploy(after(2 * tick)).awaitFinished()
		assert.Len(f, f.runs(), 1)
	}, shared)
}

func TestADeployWaitsForTheRunInFlightAndItsRetry(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		flaky := task{Trigger: f.hourlyFrom(0), Run: onlyFirst(g.then(fail)), Policy: policy{Retries: 1, Backoff: tick}}
		f.start().schedule(flaky)
		f.awaitRuns(1)
		flaky.Trigger = leapDay()
		updated := f.start().schedule(flaky)
		updated.awaitState(scheduling.StateRunning)
		g.open()
		updated.awaitNext(firstOf(leapDay()))
		assert.Equal(f, []int{1, 2}, f.attempts())
	}, shared)
}

func TestADeployKeepsAPauseAndEndsAReschedule(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start().schedule(task{Trigger: f.hourlyFrom(hour)})
		old.reschedule(leapDay())
		old.pause()
		old.replica.exit()
		updated := f.start().schedule(task{Trigger: f.hourlyFrom(2 * hour)})
		updated.awaitState(scheduling.StatePaused)
		updated.resume()
		assert.False(f, updated.awaitNext(f.at(2*hour)).Rescheduled)
	}, shared)
}

// robfigSchedule has no String method, like the schedules of robfig/cron.
type robfigSchedule struct{ period time.Duration }

func (s robfigSchedule) Next(t time.Time) time.Time { return t.Truncate(s.period).Add(s.period) }

func TestADeployChangesAScheduleThatHasNoText(t *testing.T) {
	conformEach(t, map[string]bool{"after the old": true, "beside the old": false}, func(f *fleet, oldExits bool) {
		old := f.deploy(trigger.FromSchedule(robfigSchedule{365 * day}))
		if oldExits {
			old.replica.exit()
		}
		f.deploy(trigger.FromSchedule(robfigSchedule{tick}))
		if !oldExits {
			f.awaitRuns(1)
			old.replica.exit()
		}
		f.awaitRuns(3)
	}, shared)
}

func TestADeployAsksACustomTriggerAgainThoughItsTextIsTheSame(t *testing.T) {
	conform(t, func(f *fleet) {
		workdays := func(holidays int) trigger.Trigger {
			return instants{trigger.Func(func(c trigger.Context) (time.Time, bool) {
				return c.Now.Add(time.Duration(1+holidays) * day), true
			}), "each workday"}
		}
		old := f.deploy(workdays(0))
		holiday := old.Status().Next
		old.replica.exit()
		f.sleep(tick)
		f.deploy(workdays(1)).awaitNext(holiday.Add(day))
	}, shared)
}
