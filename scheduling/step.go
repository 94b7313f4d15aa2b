package scheduling

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// This file applies the transitions of package plan to a runnable. Each is made in three
// parts: awaitStep, step and publish. All are called with the lock, and may let go of it for a while.

// stepping reports that a step is being made without the lock.
func (r *ReschedulingRunnable) stepping() bool { return r.progress != nil && r.progress.stepping }

// awaitStep waits until no step is being made, so that a trigger is never asked twice at once.
func (r *ReschedulingRunnable) awaitStep(ctx context.Context, now *instant) (err error) {
	for err == nil && r.stepping() {
		x := r.progress.ensureExtras()
		if x.stepped == nil {
			x.stepped = make(chan struct{})
		}
		stepped := x.stepped
		r.runner.unlocked(now, func() { err = drain.Await(ctx, stepped) })
	}
	return err
}

// step makes a transition, and gives the events that the hooks should hear of.
func (r *ReschedulingRunnable) step(now *instant, transition func(*plan.Step)) []Event {
	p := r.ensureProgress()
	if r.callsUser || p.Changing() { // The old schedule may have a calendar too.
		events, _ := r.stepUnlocked(now, func(s *plan.Step) error {
			transition(s)
			return nil
		})
		return events
	}
	s := &r.runner.step
	s.State, s.Totals, s.Trigger, s.Rules = &p.State, &p.totals, r.trigger, &r.settings.rules
	s.Now, s.Seed = now.in(r.onWall, r.runner.clock.skew), r.seed()
	if m := r.method(); m != nil {
		s.Method = &m.state
	}
	if r.setBack {
		r.setBack = false
		s.Rewind()
	}
	transition(s)
	events := r.collect(s)
	*s = plan.Step{Records: s.Records[:0], Events: s.Events[:0]}
	return events
}

// A draft is a step with a state of its own, to be made without the lock.
type draft struct {
	step   plan.Step
	state  plan.State
	totals plan.Totals
	method plan.Method
}

// newDraft gives an empty one. They are used again, so that such a step makes little garbage.
func (n *runner) newDraft() *draft {
	d := n.drafts.Get().(*draft)
	d.step.State, d.step.Totals = &d.state, &d.totals
	return d
}

func (n *runner) discard(d *draft) {
	*d = draft{}
	n.drafts.Put(d)
}

// stepUnlocked is step for a transition that may call the user's code. It works on a copy,
// which is thrown away if the transition fails.
func (r *ReschedulingRunnable) stepUnlocked(now *instant, transition func(*plan.Step) error) (events []Event, err error) {
	n, p := r.runner, r.ensureProgress()
	d, skew, setBack := n.newDraft(), n.clock.skew, r.setBack
	defer n.discard(d)
	d.state, d.totals = p.Clone(), p.totals
	s := &d.step
	s.Trigger, s.Rules, s.Now, s.Seed = r.trigger, &r.settings.rules, now.in(r.onWall, skew), r.seed()
	if m := r.method(); m != nil {
		d.method, s.Method = m.state, &d.method
	}
	p.stepping = true
	n.dispatcher.requeue(r)
	n.unlocked(now, func() {
		if setBack {
			s.Rewind()
		}
		err = transition(s)
	})
	p.stepping = false
	if x := p.extras; x != nil && x.stepped != nil {
		close(x.stepped)
		x.stepped = nil
	}
	if err != nil {
		return nil, err
	}
	p.State, p.totals, r.setBack = d.state, d.totals, false
	r.followClock(n.clock.skew - skew) // The copy missed any step of the clock meanwhile.
	s.State, s.Totals = &p.State, &p.totals
	return r.collect(s), nil
}

// followClock follows a step of the wall clock. Going back may take a call of the calendar,
// so that is left to the task's next step, for which it falls due at once.
func (r *ReschedulingRunnable) followClock(step time.Duration) {
	switch p := r.progress; {
	case r.instance() != nil:
		// An instance waits for the clock to reach its time again, but a manual run stays due.
		if step < 0 && p != nil {
			r.keepManualRunsDue()
		}
	case r.onWall:
		r.setBack = r.setBack || step < 0
	case p != nil:
		before := slices.Clone(p.Turns)
		(&plan.Step{State: &p.State, Totals: &p.totals}).Shift(step)
		r.moveCheckpoints(before)
	case r.first.Due != 0:
		r.first = plan.Pending{Due: r.first.Due.Add(step), Scheduled: r.first.Scheduled.Add(step)}
	}
}

