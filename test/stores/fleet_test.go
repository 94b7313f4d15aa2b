package stores_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// briefLease is for the tests that outlast a lease. Any stall may cost one, so they count on none.
const briefLease = 2 * time.Second

// A fleet is replicas on a real store and the real clock, which all have the same tasks.
type fleet struct {
	*testing.T
	replicas []*cluster.Scheduler
	hooks    *scheduling.Hooks

	mu   sync.Mutex
	runs map[string]int
	// told has every error that was reported, and every line that was logged.
	told strings.Builder
}

func newFleet(t *testing.T, store cluster.Store, size int, opts ...cluster.Option) *fleet {
	f := &fleet{T: t, runs: map[string]int{}}
	f.hooks = &scheduling.Hooks{
		Logger:       slog.New(slog.NewTextHandler(f, nil)),
		ErrorHandler: func(_ context.Context, _ scheduling.Run, err error) { fmt.Fprintln(f, err) },
	}
	for range size {
		s := must(cluster.NewScheduler(store, append([]cluster.Option{cluster.WithGracePeriod(0)}, opts...)...))
		t.Cleanup(func() { _ = s.Shutdown(context.Background()) })
		f.replicas = append(f.replicas, s)
	}
	return f
}

func (f *fleet) Write(text []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.told.Write(text)
}

// add schedules a task on every replica. Its body may be nil.
func (f *fleet) add(name string, when trigger.Trigger, policy scheduling.Policy, body func(context.Context) error) (last scheduling.Controller) {
	all := f.addToEach(name, when, policy, body)
	return all[len(all)-1]
}

// addToEach is add, but gives each replica's controller.
func (f *fleet) addToEach(name string, when trigger.Trigger, policy scheduling.Policy, body func(context.Context) error) (all []scheduling.Controller) {
	run := func(ctx context.Context) error {
		f.mu.Lock()
		f.runs[name]++
		f.mu.Unlock()
		if body == nil {
			return nil
		}
		return body(ctx)
	}
	for _, s := range f.replicas {
		all = append(all, must(s.Schedule(scheduling.Task{Name: name, Trigger: when, Policy: policy, Hooks: f.hooks, Run: run})).(scheduling.Controller))
	}
	return all
}

// started counts the runs of the tasks whose names have the prefix.
func (f *fleet) started(prefix string) (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, runs := range f.runs {
		if strings.HasPrefix(name, prefix) {
			n += runs
		}
	}
	return n
}

func (f *fleet) await(what string, condition func() bool) {
	f.Helper()
	require.Eventually(f, condition, time.Minute, 10*time.Millisecond, what)
}

// awaitRuns waits for that many more runs.
func (f *fleet) awaitRuns(prefix string, more int) {
	f.Helper()
	want := f.started(prefix) + more
	f.await("runs of "+prefix, func() bool { return f.started(prefix) >= want })
}

func (f *fleet) awaitTold(text string) {
	f.Helper()
	require.EventuallyWithT(f, func(t *assert.CollectT) { assert.Contains(t, f.everythingTold(), text) }, time.Minute, 10*time.Millisecond)
}

func (f *fleet) everythingTold() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.told.String()
}

func often() trigger.Trigger { return must(trigger.FixedDelay(20 * time.Millisecond)) }

func atOnce() trigger.Trigger { return must(trigger.After(0)) }

// hold gives a body that succeeds at release or the end of the test, even if it has lost its lease.
func (f *fleet) hold() (body func(context.Context) error, release func()) {
	held, release := context.WithCancel(f.Context())
	return func(context.Context) error { <-held.Done(); return nil }, release
}

// occupy returns once that many workers of each replica are busy, with runs that started does not count.
func (f *fleet) occupy(workers int) (release func()) {
	held, release := f.hold()
	var busy atomic.Int64
	for i, s := range f.replicas {
		for worker := range workers {
			must(s.Schedule(scheduling.Task{
				Name: fmt.Sprint("occupant ", i, "/", worker), Trigger: atOnce(), Hooks: f.hooks,
				Run: func(ctx context.Context) error { busy.Add(1); return held(ctx) },
			}))
		}
	}
	f.await("every worker to be busy", func() bool { return int(busy.Load()) >= workers*len(f.replicas) })
	return release
}
