package scheduling

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/plan"
)

type nativeMark = hidden.Native //nolint:unused // Package hidden reaches it.

// A PoolScheduler runs tasks in this process, on up to a set number of workers.
// It has one timer in all, and a goroutine only for each run in flight.
type PoolScheduler struct {
	nativeMark //nolint:unused // Package hidden reaches it.
	runner
	grace time.Duration

	// The rest is guarded by the runner's lock.
	waiting    waiting
	prefetcher prefetcher
	methods    []*poolMethod // those that are not over
	stopped    bool

	size            int
	workers         int
	instanceWorkers int  // those of the workers that instances hold
	starting        bool // a worker has been started and has yet to look at the queues
	timer           *time.Timer
	wakeAt          plan.Time // the timer's steady time, or plan.Never

	fullSince  plan.Time // when the last free worker was taken
	quietUntil plan.Time // no starvation warning before this
}

// NewPoolScheduler makes a scheduler with one worker, unless told otherwise.
func NewPoolScheduler(opts ...Option) (*PoolScheduler, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	p := &PoolScheduler{size: c.size, grace: c.grace, wakeAt: plan.Never}
	p.waiting.held = map[*ReschedulingRunnable]struct{}{}
	p.waiting.limits = limiter{ledgers: map[limit.Key]*limit.Ledger{}, tasks: map[*ReschedulingRunnable]*ticket{}}
	p.init(c, p)
	p.quietUntil = p.clock.originTime
	return p, nil
}

// Schedule starts a task. Its future is a [Controller]. After Shutdown the error
// is [ErrShutdown].
func (p *PoolScheduler) Schedule(task Task) (Future, error) {
	if task.Instances != nil {
		return p.scheduleMethod(task)
	}
	p.mu.Lock()
	now, skew := p.now(), p.clock.skew
	r := p.ofTasks.newRunnable(task.Name)
	p.mu.Unlock()
	if err := r.start(&task, now, skew); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, shutdownError(task.Name)
	}
	if skew != p.clock.skew {
		r.followClock(p.clock.skew - skew)
	}
	r.changed()
	p.attend(now)
	return r, nil
}

func shutdownError(task string) error {
	return taskError(task, fmt.Errorf("%w; make a new one", ErrShutdown))
}

// SetPoolSize changes the number of workers. Shrinking interrupts no run.
func (p *PoolScheduler) SetPoolSize(n int) error {
	if err := checkPoolSize(n); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = n
	p.attend(p.now())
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
	return len(p.running)
}

// PendingCount gives the number of tasks that wait for their time, a limit or a worker.
func (p *PoolScheduler) PendingCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	pending := p.waiting.queued() - p.waiting.instances
	for _, t := range p.waiting.limits.tasks {
		if t.Waiting() {
			pending++
		}
	}
	return pending
}

// GracePeriod gives how long Shutdown lets runs go on.
func (p *PoolScheduler) GracePeriod() time.Duration { return p.grace }

// Shutdown cancels every task and waits for the runs in flight. When the grace
// period or ctx ends, it cancels their contexts, waits up to one second more, and
// returns an error that names them. It may be called more than once.
func (p *PoolScheduler) Shutdown(ctx context.Context) error {
	p.mu.Lock()
	p.stopped = true
	var runs []drain.Run
	var tell []func()
	for _, m := range slices.Clone(p.methods) {
		if !m.cancelled {
			tell = append(tell, m.cancel())
		}
		runs = append(runs, drain.Run{Name: m.name, Grace: p.grace, Done: m.done, Cancel: func(cause error) { p.interrupt(m.has, cause) }})
	}
	for _, r := range p.tasks() {
		if r.instance() != nil {
			continue
		}
		if settings := r.settings; !r.cancelled && settings.hooks.hears(EventCancelled, "") {
			tell = append(tell, func() { p.report(r.name, settings, Event{Kind: EventCancelled}) })
		}
		r.cancelled = true
		r.changed()
		if !r.over() {
			runs = append(runs, drain.Run{Name: r.name, Grace: p.grace, Done: r.done(), Cancel: func(cause error) { r.interrupt(cause) }})
		}
	}
	p.mu.Unlock()

	for _, report := range tell {
		report()
	}
	if err := drain.Wait(ctx, runs); err != nil {
		return fmt.Errorf("scheduling: shutdown: %w", err)
	}
	return nil
}

// tasks lists every task and instance that is not over, once.
func (p *PoolScheduler) tasks() (tasks []*ReschedulingRunnable) {
	listed := map[*ReschedulingRunnable]bool{}
	for _, c := range p.running {
		if r := c.task; r.place == nowhere && !listed[r] {
			listed[r] = true
			tasks = append(tasks, r)
		}
	}
	for _, m := range p.methods {
		for _, l := range m.lines {
			tasks = l.instances.AppendTo(tasks)
		}
	}
	return p.waiting.appendTo(tasks)
}

func (p *PoolScheduler) requeue(r *ReschedulingRunnable) {
	if len(p.waiting.limits.tasks) > 0 {
		p.waiting.limits.forget(r)
	}
	p.waiting.put(r, p.clock.skew)
	if p.waiting.idle() {
		p.disarm()
	}
}

func (p *PoolScheduler) followClock(step time.Duration) {
	tasks := p.tasks()
	for _, r := range tasks {
		r.followClock(step)
		p.waiting.remove(r)
	}
	p.waiting.wall = taskQueue{} // The old queue is at a time that the clock may now be before.
	for _, r := range tasks {
		p.requeue(r)
	}
}
