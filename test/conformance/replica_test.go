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

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
)

const (
	// workers is how many runs a replica may have in flight.
	workers = 8
	// briefLease is for cases that wait for a lease to end. A stall may end it too, or fail a call.
	briefLease = 3 * time.Second
	// steadyLease is for those that also need it to hold for a time. It outlasts a stall of half its length.
	steadyLease = 10 * time.Second
)

// A replica is one process of a fleet.
type replica struct {
	scheduler
	*harness.Replica
	fleet *fleet
	// store is the cluster's, beneath the link.
	store cluster.Store
	// db is the store's database, if it is one of package sqlstore.
	db *sql.DB

	lease, grace time.Duration
	// retention is that of the long history, if it keeps one.
	retention time.Duration
	wall      func() time.Time
	// options are for a cluster scheduler, and override those above.
	options []cluster.Option
	// wrap, unless it is nil, stands between a cluster scheduler's link and its store.
	wrap func(cluster.Store) cluster.Store

	exits []func()
	stop  func() error
}

type replicaOption func(*replica)

func withBriefLease(r *replica) { r.lease = briefLease }

func withSteadyLease(r *replica) { r.lease = steadyLease }

func withLongHistory(r *replica) { r.retention = hour }

func withGrace(grace time.Duration) replicaOption { return func(r *replica) { r.grace = grace } }

func with(opts ...cluster.Option) replicaOption {
	return func(r *replica) { r.options = append(r.options, opts...) }
}

func over(wrap func(cluster.Store) cluster.Store) replicaOption {
	return func(r *replica) { r.wrap = wrap }
}

// start starts a replica. The first is named A, the second B, and so on.
func (f *fleet) start(opts ...replicaOption) *replica {
	r := &replica{fleet: f, lease: 15 * time.Second, grace: 20 * time.Second}
	r.Replica = f.links.Add(string(rune('A' + len(f.replicas))))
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

// hooks have the fleet watch a task on this replica.
func (r *replica) hooks() *scheduling.Hooks { return r.fleet.log.Hooks(r.Replica) }

// define completes a task: it is named "job", does nothing, and is watched by the fleet.
func (r *replica) define(t task) task {
	t.Name = cmp.Or(t.Name, "job")
	if t.Run == nil {
		t.Run = succeed
	}
	hooks := r.hooks()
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

// application starts the components' tagged tasks on this replica, and returns once they have reached the store.
func (r *replica) application(values properties, components ...any) *postprocessor.PostProcessor {
	f := r.fleet
	f.Helper()
	pp := postprocessor.New(nil, postprocessor.WithProperties(func(key string) (string, bool) {
		value, ok := values[key]
		return value, ok
	}))
	r.connect(pp.Registrar())
	f.ok(pp.Register(components...))
	f.ok(pp.Start(context.Background()))
	f.Cleanup(func() { _ = pp.Destroy(context.Background()) })
	service{pp.Registrar(), f}.awaitStored()
	return pp
}

// connect puts a registrar's tasks on this replica, where the fleet watches them.
func (r *replica) connect(tasks *registrar.ScheduledTaskRegistrar) {
	f, hooks := r.fleet, r.hooks()
	f.ok(tasks.SetScheduler(r.scheduler))
	f.ok(tasks.Use(hooks.Middleware[0]))
	f.ok(tasks.Observe(hooks.Observers[0]))
	f.ok(tasks.SetErrorHandler(hooks.ErrorHandler))
}

// A service is a registrar on a replica.
type service struct {
	*registrar.ScheduledTaskRegistrar
	fleet *fleet
}

// serve starts a registrar with these tasks, and returns once they have reached the store.
func (r *replica) serve(tasks ...task) service {
	s := service{registrar.New(), r.fleet}
	r.fleet.Helper()
	r.fleet.ok(r.tryToServe(s, tasks...))
	s.awaitStored()
	return s
}

func (r *replica) tryToServe(s service, tasks ...task) error {
	r.connect(s.ScheduledTaskRegistrar)
	r.fleet.Cleanup(func() { _ = s.Destroy(context.Background()) })
	for _, t := range tasks {
		t = r.define(t)
		r.fleet.ok(s.Add(registrar.TriggerTask{Name: t.Name, Run: t.Run, Trigger: t.Trigger, Policy: t.Policy}))
	}
	return s.Start(context.Background())
}

func (s service) awaitStored() {
	s.fleet.Helper()
	s.fleet.eventually(func(a *assert.Assertions) {
		for _, t := range s.Tasks() {
			a.NotEqual(scheduling.StateNew, t.Status.State, t.Name)
		}
	})
}

// await gives the first status of the named task that passes the check.
func (s service) await(name string, check func(*assert.Assertions, scheduling.Status)) (status scheduling.Status) {
	s.fleet.Helper()
	s.fleet.eventually(func(a *assert.Assertions) {
		listed, _ := s.Find(name)
		status = listed.Status
		check(a, status)
	})
	return status
}
