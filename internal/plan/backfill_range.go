package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/trigger"
)

// BackfillTimes lists the occurrences of t, which d describes, from from up to but not including to.
// It says why, if that range of that schedule cannot be backfilled.
func BackfillTimes(t trigger.Trigger, d trigger.Description, from, to, now time.Time) (times []time.Time, err error) {
	switch {
	case from.IsZero() || to.IsZero():
		return nil, errors.New("the range has no start or no end; give both")
	case !from.Before(to):
		return nil, fmt.Errorf("the range from %s to %s is backwards or empty; the end is not included, so give a later one", stamp(from), stamp(to))
	case to.After(now.Add(time.Second)):
		return nil, fmt.Errorf("the range ends at %s, in the future; end it now or earlier", stamp(to))
	case d.Kind == trigger.KindAfterTask:
		return nil, fmt.Errorf("it has no times of its own; backfill %q, which it follows", d.Expression)
	case !schedule.HasFixedTimes(d):
		return nil, fmt.Errorf("its schedule, %v, has no fixed times; only cron has those, and a fixed rate with startAt", d)
	}
	for after := from.Add(-1); len(times) <= MaxBackfill; after = times[len(times)-1] {
		next, ok, err := fixedTimeAfter(t, d, after)
		switch over := !ok || !next.Before(to); {
		case err == nil && over && len(times) == 0:
			return nil, checkBounds(d, from, to)
		case err != nil || over:
			return times, err
		}
		times = append(times, next)
	}
	return nil, fmt.Errorf("the range from %s to %s has more than %d occurrences; take it in parts", stamp(from), stamp(to), MaxBackfill)
}

// checkBounds says why a range has no occurrence, if the schedule's start or end may be the cause.
func checkBounds(d trigger.Description, from, to time.Time) error {
	switch {
	case from.Before(d.At):
		return fmt.Errorf("the range from %s to %s has no occurrence, since the schedule has none before its startAt, %s; "+
			"give a later range, or move startAt back", stamp(from), stamp(to), stamp(d.At))
	case !d.EndAt.IsZero() && from.After(d.EndAt):
		return fmt.Errorf("the range from %s to %s has no occurrence, since the schedule has none after its endAt, %s; "+
			"give an earlier range, or move endAt on", stamp(from), stamp(to), stamp(d.EndAt))
	}
	return nil
}

func stamp(t time.Time) string { return t.Format(time.RFC3339) }

// fixedTimeAfter gives the first fixed time later than after, whatever the misfire policy.
func fixedTimeAfter(t trigger.Trigger, d trigger.Description, after time.Time) (next time.Time, ok bool, err error) {
	if d.Kind == trigger.KindCron {
		return schedule.Next(t, trigger.Context{Now: after})
	}
	next = d.At
	if !next.After(after) {
		next = next.Add(after.Sub(next) / d.Period * d.Period).Add(d.Period)
	}
	return next, d.EndAt.IsZero() || !next.After(d.EndAt), nil
}
