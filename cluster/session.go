package cluster

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/drain"
)

// rosterName is the one name that no task can have.
const rosterName = ""

// A roster is the stored list of live replicas. Claims do not depend on it: it only
// tells when nobody is left who wants a schedule, so that a rollback takes effect.
type roster struct {
	Last    int64           `json:"last"`    // the newest member's id; ids rise
	Members map[int64]stamp `json:"members"` // when each is taken to have left
}

// left is false for a member that joined after the roster was read.
func (r *roster) left(member int64) bool {
	_, present := r.Members[member]
	return !present && member <= r.Last
}

// A session lasts while the scheduler has tasks. It polls, keeps the replica on the
// roster, and declares its tasks in the store.
type session struct {
	s       *Scheduler
	ctx     context.Context
	end     context.CancelFunc
	clocked chan struct{} // closed at the first poll
	joined  chan struct{} // closed at the first heartbeat
	view    atomic.Pointer[view]

	queue  []*task // to be declared; guarded by the scheduler's lock
	queued chan struct{}
}

type view struct {
	roster
	self int64
}

func (s *Scheduler) newSession() *session {
	n := &session{s: s, clocked: make(chan struct{}), joined: make(chan struct{}), queued: make(chan struct{}, 1)}
	n.ctx, n.end = context.WithCancel(context.Background())
	n.view.Store(&view{})
	s.sessions.Go(n.poll)
	s.sessions.Go(n.attend)
	s.sessions.Go(n.enrol)
	return n
}

// enlist queues tasks to be declared. The scheduler's lock is held.
func (n *session) enlist(tasks ...*task) {
	n.queue = append(n.queue, tasks...)
	signal(n.queued)
}

func (n *session) enrol() {
	for drain.Await(n.ctx, n.joined) == nil {
		select {
		case <-n.queued:
		case <-n.ctx.Done():
			return
		}
		n.s.mu.Lock()
		tasks := n.queue
		n.queue = nil
		n.s.mu.Unlock()
		// Half a batch at a time leaves room for renewals.
		for chunk := range slices.Chunk(tasks, maxBatch/2) {
			var all sync.WaitGroup
			for _, t := range chunk {
				all.Go(t.enrol)
			}
			all.Wait()
		}
	}
}

func (n *session) attend() {
	if drain.Await(n.ctx, n.clocked) != nil {
		return
	}
	s := n.s
	s.warnOfSkew()
	for s.link.persist(n.ctx, n.beat) == nil && sleep(n.ctx, s.renewEvery(), nil) {
	}
	self := n.view.Load().self
	_ = s.link.editRoster(context.Background(), func(r *roster) { delete(r.Members, self) }) // else it expires
}

// beat keeps this replica on the roster. If anyone has left, or the store has
// forgotten us, all tasks are declared again.
func (n *session) beat() error {
	s, old := n.s, n.view.Load()
	next := &view{self: old.self}
	// A write that was cut short could leave an entry that nobody removes.
	err := s.link.editRoster(context.WithoutCancel(n.ctx), func(r *roster) {
		now := s.link.now()
		expiry, present := r.Members[old.self]
		if next.self = old.self; !present {
			r.Last = max(r.Last+1, now.UnixMilli())
			next.self = r.Last
		}
		// After an outage all are overdue, and the others deserve time to come back.
		if !present || expiry > stampOf(now) {
			maps.DeleteFunc(r.Members, func(_ int64, expiry stamp) bool { return expiry < stampOf(now) })
		}
		r.Members[next.self] = stampOf(now.Add(max(s.lease, 3*time.Second)))
		next.roster = *r
	})
	if err != nil {
		return err
	}
	n.view.Store(next)
	switch {
	case old.self == 0:
		close(n.joined)
	case next.Last != old.Last || len(next.Members) != len(old.Members) || next.self != old.self:
		s.mu.Lock()
		n.queue = slices.DeleteFunc(n.queue, func(t *task) bool { return !t.cancelled })
		n.enlist(slices.Collect(maps.Values(s.tasks))...)
		s.mu.Unlock()
	}
	return nil
}

// callRoll has every replica declare its tasks again at its next heartbeat.
func (l *link) callRoll(ctx context.Context) error {
	return l.editRoster(ctx, func(r *roster) { r.Last++ })
}

func (l *link) editRoster(ctx context.Context, change func(*roster)) error {
	_, err := l.rewrite(ctx, Row{Name: rosterName}, func(row Row) (Row, error) {
		var r roster
		if json.Unmarshal([]byte(row.Data), &r) != nil || r.Members == nil {
			r.Members = map[int64]stamp{} // the others join again
		}
		change(&r)
		data, err := json.Marshal(r)
		return Row{Name: rosterName, Data: string(data)}, err
	})
	return err
}
