package compat

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// A service is a replica of today's code that has the tasks of one namespace of a dump. None
// of them runs until work is called, so that they can first be seen as they were stored.
type service struct {
	Replica
	stored map[string]Report
	work   func()

	mu    sync.Mutex
	calls []call
}

// A call is a run, with its times in UTC and the data that it was given.
type call struct {
	scheduling.Run
	Data Order
}

func startService(t *testing.T, d *Database, namespace string, stored map[string]Report) *service {
	s := &service{stored: stored}
	s.open(t, d, namespace)
	s.work = s.Work
	if d.Engine != River {
		s.work = occupy(t, s.Scheduler)
	}
	s.declare(t)
	return s
}

func (s *service) restart(t *testing.T, d *Database) {
	s.Stop()
	s.open(t, d, s.namespace)
	s.declare(t)
	s.Work()
}

func (s *service) open(t *testing.T, d *Database, namespace string) {
	s.Replica = d.NewReplica(t.Context(), Config{Name: "today", Namespace: namespace, Workers: 1, Grace: waitLimit})
	t.Cleanup(s.Stop)
}

func (s *service) declare(t *testing.T) {
	require.NoError(t, s.SetErrorHandler(func(_ context.Context, run scheduling.Run, err error) { t.Logf("%q: %v", run.Name, err) }))
	for name := range s.stored {
		require.NoError(t, s.Add(TaskNamed(name).With(s.note)))
	}
	require.NoError(t, s.Start(t.Context()))
}

// occupy keeps a scheduler's one worker busy until free is called.
func occupy(t *testing.T, scheduler scheduling.TaskScheduler) (free func()) {
	freed, free := context.WithCancel(t.Context())
	busy, begin := context.WithCancel(t.Context())
	t.Cleanup(begin)
	r := registrar.New()
	require.NoError(t, r.SetScheduler(scheduler))
	require.NoError(t, r.AddOneTimeTask("occupant", func(context.Context) error {
		begin()
		<-freed.Done()
		return nil
	}, 0))
	require.NoError(t, r.Start(t.Context()))
	t.Cleanup(func() { assert.NoError(t, r.Destroy(context.Background())) })
	require.Eventually(t, func() bool { return busy.Err() != nil }, waitLimit, pollInterval, "a new task does not run")
	return free
}

func (s *service) note(ctx context.Context, data Order) error {
	run, _ := scheduling.RunFrom(ctx)
	run.Scheduled, run.Previous = run.Scheduled.UTC(), run.Previous.UTC()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call{run, data})
	return nil
}

func (s *service) callsWhere(matches func(call) bool) []call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c call) bool { return !matches(c) })
}

func (s *service) runsOf(name string) []call {
	return s.callsWhere(func(c call) bool { return c.Name == name })
}

// awaitCalls gives the first calls that match.
func (s *service) awaitCalls(t *testing.T, n int, matches func(call) bool) []call {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		calls := s.callsWhere(matches)
		assert.GreaterOrEqual(c, len(calls), n, "%+v", calls)
	}, waitLimit, pollInterval)
	return s.callsWhere(matches)[:n]
}

// awaitRuns gives a task's first runs.
func (s *service) awaitRuns(t *testing.T, name string, n int) []call {
	t.Helper()
	return s.awaitCalls(t, n, func(c call) bool { return c.Name == name })
}

func (s *service) report(t *testing.T, name string) Report {
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	defer cancel()
	return s.Report(ctx, name)
}

// awaitReport gives a task's report once that passes a test.
func (s *service) awaitReport(t *testing.T, name string, passes func(Report) bool) (r Report) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		r = s.report(t, name)
		assert.True(c, passes(r), "%q has %+v", name, r)
	}, waitLimit, pollInterval)
	return r
}

// assertNoRepeats relies on every run of a service succeeding.
func (s *service) assertNoRepeats(t *testing.T) {
	type unit struct {
		name, key string
		scheduled time.Time
		shard     int
	}
	seen := map[unit]bool{}
	for _, c := range s.callsWhere(func(call) bool { return true }) {
		u := unit{c.Name, c.Key, c.Scheduled, c.Shard}
		assert.False(t, seen[u], "%+v ran twice", u)
		seen[u] = true
	}
}
