package admin

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	maxComing = 40
	// maxRecent keeps an answer small under scheduling.WithHistory(10000).
	maxRecent = 100
)

// addHistory reads the task's latest records. On a shared scheduler
// that is a query, whose failure must not hide the task.
func (h *handler) addHistory(ctx context.Context, row *taskJSON, stacks bool) {
	records, err := h.registrar.History(ctx, row.Name)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		row.HistoryError = errorText(err)
	}
	for _, record := range records[max(0, len(records)-maxRecent):] {
		row.History = append(row.History, recordOf(record, stacks))
	}
}

func addComing(row *taskJSON, task registrar.ScheduledTask, now time.Time, window time.Duration) {
	for at := range forecast(task.Status, now) {
		if at.Sub(now) > window {
			return
		}
		if row.MoreComing = len(row.Coming) == maxComing; row.MoreComing {
			return
		}
		row.Coming = append(row.Coming, stamp(at))
	}
}

// forecast gives the times at which a task is expected to run. Only Status.Next is
// certain; the rest comes from a copy of the trigger, and so never from a custom
// one, which may have state.
func forecast(s scheduling.Status, now time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		if !s.Next.IsZero() && !yield(s.Next) {
			return
		}
		live := s.State == scheduling.StateScheduled || s.State == scheduling.StateRunning || s.State == scheduling.StateRetrying
		d, anchor, from := s.Schedule, s.Next, now
		if s.Next.After(now) {
			from = s.Next
		}
		switch {
		case !live || d.Kind == trigger.KindOneTime || d.Kind == trigger.KindCustom:
			return
		case d.Kind != trigger.KindFixedRate:
			anchor = from
		case anchor.IsZero() || s.State == scheduling.StateRetrying:
			// Only a scheduled attempt tells where the grid is.
			if anchor = s.Last.Scheduled; anchor.IsZero() || s.Last.Manual {
				return
			}
		}
		if d.Kind == trigger.KindFixedDelay && !d.FromStart {
			d.Period = max(d.Period, d.Period+s.Last.Duration) // the sum may overflow
		}
		d.Misfire = "" // a backlog is not drawn
		if t, err := d.Trigger(); err == nil {
			occurrences(t, anchor, from)(yield)
		}
	}
}

// occurrences gives the times of t that follow from, if last was one of them and
// runs take no time.
func occurrences(t trigger.Trigger, last, from time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for {
			next, ok := t.Next(trigger.Context{Now: from, LastScheduled: last, LastStart: from, LastCompletion: from})
			if !ok || !yield(next) {
				return
			}
			last, from = next, next
		}
	}
}
