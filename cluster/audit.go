package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
)

// audit reads the rows that a poll would not bring news of: one that is gone, and one that
// has ended on another replica. It also prunes the long history.
func (n *session) audit() {
	timing, auditedAt, prunedAt := n.s.link.Timing, time.Now(), time.Now()
	for lease.Sleep(n.ctx, timing.PollEvery(), nil) {
		tasks := n.mayHaveEnded()
		if time.Since(auditedAt) >= timing.RenewEvery() {
			tasks, auditedAt = append(tasks, n.unheardOf()...), time.Now()
		}
		_ = n.s.refresh(n.ctx, tasks) // The link reports a failure.
		if n.s.retention > 0 && time.Since(prunedAt) >= pruneEvery && !n.s.prune(n.ctx) {
			prunedAt = time.Now()
		}
	}
}

// mayHaveEnded lists the watched tasks that are due soon, are running or have no time.
func (n *session) mayHaveEnded() []*task {
	s := n.s
	s.mu.Lock()
	defer s.mu.Unlock()
	n.watched = slices.DeleteFunc(n.watched, func(t *task) bool { return s.tasks[t.name] != t })
	soon := s.link.Clock.Now().Add(s.lease).In(nil)
	return slices.DeleteFunc(slices.Clone(n.watched), func(t *task) bool { return t.seen.Due.After(soon) })
}

// unheardOf lists the tasks whose time has passed with no sign of their rows. Most were run by
// other replicas, so only the first in rank looks often.
func (n *session) unheardOf() (tasks []*task) {
	s, view := n.s, n.view()
	patience := [...]time.Duration{s.link.Timing.RenewEvery(), s.lease, 20 * s.lease}
	now := s.link.Clock.Now().In(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if due := t.seen.Due; t.method == nil && !due.IsZero() && min(now.Sub(due), time.Since(t.seen.At)) >= patience[view.Rank(t.elders)] {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// refresh reads the rows of tasks.
func (s *Scheduler) refresh(ctx context.Context, tasks []*task) error {
	for chunk := range slices.Chunk(tasks, link.MaxRows) {
		ids := make([]store.ID, len(chunk))
		for i, t := range chunk {
			ids[i] = t.id
		}
		rows, err := s.link.LoadAll(ctx, ids)
		if err != nil {
			return err
		}
		for i, t := range chunk {
			if isStub(rows[i]) {
				if rows[i], err = t.follow(); err != nil {
					return err
				}
			}
			if e, err := t.open(rows[i]); err != nil {
				t.complain(err)
			} else if drain.Closed(t.enrolled) {
				t.entry.observe(rows[i], e)
				t.closeIfOver()
			}
		}
	}
	return nil
}

// clockStepped follows a step of the store's clock.
func (s *Scheduler) clockStepped(step time.Duration) {
	if step > s.lease/6 {
		s.link.Watch.Restart() // Leases have run out that their holders count as live.
	}
	if step > -time.Second {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.sortedTasks() {
		t.rewound = true
		t.session.enlist(t)
	}
}
