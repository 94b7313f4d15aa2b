package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
)

const (
	// methodRowAge is how old a copy of a method's row may be for a claim to go by it.
	methodRowAge = 50 * time.Millisecond
	// briefly is the shortest wait for something that gives no signal.
	briefly = 2 * time.Millisecond
)

// An instancePoller finds the instances that are due, of all the methods, and gives them workers.
// While none is due it makes one query a second.
type instancePoller struct {
	s       *Scheduler
	session *session
	wake    chan struct{} // signals that peekAt has moved, or that a worker is free

	// These are guarded by the scheduler's lock.
	peekAt time.Time
	// uncommittedAt is when an instance that is due soon was last put within a transaction.
	uncommittedAt time.Time
	// putForNow has the methods that are known to have a due instance without a peek.
	putForNow []*method
	working   int // the workers that instances hold

	// These are the poller's own.
	// due has the phases in which rows are known to be due, the one that was served longest ago first.
	due []duePhase
	// unanswered has the claims that failed, and may have been written all the same.
	unanswered  map[int64]unansweredClaim
	recoveredAt time.Time
}

type duePhase struct {
	*method
	phase InstancePhase
	// first is the earliest Due that a peek found, or zero if there may be an earlier one.
	first time.Time
}

// instancePoller gives the session's, and starts either if need be. The lock is held.
func (s *Scheduler) instancePoller() *instancePoller {
	if s.session == nil {
		s.session = s.newSession()
	}
	n := s.session
	if n.instances == nil {
		n.instances = &instancePoller{s: s, session: n, wake: make(chan struct{}, 1), unanswered: map[int64]unansweredClaim{}}
		s.sessions.Go(n.instances.run)
	}
	return n.instances
}

// peekIn sees that the next peek is no further off than that. Like expect and workerFreed, it
// is called with the lock held, and does nothing if there is no poller.
func (p *instancePoller) peekIn(wait time.Duration) {
	if p != nil && wait < time.Until(p.peekAt) {
		p.peekAt = time.Now().Add(wait)
		signal(p.wake)
	}
}

// expect follows a put of an instance that is due after that wait.
func (p *instancePoller) expect(m *method, wait time.Duration, uncommitted bool) {
	switch {
	case p == nil:
	case uncommitted: // Nothing tells when it commits, so peeks come often at first.
		p.uncommittedAt = time.Now()
		p.peekIn(wait)
	case wait > 0:
		p.peekIn(wait)
	case !slices.Contains(p.putForNow, m):
		p.putForNow = append(p.putForNow, m)
		signal(p.wake)
	}
}

func (p *instancePoller) workerFreed() {
	if p != nil {
		signal(p.wake)
	}
}

func (p *instancePoller) run() {
	s, ctx := p.s, p.session.ctx
	for wait := time.Duration(0); lease.Sleep(ctx, wait, p.wake); {
		var err error
		if p.untilPeek() <= 0 {
			err = p.peek()
		}
		if err == nil {
			wait, err = p.claim()
		}
		if err != nil {
			p.due = nil
			lease.Sleep(ctx, s.client.timing.RetryEvery(), nil)
			s.mu.Lock()
			p.peekIn(0)
			s.mu.Unlock()
		}
		wait = min(wait, p.untilPeek())
	}
}

func (p *instancePoller) noteDue(due duePhase) {
	if i := slices.IndexFunc(p.due, func(known duePhase) bool { return known.method == due.method && known.phase == due.phase }); i >= 0 {
		p.due[i] = due
	} else {
		p.due = append(p.due, due)
	}
}

func (p *instancePoller) untilPeek() time.Duration {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	return time.Until(p.peekAt)
}

// peek learns what is due, and when more will be.
func (p *instancePoller) peek() error {
	s, pollEvery := p.s, p.s.client.timing.PollEvery()
	s.mu.Lock()
	p.peekAt = time.Now().Add(min(pollEvery, max(time.Since(p.uncommittedAt)/2, briefly)))
	methods := slices.DeleteFunc(slices.Clone(s.methods), func(m *method) bool { return m.cancelled || m.poller != p })
	s.mu.Unlock()
	if len(methods) == 0 {
		return nil
	}
	now, peeks, err := s.peek(p.session.ctx, methods)
	if err != nil {
		return err
	}
	wait, recovering := pollEvery, time.Since(p.recoveredAt) >= pollEvery/2
	for i, m := range methods {
		peek := peeks[i]
		for phase, first := range [...]time.Time{PhaseWaiting: peek.Waiting, PhaseAsked: peek.Asked, PhaseClaimed: peek.Claimed, PhaseFailed: peek.Failed} {
			switch due := (duePhase{m, InstancePhase(phase), first}); {
			case first.IsZero():
			case due.phase == PhaseClaimed:
				if recovering && (len(p.unanswered) > 0 || !first.After(now) && s.client.watch.SilenceCounts()) {
					p.recoveredAt = time.Now()
					if err := p.recover(m); err != nil {
						return err
					}
				}
			case first.After(now):
				wait = min(wait, first.Sub(now))
			default:
				p.noteDue(due)
			}
		}
		if next := peek.Next; !next.IsZero() {
			wait = min(wait, next.Sub(now))
		}
	}
	if recovering {
		p.forgetUnanswered()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.peekIn(wait)
	return nil
}

func (s *Scheduler) peek(ctx context.Context, methods []*method) (now time.Time, peeks []InstancePeek, err error) {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	err = s.client.call(ctx, reading, func(ctx context.Context) (err error) {
		if now, peeks, err = methods[0].store.PeekInstances(ctx, s.namespace, names); err == nil && len(peeks) != len(names) {
			return fmt.Errorf("it gave %d answers for %d methods", len(peeks), len(names))
		}
		return err
	})
	return now, peeks, err
}

// readMethods reads the rows of those of the methods whose copies have reached that age.
func (s *Scheduler) readMethods(ctx context.Context, methods []*method, age time.Duration) error {
	s.mu.Lock()
	methods = slices.DeleteFunc(methods, func(m *method) bool { return time.Since(m.rowAt) < age })
	s.mu.Unlock()
	if len(methods) == 0 {
		return nil
	}
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = methodPrefix + m.name
	}
	rows, err := s.client.loadAll(ctx, names)
	for i := 0; err == nil && i < len(rows); i++ {
		if r, _, damage := decodeMethod(rows[i].Row); damage != nil {
			methods[i].complain(damage)
		} else {
			methods[i].observe(rows[i], r)
		}
	}
	return err
}
