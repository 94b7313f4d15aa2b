package plan

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// farthestBack bounds the search for an earlier occurrence. 29 February on a Monday may be 40
// years after the last.
const farthestBack = 70 * 365 * 24 * time.Hour

// GridOf gives the schedule in which to seek the occurrence before a turn's. It is nil if the
// turn's own Previous stands.
func (s *Step) GridOf(t *Turn) trigger.Trigger {
	switch {
	case (t.Origin == FromBackfill || t.Origin == FromRetry) && t.Previous == 0: // it may have been asked for where the trigger was not to be had
		return s.Trigger
	case t.Origin != FromSchedule:
		return nil
	case s.Changing():
		return s.Notes.Change.Old
	default:
		return s.Trigger
	}
}

// Previous gives the occurrence before scheduled, whether or not that ran. A schedule without
// fixed times has only begun, the turn's Previous, to go by. The search may take some dozens of
// calls, so a scheduler may put it off until someone asks.
func Previous(t trigger.Trigger, scheduled, begun Time) (previous Time) {
	switch d := trigger.Describe(t); {
	case d.Kind == trigger.KindFixedRate && (begun != 0 || !d.At.IsZero()):
		previous = scheduled.Add(-d.Period)
		if previous < TimeOf(d.At) {
			return begun
		}
	case d.Kind != trigger.KindCron:
		return begun
	case CallsUser(&d):
		// A calendar that fails is reported when the schedule moves on.
		previous, _ = contain(func() Time { return lastBefore(t, scheduled, begun) })
	default:
		previous = lastBefore(t, scheduled, begun)
	}
	return previous
}

// cronAfter gives the first occurrence after t, or zero.
func cronAfter(cron trigger.Trigger, t Time) Time {
	next, ok := cron.Next(trigger.Context{Now: t.In(time.UTC)})
	if !ok {
		return 0
	}
	return TimeOf(next)
}

// lastBefore searches backwards with a cron trigger, which can only look forwards.
func lastBefore(cron trigger.Trigger, end, guess Time) Time {
	// after gives the first occurrence after t if that is before end, and otherwise zero.
	after := func(t Time) Time {
		if next := cronAfter(cron, t); next < end {
			return next
		}
		return 0
	}
	if guess != 0 && guess < end && after(guess) == 0 && after(guess-1) == guess {
		return guess
	}
	var found Time
	for back := 2 * time.Second; found == 0; back *= 4 {
		if back > farthestBack {
			return 0
		}
		found = after(end.Add(-back))
	}
	// Nothing lies between limit and end. Occurrences are whole seconds, so that narrows fast.
	for limit := end; after(found) != 0; {
		middle := found.Add(limit.Sub(found) / 2)
		if later := after(middle); later != 0 {
			found = later
		} else {
			limit = middle
		}
	}
	return found
}
