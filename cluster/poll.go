package cluster

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/stored"
)

// A poller finds the rows that are due and gives them workers. It peeks at all its queues with one
// call a second, and claims from each when its time comes.
type poller struct {
	s       *Scheduler
	session *session
	wake    chan struct{}
	// behind is set while more of this replica's own tasks are due than it has workers for.
	behind atomic.Bool
	// passedOver is the time of a due row that claims have left in this replica's queue since passedOverAt.
	// Only the poller's goroutine uses them.
	passedOver, passedOverAt time.Time

	// The rest is guarded by the scheduler's lock.
	peekAt time.Time
	// uncommittedAt is when an instance that is due soon was last put within a transaction.
	uncommittedAt time.Time
	// queues are those of the last peek, by name, and turns has them in the order in which they are served.
	queues map[string]*queue
	turns  []*queue
	// full is set while due work waits for room.
	full bool
	// ahead has the runs that are claimed and wait for a worker.
	ahead  ahead
	limits waitingRoom
}

// A queue is what the poller knows of one in the store.
type queue struct {
	name string
	// method is nil for a queue of declared tasks. Of those, this replica helps with all but its own.
	method *task
	kind   queueKind
	helped bool
	// listed is set while the method's lines have every group that the queue is known to have.
	listed bool
	// first is when to claim from it, or zero. None of its rows is known to be due before from.
	first, from time.Time
	// awaited is set if first was in the future when it was learnt, and so others may wake for it too.
	awaited bool
	// backlog is set while claims are full.
	backlog bool
	// unserved is set from a peek that finds it due until it is served. The next peek waits for that, or
	// peeks that follow each other closely would leave no time for a claim.
	unserved bool
}

// A queueKind tells what a queue has.
type queueKind uint8

const (
	tasksQueue queueKind = iota
	urgentQueue
	refusedQueue
	lineQueue
	waitingQueue
	failedQueue
)

// followsPause reports a queue of instances that wait for their schedules.
func (q *queue) followsPause() bool { return q.kind == lineQueue || q.kind == waitingQueue }

func newPoller(n *session) *poller {
	return &poller{s: n.s, session: n, wake: make(chan struct{}, 1), limits: waitingRoom{origin: time.Now()}}
}

// peekIn sees that the next peek is no further off than that. The lock is held.
func (p *poller) peekIn(wait time.Duration) {
	if wait < time.Until(p.peekAt) {
		p.peekAt = time.Now().Add(wait)
		lease.Signal(p.wake)
	}
}

// expect has the poller wake for a row that has just been written, if that is its to claim.
func (p *poller) expect(name string, due time.Time) {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	if name == store.Running && p.s.link.Clock.Until(due) <= 0 {
		lease.Signal(p.session.sweeps)
	}
	q := p.queues[name]
	if q == nil || q.helped {
		return
	}
	q.listed = false
	if q.note(due) && p.s.link.Clock.Until(due) < time.Until(p.peekAt) {
		lease.Signal(p.wake)
	}
}

// expectUncommitted follows a put within a transaction. Nothing tells when that commits, so peeks come often at first.
func (p *poller) expectUncommitted(due time.Time) {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	if wait := p.s.link.Clock.Until(due); wait < p.s.link.Timing.PollEvery() {
		p.uncommittedAt = time.Now()
		p.peekIn(wait)
	}
}

// note takes in the time of one of the queue's rows, and reports whether that is now the first.
func (q *queue) note(due time.Time) bool {
	if due.IsZero() {
		return false
	}
	if due.Before(q.from) {
		q.from = due
	}
	earlier := q.first.IsZero() || due.Before(q.first)
	if earlier {
		q.first, q.awaited = due, false
	}
	return earlier
}

// skipTo takes in that the rows before that time have gone, and only left their traces in an index. The next
// peek finds any that come back.
func (q *queue) skipTo(due time.Time) {
	if due.After(q.from) {
		q.from = due
	}
	q.note(q.first) // A row may have been written during the claim.
}

// roomMade follows the end of a run, or of its hold on a worker. The lock is held.
func (p *poller) roomMade() {
	if p.full && len(p.ahead.runs) == 0 {
		lease.Signal(p.wake)
	}
}

func (p *poller) run() {
	s, ctx := p.s, p.session.ctx
	for wait := time.Duration(0); lease.Sleep(ctx, wait, p.wake); {
		runtime.Gosched() // Runs that are ending free their workers first.
		var err error
		if wait, err = p.poll(ctx); err != nil {
			lease.Sleep(ctx, s.link.Timing.RetryEvery(), nil)
			s.mu.Lock()
			p.peekIn(0)
			s.mu.Unlock()
		}
	}
}

// poll makes one peek or one claim if either is due, and otherwise gives the wait until one will be.
func (p *poller) poll(ctx context.Context) (wait time.Duration, err error) {
	p.s.mu.Lock()
	untilPeek := time.Until(p.peekAt)
	untilRoom := p.wakeLimited()
	q, wait := p.next()
	woken := len(p.limits.woken) > 0 && p.freeWorkers() > 0
	p.full = p.full || len(p.limits.woken) > 0
	linesUp := q != nil && q.linesUp()
	unserved := q != nil && q.unserved
	if unserved {
		q.unserved = false
	}
	p.s.mu.Unlock()
	switch {
	case untilPeek <= 0 && !unserved:
		return 0, p.peek(ctx)
	case woken:
		p.admitWoken()
		return 0, nil
	case linesUp:
		return 0, p.lineUp(ctx, q)
	case q != nil && (q.helped || q.kind == refusedQueue):
		return 0, p.help(ctx, q)
	case q != nil:
		return 0, p.claim(ctx, q)
	}
	return min(wait, untilPeek, untilRoom), nil
}

