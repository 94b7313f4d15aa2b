package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/lease"
)

// lockedTries is how often a write that can wait for no one is tried on a locked row.
const lockedTries = 6

var errLostWrites = errors.New("cluster: the store has lost recent writes, as after a failover or a restore; runs may be repeated, and controls undone")

// A session lasts while the scheduler has tasks. It keeps the replica on the roster, declares
// its tasks in the store, polls, and audits.
type session struct {
	s       *Scheduler
	ctx     context.Context
	end     context.CancelFunc
	poller  *poller
	clocked chan struct{} // closed at the first poll
	joined  chan struct{} // closed at the first heartbeat
	view    atomic.Pointer[members]
	queued  chan struct{} // signals that queue has grown

	// These are guarded by the scheduler's lock.
	queue     []*task            // to be declared
	disabling map[*task]struct{} // keep the session alive until the store knows
	watched   []*task
	instances *instancePoller // nil until a method needs it
}

func (s *Scheduler) newSession() *session {
	n := &session{s: s, clocked: make(chan struct{}), joined: make(chan struct{}), queued: make(chan struct{}, 1), disabling: map[*task]struct{}{}}
	n.ctx, n.end = context.WithCancel(context.Background())
	n.poller = newPoller(n)
	n.view.Store(&members{})
	for _, loop := range []func(){n.poller.run, n.attend, n.declareQueued, n.audit} {
		s.sessions.Go(loop)
	}
	return n
}

func (n *session) members() *members { return n.view.Load() }

// awaitWorkers follows a claim that took that long and left more due. It waits a part of that for
// a count of workers, which the scheduler's lock guards, to reach 0. A claim costs about the same
// however many rows it takes, so when runs are quick it pays to make the next one a full one.
func (n *session) awaitWorkers(took time.Duration, working *int, wake <-chan struct{}) {
	for deadline := time.Now().Add(min(took/2, n.s.client.timing.RetryEvery())); time.Now().Before(deadline); {
		n.s.mu.Lock()
		idle := *working == 0
		n.s.mu.Unlock()
		if idle || !lease.Sleep(n.ctx, time.Until(deadline), wake) {
			return
		}
	}
}

// enlist queues a task to be declared. The scheduler's lock is held.
func (n *session) enlist(t *task) {
	if !t.queued {
		t.queued, n.queue = true, append(n.queue, t)
		signal(n.queued)
	}
}

func (n *session) declareQueued() {
	if drain.Await(n.ctx, n.joined) != nil {
		return
	}
	for s := n.s; ; {
		select {
		case <-n.queued:
		case <-n.ctx.Done():
			return
		}
		s.mu.Lock()
		tasks := n.queue
		n.queue = nil
		s.mu.Unlock()
		// Half a call's rows at a time leaves room for renewals.
		for chunk := range slices.Chunk(tasks, maxRows/2) {
			var all sync.WaitGroup
			for _, t := range chunk {
				all.Add(1)
				s.sessions.Go(func() { n.declare(t, sync.OnceFunc(all.Done)) })
			}
			all.Wait()
		}
	}
}

// declare calls proceed once the next tasks need wait for it no longer.
func (n *session) declare(t *task, proceed func()) {
	t.enrol(n.ctx, proceed)
	n.s.mu.Lock()
	defer n.s.mu.Unlock()
	if !t.queued {
		delete(n.disabling, t)
	}
	n.s.endIfIdle()
}

// attend keeps this replica on the roster until the session ends.
func (n *session) attend() {
	if drain.Await(n.ctx, n.clocked) != nil {
		return
	}
	s := n.s
	s.warnOfSkew()
	for wait := time.Duration(0); lease.Sleep(n.ctx, wait, nil); {
		began := time.Now()
		err := retryLocked(n.ctx, n.beat)
		if errors.Is(err, errLocked) {
			s.rosterLocked()
		}
		if wait = s.client.timing.RetryEvery(); err == nil {
			wait = s.client.timing.RenewEvery() - time.Since(began)
		}
	}
	self := n.members().self
	leave := func() error { return s.client.editRoster(func(r *roster) { delete(r.Members, self) }) }
	_ = retryLocked(context.Background(), leave) // else the entry expires
}

// retryLocked waits out a lock that is only another replica's write.
func retryLocked(ctx context.Context, f func() error) error {
	err := f()
	for try := 0; errors.Is(err, errLocked) && try < lockedTries && lease.Sleep(ctx, time.Millisecond<<(2*try)/2, nil); try++ {
		err = f()
	}
	return err
}

// beat renews this replica's entry, and has tasks declared again if the roster calls for it.
func (n *session) beat() error {
	s, old := n.s, n.members()
	var next *members
	lost := false
	err := s.client.editRoster(func(r *roster) {
		now := s.client.clock.now()
		expiry, present := r.Members[old.self]
		lost = r.Last < old.Last || present && expiry < old.Members[old.self] && !s.setBackLately()
		self := r.renew(old.self, now, s.lease)
		if s.client.watch.SilenceCounts() {
			r.forgetSilent(now)
		}
		next = newMembers(*r, self)
	})
	if err != nil {
		return err
	}
	n.view.Store(next)
	if old.self == 0 {
		close(n.joined)
		return nil
	}
	if lost {
		s.tellAll(errLostWrites)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(old.ids, next.ids) {
		n.poller.pollIn(0) // the shares have changed
	}
	everything := lost || next.self != old.self || next.Last != old.Last && next.left(next.Last)
	if !everything && !slices.ContainsFunc(old.ids, next.left) {
		return nil
	}
	for _, t := range s.tasks {
		// Someone who has left may have been the last to want the schedule in force. Two
		// replicas look, and not all, or a rolling deploy would cost the square of their number.
		if everything || next.rank(t.elders) < len(t.elders) {
			n.enlist(t)
		}
	}
	return nil
}

// rosterLocked reports a roster that cannot be written, without which no task is declared.
func (s *Scheduler) rosterLocked() {
	if err := (storeError{fmt.Errorf("the list of replicas: %w", errLocked)}); s.client.health.note(writing, err, s.client.timing) {
		s.storeFailed(err)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
