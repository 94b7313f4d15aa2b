package cluster

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

const (
	// remindEvery is how often trouble that goes on is reported.
	remindEvery = time.Minute
	// notableSkew is how wrong a replica's clock must be to deserve a warning.
	notableSkew = 5 * time.Second
	// starvedAfter is how long a due task may wait for a worker without a warning.
	starvedAfter = time.Second
)

func (t *task) tell(events ...scheduling.Event) {
	if len(events) > 0 {
		stored.Report(t.defined().Task, t.s.wall(), events...)
	}
}

func (t *task) tellError(err error) {
	t.tell(scheduling.Event{Kind: scheduling.EventError, Err: taskError(t.name, err)})
}

// complain is tellError for trouble that goes on. It does not wait for the hooks.
func (t *task) complain(err error) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if time.Since(t.complainedAt) >= remindEvery {
		t.complainedAt = time.Now()
		go t.tellError(err)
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
	for _, m := range s.methods {
		hooks[m.definition.Hooks] = true
	}
	for _, c := range s.allClaims() {
		hooks[c.task.definition.Hooks] = true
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

func (s *Scheduler) storeFailed(err error) {
	if !s.tellAll(fmt.Errorf("cluster: no run starts on this replica while %w", err)) {
		s.client.health.unreport() // The first task is only now being scheduled.
	}
}

func loggerOf(hooks *scheduling.Hooks) *slog.Logger {
	return cmp.Or(cmp.Or(hooks, &scheduling.Hooks{}).Logger, slog.Default())
}

func (s *Scheduler) warnOfSkew() {
	skew := s.wall().Sub(s.client.clock.now().In(nil))
	if skew.Abs() < notableSkew {
		return
	}
	for hooks := range s.audience() {
		loggerOf(hooks).Warn("this replica's clock differs from the store's, which decides when tasks run", "ahead", skew.Round(time.Second))
	}
}

// warnIfStarved tells of a due task for which no worker has come free for too long.
func (p *poller) warnIfStarved(t *task) {
	s, patience := p.s, starvedAfter
	if p.session.members().share().Of > 1 {
		patience += 2 * s.client.timing.PollEvery() // another replica may yet take it
	}
	row, d := t.lastSeen()
	waiting := -s.client.clock.until(row.Due)
	if waiting < patience || time.Since(p.warnedAt) < remindEvery {
		return
	}
	blocker := s.longestRun()
	if blocker == "" || blocker == t.name { // shards are meant to wait for each other
		return
	}
	p.warnedAt = time.Now()
	go func() {
		loggerOf(d.Hooks).Warn("scheduled task is kept waiting by another; raise the pool size with cluster.WithPoolSize, or add replicas",
			"task", t.name, "blocker", blocker, "waiting", waiting.Round(time.Millisecond), "poolSize", s.size)
		t.tell(scheduling.Event{Kind: scheduling.EventStarved, Blocker: blocker})
	}()
}

// longestRun names the task that has held a worker longest, if every worker has been held for
// a while by a run.
func (s *Scheduler) longestRun() (name string) {
	if s.client.health.failure(writing, s.client.timing) != nil {
		return "" // the workers wait for the store
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	longest := time.Duration(0)
	for _, c := range s.allClaims() {
		switch held := time.Since(c.began); {
		case !c.working:
		case held < starvedAfter:
			return ""
		case held > longest:
			name, longest = c.task.name, held
		}
	}
	return name
}
