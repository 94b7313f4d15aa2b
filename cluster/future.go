package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/native"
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

var _ native.SharedController = future{}

// Shared gives a controller that Cancel does not end.
func (f future) Shared() native.Controller { return future{f.task, true} }

// ended reports that Cancel, or the end of the schedule, has put the task out of this future's reach.
func (f future) ended() bool { return !f.shared && !f.live() }

// control makes a change to the task's own row.
func (f future) control(ctx context.Context, change func(*edit) error) error {
	if err := drain.Await(ctx, f.enrolled); err != nil {
		return taskError(f.name, fmt.Errorf("it has not reached the store yet: %w", err))
	}
	if f.ended() {
		return taskError(f.name, scheduling.ErrEnded)
	}
	if err := f.readRoster(ctx); err != nil {
		return taskError(f.name, err)
	}
	live := f.live()
	return taskError(f.name, f.request(ctx, func(e *edit) error {
		switch {
		case f.method != nil:
		case e.isOver() || !live && (!e.state.Exists() || e.Ended()):
			return scheduling.ErrEnded
		case !e.state.Exists() && f.standby:
			return stored.ErrUndeclared
		case !e.state.Exists():
			f.declare(e, (*plan.Step).Deploy)
		}
		return change(e)
	}))
}

// request makes a change to the row for a user, exactly once unless it fails.
func (n *entry) request(ctx context.Context, change func(*edit) error) error {
	err := link.Await(ctx, func() error {
		return n.tryOnce(&request{fresh: true, once: true, change: func(e *edit) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return change(e)
		}})
	})
	if err != nil {
		return err
	}
	soon := dueSoon{}
	n.task.noteIfSoon(soon, n.lastSeen().Row)
	return n.task.announce(ctx, nil, soon)
}

// step is control for a transition that cannot fail.
func (f future) step(ctx context.Context, transition func(*plan.Step)) error {
	return f.control(ctx, func(e *edit) error {
		transition(&e.Step)
		return nil
	})
}

func (f future) Pause(ctx context.Context) error { return f.PauseWithReason(ctx, "") }

// PauseWithReason is Pause, with a reason for the status.
func (f future) PauseWithReason(ctx context.Context, reason string) error {
	return f.step(ctx, func(s *plan.Step) { s.Pause(reason) })
}

func (f future) Resume(ctx context.Context) error { return f.step(ctx, (*plan.Step).Resume) }

// ResumeAndCatchUp ends a pause as if it had been downtime.
func (f future) ResumeAndCatchUp(ctx context.Context) error {
	return f.step(ctx, (*plan.Step).ResumeAndCatchUp)
}

// Retry stores a request to make the latest occurrence that failed for good again. The shared
// controller does so even for a task that has finished, which must then be scheduled again.
func (f future) Retry(ctx context.Context) error {
	err := f.control(ctx, (*edit).Retry)
	if !f.shared || !errors.Is(err, scheduling.ErrEnded) {
		return err
	}
	return taskError(f.name, f.request(ctx, func(e *edit) error {
		if len(e.Failures()) == 0 {
			return scheduling.ErrEnded
		}
		return e.Retry()
	}))
}

func (f future) RunNow(ctx context.Context) error { return f.step(ctx, (*plan.Step).RunNow) }

// Backfill stores a request for a run for each of those past times. The registrar's Backfill
// finds them from a range, and says how they are run.
func (f future) Backfill(ctx context.Context, times []time.Time) error {
	return f.control(ctx, func(e *edit) error { return e.Backfill(times) })
}

// CancelBackfill gives up what is left of a backfill. A run in flight goes on.
func (f future) CancelBackfill(ctx context.Context) error {
	return f.step(ctx, (*plan.Step).CancelBackfill)
}

// Reschedule stores a schedule that holds until the code's own changes.
func (f future) Reschedule(ctx context.Context, next trigger.Trigger) error {
	override, err := f.defined().Override(next)
	if err != nil {
		return taskError(f.name, err)
	}
	return f.control(ctx, func(e *edit) error {
		e.enforce(&override, (*plan.Step).Reschedule)
		return nil
	})
}

// Reset undoes a Reschedule.
func (f future) Reset(ctx context.Context) error {
	return f.control(ctx, func(e *edit) error {
		if e.state.Override == nil || f.method != nil {
			return errUnchanged
		}
		e.enforce(nil, (*plan.Step).Reschedule)
		return nil
	})
}

// Update changes this replica's definition, as a deploy would.
func (f future) Update(ctx context.Context, given scheduling.Task) error {
	if (given.Instances != nil) != (f.method != nil) {
		return taskError(f.name, instance.ErrNoSchedule)
	}
	next, err := f.s.define(f.defined().Updated(given))
	if err != nil {
		return err
	}
	if !f.live() {
		return taskError(f.name, scheduling.ErrEnded)
	}
	undo := f.redefine(next)
	if f.standby {
		return nil // It declares nothing.
	}
	if f.method != nil {
		// This also makes up for a call that ends early, or that a rival has overtaken with the days before.
		defer lease.Signal(f.session.calendars)
		return taskError(f.name, f.followCalendars(ctx)) // No other replica need know of a method's policy.
	}
	err = future{task: f.task}.control(ctx, func(e *edit) error {
		before := e.state.Declared()
		f.declare(e, (*plan.Step).Reschedule)
		// Custom triggers cannot be told apart, so each Update of one is a change.
		custom := before.Equal(e.state.Declared()) && before.Equal(next.Declaration) && before.Schedule.Kind == trigger.KindCustom
		if custom || e.state.Override != nil && next.Refuses(e.Trigger) {
			e.enforce(nil, (*plan.Step).Reschedule)
		} else {
			e.Recheck()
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
	t.definition = next
	if !next.Declaration.Equal(old.Declaration) {
		t.since = 0
	}
	if !sameLimits(next, old) {
		t.stopWaiting()
	}
	if !slices.Equal(next.Formerly, old.Formerly) {
		t.session.enlist(t)
		lease.Signal(t.session.renames)
	}
	t.session.poller.roomMade() // A method's concurrency may have risen.
	return func() {
		t.s.mu.Lock()
		defer t.s.mu.Unlock()
		t.definition, t.since = old, since
		t.session.enlist(t)
	}
}

// Interrupt reaches a run on another replica at its next renewal.
func (f future) Interrupt(ctx context.Context) error {
	err := f.interrupt(func(change func(*edit) error) error { return f.control(ctx, change) })
	if errors.Is(err, scheduling.ErrEnded) && f.shared {
		return taskError(f.name, scheduling.ErrNotRunning)
	}
	return err
}

// interrupt marks the row's runs through write, and cancels those of them that are this replica's.
func (n *entry) interrupt(write func(change func(*edit) error) error) error {
	var interrupted plan.State
	err := write(func(e *edit) error {
		if !e.Interrupt() {
			return scheduling.ErrNotRunning
		}
		interrupted = e.Clone()
		return nil
	})
	if err != nil {
		return err
	}
	s := n.task.s
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.runs {
		if r.id == n.id && interrupted.Turn(r.claim) != nil {
			r.cancel(scheduling.ErrInterrupted)
		}
	}
	return nil
}
