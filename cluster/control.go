package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/drain"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

var _ scheduling.Controller = (*task)(nil)

// control makes an operator's change in the store, and so on every replica.
func (t *task) control(ctx context.Context, change func(*state, time.Time) error) error {
	err := drain.Await(ctx, t.enrolled)
	switch {
	case err != nil:
		return taskError(t.name, fmt.Errorf("it has not reached the store yet: %w", err))
	case !t.live():
		return taskError(t.name, scheduling.ErrEnded)
	}
	err = t.edit(ctx, func(st *state, now time.Time) error {
		if len(st.Variants) == 0 {
			t.declare(st, now) // the row was deleted
		}
		return change(st, now)
	})
	t.s.mu.Lock()
	delete(t.s.skip, t.name)
	t.s.mu.Unlock()
	signal(t.s.wake)
	return taskError(t.name, err)
}

func (t *task) Pause(ctx context.Context) error {
	return t.control(ctx, func(st *state, _ time.Time) error {
		if !st.Paused {
			st.Paused = true
			st.tell(scheduling.EventPaused)
		}
		return nil
	})
}

func (t *task) Resume(ctx context.Context) error {
	return t.control(ctx, func(st *state, now time.Time) error {
		if st.Paused {
			r := t.defined().rules(st)
			st.settle(r, now)
			st.resume(r, now)
			st.tell(scheduling.EventResumed)
		}
		return nil
	})
}

func (t *task) RunNow(ctx context.Context) error {
	return t.control(ctx, func(st *state, now time.Time) error {
		if st.Manual == 0 {
			st.Manual = stampOf(now)
		}
		return nil
	})
}

// Reschedule stores a schedule that holds until the code's own changes.
func (t *task) Reschedule(ctx context.Context, next trigger.Trigger) error {
	changed := t.defined().Task
	changed.Trigger = next
	if err := t.s.Validate(changed); err != nil {
		return err
	}
	override := scheduleOf(next)
	if _, err := override.trigger(); err != nil {
		return taskError(t.name, fmt.Errorf("other replicas could not follow that trigger: %w", err))
	}
	return t.control(ctx, func(st *state, now time.Time) error {
		st.Override, st.Changed = &override, true
		st.settle(t.defined().rules(st), now)
		st.tell(scheduling.EventRescheduled)
		return nil
	})
}

// Update changes this replica's definition, as a deploy would.
func (t *task) Update(ctx context.Context, given scheduling.Task) error {
	old := t.defined()
	changed := old.Task
	changed.Run, changed.Trigger, changed.Policy = given.Run, given.Trigger, given.Policy
	if err := t.s.Validate(changed); err != nil {
		return err
	}
	next := define(changed)
	if next.schedule == old.schedule {
		next.since.Store(old.since.Load())
	}
	redefine := func(d *definition) {
		t.s.mu.Lock()
		defer t.s.mu.Unlock()
		t.definition = d
	}
	redefine(next)
	err := t.control(ctx, func(st *state, now time.Time) error {
		st.Changed = st.Changed || next.schedule.Kind == trigger.KindCustom && st.schedule() == next.schedule
		t.declare(st, now)
		return nil
	})
	if err != nil {
		redefine(old)
	}
	return err
}

// Interrupt reaches a run on another replica at its next renewal.
func (t *task) Interrupt(ctx context.Context) error {
	var nonce int64
	err := t.control(ctx, func(st *state, _ time.Time) error {
		if !st.held() {
			return scheduling.ErrNotRunning
		}
		st.Claim.Interrupt, nonce = true, st.Claim.Nonce
		return nil
	})
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if f := t.flying(); err == nil && f != nil && f.nonce == nonce {
		f.cancel(scheduling.ErrInterrupted)
	}
	return err
}
