package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
)

// claim makes one claim, for the first of the due phases that has room, and gives the longest
// wait until the next.
func (p *instancePoller) claim() (wait time.Duration, err error) {
	s, wait := p.s, p.s.client.timing.PollEvery()
	s.mu.Lock()
	for _, m := range p.putForNow {
		p.noteDue(duePhase{method: m, phase: PhaseWaiting})
	}
	p.putForNow = nil
	i := slices.IndexFunc(p.due, func(due duePhase) bool { return due.cancelled || p.room(due.method) > 0 })
	yields := p.session.poller.behind.Load() && s.working < s.size
	s.mu.Unlock()
	if i < 0 {
		return wait, nil
	} else if yields {
		return briefly, nil // a task is due, and has the first pick of the workers
	}
	methods := make([]*method, len(p.due))
	for i, due := range p.due {
		methods[i] = due.method
	}
	if err := s.readMethods(p.session.ctx, methods, methodRowAge); err != nil {
		return 0, err
	}
	due := p.due[i]
	p.due = slices.Delete(p.due, i, i+1)
	began := time.Now()
	more, err := p.take(due)
	if more {
		p.due = append(p.due, due)
		p.session.awaitWorkers(time.Since(began), &p.working, p.wake)
	}
	return 0, err
}

// room gives how many of a method's instances may be claimed now. The lock is held.
func (p *instancePoller) room(m *method) int {
	s := p.s
	// Results that wait to be stored hold no worker, but must not pile up without bound.
	free := min(s.size-s.working, instance.Workers(s.size)-p.working, s.size+maxRows-len(m.runs), maxRows)
	return m.bounds().Room(m.working, free)
}

// hold counts workers that a method takes, or gives back if n is negative. The lock is held.
func (p *instancePoller) hold(m *method, n int) {
	p.s.working, p.working, m.working = p.s.working+n, p.working+n, m.working+n
	if n < 0 {
		p.session.poller.workerFreed()
	}
}

// take claims rows of a phase and starts their runs. It reports whether more may be due.
func (p *instancePoller) take(due duePhase) (more bool, err error) {
	s, m, phase := p.s, due.method, due.phase
	want := InstanceClaimRequest{Phase: phase, Earliest: due.first, ID: newVersion() &^ manualClaim, Holder: s.replica, Lease: s.lease}
	if phase == PhaseAsked {
		want.ID |= manualClaim
	}
	s.mu.Lock()
	b := basis{m.definition, m.row.pause(), want.ID}
	held := m.cancelled || m.rowOrder == 0 || phase == PhaseWaiting && b.pause.Since != 0
	if want.Limit = p.room(m); held || want.Limit <= 0 {
		s.mu.Unlock()
		return !held, nil
	}
	p.hold(m, want.Limit)
	s.mu.Unlock()

	var rows []InstanceRow
	asked := time.Now()
	err = s.client.call(context.Background(), writing, func(ctx context.Context) (err error) {
		rows, err = m.store.ClaimInstances(ctx, s.namespace, m.name, want)
		return err
	})
	if err != nil {
		rows, p.unanswered[want.ID], p.recoveredAt = nil, unansweredClaim{m, time.Now()}, time.Time{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.hold(m, len(rows)-want.Limit)
	more, patience := len(rows) == want.Limit, time.Duration(0)
	if more && len(rows) > 1 { // One row that fills the room is no sign of a backlog.
		patience = s.client.timing.Linger()
	}
	for _, row := range rows {
		m.start(row, b, asked, patience)
	}
	m.closeIfOver()
	return more, err
}
