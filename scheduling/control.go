package scheduling

import (
	"context"

	"github.com/springtime/springtime/trigger"
)

// control applies a change to a live task under the lock, and then reports the
// event that it returns, if any.
func (r *ReschedulingRunnable) control(change func(now instant) (EventKind, error)) error {
	happened, events, err := func() (EventKind, reporter, error) {
		r.host.mu.Lock()
		defer r.host.mu.Unlock()
		if r.cancelled || r.over() {
			return "", reporter{}, ErrEnded
		}
		defer r.host.dispatcher.requeue(r)
		happened, err := change(r.host.now())
		return happened, r.reporter(), err
	}()
	if err != nil {
		return taskError(r.name, err)
	}
	if happened != "" {
		events.report(Event{Kind: happened})
	}
	return nil
}

// unlocked lets a change call a trigger.
func (h *host) unlocked(f func()) {
	h.mu.Unlock()
	defer h.mu.Lock()
	f()
}

// Pause implements [Controller].
func (r *ReschedulingRunnable) Pause(context.Context) error {
	return r.control(func(instant) (EventKind, error) {
		if r.paused {
			return "", nil
		}
		r.paused = true
		return EventPaused, nil
	})
}

// Resume implements [Controller].
func (r *ReschedulingRunnable) Resume(context.Context) error {
	return r.control(func(now instant) (EventKind, error) {
		if !r.paused {
			return "", nil
		}
		r.paused = false
		if r.busy() {
			return EventResumed, nil // the run in flight asks the trigger when it ends
		}
		t := turn{task: r, frame: r.frame(), generation: r.book().generation}
		c, timing, events := r.cursor(t.frame), r.rules.with(r.trigger), r.reporter()
		r.ledger.busy = true
		r.host.dispatcher.requeue(r)
		defer func() {
			t.pending = pendingOf(&c, t.frame)
			t.handBack()
			r.addDrop(t.missed, DropPaused, now.wall)
		}()
		r.host.unlocked(func() {
			var err error
			t.missed, err = c.Resume(timing, t.frame.time(t.frame.now(now)))
			events.planned(t.missed, DropPaused, err)
		})
		return EventResumed, nil
	})
}

// RunNow implements [Controller]. If the task allows overlap, so does this run.
func (r *ReschedulingRunnable) RunNow(context.Context) error {
	return r.control(func(now instant) (EventKind, error) {
		if x := r.book().more(); x.manual == none {
			x.manual = r.frame().now(now)
		}
		return "", nil
	})
}

// Interrupt implements [Controller].
func (r *ReschedulingRunnable) Interrupt(context.Context) error {
	if !r.interrupt(ErrInterrupted) {
		return taskError(r.name, ErrNotRunning)
	}
	return nil
}

func (r *ReschedulingRunnable) interrupt(cause error) bool {
	var runs []*runContext
	r.host.mu.Lock()
	for _, f := range r.host.flights {
		if f.task == r && f.ctx != nil {
			runs = append(runs, f.ctx)
		}
	}
	r.host.mu.Unlock()
	for _, ctx := range runs {
		ctx.interrupt(cause)
	}
	return len(runs) > 0
}

// Reschedule implements [Controller].
func (r *ReschedulingRunnable) Reschedule(_ context.Context, t trigger.Trigger) error {
	return r.control(func(instant) (EventKind, error) {
		declared := r.declared()
		if err := r.replace(Task{Run: r.run, Trigger: t, Policy: r.rules.Policy}); err != nil {
			return "", err
		}
		r.ledger.more().declared = declared
		return EventRescheduled, nil
	})
}

func (r *ReschedulingRunnable) declared() trigger.Trigger {
	if x := r.extras(); x != nil && x.declared != nil {
		return x.declared
	}
	return r.trigger
}

// Update implements [Controller].
func (r *ReschedulingRunnable) Update(_ context.Context, task Task) error {
	if err := task.check(); err != nil {
		return taskError(r.name, err)
	}
	d := trigger.Describe(task.Trigger)
	return r.control(func(instant) (EventKind, error) {
		declared, kept := r.declared(), Task{Run: task.Run, Trigger: r.trigger, Policy: task.Policy}
		same := false
		r.host.unlocked(func() {
			// A policy that does not suit a Reschedule's trigger brings the declared one back.
			same = d.Kind != trigger.KindCustom && d.String() == trigger.Describe(declared).String() && kept.check() == nil
		})
		happened := EventKind("")
		if !same {
			if err := r.replace(task); err != nil {
				return "", err
			}
			happened = EventRescheduled
		}
		r.run, r.rules = task.Run, r.host.rulesFor(task.Policy, r.rules.own)
		return happened, nil
	})
}

// replace moves r to the task's trigger. It lets go of the lock to ask it.
func (r *ReschedulingRunnable) replace(task Task) error {
	timing := (&rules{Policy: task.Policy}).with(task.Trigger)
	for {
		now, f := r.host.now(), r.frame()
		c, begun := r.cursor(f), r.book().lastScheduled
		var k kind
		var err error
		r.host.unlocked(func() {
			if err = task.check(); err == nil {
				k = kindOf(task.Trigger)
				err = c.Replace(timing, f.time(f.now(now)))
			}
		})
		switch last := r.ledger.lastScheduled; {
		case err != nil:
			return err
		case r.cancelled || r.over():
			return ErrEnded
		case last != begun && !c.Ended() && !c.Scheduled.After(r.frame().time(last)):
			continue // that occurrence began meanwhile
		}
		r.moveTo(task.Trigger, k)
		r.occurrence = pendingOf(&c, r.frame())
		return nil
	}
}

// moveTo gives the task a new trigger, and converts its stored times to that clock.
func (r *ReschedulingRunnable) moveTo(t trigger.Trigger, k kind) {
	old, l := r.frame(), r.ledger
	r.trigger, r.kind = t, k
	l.generation++
	l.period = r.ratePeriod()
	stored := []*int64{&l.lastScheduled, &l.lastStart, &l.lastCompletion}
	if l.extras != nil {
		l.extras.retries, l.extras.declared = nil, nil
		stored = append(stored, &l.extras.manual)
	}
	for _, n := range stored {
		*n = r.frame().nanos(old.time(*n))
	}
}
