// Package plan moves a task through its schedule: which attempt comes next, and
// when. It reads no clock and keeps no state, so the in-memory and the stored
// schedulers follow the same rules.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/springtime/springtime/trigger"
)

const (
	defaultBackoff = time.Second
	// maxBackoff caps the doubling, unless the first wait is already longer.
	maxBackoff = 5 * time.Minute
	// minAdvance is how far a custom trigger that answers in the past must move.
	minAdvance = time.Millisecond
	// maxCounted bounds the work of counting missed cron occurrences.
	maxCounted = 100_000
)

// Rules are the parts of a task that decide its timing.
type Rules struct {
	Trigger trigger.Trigger
	Jitter  time.Duration
	Retries int
	Backoff time.Duration
}

// A Cursor is a task's position in its schedule: all that a scheduler must keep.
type Cursor struct {
	// Due is when to act: Scheduled plus jitter, or the end of a backoff.
	// It is zero once the task has ended.
	Due time.Time
	// Scheduled is the pending occurrence. While it is zero and Due is not, the
	// trigger has failed: at Due, call Ask instead of running.
	Scheduled time.Time
	// Attempt numbers the pending attempt from 1, or counts the failed asks.
	Attempt int

	LastScheduled, LastStart, LastCompletion time.Time
}

// Missed is a stretch of occurrences that will not run. Count 0 means none.
type Missed struct {
	First time.Time
	Count int
}

// Ended reports that no occurrence is left.
func (c *Cursor) Ended() bool { return c.Due.IsZero() }

// Asking reports that the trigger failed and is to be asked again at Due.
func (c *Cursor) Asking() bool { return !c.Ended() && c.Scheduled.IsZero() }

// Ask sets the pending occurrence to the trigger's answer; on a zero cursor, the
// first one. If the trigger panics or fails to advance, the cursor is left Asking.
func (c *Cursor) Ask(r Rules, now time.Time) error {
	return c.ask(r, trigger.Context{Now: now, LastScheduled: c.LastScheduled, LastStart: c.LastStart, LastCompletion: c.LastCompletion})
}

func (c *Cursor) ask(r Rules, tc trigger.Context) (err error) {
	failures := 1
	if c.Asking() {
		failures += c.Attempt
	}
	answered := false
	// Deferred, so that runtime.Goexit in a trigger cannot leave the old occurrence pending.
	defer func() {
		if answered {
			return
		}
		c.Due, c.Scheduled, c.Attempt = tc.Now.Add(Backoff(0, failures)), time.Time{}, failures
		if p := recover(); p != nil {
			err = fmt.Errorf("the trigger panicked: %v\n%s", p, debug.Stack())
		}
	}()
	next, ok := r.Trigger.Next(tc)
	switch {
	case !ok:
		c.Due, c.Scheduled, c.Attempt = time.Time{}, time.Time{}, 0
	case next.IsZero():
		return errors.New("the trigger gave the zero time; return ok=false to end the task")
	case !next.After(tc.Now) && !tc.LastScheduled.IsZero() && next.Sub(tc.LastScheduled) < minAdvance &&
		trigger.Describe(r.Trigger).Kind == trigger.KindCustom:
		return fmt.Errorf("the trigger does not advance: it gave %s after %s; return a later time, or ok=false to end the task",
			next.Format(time.RFC3339Nano), tc.LastScheduled.Format(time.RFC3339Nano))
	default:
		c.expect(r, next)
	}
	answered = true
	return nil
}

func (c *Cursor) expect(r Rules, next time.Time) {
	c.Due, c.Scheduled, c.Attempt = next, next, 1
	if r.Jitter > 0 {
		c.Due = next.Add(rand.N(r.Jitter))
	}
}

// Begin notes that the pending attempt starts. The attempts of one occurrence
// count as one run to the trigger.
func (c *Cursor) Begin(start time.Time) {
	if c.Attempt <= 1 {
		c.LastScheduled, c.LastStart = c.Scheduled, start
	}
}

// Retry plans another attempt after a failure at end, if the rules have one left.
func (c *Cursor) Retry(r Rules, end time.Time) bool {
	if c.Attempt > r.Retries {
		return false
	}
	c.Due = end.Add(Backoff(r.Backoff, c.Attempt))
	c.Attempt++
	return true
}

// Advance closes the occurrence that Begin opened, whether it ran or was dropped,
// and asks for the next. It tells what the misfire policy passed over.
func (c *Cursor) Advance(r Rules, end time.Time) (Missed, error) {
	c.LastCompletion = end
	if err := c.Ask(r, end); err != nil || c.Ended() {
		return Missed{}, err
	}
	d := trigger.Describe(r.Trigger)
	// Cron has nothing within a second of an occurrence: spare the search.
	if d.Misfire == trigger.MisfireAll || d.Kind == trigger.KindCron && end.Sub(c.LastScheduled) < time.Second {
		return Missed{}, nil
	}
	return between(r.Trigger, &d, c.LastScheduled, c.Scheduled), nil
}

// between finds the occurrences after from and before to. Only grids have any.
func between(t trigger.Trigger, d *trigger.Description, from, to time.Time) (m Missed) {
	switch d.Kind {
	case trigger.KindFixedRate:
		if gap := to.Sub(from); gap > d.Period {
			m = Missed{First: from.Add(d.Period), Count: int((gap - 1) / d.Period)}
		}
	case trigger.KindCron:
		for ; m.Count < maxCounted; m.Count++ {
			next, ok := t.Next(trigger.Context{Now: from})
			if !ok || !next.Before(to) {
				break
			}
			if from = next; m.Count == 0 {
				m.First = next
			}
		}
	default:
	}
	return m
}

// Backoff is the wait after the nth failure in a row, doubling from first
// (0 means the default) to a cap.
func Backoff(first time.Duration, n int) time.Duration {
	wait := cmp.Or(first, defaultBackoff)
	for ; n > 1 && wait < maxBackoff; n-- {
		wait = min(2*wait, maxBackoff)
	}
	return wait
}
