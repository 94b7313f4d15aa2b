package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/lease"
)

// audit reads the rows that a poll would not bring news of: one that is gone, and one that
// has ended on another replica. It also prunes the long history.
func (n *session) audit() {
	timing, auditedAt, prunedAt := n.s.client.timing, time.Now(), time.Now()
	for lease.Sleep(n.ctx, timing.PollEvery(), nil) {
		tasks := n.mayHaveEnded()
		if time.Since(auditedAt) >= timing.RenewEvery() {
			tasks, auditedAt = append(tasks, n.unheardOf()...), time.Now()
		}
		_ = n.s.refresh(n.ctx, tasks) // the client reports a failure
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
	soon := s.client.clock.now().Add(s.lease).In(nil)
	return slices.DeleteFunc(slices.Clone(n.watched), func(t *task) bool { return t.seen.Due.After(soon) })
}

// unheardOf lists the tasks whose time has passed with no sign of their rows. Most were run by
// other replicas, so only the first in rank looks often.
func (n *session) unheardOf() (tasks []*task) {
	s, members := n.s, n.members()
	patience := [...]time.Duration{s.client.timing.RenewEvery(), s.lease, 20 * s.lease}
	now := s.client.clock.now().In(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if due := t.seen.Due; !due.IsZero() && min(now.Sub(due), time.Since(t.seen.at)) >= patience[members.rank(t.elders)] {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// refresh reads the rows of tasks.
func (s *Scheduler) refresh(ctx context.Context, tasks []*task) error {
	for chunk := range slices.Chunk(tasks, maxRows) {
		names := make([]string, len(chunk))
		for i, t := range chunk {
			names[i] = t.name
		}
		rows, err := s.client.loadAll(ctx, names)
		if err != nil {
			return err
		}
		for i, t := range chunk {
			if st, err := decode(rows[i], t.defined(), s.client.clock.now()); err == nil && !s.client.lacksAnnex(rows[i]) && drain.Closed(t.enrolled) {
				t.observe(rows[i], st)
				t.closeIfOver()
			}
		}
	}
	return nil
}

// clockStepped follows a step of the store's clock.
func (s *Scheduler) clockStepped(step time.Duration) {
	if step > s.lease/6 {
		s.client.watch.Restart() // leases have run out that their holders count as live
	}
	if step > -time.Second {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setBackAt = time.Now()
	for _, t := range s.tasks {
		t.rewound = true
		t.session.enlist(t)
	}
}

// setBackLately reports that the store's clock was set back since the last heartbeat or two.
func (s *Scheduler) setBackLately() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.setBackAt) < s.lease
}
