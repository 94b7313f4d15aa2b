package schedule

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/springtime/springtime/trigger"
)

// Starts yields when the runs of a task would start if it were scheduled at from and
// they took no time. An error is the last thing that it yields.
func Starts(t trigger.Trigger, from time.Time) iter.Seq2[time.Time, error] {
	return func(yield func(time.Time, error) bool) {
		if d := trigger.Describe(t); d.RunAtStart && !yield(from.In(cmp.Or(d.Zone, from.Location())), nil) {
			return
		}
		for c := (trigger.Context{Now: from}); ; {
			next, ok, err := Next(t, c)
			if ok && !next.After(c.LastScheduled) {
				err = fmt.Errorf("its trigger gave %v after %v; make it advance", next, c.LastScheduled)
			}
			at := next
			if at.Before(c.Now) { // overdue, so at once
				at = c.Now
			}
			if !ok && err == nil || !yield(at, err) || err != nil {
				return
			}
			c = trigger.Context{Now: at, LastScheduled: next, LastStart: at, LastCompletion: at}
		}
	}
}
