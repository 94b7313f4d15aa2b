package springtest

import (
	"cmp"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// limit bounds the fire times or records of one call.
const limit = 1_000_000

// FireTimes lists when a task would fire, up to and including to, if the application
// started at from and runs took no time. Jitter is left out. As at a real start, a
// cron expression does not fire at from itself, unless it has runAtStart. A disabled
// task has no times, and more than a million fail the test.
func (ts *Tasks) FireTimes(name string, from, to time.Time) []time.Time {
	ts.t.Helper()
	task := ts.find(name)
	if err := checkRange(from, to); err != nil {
		ts.t.Fatalf("springtest: FireTimes: %v", err)
	}
	if task.Status.State == scheduling.StateDisabled {
		return nil
	}
	times, err := fireTimes(task.Trigger, from, to)
	if err != nil {
		ts.t.Fatalf("springtest: FireTimes: task %q: %v", name, err)
	}
	return times
}

func fireTimes(t trigger.Trigger, from, to time.Time) (times []time.Time, err error) {
	if d := trigger.Describe(t); d.RunAtStart {
		times = append(times, from.In(cmp.Or(d.Zone, from.Location())))
	}
	for c := (trigger.Context{Now: from}); ; {
		next, ok, err := schedule.Next(t, c)
		switch {
		case err != nil:
			return nil, err
		case !ok || next.After(to):
			return times, nil
		case !next.After(c.LastScheduled):
			return nil, fmt.Errorf("its trigger gave %v after %v; make it advance", next, c.LastScheduled)
		case len(times) == limit:
			return nil, fmt.Errorf("it fires more than %d times by %v; choose a shorter range", limit, next)
		}
		at := next
		if at.Before(c.Now) { // overdue, so at once
			at = c.Now
		}
		times = append(times, at)
		c = trigger.Context{Now: at, LastScheduled: next, LastStart: at, LastCompletion: at}
	}
}

func checkRange(from, to time.Time) error {
	if to.Before(from) {
		return fmt.Errorf("the range from %v to %v is backwards; give the earlier time first", from, to)
	}
	return nil
}
