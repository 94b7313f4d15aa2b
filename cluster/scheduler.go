package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/drain"
	"github.com/springtime/springtime/scheduling"
)

// A Scheduler runs each occurrence of a task on one of the replicas that share its
// store. It has no goroutine while it has no task.
type Scheduler struct {
	config
	link *link
	wake chan struct{} // there may be something new to claim

	// No trigger, hook, task or store is called under mu.
	mu       sync.Mutex
	tasks    map[string]*task // those that are live
	flights  map[string]*flight
	working  int                 // flights that hold a worker
	skip     map[string]struct{} // rows that were due, and that this replica cannot take
	watched  map[*task]struct{}  // may end on another replica, and someone waits for Done
	session  *session
	sessions sync.WaitGroup
	stopped  bool

	failedAt, reportedAt time.Time // of the store's latest failure, and the latest told of
	snapshots            snapshots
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
	s := &Scheduler{
		config: c, wake: make(chan struct{}, 1),
		tasks: map[string]*task{}, flights: map[string]*flight{}, skip: map[string]struct{}{}, watched: map[*task]struct{}{},
	}
	s.link = newLink(&s.config, store, s.storeFailed)
	return s, nil
}

// Validate reports why Schedule would refuse the task.
func (s *Scheduler) Validate(task scheduling.Task) error {
	err := errors.Unwrap(task.Validate())
	if err == nil && task.AllowOverlap {
		err = errors.New("overlap cannot be allowed, since a task has one claim at a time; remove it, or use a pool scheduler")
	}
	if err == nil {
		err = checkName("name", task.Name)
	}
	return taskError(task.Name, err)
}

func taskError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cluster: task %.255q: %w", name, err)
}

// Schedule has this replica take part in a task. It does not wait for the store,
// where the task carries on from any earlier state under its name. The future is a
// [scheduling.Controller], whose Cancel alone concerns this replica only.
func (s *Scheduler) Schedule(given scheduling.Task) (scheduling.Future, error) {
	if err := s.Validate(given); err != nil {
		return nil, err
	}
	t := &task{s: s, name: given.Name, definition: define(given), enrolled: make(chan struct{}), done: make(chan struct{})}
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
	return t, nil
}

// Forget deletes what is stored of a task that no replica has any more. If the
// name is scheduled again, or another replica still has it, it starts afresh.
func (s *Scheduler) Forget(ctx context.Context, name string) error {
	if err := checkName("name", name); err != nil {
		return taskError(name, err)
	}
	s.mu.Lock()
	live := s.tasks[name] != nil || s.flights[name] != nil
	s.mu.Unlock()
	if live {
		return taskError(name, errors.New("it is scheduled here; cancel it on every replica first"))
	}
	if err := s.link.store.Delete(ctx, s.namespace, name); err != nil {
		return taskError(name, err)
	}
	return taskError(name, s.link.callRoll(ctx))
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
	for name, f := range s.flights {
		runs = append(runs, drain.Run{Name: name, Grace: s.grace, Done: f.landed, Cancel: f.cancel})
	}
	s.mu.Unlock()
	if first {
		defer close(s.link.abandoned)
	}
	for _, t := range tasks {
		t.Cancel()
	}
	if err := drain.Wait(ctx, runs); err != nil {
		return fmt.Errorf("cluster: shutdown: %w", err)
	}
	// Saying goodbye only spares the others a wait, so it is not worth much of ours.
	gone := make(chan struct{})
	go func() { s.sessions.Wait(); close(gone) }()
	sleep(ctx, time.Second, gone)
	return nil
}

// endIfIdle ends the session once it has nothing to do. The lock is held.
func (s *Scheduler) endIfIdle() {
	if s.session != nil && len(s.tasks)+len(s.flights) == 0 {
		s.session.end()
		s.session = nil
	}
}
