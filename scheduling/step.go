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
func (r *ReschedulingRunnable) stepping() bool {
	return r.progress != nil && r.progress.stepping != nil
}

// awaitStep waits until no step is being made, so that a trigger is never asked twice at once.
func (r *ReschedulingRunnable) awaitStep(ctx context.Context, now *instant) (err error) {
	for err == nil && r.stepping() {
		stepping := r.progress.stepping
		r.runner.unlocked(now, func() { err = drain.Await(ctx, stepping) })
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
	if p.instance != nil {
		s.Method = &p.instance.method.state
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

// stepUnlocked is step for a transition that may call the user's code. It works on a copy,
// which is thrown away if the transition fails.
func (r *ReschedulingRunnable) stepUnlocked(now *instant, transition func(*plan.Step) error) (events []Event, err error) {
	n, p := r.runner, r.ensureProgress()
	state, totals, skew, setBack := p.Clone(), p.totals, n.clock.skew, r.setBack
	s := &plan.Step{State: &state, Totals: &totals, Trigger: r.trigger, Rules: &r.settings.rules, Now: now.in(r.onWall, skew), Seed: r.seed()}
	if p.instance != nil {
		method := p.instance.method.state
		s.Method = &method
	}
	p.stepping = make(chan struct{})
	n.dispatcher.requeue(r)
	n.unlocked(now, func() {
		if setBack {
			s.Rewind()
		}
		err = transition(s)
	})
	close(p.stepping)
	p.stepping = nil
	if err != nil {
		return nil, err
	}
	p.State, p.totals, r.setBack = state, totals, false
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
		if step < 0 {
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
	p, now := r.progress, r.runner.clock.setBack
	for i := range p.Turns {
		if t := &p.Turns[i]; t.Origin == plan.FromRunNow && !t.Claimed() {
			t.Due = min(t.Due, now)
			p.instance.standing.Due = min(p.instance.standing.Due, now)
		}
	}
}

// collect ends a step. It puts the records in the history, and gives the events that are heard.
func (r *ReschedulingRunnable) collect(s *plan.Step) (events []Event) {
	p, kept := r.progress, r.runner.historySize
	if in := p.instance; in != nil {
		in.setStanding(s.Conclude())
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
			events = append(events, eventOf(r.key(), e, s.Zone))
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
		if p.done != nil && r.over() && !drain.Closed(p.done) {
			close(p.done)
		}
		if p.instance != nil && r.over() {
			p.instance.method.forget(r)
		}
	}
	if len(r.runner.checkpoints) > 0 {
		r.dropCheckpoints()
	}
	if r.follows || len(r.runner.chained)+len(r.settings.rules.Followers) > 0 {
		r.runner.noteLink(r)
	}
	r.runner.dispatcher.requeue(r)
}
