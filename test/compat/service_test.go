package compat

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A service is a replica of today's code that has a fixture's tasks. None of them runs
// until work is called, so that they can first be seen as they were stored.
type service struct {
	futures map[string]scheduling.Future
	work    func()

	mu   sync.Mutex
	runs map[string][]scheduling.Run
}

func (f fixture) start(t *testing.T, d *Database) *service {
	r := d.NewReplica(t.Context(), "today", 1)
	t.Cleanup(r.Stop)
	s := &service{futures: map[string]scheduling.Future{}, work: r.Work, runs: map[string][]scheduling.Run{}}
	if d.Engine != River {
		s.work = occupy(t, r)
	}
	for _, task := range Tasks() {
		if _, stored := f.Tasks[task.Name]; stored {
			given := task.With(s.note)
			given.Hooks = &scheduling.Hooks{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
			s.futures[task.Name] = Must(r.Schedule(given))
		}
	}
	require.Len(t, s.futures, len(f.Tasks), "a stored task is no longer in Tasks")
	return s
}

// occupy keeps a replica's one worker busy until free is called.
func occupy(t *testing.T, r Replica) (free func()) {
	freed, free := context.WithCancel(t.Context())
	busy := make(chan struct{})
	Must(r.Schedule(Task{Name: "occupant", Trigger: Must(trigger.After(0))}.With(func(context.Context) error {
		close(busy)
		<-freed.Done()
		return nil
	})))
	<-busy
	return free
}

func (s *service) note(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	run.Scheduled = run.Scheduled.UTC()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[run.Name] = append(s.runs[run.Name], run)
	return nil
}

func (s *service) runsOf(name string) []scheduling.Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.runs[name])
}

// awaitRuns gives a task's first runs.
func (s *service) awaitRuns(t *testing.T, name string, n int) []scheduling.Run {
	t.Helper()
	require.Eventually(t, func() bool { return len(s.runsOf(name)) >= n }, waitLimit, pollInterval, "%d runs of %q", n, name)
	return s.runsOf(name)[:n]
}

// awaitReport gives a task's report once that passes a test.
func (s *service) awaitReport(t *testing.T, name string, passes func(Report) bool) (r Report) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		r = ReportOf(context.Background(), s.futures[name])
		assert.True(c, passes(r), "%q has %+v", name, r)
	}, waitLimit, pollInterval)
	return r
}
