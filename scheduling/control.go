package scheduling

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/trigger"
)

// patience is how long a control waits for the task's trigger to answer. It cannot wait for
// good, since it may be that trigger that called it.
const patience = 100 * time.Millisecond

// A command is the step that a control makes. It is called with the lock.
type command func(now *instant) ([]Event, error)

// control makes a step on a task that is live, or puts it off until a slow trigger has answered.
func (r *ReschedulingRunnable) control(ctx context.Context, step command) error {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	return r.controlLocked(ctx, step)
}

func (r *ReschedulingRunnable) controlLocked(ctx context.Context, step command) error {
	n := r.runner
	now := n.now()
	if r.stepping() && !r.ended() {
		brief, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if r.awaitStep(brief, &now) != nil && ctx.Err() != nil {
			return taskError(r.name, ctx.Err())
		}
	}
	switch {
	case r.ended():
		return taskError(r.name, ErrEnded)
	case r.stepping():
		n.putOff[r] = append(n.putOff[r], step)
		return nil
	}
	events, err := step(&now)
	r.publish(&now, events)
	n.dispatcher.attend(now)
	if err != nil {
		return taskError(r.name, err)
	}
	return nil
}

// makePutOffSteps makes the steps that were put off, in order. Their callers are gone, so an error
// becomes an event.
func (r *ReschedulingRunnable) makePutOffSteps(now *instant) (events []Event) {
	putOff := r.runner.putOff
	for len(putOff[r]) > 0 && !r.ended() {
		step := putOff[r][0]
		putOff[r] = putOff[r][1:]
		more, err := step(now)
		events = append(events, more...)
		if err != nil {
			events = append(events, Event{Kind: EventError, Err: taskError(r.name, err)})
		}
	}
	delete(putOff, r)
	return events
}

func (r *ReschedulingRunnable) apply(ctx context.Context, transition func(*plan.Step)) error {
	return r.control(ctx, func(now *instant) ([]Event, error) { return r.step(now, transition), nil })
}

func (r *ReschedulingRunnable) defined() definition {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	return r.definition
}

// Pause implements [Controller].
func (r *ReschedulingRunnable) Pause(ctx context.Context) error { return r.PauseWithReason(ctx, "") }

// PauseWithReason is Pause, with a reason for [Status].
func (r *ReschedulingRunnable) PauseWithReason(ctx context.Context, reason string) error {
	return r.apply(ctx, func(s *plan.Step) { s.Pause(reason) })
}

// Resume implements [Controller].
func (r *ReschedulingRunnable) Resume(ctx context.Context) error {
	return r.apply(ctx, (*plan.Step).Resume)
}

// ResumeAndCatchUp ends a pause as if it had been downtime.
func (r *ReschedulingRunnable) ResumeAndCatchUp(ctx context.Context) error {
	return r.apply(ctx, (*plan.Step).ResumeAndCatchUp)
}

// Retry makes the latest occurrence that failed for good again. On a pool it also brings back a task
// that has finished. Done then gives a new channel.
func (r *ReschedulingRunnable) Retry(ctx context.Context) error {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if r.finishedOnPool() && len(r.progress.Failures()) > 0 {
		r.finished, r.progress.ensureExtras().done = false, nil
	}
	return r.controlLocked(ctx, func(now *instant) (events []Event, err error) {
		events = r.step(now, func(s *plan.Step) { err = s.Retry() })
		return events, err
	})
}

// RunNow implements [Controller]. If the task allows overlap, so does this run.
func (r *ReschedulingRunnable) RunNow(ctx context.Context) error {
	return r.apply(ctx, (*plan.Step).RunNow)
}

// Interrupt implements [Controller].
func (r *ReschedulingRunnable) Interrupt(ctx context.Context) error {
	if r.Status().Shards.Total > 0 {
		// This gives up the shards that have not begun. The runs of a task that has ended are stopped all the same.
		if err := r.apply(ctx, func(s *plan.Step) { s.Interrupt() }); err != nil && !errors.Is(err, ErrEnded) {
			return err
		}
	}
	if !r.interrupt(ErrInterrupted) {
		return taskError(r.name, ErrNotRunning)
	}
	return nil
}

