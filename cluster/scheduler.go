package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

// A Scheduler runs each occurrence of a task on one of the replicas that share its
// store. It has no goroutine while it has no task.
type Scheduler struct {
	config
	client *client
	// lifetime ends when Shutdown returns. A write that fails after that is not tried again.
	lifetime context.Context
	abandon  context.CancelFunc
	sessions sync.WaitGroup

	// No trigger, hook, task or store is called under mu.
	mu          sync.Mutex
	tasks       map[string]*task    // those that are live
	claims      map[string][]*claim // by the name of their task
	methods     []*method           // of instances, until they are over
	working     int                 // the claims that hold a worker
	session     *session
	stopped     bool
	setBackAt   time.Time // when the store's clock was last seen to go back
	statusReads statusReads
}

// NewScheduler makes a scheduler over store. Every replica makes its own, and
// schedules the same tasks under the same names.
func NewScheduler(store Store, opts ...Option) (*Scheduler, error) {
	c, err := newConfig(opts)
	if store == nil {
		err = errors.New("the store is nil; pass one from package sqlstore or redisstore")
	}
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	s := &Scheduler{config: c, tasks: map[string]*task{}, claims: map[string][]*claim{}}
	s.lifetime, s.abandon = context.WithCancel(context.Background())
	s.client = &client{store: store, namespace: c.namespace, timing: lease.Timing(c.lease), failed: s.storeFailed, stepped: s.clockStepped}
	s.client.watch.Timing = s.client.timing
	return s, nil
}

// Validate reports why Schedule would refuse the task.
func (s *Scheduler) Validate(task scheduling.Task) error {
	return taskError(task.Name, cmp.Or(stored.Check(task), checkName("name", task.Name), s.client.checkBatches(s.batchFeature(&task))))
}

func (s *Scheduler) define(task scheduling.Task) (*stored.Definition, error) {
	if err := s.Validate(task); err != nil {
		return nil, err
	}
	d, err := stored.Define(task)
	if err == nil && s.batchFeature(&task) != "" {
		err = s.client.prepareAtStart()
	}
	return d, taskError(task.Name, err)
}

// Schedule has this replica take part in a task. It does not wait for the store,
// where the task carries on from any earlier state under its name: a one-time task that has
// run under it is finished at once, and does not run again until [Scheduler.Forget]. The
// future is a [scheduling.Controller], whose Cancel alone concerns this replica only.
func (s *Scheduler) Schedule(given scheduling.Task) (scheduling.Future, error) {
	d, err := s.define(given)
	if err != nil {
		return nil, err
	}
	if _, ok := d.Trigger.(instance.Method); ok {
		return s.scheduleInstances(d)
	}
	t := s.newTask(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopped:
		return nil, taskError(t.name, fmt.Errorf("%w; make a new one", scheduling.ErrShutdown))
	case s.tasks[t.name] != nil:
		return nil, taskError(t.name, errors.New("the name is used twice; give each task its own"))
	}
	if s.session == nil {
		s.session = s.newSession()
	}
	s.tasks[t.name], t.session = t, s.session
	s.session.enlist(t)
	return future{task: t}, nil
}

// Forget deletes what is stored of a task that no replica has any more. If the
// name is scheduled again, or another replica still has it, it starts afresh.
func (s *Scheduler) Forget(ctx context.Context, name string) error {
	if err := checkName("name", name); err != nil {
		return taskError(name, err)
	}
	s.mu.Lock()
	live := s.tasks[name] != nil || s.claims[name] != nil
	s.mu.Unlock()
	if live {
		return taskError(name, errors.New("it is scheduled here; cancel it on every replica first"))
	}
	if err := s.client.store.Delete(ctx, s.namespace, name); err != nil {
		return taskError(name, err)
	}
	// A replica that still has the task declares it again at its next heartbeat.
	return taskError(name, await(ctx, func() error {
		return retryLocked(ctx, func() error { return s.client.editRoster(func(r *roster) { r.Last++ }) })
	}))
}

// PoolSize gives how many runs this replica may have in flight.
func (s *Scheduler) PoolSize() int { return s.size }

// ActiveCount gives the number of runs in flight on this replica.
func (s *Scheduler) ActiveCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.working
}

// GracePeriod gives how long Shutdown lets runs go on.
func (s *Scheduler) GracePeriod() time.Duration { return s.grace }

// Shutdown withdraws this replica, as [scheduling.PoolScheduler.Shutdown] stops a
// pool. It renews the leases of the runs that it waits for; one that it has to cancel
// is handed to another replica at once. The stored schedules stay.
func (s *Scheduler) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	first := !s.stopped
	s.stopped = true
	tasks := slices.Collect(maps.Values(s.tasks))
	var runs []drain.Run
	for _, c := range s.allClaims() {
		runs = append(runs, drain.Run{Name: c.task.name, Grace: s.grace, Done: c.ended, Cancel: c.cancel})
	}
	s.mu.Unlock()
	if first {
		defer s.close()
	}
	for _, t := range tasks {
		t.Cancel()
	}
	if err := drain.Wait(ctx, append(runs, s.stopInstances()...)); err != nil {
		return fmt.Errorf("cluster: shutdown: %w", err)
	}
	// Saying goodbye only spares the others a wait, so it is not worth much of ours.
	gone := make(chan struct{})
	go func() { s.sessions.Wait(); close(gone) }()
	lease.Sleep(ctx, time.Second, gone)
	return nil
}

// allClaims lists the claims of every task. The lock is held.
func (s *Scheduler) allClaims() []*claim {
	return slices.Concat(slices.Collect(maps.Values(s.claims))...)
}

// close gives up whatever still waits for the store.
func (s *Scheduler) close() {
	s.abandon()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		clear(s.session.disabling)
		s.endIfIdle()
	}
}

// endIfIdle ends the session once it has nothing to do. The lock is held.
func (s *Scheduler) endIfIdle() {
	if s.session != nil && len(s.tasks)+len(s.methods)+len(s.claims)+len(s.session.disabling) == 0 {
		s.session.end()
		s.session = nil
	}
}
