package registrar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A BackfillOption adjusts a backfill.
type BackfillOption func(*backfillConfig)

type backfillConfig struct{ onlyMissing bool }

// ErrUnknownPast is the error for [OnlyMissing] with an occurrence of which it is not known whether it succeeded.
var ErrUnknownPast = errors.New("it is not known which occurrences have succeeded")

// OnlyMissing leaves out the occurrences that have succeeded. If that is not known of some in the
// range, the backfill is refused with [ErrUnknownPast], and says how far back it is known.
func OnlyMissing() BackfillOption { return func(c *backfillConfig) { c.onlyMissing = true } }

// Backfill runs the task's occurrences from from up to but not including to, oldest first, and
// returns once the request is stored. They have the task's lease, retries, calendar, shards and
// followers, and Run.Backfill set. The live schedule goes first, and is not moved. A pause
// that is in force does not hold them back, and a later one does.
//
// The range must be in the past and hold at most 10,000 occurrences of a cron expression, or of
// a fixed rate with a start. It joins a backfill that is under way. Status.Backfill shows the progress.
func (r *ScheduledTaskRegistrar) Backfill(ctx context.Context, name string, from, to time.Time, opts ...BackfillOption) error {
	times, err := r.PreviewBackfill(ctx, name, from, to, opts...)
	if err != nil {
		return err
	}
	return controlAs(ctx, r, name, "backfill", func(c native.Controller) error { return c.Backfill(ctx, times) })
}

// CancelBackfill gives up the occurrences of the task's backfill that have not begun. A run in
// flight goes on, and is not retried. If no backfill is under way, it does nothing.
func (r *ScheduledTaskRegistrar) CancelBackfill(ctx context.Context, name string) error {
	return controlAs(ctx, r, name, "backfill", func(c native.Controller) error { return c.CancelBackfill(ctx) })
}

// PreviewBackfill gives the times that Backfill would run, or why it would refuse.
func (r *ScheduledTaskRegistrar) PreviewBackfill(ctx context.Context, name string, from, to time.Time, opts ...BackfillOption) ([]time.Time, error) {
	var c backfillConfig
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	state, err := r.batchState(ctx, name)
	if err != nil {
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
	return r.missing(ctx, name, native.SuccessesOf(state), times)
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

// batchState fails for a task that cannot be backfilled.
func (r *ScheduledTaskRegistrar) batchState(ctx context.Context, name string) (state *plan.State, err error) {
	err = controlAs(ctx, r, name, "backfill", func(c native.Controller) error {
		state, err = c.BatchState(ctx)
		return err
	})
	return state, err
}

func (r *ScheduledTaskRegistrar) batchStateIfAny(ctx context.Context, name string) (*plan.State, error) {
	state, err := r.batchState(ctx, name)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, ErrInactive) {
		return nil, nil
	}
	return state, err
}

// missing leaves out those of the times, which are in order, that have succeeded.
func (r *ScheduledTaskRegistrar) missing(ctx context.Context, name string, known *native.Successes, times []time.Time) ([]time.Time, error) {
	unknown := func(t time.Time) bool { return !known.Knows(t) }
	if slices.ContainsFunc(times, unknown) {
		if err := r.addRecords(ctx, name, known, times[0], times[len(times)-1].Add(time.Microsecond)); err != nil {
			return nil, err
		}
	}
	i := slices.IndexFunc(times, unknown)
	if i < 0 {
		return slices.DeleteFunc(times, known.Has), nil
	}
	since := plan.Earliest(plan.TimeOf(known.Since()), plan.TimeOf(time.Now())).In(times[i].Location())
	return nil, taskError(name, fmt.Errorf("backfill: %w before %s, and the range has %s; start it there or later, or run all of it without OnlyMissing",
		ErrUnknownPast, since.Format(time.RFC3339), times[i].Format(time.RFC3339)))
}

// addRecords reads the history of a range, and the record before it, which tells that the history reaches that far.
func (r *ScheduledTaskRegistrar) addRecords(ctx context.Context, name string, known *native.Successes, from, to time.Time) error {
	before, err := r.SearchHistory(ctx, name, scheduling.HistoryQuery{To: from, Limit: 1})
	if err != nil {
		return err
	}
	known.Add(before.Records)
	query := scheduling.HistoryQuery{From: from, To: to, Limit: maxHistoryPage}
	for {
		page, err := r.SearchHistory(ctx, name, query)
		known.Add(page.Records)
		if err != nil || page.Next == "" {
			return err
		}
		query.Page = page.Next
	}
}
