package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func recurrence(text string, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.RRule(text, opts...))
}

// everyThirdSecond began long ago, so that its next time does not depend on how soon a case gets going.
func everyThirdSecond() trigger.Trigger {
	return recurrence("DTSTART;TZID=Asia/Tokyo:19900101T090001\nRRULE:FREQ=SECONDLY;INTERVAL=3\nEXDATE:19900101T090004", misfireAll)
}

// assertEveryThirdSecond checks the runs of everyThirdSecond, and that their periods tile.
func (f *fleet) assertEveryThirdSecond(runs []run) {
	f.Helper()
	for i, r := range runs {
		assert.EqualValues(f, 1, r.Scheduled.Unix()%3)
		assert.Equal(f, 3*second, r.Scheduled.Sub(r.Previous))
		if i > 0 {
			assert.WithinDuration(f, runs[i-1].Scheduled, r.Previous, 0)
		}
	}
}

func TestARuleRunsAsATask(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: everyThirdSecond()})
		f.assertEveryThirdSecond(f.awaitRuns(2))
		assert.Equal(f, trigger.Describe(everyThirdSecond()).String(), j.Status().Schedule.String())
	})
}

func TestARuleEndsAfterItsCount(t *testing.T) {
	conform(t, func(f *fleet) {
		excluded := f.at(3 * second).UTC().Format("20060102T150405Z")
		f.start().schedule(task{Trigger: recurrence("FREQ=SECONDLY;COUNT=3\nEXDATE:"+excluded, trigger.StartAt(f.at(2*second)))}).awaitFinished()
		assert.Equal(f, []time.Duration{2 * second, 4 * second}, f.logical())
		assert.Zero(f, f.runs()[0].Previous)
		assert.WithinDuration(f, f.at(2*second), f.runs()[1].Previous, 0)
	}, virtual)
}

func TestARuleRunsAsAnInstance(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("tenant", everyThirdSecond())
		f.assertEveryThirdSecond(f.awaitRuns(2))
		assert.Equal(f, trigger.Describe(everyThirdSecond()).String(), o.get("tenant").Status.Schedule.String())
	}, instances)
}

func TestARuleRunsAsAReschedule(t *testing.T) {
	conform(t, func(f *fleet) {
		first := f.start()
		j := first.schedule(task{Trigger: leapDay()})
		j.reschedule(everyThirdSecond())
		if f.Shared { // the next replica has the rule only from the store
			first.exit()
			j = f.start().schedule(task{Trigger: leapDay()})
		}
		j.await(func(a *assert.Assertions, s scheduling.Status) {
			a.True(s.Rescheduled)
			a.Equal(trigger.Describe(everyThirdSecond()).String(), s.Schedule.String())
		})
		f.assertEveryThirdSecond(f.awaitRuns(2))
	})
}

func TestARuleIsBackfilled(t *testing.T) {
	conform(t, func(f *fleet) {
		everyOtherYear := recurrence("FREQ=YEARLY;INTERVAL=2\nEXDATE;VALUE=DATE:19920101\nRDATE:19950101T120000Z", trigger.StartAt(year(1990)))
		s := f.start().serve(task{Trigger: everyOtherYear})
		f.ok(s.Backfill(f.Context(), "job", year(1980), year(1997)))
		s.awaitBackfill()
		runs := f.runsWhere(backfilled)
		assert.Equal(f, []int{1990, 1994, 1995, 1996}, yearsOf(runs))
		assert.Equal(f, []time.Time{{}, year(1990), year(1994), year(1995)}, each(runs, func(r run) time.Time { return r.Previous }))
	}, hasShards)
}
