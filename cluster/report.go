package cluster

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

const (
	// notableSkew is how wrong a replica's clock must be to deserve a warning.
	notableSkew = 5 * time.Second
	// starvedAfter is how long due work may wait for a worker without a warning.
	starvedAfter = time.Second
)

// tell passes events of the row on to its task's hooks.
func (n *entry) tell(events ...scheduling.Event) {
	for _, e := range events {
		e.Key = n.id.Key
		if e.Kind == scheduling.EventError && e.Key != "" {
			e.Err = fmt.Errorf("instance %q: %w", e.Key, e.Err)
		}
		if e.Kind == scheduling.EventError {
			e.Err = taskError(n.id.Name, e.Err)
		}
		stored.Report(n.task.defined().Task, n.task.s.wall(), e)
	}
}

// complain tells of trouble that goes on, once a minute for each of a task's first few rows that have
// any. It does not wait for the hooks.
func (n *entry) complain(err error) {
	const mostRows = 10
	t := n.task
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if time.Since(t.complainedAt) >= link.RemindEvery {
		t.complainedAt, t.complainedOf = time.Now(), nil
	}
	if !t.foreign && len(t.complainedOf) < mostRows && !slices.Contains(t.complainedOf, n.id.Key) {
		t.complainedOf = append(t.complainedOf, n.id.Key)
		go n.tell(scheduling.Event{Kind: scheduling.EventError, Err: err})
	}
}

// audience gives each distinct set of hooks once, so that what concerns all tasks is
// not told ten thousand times.
func (s *Scheduler) audience() map[*scheduling.Hooks]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	hooks := map[*scheduling.Hooks]bool{}
	for _, t := range s.tasks {
		hooks[t.definition.Hooks] = true
	}
	for r := range s.runs {
		if !r.task.foreign {
			hooks[r.task.definition.Hooks] = true
		}
	}
	return hooks
}

// tellAll does not wait for the hooks, since a slow one must not hold up the calls that renew leases.
func (s *Scheduler) tellAll(err error) (heard bool) {
	for hooks := range s.audience() {
		heard = true
		go stored.Report(scheduling.Task{Hooks: hooks}, s.wall(), scheduling.Event{Kind: scheduling.EventError, Err: err})
	}
	return heard
}

func (s *Scheduler) storeFailed(err error) (heard bool) {
	return s.tellAll(fmt.Errorf("cluster: no run starts on this replica while %w", err))
}

func loggerOf(hooks *scheduling.Hooks) *slog.Logger {
	return cmp.Or(cmp.Or(hooks, &scheduling.Hooks{}).Logger, slog.Default())
}

func (s *Scheduler) warnOfSkew() {
	skew := s.wall().Sub(s.link.Clock.Now().In(nil))
	if skew.Abs() < notableSkew {
		return
	}
	for hooks := range s.audience() {
		loggerOf(hooks).Warn("this replica's clock differs from the store's, which decides when tasks run", "ahead", skew.Round(time.Second))
	}
}

// warnIfStarved tells of a due queue for which no worker has come free for too long. The lock is held.
func (p *poller) warnIfStarved(q *queue, now time.Time) {
	s, patience := p.s, starvedAfter
	if len(p.session.view().IDs) > 1 {
		patience += 2 * s.link.Timing.PollEvery() // Another replica may yet take it.
	}
	waiting := now.Sub(q.first)
	if q.first.IsZero() || waiting < patience || time.Since(s.starvedAt) < link.RemindEvery || p.room(q) > 0 || q.heldBack() || len(s.runs) >= s.size+link.MaxRows {
		return
	}
	if t := q.method; t != nil && (t.method.shared.Paused() || t.definition.Instances.Room(t.working, 1) < 1) {
		return // It waits because it was told to.
	}
	blocker := s.longestRun()
	if blocker == nil || blocker == q.method {
		return
	}
	s.background.Go(func() {
		rows, _ := s.link.Queued(p.session.ctx, store.QueueQuery{Queue: q.name, Until: now, Limit: 2}) // The link reports a failure.
		for _, row := range rows {
			if row.Name != blocker.name { // Shards are meant to wait for each other.
				s.tellStarved(row.Name, blocker.name, waiting)
				return
			}
		}
	})
}

func (s *Scheduler) tellStarved(name, blocker string, waiting time.Duration) {
	s.mu.Lock()
	t := s.tasks[name]
	news := t != nil && time.Since(s.starvedAt) >= link.RemindEvery
	if news {
		s.starvedAt = time.Now()
	}
	s.mu.Unlock()
	if news {
		loggerOf(t.defined().Hooks).Warn("scheduled task is kept waiting by another; raise the pool size with cluster.WithPoolSize, or add replicas",
			"task", name, "blocker", blocker, "waiting", waiting.Round(time.Millisecond), "poolSize", s.size)
		t.tell(scheduling.Event{Kind: scheduling.EventStarved, Blocker: blocker})
	}
}

// longestRun gives the task that has held a worker longest, if all that are held have been for a while. The lock is held.
func (s *Scheduler) longestRun() (blocker *task) {
	if s.link.WriteFailure() != nil {
		return nil // The workers wait for the store.
	}
	longest := time.Duration(0)
	for r := range s.runs {
		switch held := time.Since(r.began); {
		case !r.working:
		case held < starvedAfter:
			return nil
		case held > longest:
			blocker, longest = r.task, held
		}
	}
	return blocker
}
