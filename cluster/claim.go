package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

const (
	// lookPast is how many more rows of another replica's queue are read if this one lacks some of the first.
	lookPast = 100
	// mostLocked bounds the locked rows of a queue that are reported.
	mostLocked = 100
)

// claim takes as many of a queue's due rows as there is room for, and starts a run for each.
func (p *poller) claim(ctx context.Context, q *queue) error {
	s := p.s
	if q.method != nil {
		if err := q.method.readMethod(ctx, methodAge); err != nil {
			return err
		}
		if err := p.listGroups(ctx, q); err != nil {
			return err
		}
	}
	s.mu.Lock()
	request := store.ClaimRequest{Queue: q.name, Limit: p.room(q), Version: s.link.Random.Version(), Holder: s.replica, Lease: s.lease, From: q.from}
	if request.Limit <= 0 {
		s.mu.Unlock()
		return nil
	}
	first, awaited := q.first, q.awaited
	request.NoNext = q.backlog
	q.first = time.Time{}
	if t := q.method; q.followsPause() && t.method.shared.Paused() {
		s.mu.Unlock()
		return nil
	}
	room := request.Limit
	request.Limit = p.claimSize(q, room)
	shares := p.divide(q, request.Limit)
	s.reserved += room
	p.sendToBack(q)
	s.mu.Unlock()

	shares.admit(&request)
	var rows []link.Copy
	var next time.Time
	var err error
	asked := time.Now()
	if request.Limit > 0 {
		rows, next, err = s.link.Claim(request)
	}
	// Decoding takes a deep stack, which this goroutine has, and which each run would have to grow.
	states := make([]*stored.State, len(rows))
	for i := 0; q.method != nil && i < len(rows); i++ {
		states[i], _ = decode(rows[i]) // The run finds any damage again.
	}

	passes := shares.passesFor(rows, states)
	s.mu.Lock()
	if err != nil {
		p.session.unanswered[request.Version] = time.Now()
	}
	full, patience := len(rows) == request.Limit && len(rows) > 0, time.Duration(0)
	more := shares.conclude(full)
	if full && len(rows) > 1 { // One row that fills the room is no sign of a backlog.
		patience = s.link.Timing.Linger()
	}
	s.reserved -= room
	for i, row := range rows {
		n := p.session.entryOf(row)
		if states[i] != nil {
			n.kept = keptState{state: states[i], text: row.State}
		}
		r := &run{claim: request.Version, patience: patience, from: q.kind, pass: passes[i]}
		n.hold(r, asked)
		if i < room || p.room(q) > 0 {
			r.work()
		} else {
			p.putAhead(r)
		}
	}
	q.backlog = patience > 0
	if due := earliestDue(states); q.backlog && due != 0 {
		q.skipTo(stored.Micros(due))
	} else if !more && err == nil && q.method != nil {
		// The margin is for rows that were on their way to a commit.
		q.skipTo(stored.Micros(s.link.Clock.Now().Add(-time.Since(asked) - s.link.Timing.PollEvery()/10)))
	}
	switch {
	case more || request.NoNext:
		q.note(first)
	case q.method != nil && awaited && len(rows) == 0:
		// The replica that won the race goes on waking for this queue, so the others need not.
	case q.note(next):
		q.awaited = true
	}
	if q.method == nil {
		p.behind.Store(more)
	}
	s.endIfIdle()
	s.mu.Unlock()
	if full {
		p.awaitWorkers(time.Since(asked))
	} else if err == nil && q.method == nil {
		p.reportLocked(ctx, q)
	}
	return err
}

func earliestDue(states []*stored.State) (due plan.Time) {
	for _, state := range states {
		if state != nil {
			due = plan.Earliest(due, state.Plan.Due(false))
		}
	}
	return due
}

