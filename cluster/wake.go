package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
)

// This file tells other replicas of work that a user has made due before their next peek, if the store is
// a [store.Waker]. Nothing depends on a signal but how soon the work begins.

const (
	// A commit with a signal in it waits for every other such commit on the server. So only one of a user's
	// transactions in each txSignalEvery has one, after a burst of txSignalBurst.
	txSignalEvery, txSignalBurst = 100 * time.Millisecond, 10
	// listenFor is when listening begins afresh, since a connection that has died in silence just hears nothing.
	listenFor = 5 * time.Minute
)

// dueSoon has the earliest time that was written to each of some queues.
type dueSoon map[string]time.Time

func (d dueSoon) add(queue string, due time.Time) {
	if earlier, found := d[queue]; !found || due.Before(earlier) {
		d[queue] = due
	}
}

func (d dueSoon) signals() (signals []store.Signal) {
	for _, queue := range slices.Sorted(maps.Keys(d)) {
		signals = append(signals, store.Signal{Queue: queue, Due: d[queue]})
	}
	return signals
}

// outbox has the signals that a scheduler has yet to send.
type outbox struct {
	mu      sync.Mutex
	waiting dueSoon // It is nil while no goroutine sends.
	// txSignalsUntil is when the signals that transactions have had will have been paid for.
	txSignalsUntil time.Time
}

// noteIfSoon adds a row that a user's call has written, unless a peek would find it in time.
func (t *task) noteIfSoon(soon dueSoon, row store.Row) {
	if !row.Due.IsZero() && row.Queue != store.Running && t.s.link.Clock.Until(row.Due) < t.s.link.Timing.PollEvery() {
		soon.add(row.Queue, row.Due)
	}
}

// announce has some replica wake for rows that were written in tx, or without one. It fails only if tx has.
func (t *task) announce(ctx context.Context, tx store.Tx, soon dueSoon) error {
	s := t.s
	if tx != nil {
		for _, due := range soon {
			t.session.poller.expectUncommitted(due)
		}
	}
	waker, wakes := s.link.Store.(store.Waker)
	if wakes && tx == nil {
		maps.DeleteFunc(soon, func(queue string, _ time.Time) bool { return t.willClaim(queue) })
	}
	switch {
	case !wakes || len(soon) == 0:
	case tx == nil:
		s.post(waker, soon)
	case s.outbox.allowsTxSignal():
		return waker.Signal(ctx, s.link.Namespace, tx, soon.signals())
	default:
		// Most transactions commit by then, and so many are being made that the next signal will do for the rest.
		time.AfterFunc(s.link.Timing.Linger(), func() { s.post(waker, soon) })
	}
	return nil
}

// willClaim reports that this replica has a worker for a row that it has just written to the queue.
func (t *task) willClaim(queue string) bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	p := t.session.poller
	q := p.queues[queue]
	// Workers that a claim has reserved count as free, since it is followed by another.
	return q != nil && !q.helped && t.liveLocked() && (p.room(q) > 0 || t.s.reserved > 0)
}

func (o *outbox) allowsTxSignal() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	owed := max(time.Until(o.txSignalsUntil), 0) + txSignalEvery
	if owed > txSignalBurst*txSignalEvery {
		return false
	}
	o.txSignalsUntil = time.Now().Add(owed)
	return true
}

// post has signals sent in the background.
func (s *Scheduler) post(waker store.Waker, soon dueSoon) {
	o := &s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting == nil {
		o.waiting = dueSoon{}
		s.background.Go(func() { s.sendSignals(waker) })
	}
	for queue, due := range soon {
		o.waiting.add(queue, due)
	}
}

// sendSignals sends the first at once. While more keep coming it waits ever longer, so that one call does for many.
func (s *Scheduler) sendSignals(waker store.Waker) {
	timing := s.link.Timing
	for gap := timing.Linger() / 16; ; gap = min(2*gap, timing.Linger()) {
		signals := s.outbox.take()
		if signals == nil {
			return
		}
		ctx, cancel := context.WithTimeout(s.lifetime, timing.CallTimeout())
		err := waker.Signal(ctx, s.link.Namespace, nil, signals)
		cancel()
		if err != nil { // The work waits for a peek.
			gap = timing.RetryEvery()
		}
		lease.Sleep(s.lifetime, gap, nil)
	}
}

// take empties the outbox. If it was empty, the sender must end.
func (o *outbox) take() []store.Signal {
	o.mu.Lock()
	defer o.mu.Unlock()
	signals := o.waiting.signals()
	clear(o.waiting)
	if signals == nil {
		o.waiting = nil
	}
	return signals
}

// listen passes signals to the poller until the session ends.
func (n *session) listen() {
	s := n.s
	waker, wakes := s.link.Store.(store.Waker)
	for wait := time.Duration(0); wakes && lease.Sleep(n.ctx, wait, nil); {
		ctx, cancel := context.WithTimeout(n.ctx, listenFor)
		err := waker.Listen(ctx, s.link.Namespace, n.hear)
		switch {
		case ctx.Err() != nil:
			wait = 0
		case errors.Is(err, errors.ErrUnsupported):
			wait = listenFor
		default:
			wait = s.link.Timing.RenewEvery()
		}
		cancel()
		if wait > 0 {
			for hooks := range s.audience() {
				loggerOf(hooks).Debug("this replica cannot listen for new work, and finds it by polling", "error", err)
			}
		}
	}
}

// hear leaves a method's row to two of the replicas that have it, so that not all race for it.
func (n *session) hear(signal store.Signal) {
	n.s.mu.Lock()
	q := n.poller.queues[signal.Queue]
	n.s.mu.Unlock()
	if q != nil && (q.method == nil || n.view().OnDutyFor(q.method.name, signal.Due)) {
		n.poller.expect(signal.Queue, signal.Due)
	}
}
