package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file decides which schedule is in force when replicas declare different ones.

// A move is Deploy or Reschedule.
type move = func(*plan.Step, trigger.Trigger)

// join notes that member declares own, and has since that time.
func (e *edit) join(member int64, own stored.Declaration, since stored.Stamp) {
	variants := e.state.Variants
	i := slices.IndexFunc(variants, func(v stored.Variant) bool { return v.Equal(own) })
	if i < 0 {
		i = len(variants)
		for i > 0 && variants[i-1].Since > since {
			i--
		}
		variants = slices.Insert(variants, i, stored.Variant{Declaration: own, Since: since})
	}
	variants[i].Members = append(variants[i].Members, member)
	slices.Sort(variants[i].Members) // Joining again then leaves the row as it was.
	e.state.Variants = variants
}

// leave takes out this member and those that have left, and with them the variants that have no
// other. It keeps one for which keep is true.
func (e *edit) leave(keep func(stored.Variant) bool) {
	view, variants, told := e.task.session.view(), e.state.Variants, e.state.Followers()
	for i := range variants {
		variants[i].Members = slices.DeleteFunc(variants[i].Members, func(m int64) bool { return m == view.Self || view.Left(m) })
	}
	e.state.Variants = slices.DeleteFunc(variants, func(v stored.Variant) bool { return len(v.Members) == 0 && !keep(v) })
	declared := e.state.DeclaredFollowers()
	e.state.FormerFollowers = slices.DeleteFunc(told, func(name string) bool { return slices.Contains(declared, name) })
}

// declare notes this replica's schedule in the row, forgets the replicas that have left, and makes the
// move if that changes what is in force. It reports false if all agreed on this schedule already.
func (t *task) declare(e *edit, by move) (contested bool) {
	view := t.session.view()
	self, own := view.Self, e.definition.Declaration
	isOwn := func(v stored.Variant) bool { return v.Equal(own) && slices.Contains(v.Members, self) }
	// A member that has left must go from the row, or a writer with an old view would put the row in its queue.
	if e.forwarded() || len(e.state.Variants) == 1 && isOwn(e.state.Variants[0]) && !slices.ContainsFunc(e.state.Variants[0].Members, view.Left) {
		return false
	}
	existed, before := e.state.Exists(), e.state.Declared()
	// A variant keeps its place in the order for as long as it has had a member all along.
	kept := slices.ContainsFunc(e.state.Variants, isOwn)
	e.leave(func(v stored.Variant) bool { return kept && v.Equal(own) })
	e.join(self, own, t.declaredSince(e.Now))
	if existed {
		e.follow(before, by)
		return true
	}
	if drain.Closed(t.enrolled) {
		stored.ReportRowGone(&e.Step)
	}
	e.resolve()
	e.Start()
	return true
}

// follow moves the task to the declared schedule, if that is no longer before.
func (e *edit) follow(before stored.Declaration, by move) {
	declared := e.state.Declared().Schedule
	e.Follow(plan.FirstOf(declared.Kind, declared.Expression)) // This replica may lack the trigger.
	if stored.RunsAgain(e.zoned(before.Schedule), e.zoned(declared), &e.Step) {
		e.enforce(nil, by)
	} else {
		e.resolve()
	}
}

// enforce puts override in force or, if that is nil, the declared schedule.
func (e *edit) enforce(override *stored.Schedule, by move) {
	old := e.Trigger
	e.state.Override = override
	e.resolve()
	by(&e.Step, old)
}

// enrol declares the task in the store. It is called again whenever the row may be out of step with
// the roster. It calls proceed when the row is written, or is found locked.
func (t *task) enrol(ctx context.Context, proceed func()) {
	s := t.s
	s.mu.Lock()
	starting, rewound := !drain.Closed(t.enrolled), t.rewound
	t.rewound, t.queued = false, false
	s.mu.Unlock()

	for wait := time.Millisecond; t.live() && t.takeOver(ctx) != nil && lease.Sleep(ctx, wait, nil); {
		wait = min(2*wait, s.link.Timing.RetryEvery())
	}
	r := &request{fresh: true, change: func(e *edit) error {
		if e.forwarded() {
			return errUnchanged
		}
		if !t.live() {
			if !t.retract(e) {
				return errUnchanged
			}
			return nil
		}
		e.Enable()
		t.declare(e, (*plan.Step).Deploy)
		e.Recheck() // This replica's code may answer differently from that which gave the pending time.
		if starting {
			e.RunAtStart(stored.StartQuiet)
		}
		if rewound {
			e.rewind(s.lease)
		}
		return nil
	}}
	if err := t.persist(ctx, proceed, r); errors.Is(err, errDamaged) && t.live() {
		t.complain(err)
	}
	s.mu.Lock()
	closeOnce(t.enrolled)
	s.mu.Unlock()
	proceed()
	// The hooks come last, since a control that one of them calls waits for its task to be declared.
	t.report(r)
	if starting && t.defined().Declaration.Schedule.IsLocal() {
		t.warnOfZone()
	}
}

// rewind follows a step back of the store's clock.
func (e *edit) rewind(lease time.Duration) {
	e.Rewind()
	for i := range e.Turns {
		c := &e.Turns[i].Claim
		c.Until, c.Expires = min(c.Until, e.Now.Add(lease)), min(c.Expires, e.Now)
	}
}

// retract takes a cancelled task's schedule out of the contest with other replicas', and reports whether
// there was one. If the task was disabled, and no replica is left that wants it, the row says so.
func (t *task) retract(e *edit) bool {
	t.s.mu.Lock()
	gone, disabled := t.cancelled && t.s.tasks[t.name] == nil && !t.foreign && t.method == nil, t.disabled
	t.s.mu.Unlock()
	if !gone || !e.state.Exists() {
		return false
	}
	before, wanted := e.state.Declared(), len(e.candidates(t.session.view(), false)) > 0
	e.leave(func(v stored.Variant) bool { return !wanted && v.Equal(before) })
	e.follow(before, (*plan.Step).Deploy)
	if disabled && !wanted {
		e.Disable()
	}
	return true
}