// A revision is a task's definition while it is being changed. Its Trigger is the one in force.
type revision struct {
	Task
	declared trigger.Trigger // nil unless a Reschedule is in force
	// moved is set if Trigger is another schedule, and recheck if it is the same one made anew.
	moved, recheck bool
}

// Reschedule implements [Controller].
func (r *ReschedulingRunnable) Reschedule(ctx context.Context, t trigger.Trigger) error {
	if err := plan.CheckOverride(r.defined().trigger, t); err != nil {
		return taskError(r.name, err)
	}
	return r.revise(ctx, func(v *revision) {
		v.Trigger, v.declared, v.moved = t, v.declaredTrigger(), true
	})
}

// Reset undoes a Reschedule. If none is in force, it does nothing. On a pool it also brings back a task
// that has finished by a Reschedule, with its pause and its history. Done then gives a new channel.
func (r *ReschedulingRunnable) Reset(ctx context.Context) error {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if r.mayComeBack() {
		r.finished, r.progress.ensureExtras().done = false, nil
	}
	return r.controlLocked(ctx, r.revision(func(v *revision) {
		v.Trigger, v.declared, v.moved = v.declaredTrigger(), nil, v.declared != nil
	}))
}

// mayComeBack reports a task that only a Reschedule has ended.
func (r *ReschedulingRunnable) mayComeBack() bool {
	return r.finishedOnPool() && r.progress.declared() != nil
}

// finishedOnPool reports a finished task that can still be given work. The loop that ran a lone runnable is over by then.
func (r *ReschedulingRunnable) finishedOnPool() bool {
	pool, pooled := r.runner.dispatcher.(*PoolScheduler)
	return pooled && !pool.stopped && r.finished && !r.cancelled && r.progress != nil && !r.progress.final
}

// Update implements [Controller].
func (r *ReschedulingRunnable) Update(ctx context.Context, task Task) error {
	if err := task.check(); err != nil {
		return taskError(r.name, err)
	}
	return r.revise(ctx, func(v *revision) {
		same := plan.Same(trigger.Describe(task.Trigger), trigger.Describe(v.declaredTrigger()))
		v.Run, v.Policy, v.Followers = task.Run, task.Policy, task.Followers
		if task.Calendars != nil {
			v.Calendars = task.Calendars
		}
		// A policy that does not suit a Reschedule's trigger brings the declared one back.
		if !same || v.check() != nil {
			v.Trigger, v.declared, v.moved = task.Trigger, nil, true
			return
		}
		v.recheck = true
		if v.declared == nil {
			v.Trigger = task.Trigger
			return
		}
		v.declared = task.Trigger
		if d := trigger.Describe(v.Trigger); d.Calendar != "" {
			if rebound, err := schedule.Remake(d, v.Calendars); err == nil {
				v.Trigger = rebound
			}
		}
	})
}

func (v *revision) declaredTrigger() trigger.Trigger {
	if v.declared != nil {
		return v.declared
	}
	return v.Trigger
}

// revise changes the definition, unless the new one is refused or its trigger fails to answer.
func (r *ReschedulingRunnable) revise(ctx context.Context, edit func(*revision)) error {
	return r.control(ctx, r.revision(edit))
}

func (r *ReschedulingRunnable) revision(edit func(*revision)) command {
	return func(now *instant) ([]Event, error) {
		p, old := r.ensureProgress(), r.trigger
		v := revision{Task: Task{
			Run: r.run, Trigger: old, Policy: r.settings.Policy,
			Context: r.settings.parent, Hooks: r.settings.ownHooks, Calendars: r.settings.calendars, Followers: r.settings.rules.Followers,
			wiring: wiring{IgnoreTx: r.settings.ignoreTx},
		}}
		v.declared = p.declared()
		var revised definition
		var itsTraits traits
		events, err := r.stepUnlocked(now, func(s *plan.Step) (err error) {
			edit(&v)
			revised, itsTraits, err = r.runner.define(&v.Task, s.Now)
			if err != nil {
				return err
			}
			s.Trigger, s.Rules = revised.trigger, &revised.settings.rules
			switch {
			case v.moved:
				s.Reschedule(old)
				return failure(s)
			case v.recheck:
				s.Recheck()
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		r.definition, r.traits = revised, itsTraits
		p.ensureExtras().declared = v.declared
		return events, nil
	}
}
