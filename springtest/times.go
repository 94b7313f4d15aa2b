package springtest

import (
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// limit bounds the fire times or records of one call.
const limit = 1_000_000

// FireTimes lists when a task would fire, up to and including to, if the application
// started at from and runs took no time. Jitter is left out. As at a real start, a
// cron expression does not fire at from itself, unless it has runAtStart. A disabled
// task has no times, and more than a million fail the test. A follower has the logical
// times of the task that it follows.
func (ts *Tasks) FireTimes(name string, from, to time.Time) []time.Time {
	ts.t.Helper()
	task := ts.firstOf(ts.find(name))
	if task.Instances != nil {
		ts.t.Fatalf("springtest: FireTimes: task %q is a method of instances, and has no times of its own; Get gives an instance's next", name)
	}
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
	if task.Name != name && schedule.RunsAtStart(task.Trigger, from) {
		return times[1:] // that run is not followed
	}
	return times
}

func fireTimes(t trigger.Trigger, from, to time.Time) (times []time.Time, err error) {
	for at, err := range schedule.Starts(t, from) {
		switch {
		case err != nil:
			return nil, err
		case at.After(to):
			return times, nil
		case len(times) == limit:
			return nil, fmt.Errorf("it fires more than %d times by %v; choose a shorter range", limit, at)
		}
		times = append(times, at)
	}
	return times, nil
}

func checkRange(from, to time.Time) error {
	if to.Before(from) {
		return fmt.Errorf("the range from %v to %v is backwards; give the earlier time first", from, to)
	}
	return nil
}
