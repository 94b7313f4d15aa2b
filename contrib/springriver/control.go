package springriver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A controller is what Schedule returns. Its controls change the task's row, and so reach
// every process.
type controller struct {
	*future
	// shared is set if it goes on reaching the row after this process has withdrawn.
	shared bool
}

var _ native.SharedController = controller{}

// Shared controls the stored task, also after Cancel.
func (c controller) Shared() native.Controller { return controller{c.future, true} }

func (c controller) control(ctx context.Context, fn func(*step) error) error {
	if !c.shared && c.withdrawn() {
		return taskError(c.name, scheduling.ErrEnded)
	}
	return taskError(c.name, c.change(ctx, func(st *step) error {
		if st.finished() {
			return scheduling.ErrEnded
		}
		return fn(st)
	}))
}

func (c controller) Pause(ctx context.Context) error { return c.PauseWithReason(ctx, "") }

// PauseWithReason is Pause, with a reason for the status.
func (c controller) PauseWithReason(ctx context.Context, reason string) error {
	return c.control(ctx, func(st *step) error { st.Pause(storable(reason)); return nil })
}

func (c controller) Resume(ctx context.Context) error {
	return c.control(ctx, func(st *step) error { st.Resume(); return nil })
}

// ResumeAndCatchUp ends a pause as if it had been downtime.
func (c controller) ResumeAndCatchUp(ctx context.Context) error {
	return c.control(ctx, func(st *step) error { st.ResumeAndCatchUp(); return nil })
}

// Retry makes the latest occurrence that failed for good again, in a new job.
// The shared controller does so even for a task that has finished.
func (c controller) Retry(ctx context.Context) error {
	if !c.shared {
		return c.control(ctx, (*step).Retry)
	}
	return taskError(c.name, c.change(ctx, func(st *step) error {
		if st.finished() && len(st.Failures()) == 0 {
			return scheduling.ErrEnded
		}
		return st.Retry()
	}))
}

func (c controller) RunNow(ctx context.Context) error {
	return c.control(ctx, func(st *step) error { st.RunNow(); return nil })
}

// Interrupt reaches a run in another process at that one's next poll.
func (c controller) Interrupt(ctx context.Context) error {
	return c.control(ctx, func(st *step) error {
		if !st.Interrupt() {
			return scheduling.ErrNotRunning
		}
		return nil
	})
}

// Reschedule stores a schedule that holds until the code's own changes.
func (c controller) Reschedule(ctx context.Context, next trigger.Trigger) error {
	if _, err := c.def.Load().Override(next); err != nil {
		return taskError(c.name, err)
	}
	return c.control(ctx, func(st *step) error { st.override(keyOf(next), st.Reschedule); return nil })
}

// Reset undoes a Reschedule.
func (c controller) Reset(ctx context.Context) error {
	return c.control(ctx, func(st *step) error {
		if st.row.rescheduled() {
			st.override(scheduleKey{}, st.Reschedule)
		}
		return nil
	})
}

// Update changes this process's definition, as a deploy would.
func (c controller) Update(ctx context.Context, given scheduling.Task) error {
	next, err := c.s.accept(c.def.Load().Updated(given))
	if err != nil {
		return err
	}
	if c.standby {
		c.def.Store(next)
		return nil
	}
	// A process that has withdrawn has no definition to put in force.
	return controller{future: c.future}.control(ctx, func(st *step) error {
		changed := next.version != st.def.version
		st.def, st.Rules = next, &next.Rules
		switch {
		case changed && !st.current():
			st.adopt(st.Reschedule)
		case st.current() && trigger.Describe(next.Trigger).Kind == trigger.KindCustom:
			st.override(scheduleKey{}, st.Reschedule)
		default:
			st.Trigger = st.triggerInForce()
		}
		if st.row.rescheduled() && next.Refuses(st.Trigger) {
			st.override(scheduleKey{}, st.Reschedule)
		}
		st.recheck()
		return nil
	})
}

func (c controller) Backfill(context.Context, []time.Time) error {
	return taskError(c.name, fmt.Errorf("%w: River cannot backfill; put the task on a cluster scheduler", errors.ErrUnsupported))
}

func (c controller) CancelBackfill(ctx context.Context) error { return c.Backfill(ctx, nil) }

func (c controller) BatchState(ctx context.Context) (*plan.State, error) {
	return nil, c.Backfill(ctx, nil)
}

func (c controller) SearchHistory(context.Context, scheduling.HistoryQuery) (scheduling.HistoryPage, error) {
	return scheduling.HistoryPage{}, taskError(c.name, fmt.Errorf("%w: River keeps no long history", errors.ErrUnsupported))
}
