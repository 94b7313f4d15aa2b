package springriver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/springtime/springtime/internal/drain"
	"github.com/springtime/springtime/scheduling"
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
	background sync.WaitGroup

	mu sync.Mutex
	// store and stop are set once, by Connect, before there is any future.
	store    *store
	stop     context.CancelFunc
	futures  map[string]*future
	shutDown bool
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
	s := &Scheduler{config: c, waker: newWaker(), futures: map[string]*future{}}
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
	s.store = opened
	s.background.Go(func() { s.reconcile(ctx) })
	s.background.Go(func() { s.waker.run(ctx, opened) })
	return nil
}

// Validate refuses a task that cannot run on River as it asks to.
func (s *Scheduler) Validate(task scheduling.Task) error {
	if err := task.Validate(); err != nil {
		return err
	}
	var problem string
	switch {
	case strings.TrimSpace(task.Name) == "":
		problem = "it has no name, by which processes would know it; set Name"
	case len(task.Name) > maxTaskName:
		return fmt.Errorf("springriver: task %.40q…: its name has %d bytes; use at most %d", task.Name, len(task.Name), maxTaskName)
	case !utf8.ValidString(task.Name) || strings.ContainsRune(task.Name, 0):
		problem = "PostgreSQL cannot store its name; use UTF-8 without NUL"
	case task.AllowOverlap:
		problem = "overlap is not supported, since each job is inserted by the one before; remove it, or use the pool"
	case task.Retries > maxRetries:
		problem = fmt.Sprintf("retries %d is more than River counts; use at most %d", task.Retries, maxRetries)
	default:
		return nil
	}
	return taskError(task.Name, errors.New(problem))
}

// Schedule joins the task's stored schedule, or starts it if the name is new. A
// trigger or queue that differs from the stored one replaces it. The future is not
// a [scheduling.Controller], and its Cancel withdraws this process only.
func (s *Scheduler) Schedule(task scheduling.Task) (scheduling.Future, error) {
	if err := s.Validate(task); err != nil {
		return nil, err
	}
	f := s.newFuture(task)
	if err := s.add(f); err != nil {
		return nil, taskError(task.Name, err)
	}
	err := f.change(context.Background(), func(st *step) error {
		// An old version that restarts during a deploy must not undo the change.
		if st.Current == f.definition || st.Previous == f.definition && st.now.Sub(st.seenAt) <= s.lease && !st.finished() {
			return nil
		}
		return st.adopt()
	})
	if err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.end(scheduling.StateCancelled)
		return nil, taskError(task.Name, err)
	}
	return f, nil
}

// GracePeriod is how long runs may go on at a shutdown.
func (s *Scheduler) GracePeriod() time.Duration { return s.grace }

// Shutdown withdraws this process from every task and waits for its runs. When the
// grace period or ctx ends it cancels them, and returns an error that names them.
// It does not stop the River client.
func (s *Scheduler) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.shutDown = true
	futures, stop := maps.Clone(s.futures), s.stop
	s.mu.Unlock()

	var runs []drain.Run
	for _, name := range slices.Sorted(maps.Keys(futures)) {
		f := futures[name]
		f.Cancel()
		runs = append(runs, drain.Run{Name: name, Grace: s.grace, Done: f.done, Cancel: f.abort})
	}
	if stop != nil {
		stop()
	}
	if err := drain.Wait(ctx, runs); err != nil {
		return fmt.Errorf("springriver: %w", err)
	}
	// A hook that blocks the reconciler must not hold up the shutdown past ctx.
	stopped := make(chan struct{})
	go func() { s.background.Wait(); close(stopped) }()
	_ = drain.Await(ctx, stopped)
	return nil
}

func (s *Scheduler) add(f *future) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shutDown:
		return scheduling.ErrShutdown
	case s.store == nil:
		return errors.New("the scheduler has no River client; call Connect first")
	case s.futures[f.task.Name] != nil:
		return errors.New("a task of that name is scheduled or still running; give each its own name")
	}
	s.futures[f.task.Name] = f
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
	delete(s.futures, f.task.Name)
}

// live gives the futures that take part in their tasks, by name.
func (s *Scheduler) live() map[string]*future {
	s.mu.Lock()
	futures := maps.Clone(s.futures)
	s.mu.Unlock()
	maps.DeleteFunc(futures, func(_ string, f *future) bool { return f.withdrawn() })
	return futures
}

func taskError(name string, err error) error {
	return fmt.Errorf("springriver: task %q: %w", name, err)
}
