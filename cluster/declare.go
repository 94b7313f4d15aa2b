package cluster

import (
	"context"
	"slices"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file decides which schedule is in force when replicas declare different ones.

// schedule gives the schedule in force.
func (st *state) schedule() stored.Schedule {
	if st.override != nil {
		return st.override.MarkedLike(st.declared())
	}
	return st.declared()
}

// declared gives the one that appeared last among those that live replicas declare. So an
// old replica that restarts beside another changes nothing, and a rollback does.
func (st *state) declared() stored.Schedule {
	if len(st.variants) == 0 {
		return stored.Schedule{}
	}
	return st.variants[len(st.variants)-1].Schedule
}

// agreed reports that the row has no schedule but own, and that member declares it.
func (st *state) agreed(member int64, own stored.Schedule) bool {
	return len(st.variants) == 1 && st.declared() == own && slices.Contains(st.variants[0].Members, member)
}

// join notes that member declares own, and has since that time.
func (st *state) join(member int64, own stored.Schedule, since stored.Stamp) {
	i := slices.IndexFunc(st.variants, func(v variant) bool { return v.Schedule.Is(own) })
	if i < 0 {
		i = len(st.variants)
		for i > 0 && st.variants[i-1].Since > since {
			i--
		}
		st.variants = slices.Insert(st.variants, i, variant{Since: since})
	}
	st.variants[i].Schedule, st.variants[i].Members = own, append(st.variants[i].Members, member)
	slices.Sort(st.variants[i].Members) // so that joining again leaves the row as it was
}

// leave takes members out, and with them the variants that have no other. It keeps one for
// which keep is true.
func (st *state) leave(gone func(int64) bool, keep func(*variant) bool) {
	for i := range st.variants {
		st.variants[i].Members = slices.DeleteFunc(st.variants[i].Members, gone)
	}
	st.variants = slices.DeleteFunc(st.variants, func(v variant) bool { return len(v.Members) == 0 && !keep(&v) })
}

// declare notes this replica's schedule in the row, forgets the replicas that have left, and
// makes the change, if that is one, by Deploy or Reschedule.
func (t *task) declare(e *edit, change func(*plan.Step, trigger.Trigger)) {
	members, own := t.session.members(), e.definition.Schedule
	if e.agreed(members.self, own) {
		return
	}
	before := e.declared()
	// A variant keeps its place in the order for as long as it has had a member all along.
	kept := slices.ContainsFunc(e.variants, func(v variant) bool { return v.Schedule.Is(own) && slices.Contains(v.Members, members.self) })
	e.leave(func(m int64) bool { return m == members.self || members.left(m) }, func(v *variant) bool { return kept && v.Schedule.Is(own) })
	e.join(members.self, own, t.declaredSince(e.Now))
	if before != (stored.Schedule{}) {
		e.follow(before, change)
		return
	}
	if t.wasStored() {
		stored.ReportRowGone(&e.Step)
	}
	e.resolve()
	e.Start()
}

// follow moves the task to the declared schedule, if that is no longer before.
func (e *edit) follow(before stored.Schedule, change func(*plan.Step, trigger.Trigger)) {
	if after := e.declared(); !before.Is(after) && stored.RunsAgain(before, after, &e.Step) {
		e.enforce(nil, change)
	} else {
		e.resolve()
	}
}

// enforce puts override in force or, if that is nil, the declared schedule.
func (e *edit) enforce(override *stored.Schedule, change func(*plan.Step, trigger.Trigger)) {
	old := e.Trigger
	e.override = override
	e.resolve()
	change(&e.Step, old)
}

// recheck asks this replica's trigger again, if its code may answer differently from the
// code that gave the pending time.
func (e *edit) recheck() {
	if d := trigger.Describe(e.Trigger); e.Trigger != nil && plan.CallsUser(&d) {
		stored.RecallQuestion(e.State, e.variants[len(e.variants)-1].Since.Time())
		e.Recheck()
	}
}

// enrol declares the task in the store, after which this replica may claim it. It is called
// again whenever the row may be out of step with the roster. It calls proceed when the
// row is written, or is found locked.
func (t *task) enrol(ctx context.Context, proceed func()) {
	starting, rewound := t.takeChores()
	r := &request{fresh: true, change: func(e *edit) error {
		if !t.live() {
			return t.retract(e)
		}
		e.Enable()
		t.declare(e, (*plan.Step).Deploy)
		e.recheck()
		if starting {
			e.RunAtStart(stored.StartQuiet)
		}
		if rewound {
			e.rewind(t.s.lease)
		}
		return nil
	}}
	if err := t.persist(ctx, proceed, r); lasting(err) && t.live() {
		t.complain(err)
	}
	t.markEnrolled()
	proceed()
	// The hooks come last, since a control that one of them calls waits for its task to be declared.
	t.report(r)
}

// retract takes a cancelled task's schedule out of the contest with other replicas'. If the
// task was disabled, and no replica is left that wants it, the row says so.
func (t *task) retract(e *edit) error {
	gone, disabled := t.retracting()
	if !gone || len(e.variants) == 0 || len(e.variants) == 1 && !disabled {
		return errUnchanged
	}
	members, before := t.session.members(), e.declared()
	isGone := func(m int64) bool { return m == members.self || members.left(m) }
	wanted := slices.ContainsFunc(e.variants, func(v variant) bool {
		return slices.ContainsFunc(v.Members, func(m int64) bool { return !isGone(m) })
	})
	e.leave(isGone, func(v *variant) bool { return !wanted && v.Schedule == before })
	e.follow(before, (*plan.Step).Deploy)
	if disabled && !wanted {
		e.Disable()
	}
	return nil
}
