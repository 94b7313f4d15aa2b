package plan

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// Resume drops the occurrences that passed during a pause, whatever the misfire
// policy. An overdue fixed delay, one-time run or retry stays: it is a single run.
func (c *Cursor) Resume(r Rules, now time.Time) (Missed, error) {
	d := trigger.Describe(r.Trigger)
	if c.Scheduled.IsZero() || c.Attempt > 1 || !c.Due.Before(now) ||
		d.Kind == trigger.KindFixedDelay || d.Kind == trigger.KindOneTime {
		return Missed{}, nil
	}
	first := c.Scheduled
	// Just before now, so that an occurrence at this very instant runs.
	from := now.Add(-1)
	if d.Kind == trigger.KindFixedRate {
		from = first.Add(from.Sub(first) / d.Period * d.Period)
	}
	err := c.ask(r, trigger.Context{Now: now, LastScheduled: from, LastStart: from, LastCompletion: from})
	return Missed{First: first, Count: 1 + between(r.Trigger, &d, first, c.Scheduled).Count}, err
}

// Replace moves the cursor to a new trigger, abandoning what was pending. A rate
// or delay carries on from the last run, and runs at once if that is overdue;
// anything else starts afresh. No occurrence that has begun comes again.
func (c *Cursor) Replace(r Rules, now time.Time) error {
	c.Due, c.Scheduled, c.Attempt = time.Time{}, time.Time{}, 0
	last := c.LastScheduled
	d := trigger.Describe(r.Trigger)
	periodic := d.Kind == trigger.KindFixedRate || d.Kind == trigger.KindFixedDelay

	switch {
	case last.IsZero():
		return c.ask(r, trigger.Context{Now: now})
	case periodic && !d.At.After(last):
		next := last.Add(d.Period)
		switch {
		case d.Kind == trigger.KindFixedRate && !d.At.IsZero():
			next = d.At.Add((latest(last, now.Add(-1)).Sub(d.At)/d.Period + 1) * d.Period)
		case d.Kind == trigger.KindFixedDelay && c.LastCompletion.Before(c.LastStart):
			next = now.Add(d.Period) // a run is in flight
		case d.Kind == trigger.KindFixedDelay:
			return c.carryOn(r, now)
		}
		c.expect(r, latest(next, now))
		return nil
	case d.Kind == trigger.KindCron:
		return c.ask(r, trigger.Context{Now: latest(now, last)})
	}
	err := c.ask(r, trigger.Context{Now: now})
	if !c.Scheduled.IsZero() && !c.Scheduled.After(last) {
		return c.Ask(r, now)
	}
	return err
}

func (c *Cursor) carryOn(r Rules, now time.Time) error {
	err := c.Ask(r, now)
	if err == nil && c.Scheduled.Before(now) {
		c.expect(r, now)
	}
	return err
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
