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
		if RunsAtStart(t, from) && !yield(from.In(cmp.Or(trigger.Describe(t).Zone, from.Location())), nil) {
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

// RunsAtStart reports that t asks for an extra run at a start at that time. Past its end it does not.
func RunsAtStart(t trigger.Trigger, start time.Time) bool {
	d := trigger.Describe(t)
	return d.RunAtStart && (d.EndAt.IsZero() || !start.After(d.EndAt))
}
