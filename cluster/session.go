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
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
)

var errLostWrites = errors.New("cluster: the store has lost recent writes, as after a failover or a restore; runs may be repeated, and controls undone")

// A session lasts while the scheduler has something to run. It keeps the replica on the roster,
// declares its tasks in the store, polls, sweeps and audits.
type session struct {
	s       *Scheduler
	ctx     context.Context
	end     context.CancelFunc
	poller  *poller
	lease   *roster.Lease
	roster  atomic.Pointer[roster.View]
	clocked chan struct{} // closed at the first peek
	joined  chan struct{} // closed at the first heartbeat
	queued  chan struct{} // signals that queue has grown
	sweeps  chan struct{} // asks for a sweep
	beats   chan struct{} // asks for an early heartbeat
	// rosterChanges signals that a replica has joined or left.
	rosterChanges chan struct{}
	// renames signals that a method may have rows to take over.
	renames chan struct{}
	// calendars signals that the replicas' calendars may have changed.
	calendars chan struct{}
	// saves signals that runs may have saved something.
	saves chan struct{}

	// These are guarded by the scheduler's lock.
	queue     []*task            // to be declared
	disabling map[*task]struct{} // keep the session alive until the store knows
	watched   []*task
	// unanswered has the claims that failed and may have been written all the same, with their times.
	unanswered map[int64]time.Time
}

// newSession makes one that has not started.
func (s *Scheduler) newSession() *session {
	n := &session{
		s: s, lease: roster.NewLease(s.link, s.heldClaims), clocked: make(chan struct{}), joined: make(chan struct{}),
		queued: make(chan struct{}, 1), sweeps: make(chan struct{}, 1), beats: make(chan struct{}, 1),
		rosterChanges: make(chan struct{}, 1), renames: make(chan struct{}, 1), saves: make(chan struct{}, 1),
		calendars: make(chan struct{}, 1), disabling: map[*task]struct{}{}, unanswered: map[int64]time.Time{},
	}
	n.ctx, n.end = context.WithCancel(s.lifetime)
	n.poller = newPoller(n)
	n.roster.Store(&roster.View{})
	return n
}

func (n *session) start() {
	for _, loop := range []func(){n.poller.run, n.attend, n.declareQueued, n.sweepOnRequest, n.audit, n.watchForOrphans, n.followRenames, n.watchCalendars, n.tidySaved, n.listen} {
		n.s.background.Go(loop)
	}
}

func (n *session) view() *roster.View { return n.roster.Load() }

// enlist queues a task to be declared. The scheduler's lock is held.
func (n *session) enlist(t *task) {
	if !t.queued && t.method == nil && !t.standby {
		t.queued, n.queue = true, append(n.queue, t)
		lease.Signal(n.queued)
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
		for chunk := range slices.Chunk(tasks, link.MaxRows/2) {
			if n.ctx.Err() != nil {
				return
			}
			var all sync.WaitGroup
			for _, t := range chunk {
				all.Add(1)
				s.background.Go(func() { n.declare(t, sync.OnceFunc(all.Done)) })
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
	l := n.s.link
	n.s.warnOfSkew()
	for wait := time.Duration(0); lease.Sleep(n.ctx, wait, n.beats); {
		began := time.Now()
		err := link.RetryLocked(n.ctx, n.beat)
		if errors.Is(err, link.ErrLocked) { // Without the roster no task is declared.
			l.FailWrites(fmt.Errorf("the list of replicas: %w", err))
		}
		wait = l.Timing.RetryEvery()
		if err == nil {
			wait = l.Timing.RenewEvery() - time.Since(began)
		}
	}
	if view := n.view(); view.Self != 0 {
		_ = link.RetryLocked(context.Background(), func() error { return view.Leave(l) }) // Otherwise the entry expires.
	}
	n.lease.Remove()
}

// beat renews this replica's entry, and has tasks declared again if the roster calls for it.
func (n *session) beat() error {
	s, old := n.s, n.view()
	var methods []string
	for _, t := range n.methods() {
		methods = append(methods, t.name)
	}
	next, err := old.Renew(s.link, methods)
	if err != nil {
		return err
	}
	n.roster.Store(next)
	if next.Behind {
		s.tellAll(errLostWrites)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if next.Last != old.Last {
		n.poller.peekIn(0) // There is a new queue.
	}
	if old.Self == 0 {
		close(n.joined)
		return nil
	}
	if next.ChangedSince(old) {
		lease.Signal(n.rosterChanges)
		lease.Signal(n.renames)
		lease.Signal(n.calendars)
	}
	everything := next.RecalledSince(old)
	if !everything && !next.AnyLeftSince(old) {
		return nil
	}
	for _, t := range s.sortedTasks() {
		// Someone who has left may have been the last to want the schedule in force, or the one to wake
		// for it. Two replicas look, and not all, or a rolling deploy would cost the square of their number.
		if everything || next.Rank(t.elders) < len(t.elders) || stranded(t.seen.Row, next) {
			n.enlist(t)
		}
	}
	return nil
}
