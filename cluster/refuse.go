package cluster

import (
	"slices"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/plan"
)

// This file has the reasons for which a replica leaves work that is due to another, or to a later time.

// putsOff reports that the turn which the edit has just claimed must not run here now. The turn is then released.
func (r *run) putsOff(e *edit, turn *plan.Turn) bool {
	// Every replica peeks before it is due again.
	pollEvery := r.task.s.link.Timing.PollEvery()
	later, first := e.Now.Add(pollEvery+pollEvery/4), len(e.state.RefusedBy) == 0
	switch {
	case r.leavesData(e):
		e.undecodable, e.notBefore = true, e.Now
		if first { // The replica that put it may be too new for the roster.
			e.notBefore = later
		}
	case e.Suspect(turn) && !r.standsTrial():
		e.refused, e.notBefore = true, later
	default:
		return false
	}
	e.Release(r.claim)
	return true
}

// standsTrial reports that this is the replica's one run that is suspected of killing its process.
func (r *run) standsTrial() bool {
	s := r.task.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspect == nil {
		s.suspect = r
	}
	return s.suspect == r
}

// leavesData reports that this replica cannot decode an instance's data, and that another may. During a
// deploy that is most often a newer one. Once all that have the method have tried, the run is made, and fails.
// It gives the run the data.
func (r *run) leavesData(e *edit) bool {
	if e.row.Key == "" {
		return false
	}
	r.data = &instance.Data{Text: e.row.Data}
	if e.definition.Instances.Decodes(r.data) {
		return false
	}
	view, refusedBy := r.task.session.view(), e.state.RefusedBy
	if view.Self == 0 { // It has yet to read the roster, and so to learn of the others.
		return true
	}
	if !slices.Contains(refusedBy, view.Self) {
		e.state.RefusedBy = append(slices.DeleteFunc(refusedBy, view.Left), view.Self)
	}
	return len(refusedBy) == 0 || r.task.othersMayDecode(e.state.RefusedBy)
}

// othersMayDecode reports that this replica is among those that have refused some data, and that one which
// has the method is not.
func (t *task) othersMayDecode(refusedBy []int64) bool {
	view := t.session.view()
	untried := func(member int64) bool { return !slices.Contains(refusedBy, member) }
	return !untried(view.Self) && slices.ContainsFunc(view.MembersWith(t.name), untried)
}

// hasRefused reports a row of the method's [stored.RefusedQueue] that this replica would only put back.
func (t *task) hasRefused(row link.Copy) bool {
	state, err := decode(row)
	return err == nil && t.othersMayDecode(state.RefusedBy)
}