// help starts runs for due rows that other replicas have left: tasks in their own queues, or instances that they
// have refused. It reads them first, and leaves alone those that this replica cannot run either. The runs then
// take their turns by a swap.
func (p *poller) help(ctx context.Context, q *queue) error {
	s := p.s
	if q.method != nil {
		if err := q.method.readMethod(ctx, methodAge); err != nil {
			return err
		}
	}
	s.mu.Lock()
	first, room := q.first, p.room(q)
	q.first = time.Time{}
	p.sendToBack(q)
	s.mu.Unlock()
	query := store.QueueQuery{Queue: q.name, Until: s.link.Clock.Now().In(nil).Truncate(time.Microsecond), Limit: max(room, 1)}
	rows, err := s.link.Queued(ctx, query)
	more := len(rows) == query.Limit
	if more && p.lacksAny(rows) {
		query.Limit += lookPast
		rows, err = s.link.Queued(ctx, query)
	}

	if q.method != nil {
		rows = slices.DeleteFunc(rows, q.method.hasRefused)
	}

	taken, started := make(chan bool, len(rows)), 0
	s.mu.Lock()
	for _, row := range rows {
		if n := p.session.entryOf(row); !n.task.foreign && (q.method != nil || n.task.taking == 0) && p.room(q) > 0 {
			n.start(&run{claim: s.link.Random.Version(), from: q.kind, taken: taken}, time.Now())
			started++
		}
	}
	s.mu.Unlock()

	// Until they are written the rows would only be read again. One that hangs holds up no other for long.
	patience, won := time.After(s.link.Timing.PollEvery()), false
	for range started {
		select {
		case one := <-taken:
			won = won || one || q.method != nil // A refusal is written too.
		case <-patience:
			return nil
		}
	}
	if won && more {
		s.mu.Lock()
		defer s.mu.Unlock()
		q.note(first)
	}
	return err
}

func (p *poller) lacksAny(rows []link.Copy) bool {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	return slices.ContainsFunc(rows, func(row link.Copy) bool { return p.s.tasks[row.Name] == nil })
}

// reportLocked follows a claim from this replica's own queue that had room to spare. A claim passes over locked
// rows without a word, so they show only in that the queue has begun at the same past time for long.
func (p *poller) reportLocked(ctx context.Context, q *queue) {
	s := p.s
	s.mu.Lock()
	head := q.from
	s.mu.Unlock()
	if head.IsZero() || s.link.Clock.Until(head) > 0 {
		return
	}
	if !head.Equal(p.passedOver) {
		p.passedOver, p.passedOverAt = head, time.Now()
	}
	if time.Since(p.passedOverAt) <= s.link.Timing.CallTimeout() {
		return
	}
	p.passedOverAt = time.Now()
	until := s.link.Clock.Now().Add(-s.link.Timing.CallTimeout()).In(nil).Truncate(time.Microsecond)
	rows, _ := s.link.Queued(ctx, store.QueueQuery{Queue: q.name, Until: until, Limit: mostLocked}) // The link reports a failure.
	for _, row := range rows {
		s.mu.Lock()
		n := p.session.entryOf(row)
		s.mu.Unlock()
		n.complain(link.ErrLocked)
	}
}

// entryOf gives the entry for a row that has just been read, even if this replica lacks its task. The lock is held.
func (n *session) entryOf(row link.Copy) *entry {
	t := n.s.tasks[row.Name]
	if t == nil || t.session != n || (t.method != nil) != (row.Key != "") {
		t = n.foreignTask(row.ID, nil)
	}
	e := t.entryFor(row.Key)
	e.see(row)
	return e
}

// awaitWorkers follows a claim that took that long and left more due. It waits a part of that for all
// workers to be free. A claim costs about the same however many rows it takes, so when runs are quick
// it pays to make the next one a full one.
func (p *poller) awaitWorkers(took time.Duration) {
	for deadline := time.Now().Add(min(took/2, p.s.link.Timing.RetryEvery())); time.Now().Before(deadline); {
		p.s.mu.Lock()
		idle := p.s.working == 0
		p.full = true
		p.s.mu.Unlock()
		if idle || !lease.Sleep(p.session.ctx, time.Until(deadline), p.wake) {
			return
		}
	}
}
