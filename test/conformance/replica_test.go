package conformance

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

const (
	// workers is how many runs a replica may have in flight.
	workers = 8
	// briefLease is for cases that wait for a lease to end.
	briefLease = 3 * time.Second
)

// A replica is one process of a fleet.
type replica struct {
	scheduler
	wire
	fleet *fleet
	name  string
	// db is the store's database, if it is one of package sqlstore.
	db *sql.DB

	lease, grace time.Duration
	wall         func() time.Time

	exits []func()
	stop  func() error
}

type replicaOption func(*replica)

func withBriefLease(r *replica) { r.lease = briefLease }

func withGrace(grace time.Duration) replicaOption { return func(r *replica) { r.grace = grace } }

// start starts a replica. The first is named A, the second B, and so on.
func (f *fleet) start(opts ...replicaOption) *replica {
	r := &replica{fleet: f, name: string(rune('A' + len(f.replicas))), lease: 15 * time.Second, grace: 20 * time.Second}
	for _, opt := range opts {
		opt(r)
	}
	r.scheduler = f.starter(r)
	r.stop = sync.OnceValue(func() error {
		err := r.Shutdown(context.Background())
		for _, exit := range slices.Backward(r.exits) {
			exit()
		}
		return err
	})
	f.replicas = append(f.replicas, r)
	return r
}

// onExit adds a step that follows the scheduler's shutdown. The last added comes first.
func (r *replica) onExit(step func()) { r.exits = append(r.exits, step) }

// exit stops the replica, and expects that no run had to be cancelled.
func (r *replica) exit() {
	r.fleet.Helper()
	require.NoError(r.fleet, r.stop())
}

// define completes a task: it is named "job", does nothing, and is watched by the fleet.
func (r *replica) define(t task) task {
	t.Name = cmp.Or(t.Name, "job")
	if t.Run == nil {
		t.Run = succeed
	}
	hooks := r.fleet.hooks(r)
	if t.Hooks != nil {
		hooks.Middleware = append(hooks.Middleware, t.Hooks.Middleware...)
		hooks.Observers = append(hooks.Observers, t.Hooks.Observers...)
	}
	t.Hooks = hooks
	return t
}

// schedule returns once the task has reached the store, if there is one.
func (r *replica) schedule(t task) *job {
	r.fleet.Helper()
	future, err := r.Schedule(r.define(t))
	require.NoError(r.fleet, err)
	j := &job{Future: future, fleet: r.fleet, replica: r}
	j.await(func(a *assert.Assertions, s scheduling.Status) { a.NotEqual(scheduling.StateNew, s.State) })
	return j
}

// properties are read at each Start and Reload.
type properties map[string]string

// application starts the components' tagged tasks on this replica.
func (r *replica) application(values properties, components ...any) *postprocessor.PostProcessor {
	f := r.fleet
	f.Helper()
	pp := postprocessor.New(nil, postprocessor.WithProperties(func(key string) (string, bool) {
		value, ok := values[key]
		return value, ok
	}))
	hooks, tasks := f.hooks(r), pp.Registrar()
	f.ok(tasks.SetScheduler(r.scheduler))
	f.ok(tasks.Use(hooks.Middleware[0]))
	f.ok(tasks.Observe(hooks.Observers[0]))
	f.ok(tasks.SetErrorHandler(hooks.ErrorHandler))
	f.ok(pp.Register(components...))
	f.ok(pp.Start(context.Background()))
	f.Cleanup(func() { _ = pp.Destroy(context.Background()) })
	return pp
}
