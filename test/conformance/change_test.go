package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

// changes are the two ways to give a live task another trigger, which follow the same rules.
var changes = map[string]change{
	"Reschedule": func(j *job, t task) { j.reschedule(t.Trigger) },
	"Update":     (*job).update,
}

type change func(*job, task)

func TestAChangedRateCarriesOnFromTheLastRun(t *testing.T) {
	conformEach(t, changes, func(f *fleet, change change) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-30 * minute)})
		j.awaitNext(f.at(30 * minute))
		change(j, task{Trigger: rate(2 * hour)})
		assert.Equal(f, 2*hour, j.awaitNext(f.at(90*minute)).Schedule.Period)

		change(j, task{Trigger: rate(10 * minute)})
		assert.Zero(f, j.awaitEnded(2).Dropped, "it is overdue, so it runs at once, and once")
		assert.Len(f, f.awaitEvents(2, scheduling.EventRescheduled), 2)
		assert.Len(f, f.runs(), 2)
	})
}

func TestAChangeDuringARunTakesOverAfterIt(t *testing.T) {
	conformEach(t, changes, func(f *fleet, change change) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: rate(hour), Run: g.wait})
		f.awaitRuns(1)
		change(j, task{Trigger: leapDay(), Run: g.wait})
		g.open()
		status := j.awaitNext(firstOf(leapDay()))
		assert.Equal(f, scheduling.OutcomeSucceeded, status.Last.Outcome)
		assert.Len(f, f.runs(), 1)
	})
}

func TestAChangeAbandonsARetry(t *testing.T) {
	conformEach(t, changes, func(f *fleet, change change) {
		failing := task{Trigger: rate(day), Run: fail, Policy: policy{Retries: 3, Backoff: hour}}
		j := f.start().schedule(failing)
		j.awaitState(scheduling.StateRetrying)
		failing.Trigger = leapDay()
		change(j, failing)
		j.awaitNext(firstOf(leapDay()))
		assert.Len(f, f.runs(), 1)
	})
}

func TestARunThatFailsAfterAChangeIsNotRetried(t *testing.T) {
	conformEach(t, changes, func(f *fleet, change change) {
		g := f.gate()
		failing := task{Trigger: rate(day), Run: g.then(fail), Policy: policy{Retries: 3, Backoff: tick}}
		j := f.start().schedule(failing)
		f.awaitRuns(1)
		failing.Trigger = leapDay()
		change(j, failing)
		g.open()
		j.awaitNext(firstOf(leapDay()))
		assert.Len(f, f.runs(), 1)
	})
}

func TestAChangeLosesNoOccurrenceThatJitterHoldsBack(t *testing.T) {
	conformEach(t, changes, func(f *fleet, change change) {
		jitter := policy{Jitter: 2 * second}
		j := f.start().schedule(task{Trigger: cron("*/2 * * * * *"), Policy: jitter})
		due := time.Now().Truncate(2 * second).Add(2 * second)
		if f.Virtual {
			f.sleep(time.Until(due) + time.Millisecond)
		} else {
			f.sleep(time.Until(due) + tick)
		}
		change(j, task{Trigger: leapDay(), Policy: jitter})
		j.await(func(a *assert.Assertions, s scheduling.Status) {
			a.WithinDuration(firstOf(leapDay()), s.Next, 2*second)
		})
		f.eventually(func(a *assert.Assertions) {
			ran := len(f.runsWhere(func(r run) bool { return r.Scheduled.Equal(due) }))
			if ran == 0 && !f.Virtual {
				ran = f.dropped(scheduling.DropMisfire) // A late run before it may have made it a misfire.
			}
			a.Positive(ran)
		})
	})
}

func TestARescheduleToTheSameCronLosesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		f.until(5*minute - second)
		j := f.start().schedule(task{Trigger: cron("0 */5 * * * *"), Policy: policy{Jitter: minute}})
		f.until(5*minute + time.Millisecond)
		j.reschedule(cron("0 */5 * * * *"))
		f.until(6 * minute)
		assert.WithinRange(f, j.awaitEnded(1).Next, f.at(10*minute), f.at(11*minute))
		assert.Equal(f, []time.Duration{5 * minute}, f.logical())
	}, virtual)
}

func TestAChangeKeepsAPauseAndDropsWhatItHeldBack(t *testing.T) {
	conformEach(t, changes, func(f *fleet, change change) {
		j := f.start().schedule(task{Trigger: rate(tick, misfireAll)})
		f.awaitRuns(1)
		j.pause()
		paused := time.Now()
		f.sleep(9 * tick / 2)
		change(j, task{Trigger: leapDay()})
		j.awaitState(scheduling.StatePaused)
		j.resume()
		assert.GreaterOrEqual(f, j.awaitNext(firstOf(leapDay())).Dropped, int64(3))
		f.assertNoneScheduledIn(paused, time.Now())
		f.eventually(func(a *assert.Assertions) { a.GreaterOrEqual(f.dropped(scheduling.DropPaused), 3) })
	})
}

func TestARescheduleToOneRunFinishesTheTask(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: leapDay()})
		j.reschedule(after(tick))
		assert.Zero(f, j.awaitEnded(1).Next)
		f.linger()
		assert.Len(f, f.runs(), 1)
	})
}

func TestABadRescheduleChangesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(hour), Policy: policy{Jitter: minute}})
		next, c := j.Status().Next, j.controller()
		assert.ErrorContains(f, c.Reschedule(f.Context(), nil), "no trigger")
		assert.ErrorContains(f, c.Reschedule(f.Context(), rate(second)), "jitter")
		j.awaitNext(next)
		// Other replicas could not follow a trigger that is code.
		assert.Equal(f, f.Shared, c.Reschedule(f.Context(), everyWhole(day)) != nil)
	})
}