// next gives the first queue in line that is due and has room, or else the wait until another is due.
// The lock is held.
func (p *poller) next() (_ *queue, wait time.Duration) {
	wait, p.full = p.s.link.Timing.PollEvery(), false
	for _, q := range p.turns {
		if q.first.IsZero() || q.heldBack() {
			continue
		}
		switch until := p.s.link.Clock.Until(q.first); {
		case until > 0:
			wait = min(wait, until)
		case p.room(q) > 0 || q.linesUp():
			return q, 0
		default:
			p.full = true
			if q.method == nil && !q.helped {
				p.behind.Store(true)
			}
		}
	}
	return nil, wait
}

// peek learns what is due, and when more will be.
func (p *poller) peek(ctx context.Context) error {
	s, pollEvery := p.s, p.s.link.Timing.PollEvery()
	s.mu.Lock()
	const shortest = 2 * time.Millisecond
	p.peekAt = time.Now().Add(min(pollEvery, max(time.Since(p.uncommittedAt)/2, shortest)))
	queues := p.listQueues()
	s.mu.Unlock()

	names := []string{store.Running, roster.Queue}
	for _, q := range queues {
		names = append(names, q.name)
	}
	first, err := s.link.Peek(ctx, names)
	if err != nil {
		return err
	}
	closeOnce(p.session.clocked)
	running, newest, first := first[0], first[1], first[2:]
	if view := p.session.view(); view.Self != 0 && view.Lacks(newest) {
		lease.Signal(p.session.beats)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.link.Clock.Now().In(nil)
	// A row of another replica's is left to it for a while. A replica that is behind itself helps only
	// those that are well behind it, as one that has died soon is.
	helpBefore := now.Add(-pollEvery / 4)
	for i, q := range slices.Backward(queues) { // This replica's own queue follows those that it helps with.
		switch {
		case q.helped && first[i].After(helpBefore):
			continue
		case q.method == nil && !q.helped && !first[i].IsZero() && first[i].Before(helpBefore):
			helpBefore = first[i].Add(-pollEvery)
		}
		q.from = cmp.Or(first[i], now)
		q.note(q.first)
		if q.note(first[i]) {
			q.awaited = first[i].After(now)
		}
		q.unserved = !q.first.IsZero() && !q.first.After(now)
		if q.kind == lineQueue {
			p.refreshLines(q)
		}
		p.warnIfStarved(q, now)
	}
	switch until := running.Sub(now); {
	case running.IsZero():
	case until <= 0 || len(p.session.unanswered) > 0:
		lease.Signal(p.session.sweeps)
	case p.session.view().OnDuty(running):
		p.peekIn(max(until, pollEvery/4))
	}
	return nil
}

// listQueues starts afresh with the queues that this replica claims from, in the order in which they
// are served: declared tasks first, and then the methods in turn. The lock is held.
func (p *poller) listQueues() []*queue {
	var queues []*queue
	if view := p.session.view(); view.Self != 0 && len(p.s.tasks) > len(p.s.methods) {
		for _, member := range slices.Concat(view.Departed, view.IDs) {
			if member != view.Self {
				queues = append(queues, &queue{name: stored.MemberQueue(member), helped: true})
			}
		}
		queues = append(queues, &queue{name: stored.MemberQueue(view.Self)})
	}
	for _, t := range p.s.methods {
		if t.session == p.session {
			queues = append(queues,
				&queue{name: stored.UrgentQueue(t.name), method: t, kind: urgentQueue},
				&queue{name: stored.RefusedQueue(t.name), method: t, kind: refusedQueue},
				&queue{name: stored.LineQueue(t.name), method: t, kind: lineQueue},
				&queue{name: stored.WaitingQueue(t.name), method: t, kind: waitingQueue},
				&queue{name: stored.FailedQueue(t.name), method: t, kind: failedQueue})
		}
	}
	p.turns, p.queues = slices.Clone(queues), make(map[string]*queue, len(queues))
	for _, q := range queues {
		p.queues[q.name] = q
	}
	return queues
}

// sendToBack has a method that was just served wait for the others. The lock is held.
func (p *poller) sendToBack(q *queue) {
	if i := slices.Index(p.s.methods, q.method); i >= 0 {
		p.s.methods = append(slices.Delete(p.s.methods, i, i+1), q.method)
		p.turns = append(slices.DeleteFunc(p.turns, func(other *queue) bool { return other == q }), q)
	}
}

// freeWorkers leaves out as many as would let results that wait to be stored pile up without bound. The lock is held.
func (p *poller) freeWorkers() int {
	s := p.s
	return min(s.size-s.working-s.reserved, s.size+link.MaxRows-len(s.runs), link.MaxRows)
}

// room gives how many rows of the queue may be claimed now. The lock is held.
func (p *poller) room(q *queue) int {
	s := p.s
	free := p.freeWorkers()
	switch t := q.method; {
	case s.stopped || t != nil && t.cancelled:
		return 0
	case t != nil:
		return t.definition.Instances.Room(t.working, min(free, instance.Workers(s.size)-s.instancesWorking))
	}
	return free
}
