package registrar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A BackfillOption adjusts a backfill.
type BackfillOption func(*backfillConfig)

type backfillConfig struct{ onlyMissing bool }

// OnlyMissing leaves out the occurrences that have a success in the history. One that is older
// than the history reaches counts as missing.
func OnlyMissing() BackfillOption { return func(c *backfillConfig) { c.onlyMissing = true } }

// Backfill runs the task's occurrences from from up to but not including to, oldest first, and
// returns once the request is stored. They have the task's lease, retries, calendar, shards and
// followers, and Run.Backfill set. The live schedule goes first, and is not moved.
//
// The range must be in the past and hold at most 10,000 occurrences of a cron expression, or of
// a fixed rate with a start. It joins a backfill that is under way. Status.Backfill shows the progress.
func (r *ScheduledTaskRegistrar) Backfill(ctx context.Context, name string, from, to time.Time, opts ...BackfillOption) error {
	times, err := r.PreviewBackfill(ctx, name, from, to, opts...)
	if err != nil {
		return err
	}
	return controlAs(ctx, r, name, "backfill", func(b scheduling.Backfiller) error { return b.Backfill(ctx, times) })
}

// CancelBackfill gives up the occurrences of the task's backfill that have not begun. A run in
// flight goes on, and is not retried. If no backfill is under way, it does nothing.
func (r *ScheduledTaskRegistrar) CancelBackfill(ctx context.Context, name string) error {
	return controlAs(ctx, r, name, "backfill", func(b scheduling.Backfiller) error { return b.CancelBackfill(ctx) })
}

// PreviewBackfill gives the times that Backfill would run, or why it would refuse.
func (r *ScheduledTaskRegistrar) PreviewBackfill(ctx context.Context, name string, from, to time.Time, opts ...BackfillOption) ([]time.Time, error) {
	var c backfillConfig
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	if err := controlAs(ctx, r, name, "backfill", func(scheduling.Backfiller) error { return nil }); err != nil {
		return nil, err
	}
	task, _ := r.Find(name)
	times, err := occurrences(task, from, to)
	if err != nil {
		return nil, taskError(name, fmt.Errorf("backfill: %w", err))
	}
	if !c.onlyMissing {
		return times, nil
	}
	succeeded, err := r.succeeded(ctx, name, from, to)
	return slices.DeleteFunc(times, succeeded.Has), err
}

// occurrences lists those of the schedule in force, in [from, to).
func occurrences(task ScheduledTask, from, to time.Time) (times []time.Time, err error) {
	d, stamp := task.Status.Schedule, func(t time.Time) string { return t.Format(time.RFC3339) }
	switch {
	case from.IsZero() || to.IsZero():
		return nil, errors.New("the range has no start or no end; give both")
	case !from.Before(to):
		return nil, fmt.Errorf("the range from %s to %s is backwards or empty; the end is not included, so give a later one", stamp(from), stamp(to))
	case to.After(time.Now().Add(time.Second)):
		return nil, fmt.Errorf("the range ends at %s, in the future; end it now or earlier", stamp(to))
	case d.Kind == trigger.KindAfterTask:
		return nil, fmt.Errorf("it has no times of its own; backfill %q, which it follows", d.Expression)
	case !schedule.HasFixedTimes(d):
		return nil, fmt.Errorf("its schedule, %v, has no fixed times; only cron has those, and a fixed rate with startAt", d)
	}
	t := task.Trigger
	if !plan.Same(d, trigger.Describe(t)) {
		if t, err = schedule.Remake(d, task.Calendars); err != nil {
			return nil, err
		}
	}
	for after := from.Add(-1); len(times) <= plan.MaxBackfill; after = times[len(times)-1] {
		next, ok, err := nextAfter(t, d, after)
		if err != nil || !ok || !next.Before(to) {
			return times, err
		}
		times = append(times, next)
	}
	return nil, fmt.Errorf("the range from %s to %s has more than %d occurrences; take it in parts", stamp(from), stamp(to), plan.MaxBackfill)
}

// nextAfter gives the first fixed time later than after, whatever the misfire policy.
func nextAfter(t trigger.Trigger, d trigger.Description, after time.Time) (next time.Time, ok bool, err error) {
	if d.Kind == trigger.KindCron {
		return schedule.Next(t, trigger.Context{Now: after})
	}
	if next = d.At; !next.After(after) {
		next = next.Add(after.Sub(next) / d.Period * d.Period).Add(d.Period)
	}
	return next, d.EndAt.IsZero() || !next.After(d.EndAt), nil
}

// succeeded finds the occurrences in a range that have a success in the history.
func (r *ScheduledTaskRegistrar) succeeded(ctx context.Context, name string, from, to time.Time) (*scheduling.Successes, error) {
	found := &scheduling.Successes{}
	query := scheduling.HistoryQuery{From: from, To: to, Outcome: scheduling.OutcomeSucceeded, Limit: maxHistoryPage}
	for {
		page, err := r.SearchHistory(ctx, name, query)
		found.Add(page.Records)
		if query.Page = page.Next; err != nil || page.Next == "" {
			return found, err
		}
	}
}
