package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A future operates a task in the store, and so on every replica.
type future struct {
	*task
	// shared has it go on doing so after Cancel.
	shared bool
}

var _ scheduling.Controller = future{}

// Shared gives a controller that Cancel does not end.
func (f future) Shared() scheduling.Controller { return future{f.task, true} }

func (f future) control(ctx context.Context, change func(*edit) error) error {
	if err := drain.Await(ctx, f.enrolled); err != nil {
		return taskError(f.name, fmt.Errorf("it has not reached the store yet: %w", err))
	}
	live := f.live()
	if !live && !f.shared {
		return taskError(f.name, scheduling.ErrEnded)
	}
	r := &request{fresh: true, once: true, change: func(e *edit) error {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case e.isOver(e.definition) || !live && (len(e.variants) == 0 || e.Ended()):
			return scheduling.ErrEnded
		case len(e.variants) == 0:
			f.declare(e, (*plan.Step).Deploy)
		}
		return change(e)
	}}
	return taskError(f.name, await(ctx, func() error {
		err := f.tryOnce(r)
		f.s.mu.Lock()
		defer f.s.mu.Unlock()
		f.session.poller.reconsider(f.name)
		return err
	}))
}

func (f future) Pause(ctx context.Context) error { return f.PauseWithReason(ctx, "") }

// PauseWithReason is Pause, with a reason for the status.
func (f future) PauseWithReason(ctx context.Context, reason string) error {
	return f.control(ctx, func(e *edit) error { e.Pause(reason); return nil })
}

func (f future) Resume(ctx context.Context) error {
	return f.control(ctx, func(e *edit) error { e.Resume(); return nil })
}

func (f future) RunNow(ctx context.Context) error {
	return f.control(ctx, func(e *edit) error { e.RunNow(); return nil })
}

// Reschedule stores a schedule that holds until the code's own changes.
func (f future) Reschedule(ctx context.Context, next trigger.Trigger) error {
	override, err := f.defined().Override(next)
	if err != nil {
		return taskError(f.name, err)
	}
	return f.control(ctx, func(e *edit) error { e.enforce(&override, (*plan.Step).Reschedule); return nil })
}

// Reset undoes a Reschedule.
func (f future) Reset(ctx context.Context) error {
	return f.control(ctx, func(e *edit) error {
		if e.override == nil {
			return errUnchanged
		}
		e.enforce(nil, (*plan.Step).Reschedule)
		return nil
	})
}

// Update changes this replica's definition, as a deploy would.
func (f future) Update(ctx context.Context, given scheduling.Task) error {
	next, err := f.s.define(f.defined().Updated(given))
	if err != nil {
		return err
	}
	undo := f.redefine(next)
	err = future{task: f.task}.control(ctx, func(e *edit) error {
		before := e.declared()
		f.declare(e, (*plan.Step).Reschedule)
		switch same := e.declared() == before; {
		case same && before.Is(next.Schedule) && trigger.Describe(next.Trigger).Kind == trigger.KindCustom:
			e.enforce(nil, (*plan.Step).Reschedule)
		case e.override != nil && next.Refuses(e.Trigger):
			e.enforce(nil, (*plan.Step).Reschedule)
		default:
			e.recheck()
		}
		return nil
	})
	if err != nil {
		undo()
	}
	return err
}

// redefine gives the task a new definition. Undoing that also declares the old one again, since
// a write that failed may have taken effect.
func (t *task) redefine(next *stored.Definition) (undo func()) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	old, since := t.definition, t.since
	if t.definition = next; next.Schedule != old.Schedule {
		t.since = 0
	}
	return func() {
		t.s.mu.Lock()
		defer t.s.mu.Unlock()
		t.definition, t.since = old, since
		t.session.enlist(t)
	}
}

// Interrupt reaches a run on another replica at its next renewal.
func (f future) Interrupt(ctx context.Context) error {
	var interrupted plan.State
	err := f.control(ctx, func(e *edit) error {
		if !e.Interrupt() {
			return scheduling.ErrNotRunning
		}
		interrupted = e.Clone()
		return nil
	})
	if errors.Is(err, scheduling.ErrEnded) && f.shared {
		return taskError(f.name, scheduling.ErrNotRunning)
	}
	f.s.mu.Lock()
	defer f.s.mu.Unlock()
	for _, c := range f.s.claims[f.name] {
		if err == nil && interrupted.Turn(c.id) != nil {
			c.cancel(scheduling.ErrInterrupted)
		}
	}
	return err
}