func (r *ReschedulingRunnable) keepManualRunsDue() {
	p, in, now := r.progress, r.instance(), r.runner.clock.setBack
	for i := range p.Turns {
		if t := &p.Turns[i]; t.Origin == plan.FromRunNow && !t.Claimed() {
			t.Due = min(t.Due, now)
			in.standing.Due = min(in.standing.Due, now)
			in.method.outlooks.slots[in.slot] = outlookOf(p)
		}
	}
}

// collect ends a step. It puts the records in the history, and gives the events that are heard.
func (r *ReschedulingRunnable) collect(s *plan.Step) (events []Event) {
	p, kept := r.progress, r.runner.historySize
	if in := r.instance(); in != nil {
		in.setStanding(s.Conclude())
		in.method.outlooks.slots[in.slot] = outlookOf(p)
		if in.forgotten {
			in.method.summary.Count(s.Records)
			s.Records, in.forgotten = s.Records[:0], s.Active() > 0
		}
		in.method.summary.Add(in.key, s.Records, kept)
		kept = instance.KeptRecords
	}
	for i := range s.Records {
		p.history.add(&s.Records[i], kept)
	}
	for i := range s.Events {
		if e := &s.Events[i]; r.settings.hooks.hears(EventKind(e.Kind), DropReason(e.Reason)) {
			events = append(events, convert.Event(r.key(), e, s.Zone))
		}
	}
	return events
}

// failure gives the error of a trigger that has just failed to answer.
func failure(s *plan.Step) (err error) {
	if s.Notes != nil && s.Notes.FailedAsks > 0 && !s.Changing() {
		for _, e := range s.Events {
			if e.Kind == plan.EventError {
				err = e.Err
			}
		}
	}
	return err
}

// publish tells the dispatcher, those who wait on Done and then the hooks what a step did.
func (r *ReschedulingRunnable) publish(now *instant, events []Event) {
	if len(r.runner.putOff) > 0 {
		events = append(events, r.makePutOffSteps(now)...)
	}
	if r.progress != nil && r.progress.Batch() != nil {
		// The queue must learn of the step before the lock is let go. That takes the notices
		// from a task that was cancelled during its run, so they are read first.
		notices := r.progress.Outbox()
		r.changed()
		r.notifyFollowers(now, notices)
	}
	if len(r.runner.moving) > 0 {
		r.changed() // A move looks for r among the chained tasks.
		r.runner.moveFollowers(now)
	}
	if in := r.instance(); in != nil {
		r.finished = in.standing.Remove
	} else if !r.ended() && r.progress != nil && r.progress.isOver() {
		r.finished = true
		if r.settings.hooks.hears(EventFinished, "") {
			events = append(events, Event{Kind: EventFinished})
		}
	}
	r.changed()
	if len(events) == 0 {
		return
	}
	settings := r.settings
	r.runner.unlocked(now, func() {
		for _, e := range events {
			isolate(func() { r.runner.report(r.name, settings, e) })
		}
	})
}

// changed follows a change in when the task is due, or whether it ever will be.
func (r *ReschedulingRunnable) changed() {
	if p := r.progress; p != nil && r.ended() {
		p.End()
		if len(p.Turns) > 0 {
			r.tellStopping()
		}
		if x := p.extras; x != nil && x.done != nil && r.over() && !drain.Closed(x.done) {
			close(x.done)
		}
	}
	if r.over() && r.method() != nil {
		r.method().forget(r)
	}
	if len(r.runner.checkpoints) > 0 {
		r.dropCheckpoints()
	}
	if r.follows || len(r.runner.chained)+len(r.settings.rules.Followers) > 0 {
		r.runner.noteLink(r)
	}
	r.runner.dispatcher.requeue(r)
}
