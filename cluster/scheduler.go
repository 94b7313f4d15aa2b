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

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/gate"
	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

// A Store keeps the schedules that replicas share, and the clock that they go by. Packages sqlstore,
// redisstore and memstore have one each, and package store says how to write another.
type Store = store.Store

type (
	nativeMark = hidden.Native //nolint:unused // Package hidden reaches it.
	// linkField lets this module's tests seed the scheduler's chance.
	linkField = hidden.Field[*link.Link] //nolint:unused // Package hidden reaches it.
)

// A Scheduler runs each occurrence of a task on one of the replicas that share its
// store. It has no goroutine while it has no task.
type Scheduler struct {
	nativeMark //nolint:unused // Package hidden reaches it.
	linkField  //nolint:unused // Package hidden reaches it.
	config
	link  *link.Link
	gates *gate.Keeper
	// hostZone is the local zone, as other hosts can name it.
	hostZone stored.Zone
	// lifetime ends when Shutdown returns. A write that fails after that is not tried again.
	lifetime   context.Context
	abandon    context.CancelFunc
	background drain.Group
	outbox     outbox

	// No trigger, hook, task or store is called under mu.
	mu sync.Mutex
	// tasks are those that are live. The methods of instances among them are in methods too, the one
	// that was served longest ago first.
	tasks   map[string]*task
	methods []*task
	runs    map[*run]struct{}
	// working counts the runs that hold a worker, and instancesWorking those of them that are of
	// instances. Reserved are the workers that a claim on its way may need.
	working, instancesWorking, reserved int
	session                             *session
	// suspect is the one run that may be what kills its process, or nil.
	suspect     *run
	stopped     bool
	starvedAt   time.Time // when the last warning was given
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
	s := &Scheduler{config: c, tasks: map[string]*task{}, runs: map[*run]struct{}{}}
	s.lifetime, s.abandon = context.WithCancel(context.Background())
	s.link = &link.Link{Store: store, Namespace: c.namespace, Timing: lease.Timing(c.lease), Failed: s.storeFailed, Stepped: s.clockStepped}
	s.gates = &gate.Keeper{Link: s.link, Go: s.background.Go, Lifetime: s.lifetime}
	s.hostZone = stored.HostZone()
	s.link.Watch.Timing = s.link.Timing
	*hidden.Of(s) = s.link
	return s, nil
}

// Validate reports why Schedule would refuse the task.
func (s *Scheduler) Validate(task scheduling.Task) error {
	err := cmp.Or(stored.Check(task), checkName("name", task.Name))
	for _, former := range task.Formerly {
		err = cmp.Or(err, checkName("former name", former))
	}
	if volatile, ok := s.link.Store.(store.Volatile); ok && task.Instances != nil {
		err = cmp.Or(err, volatile.CheckDurable())
	}
	return taskError(task.Name, err)
}

// SupportsStandby tells the registrar that a process which runs nothing can still read and control the tasks.
func (*Scheduler) SupportsStandby() bool { return true }

func (s *Scheduler) define(task scheduling.Task) (*stored.Definition, error) {
	if err := s.Validate(task); err != nil {
		return nil, err
	}
	d, err := stored.Define(task)
	if err != nil {
		return nil, taskError(task.Name, err)
	}
	return d, nil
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
	t := s.newTask(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopped:
		return nil, taskError(t.name, fmt.Errorf("%w; make a new one", scheduling.ErrShutdown))
	case s.tasks[t.name] != nil:
		return nil, taskError(t.name, errors.New("the name is used twice; give each task its own"))
	case d.Standby:
		t.session = s.newSession() // It is never started, so the process makes no call of its own accord.
	case s.session == nil:
		s.session = s.newSession()
		s.session.start()
		fallthrough
	default:
		t.session = s.session
	}
	s.tasks[t.name] = t
	if t.method != nil {
		s.methods = append(s.methods, t)
		lease.Signal(t.session.beats) // The roster says who has the method.
		t.session.poller.peekIn(0)
		lease.Signal(t.session.calendars)
		return methodFuture{future{task: t}}, nil
	}
	if len(s.tasks) == len(s.methods)+1 {
		t.session.poller.peekIn(0) // Until now it had no queue of declared tasks to look at.
	}
	t.session.enlist(t)
	return future{task: t}, nil
}

// sortedTasks lists the live tasks by name, so that chance plays no part in their order. The lock is held.
func (s *Scheduler) sortedTasks() []*task {
	return slices.SortedFunc(maps.Values(s.tasks), func(a, b *task) int { return cmp.Compare(a.name, b.name) })
}

// Health fails while the store cannot be read or refuses writes, and after Shutdown.
func (s *Scheduler) Health(ctx context.Context) error {
	s.mu.Lock()
	stopped := s.stopped
	s.mu.Unlock()
	if stopped {
		return fmt.Errorf("cluster: %w", scheduling.ErrShutdown)
	}
	err := link.Await(ctx, func() error {
		_, err := s.link.Peek(ctx, []string{store.Running})
		return err
	})
	if err = cmp.Or(err, s.link.WriteFailure()); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	return nil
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
	tasks := s.sortedTasks()
	var runs []drain.Run
	for r := range s.runs {
		runs = append(runs, drain.Run{Name: r.id.Name, Grace: s.grace, Done: r.ended, Cancel: r.cancel})
	}
	s.mu.Unlock()
	if first {
		defer s.abandon() // This gives up whatever still waits for the store.
	}
	for _, t := range tasks {
		t.Cancel()
	}
	slices.SortFunc(runs, func(a, b drain.Run) int { return cmp.Compare(a.Name, b.Name) })
	if err := drain.Wait(ctx, runs); err != nil {
		return fmt.Errorf("cluster: shutdown: %w", err)
	}
	// Saying goodbye only spares the others a wait, so it is not worth much of ours.
	lease.Sleep(ctx, time.Second, s.background.Idle())
	return nil
}

// endIfIdle ends the session once it has nothing to do. The lock is held.
func (s *Scheduler) endIfIdle() {
	if s.session != nil && len(s.tasks)+len(s.runs)+s.reserved+len(s.session.disabling) == 0 {
		s.session.end()
		s.session = nil
	}
}

func taskError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cluster: task %.255q: %w", name, err)
}
