package springriver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	maxTaskName = 1024
	// maxRetries fits River's max_attempts, a smallint that a manual retry raises.
	maxRetries = math.MaxInt16 - 2
)

// A Scheduler runs each occurrence of its tasks as a River job. It is safe for
// concurrent use.
type Scheduler struct {
	config
	waker      *waker
	watch      lease.Watch
	background sync.WaitGroup
	// outage is why the writes of keepAlive fail, or nil.
	outage atomic.Pointer[error]

	// suspect is the one attempt that may be what kills its process, or nil.
	suspect atomic.Pointer[attempt]

	mu sync.Mutex
	// store, ctx and stop are set once, by Connect, before there is any future.
	store    *store
	ctx      context.Context
	stop     context.CancelFunc
	futures  map[string]*future
	shutDown bool
	// clock is the database's, as read by the poll that began at clockAsked.
	clock, clockAsked time.Time
}

// NewScheduler adds the worker for jobs of kind "springtime" to workers. Make the
// River client from them, and then call [Scheduler.Connect].
func NewScheduler(workers *river.Workers, opts ...Option) (*Scheduler, error) {
	if workers == nil {
		return nil, errors.New("springriver: workers is nil; pass the result of river.NewWorkers")
	}
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	s := &Scheduler{config: c, waker: newWaker(), watch: lease.Watch{Timing: lease.Timing(c.lease)}, futures: map[string]*future{}}
	if err := river.AddWorkerSafely(workers, &worker{s: s}); err != nil {
		return nil, fmt.Errorf("springriver: %w; make one scheduler for each River client", err)
	}
	return s, nil
}

// Connect hands over the client and the pool that it was made with. Both stay the
// caller's to start and stop. It creates the table springtime_river_task in the
// client's schema, if it is not there. ctx bounds this call only.
func (s *Scheduler) Connect(ctx context.Context, client *river.Client[pgx.Tx], pool *pgxpool.Pool) error {
	if client == nil || pool == nil {
		return errors.New("springriver: Connect was given nil; pass the River client and its pool")
	}
	opened, err := openStore(ctx, client, pool, s.lease)
	if err != nil {
		return fmt.Errorf("springriver: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shutDown:
		return fmt.Errorf("springriver: %w", scheduling.ErrShutdown)
	case s.store != nil:
		return errors.New("springriver: Connect was called twice; a scheduler has one client")
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.store, s.ctx = opened, ctx
	s.background.Go(func() { s.poll(ctx) })
	s.background.Go(func() { s.keepAlive(ctx) })
	s.background.Go(func() { s.waker.run(ctx, opened) })
	return nil
}

// Validate refuses a task that cannot run on River as it asks to.
func (s *Scheduler) Validate(task scheduling.Task) error {
	if task.Instances != nil {
		return taskError(task.Name, fmt.Errorf("%w: River cannot keep Instances; put the method on a cluster scheduler, or insert a job for each", errors.ErrUnsupported))
	}
	if len(task.Formerly) > 0 {
		return taskError(task.Name, fmt.Errorf("%w: River cannot take over a former name; remove formerly, and keep the old name with the key name", errors.ErrUnsupported))
	}
	if rules, _ := limit.Parse(task.Limit); len(rules) > 0 {
		return taskError(task.Name, fmt.Errorf("%w: River keeps no limit; put the task on a cluster scheduler", errors.ErrUnsupported))
	}
	if err := stored.Check(task); err != nil {
		return taskError(task.Name, err)
	}
	var problem string
	switch {
	case strings.TrimSpace(task.Name) == "":
		problem = "it has no name, by which processes would know it; set Name"
	case len(task.Name) > maxTaskName:
		return fmt.Errorf("springriver: task %.40q…: its name has %d bytes; use at most %d", task.Name, len(task.Name), maxTaskName)
	case !utf8.ValidString(task.Name) || strings.ContainsRune(task.Name, 0):
		problem = "PostgreSQL cannot store its name; use UTF-8 without NUL"
	case task.Shards > 0:
		problem = "shards are not supported on River; use a cluster scheduler, or insert a job for each part"
	case len(task.Followers) > 0 || trigger.Describe(task.Trigger).Kind == trigger.KindAfterTask:
		problem = "after is not supported on River; put both tasks on a cluster scheduler"
	case task.Retries > maxRetries:
		problem = fmt.Sprintf("retries %d is more than River counts; use at most %d", task.Retries, maxRetries)
	default:
		return nil
	}
	return taskError(task.Name, errors.New(problem))
}

func (s *Scheduler) accept(task scheduling.Task) (*definition, error) {
	if err := s.Validate(task); err != nil {
		return nil, err
	}
	d, err := s.define(task)
	return d, taskError(task.Name, err)
}

// Schedule joins the task's stored schedule, or starts it if the name is new. A
// trigger or queue that differs from the stored one replaces it. The future is a
// [scheduling.Controller] for all processes, but its Cancel withdraws this one only.
func (s *Scheduler) Schedule(task scheduling.Task) (scheduling.Future, error) {
	d, err := s.accept(task)
	if err != nil {
		return nil, err
	}
	f := s.newFuture(d)
	if err := s.add(f); err != nil {
		return nil, taskError(task.Name, err)
	}
	if f.standby {
		return controller{future: f}, nil
	}
	if err := f.change(context.Background(), (*step).join); err != nil {
		if !f.end(scheduling.StateCancelled) {
			err = scheduling.ErrShutdown // nothing else could have ended it
		}
		return nil, taskError(task.Name, err)
	}
	return controller{future: f}, nil
}

// SupportsStandby tells the registrar that, after Connect, a process which runs nothing can still read and control the tasks.
func (s *Scheduler) SupportsStandby() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkOpen() == nil
}

// Health fails before Connect, after Shutdown, and while the database is out of reach or
// takes no writes. A failing task is no reason.
func (s *Scheduler) Health(ctx context.Context) error {
	s.mu.Lock()
	err := s.checkOpen()
	s.mu.Unlock()
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, s.watch.Timing.CallTimeout())
		defer cancel()
		err = s.store.markSeen(ctx, nil, 0)
	}
	if err != nil {
		return fmt.Errorf("springriver: %w", err)
	}
	return nil
}

// checkOpen is called with the lock held.
func (s *Scheduler) checkOpen() error {
	switch {
	case s.shutDown:
		return scheduling.ErrShutdown
	case s.store == nil:
		return errors.New("the scheduler has no River client; call Connect first")
	}
	return nil
}

func (s *Scheduler) add(f *future) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkOpen(); err != nil {
		return err
	}
	if s.futures[f.name] != nil {
		return errors.New("a task of that name is scheduled or still running; give each its own name")
	}
	s.futures[f.name] = f
	return nil
}

func (s *Scheduler) find(name string) *future {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.futures[name]
}

func (s *Scheduler) forget(f *future) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.futures, f.name)
}

// wanted reports that this process has a live task of that name.
func (s *Scheduler) wanted(name string) bool {
	f := s.find(name)
	return f != nil && !f.withdrawn()
}

// all gives the futures that are not done, by name.
func (s *Scheduler) all() map[string]*future {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.futures)
}

func taskError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("springriver: task %q: %w", name, err)
}
