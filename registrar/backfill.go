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
	return r.controlBackfill(ctx, name, func(b scheduling.Backfiller) error { return b.Backfill(ctx, times) })
}

// CancelBackfill gives up the occurrences of the task's backfill that have not begun. A run in
// flight goes on, and is not retried. If no backfill is under way, it does nothing.
func (r *ScheduledTaskRegistrar) CancelBackfill(ctx context.Context, name string) error {
	return r.controlBackfill(ctx, name, func(b scheduling.Backfiller) error { return b.CancelBackfill(ctx) })
}

// PreviewBackfill gives the times that Backfill would run, or why it would refuse.
func (r *ScheduledTaskRegistrar) PreviewBackfill(ctx context.Context, name string, from, to time.Time, opts ...BackfillOption) ([]time.Time, error) {
	var c backfillConfig
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	if err := r.controlBackfill(ctx, name, func(scheduling.Backfiller) error { return nil }); err != nil {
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
	t, d := task.Trigger, task.Status.Schedule
	if schedule.HasFixedTimes(d) && !plan.Same(d, trigger.Describe(t)) {
		t, err = schedule.Remake(d, task.Calendars)
		if err != nil {
			return nil, err
		}
	}
	return plan.BackfillTimes(t, d, from, to, time.Now())
}

// controlBackfill is control for a task that can be backfilled.
func (r *ScheduledTaskRegistrar) controlBackfill(ctx context.Context, name string, do func(scheduling.Backfiller) error) error {
	if v, ok := r.view(name); ok && v.task.Instances != nil {
		return taskError(name, fmt.Errorf("%w: each instance has its own schedule; backfill it by its key, through its Instances", errors.ErrUnsupported))
	}
	return controlAs(ctx, r, name, "backfill", do)
}

// succeeded finds the occurrences in a range that have a success in the history.
func (r *ScheduledTaskRegistrar) succeeded(ctx context.Context, name string, from, to time.Time) (*scheduling.Successes, error) {
	found := &scheduling.Successes{}
	query := scheduling.HistoryQuery{From: from, To: to, Outcome: scheduling.OutcomeSucceeded, Limit: maxHistoryPage}
	for {
		page, err := r.SearchHistory(ctx, name, query)
		found.Add(page.Records)
		if err != nil || page.Next == "" {
			return found, err
		}
		query.Page = page.Next
	}
}
