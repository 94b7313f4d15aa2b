package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/engine/stored"
)

// This file moves a method's instances from its former names, earliest first. One that is running
// under such a name comes when it is next in a queue.

// rowsPerMove keeps a move, which carries each instance's data, well within a call's time.
const rowsPerMove = 250

// followRenames keeps the methods under their names. While none has a former one, it makes a call
// only when a replica has joined or left.
func (n *session) followRenames() {
	if drain.Await(n.ctx, n.joined) != nil {
		return
	}
	var settled *roster.View
	for wait := time.Duration(0); lease.Sleep(n.ctx, wait, n.renames); {
		view, methods := n.view(), n.methods()
		var err error
		if settled == nil || view.ChangedSince(settled) {
			err = n.s.refresh(n.ctx, methods)
		}
		wait = searchEvery
		for _, t := range methods {
			next, failure := t.followRename(n.ctx, view)
			wait, err = min(wait, next), cmp.Or(err, failure)
		}
		if err != nil { // The link reports an outage, and anything else is a lost race.
			wait = n.s.link.Timing.RetryEvery()
		} else {
			settled = view
		}
	}
}

// methods lists those that the session runs.
func (n *session) methods() []*task {
	n.s.mu.Lock()
	defer n.s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.s.methods), func(t *task) bool { return t.session != n })
}

// followRename makes one round of a method's takeover, and gives the wait until the next.
func (t *task) followRename(ctx context.Context, view *roster.View) (wait time.Duration, _ error) {
	if !slices.Contains(view.MembersWith(t.name), view.Self) {
		return searchEvery, nil // The old name's replicas would take the row back. The next heartbeat ends the wait.
	}
	if err := t.takeOver(ctx); err != nil {
		return 0, err
	}
	var queues []string
	for _, name := range t.formerNames() {
		queues = append(queues, stored.MethodQueues(name)...)
	}
	if len(queues) == 0 {
		return searchEvery, nil
	}
	wait = t.s.link.Timing.PollEvery()
	heads, err := t.s.headsOf(ctx, queues)
	if len(heads) == 0 {
		return wait, err
	}
	if err := t.readMethod(ctx, 0); err != nil || t.home() != t.name {
		return wait, err // Another name has taken over, and moves them its way.
	}
	for _, h := range heads {
		moved, err := t.moveFrom(ctx, h.queue)
		if err != nil {
			return 0, err
		}
		if moved > 0 {
			wait = 0
		}
	}
	return wait, nil
}

// moveFrom moves the first rows of a former name's queue, and gives their number.
func (t *task) moveFrom(ctx context.Context, queue string) (int, error) {
	s := t.s
	rows, err := s.link.Queued(ctx, store.QueueQuery{Queue: queue, Limit: rowsPerMove})
	if len(rows) == 0 {
		return 0, err
	}
	ids := make([]store.ID, len(rows))
	for i, row := range rows {
		ids[i] = store.ID{Name: t.name, Key: row.Key}
	}
	present, err := s.link.LoadAll(ctx, ids)
	if err != nil {
		return 0, err
	}
	into := stored.MethodQueues(t.name)[slices.Index(stored.MethodQueues(rows[0].Name), queue)]
	var pairs [][2]store.Swap
	replaced := 0
	for i, row := range rows {
		if stored.Occupied(present[i].Row) {
			if written, _ := s.link.Swap(s.stubOver(row, t.name), 0); written { // Otherwise it comes up again.
				replaced++
			}
			continue
		}
		moved := store.Swap{Row: row.Row, Replaces: present[i].Version}
		moved.ID, moved.Version, moved.Queue = ids[i], s.link.Random.Version(), into
		moved.State = renamedState(row, t.name)
		pairs = append(pairs, [2]store.Swap{s.stubOver(row, t.name), moved})
	}
	if len(pairs) == 0 {
		return replaced, nil
	}
	moved, err := s.link.SwapPairs(ctx, pairs)
	t.session.poller.expect(into, rows[0].Due)
	return replaced + moved, err
}

// removeExpired removes the due rows of a queue. It stops when a rival is doing the same.
func (s *Scheduler) removeExpired(ctx context.Context, queue string) error {
	query := store.QueueQuery{Queue: queue, Until: stored.Micros(s.link.Clock.Now()), Limit: link.MaxRows}
	for {
		rows, err := s.link.Queued(ctx, query)
		if err != nil {
			return err
		}
		if left, err := s.link.Remove(rows); err != nil || len(rows) < query.Limit || len(left) == len(rows) {
			return err
		}
	}
}
