package scheduling

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/drain"
)

// A PoolScheduler runs tasks in this process, on up to a set number of workers.
// It has one timer in all, and a goroutine only for each run in flight.
type PoolScheduler struct {
	host
	grace time.Duration

	// The rest is guarded by the host's lock.
	steady, wall queue                              // waiting tasks, by their clock
	parked       map[*ReschedulingRunnable]struct{} // live tasks with no time, as when paused
	scheduled    uint64
	stopped      bool

	size     int
	workers  int
	starting bool // a worker has been started and has yet to look at the queues
	timer    *time.Timer
	wakeAt   int64 // the timer's steady time, or never

	ahead  []*ReschedulingRunnable // nearly due, and to be prepared
	lookAt int64                   // no search for those before this

	fullSince  int64 // when the last free worker was taken
	quietUntil int64 // no starvation warning before this
}

// NewPoolScheduler makes a scheduler with one worker, unless told otherwise.
func NewPoolScheduler(opts ...Option) (*PoolScheduler, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	p := &PoolScheduler{size: c.size, grace: c.grace, parked: map[*ReschedulingRunnable]struct{}{}, wakeAt: never}
	p.init(c, p)
	return p, nil
}

// Schedule starts a task. Its future is a [Controller]. After Shutdown the error
// is [ErrShutdown].
func (p *PoolScheduler) Schedule(task Task) (Future, error) {
	now := p.clock.read()
	r, err := p.adopt(&task, now)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, taskError(task.Name, fmt.Errorf("%w; make a new one", ErrShutdown))
	}
	p.scheduled++
	r.seq = p.scheduled
	p.place(r)
	p.staff(now)
	return r, nil
}

// SetPoolSize changes the number of workers. Shrinking interrupts no run.
func (p *PoolScheduler) SetPoolSize(n int) error {
	if err := checkPoolSize(n); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = n
	p.staff(p.now())
	return nil
}

// PoolSize gives how many runs may be in flight at once.
func (p *PoolScheduler) PoolSize() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

// ActiveCount gives the number of runs in flight.
func (p *PoolScheduler) ActiveCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.flights)
}

// PendingCount gives the number of tasks that wait for their time or for a worker.
func (p *PoolScheduler) PendingCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.steady.len() + p.wall.len()
}

// GracePeriod gives how long Shutdown lets runs go on.
func (p *PoolScheduler) GracePeriod() time.Duration { return p.grace }

// Shutdown cancels every task and waits for the runs in flight. When the grace
// period or ctx ends, it cancels their contexts, waits up to one second more, and
// returns an error that names them. It may be called more than once.
func (p *PoolScheduler) Shutdown(ctx context.Context) error {
	p.mu.Lock()
	p.stopped = true
	tasks := slices.Concat(p.steady.tasks(), p.wall.tasks(), slices.Collect(maps.Keys(p.parked)))
	p.steady, p.wall, p.ahead = queue{}, queue{}, nil
	var runs []drain.Run
	seen := map[*ReschedulingRunnable]bool{}
	for _, f := range p.flights {
		if r := f.task; !seen[r] {
			seen[r] = true
			tasks = append(tasks, r)
			runs = append(runs, drain.Run{Name: r.name, Grace: p.grace, Done: r.done(), Cancel: func(cause error) { r.interrupt(cause) }})
		}
	}
	var observed []reporter
	for _, r := range tasks {
		if !r.cancelled && len(r.rules.hooks.Observers) > 0 {
			observed = append(observed, r.reporter())
		}
		p.place(r)
	}
	p.disarm()
	p.mu.Unlock()

	for _, events := range observed {
		events.report(Event{Kind: EventCancelled})
	}
	if err := drain.Wait(ctx, runs); err != nil {
		return fmt.Errorf("scheduling: shutdown: %w", err)
	}
	return nil
}

// place puts r where its state says: in a queue, parked, or nowhere.
func (p *PoolScheduler) place(r *ReschedulingRunnable) {
	switch r.place {
	case nowhere:
	case parked:
		delete(p.parked, r)
	default:
		p.steady.remove(r)
		p.wall.remove(r)
		if !r.prepared() {
			p.unprepared--
		}
	}
	r.place = nowhere
	if p.stopped && !r.over() {
		r.cancelled = true
	}
	switch at := r.next(); {
	case at != never && r.kind.onWallClock():
		p.wall.push(slot{at, r})
	case at != never:
		p.steady.push(slot{at, r})
	case r.active() == 0 && !r.closeIfOver():
		p.parked[r], r.place = struct{}{}, parked
	}
	if r.place >= inHeap && !r.prepared() {
		p.unprepared++
	}
	p.crowded = p.steady.len()+p.wall.len() > roomyPool
}

func (p *PoolScheduler) requeue(r *ReschedulingRunnable) {
	p.place(r)
	if r.place >= inHeap {
		p.staff(p.now())
	} else if p.steady.len()+p.wall.len() == 0 {
		p.disarm()
	}
}

func (p *PoolScheduler) rewind(now instant) {
	for _, r := range p.wall.tasks() {
		r.rewind(now)
		p.place(r)
	}
	p.staff(now)
}
