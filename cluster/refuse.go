package cluster

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// This file has the reasons for which a replica leaves work that is due to another, or to a later time.

// putsOff reports that the turn which the edit has just claimed must not run here now. The turn is then released.
func (r *run) putsOff(e *edit, turn *plan.Turn) bool {
	triedBefore := len(e.state.RefusedBy) > 0 && slices.Contains(e.state.RefusedBy, r.task.session.view().Self)
	if !r.leavesData(e) && (!e.Suspect(turn) || r.standsTrial()) {
		return false
	}
	e.Release(r.claim)
	e.refused = true
	// Every replica peeks before it is due again.
	pollEvery := r.task.s.link.Timing.PollEvery()
	e.notBefore = e.Now.Add(pollEvery + pollEvery/4)
	if triedBefore {
		// The replicas take turns, so rows that did too could each meet the same one for ever. These come due
		// together instead, in an order that is left to chance.
		round := 2 * pollEvery
		e.notBefore = plan.TimeOf(e.notBefore.In(nil).Truncate(round).Add(round + time.Duration(e.Seed%uint64(time.Millisecond))))
	}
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
	t := r.task
	if e.row.Key == "" {
		return false
	}
	r.data = &instance.Data{Text: e.row.Data}
	if e.definition.Instances.Decodes(r.data) {
		return false
	}
	view := t.session.view()
	if view.Self == 0 { // It has yet to read the roster, and so to learn of the others.
		return true
	}
	untried := func(member int64) bool { return !slices.Contains(e.state.RefusedBy, member) }
	// The first refusal always waits, since the replica that put it may be too new for the roster.
	if len(e.state.RefusedBy) > 0 && !slices.ContainsFunc(view.MembersWith(t.name), untried) {
		return false
	}
	if untried(view.Self) {
		e.state.RefusedBy = append(slices.DeleteFunc(e.state.RefusedBy, view.Left), view.Self)
	}
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.method.refusedAt = time.Now()
	return true
}

// yields gives how long this replica lets others go first to a method's due rows, after it has left one to them.
// The later it did so, the longer that is, so the replicas take turns and none that has yet to try is kept out.
// The lock is held.
func (t *task) yields() time.Duration {
	const pollsOfYielding, slope = 10, 20
	if t.method == nil {
		return 0
	}
	return max(pollsOfYielding*t.s.link.Timing.PollEvery()-time.Since(t.method.refusedAt), 0) / slope
}
