package simulate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/simulate/check"
)

// A process is a registrar over a cluster scheduler, as a service has them.
// Once it is dead nothing that it does is recorded, and while it is frozen its runs do not return.
type process struct {
	*check.Process // guarded by the world's lock
	w              *world
	replica        *harness.Replica
	scheduler      *cluster.Scheduler
	registrar      *registrar.ScheduledTaskRegistrar
	// One of these is bound.
	intInstances    scheduling.Instances[int]
	quotedInstances scheduling.Instances[quoted]
	letters         scheduling.Instances[letter]
	// turn is held by the one start or reload that is under way.
	turn chan struct{}

	release release // guarded by the world's lock
}

func (w *world) start(r release) {
	p := &process{w: w, release: r, registrar: registrar.New(), turn: make(chan struct{}, 1)}
	w.mu.Lock()
	defer w.mu.Unlock()
	n := len(w.processes) + 1
	d := newDice(w.seed, uint64(n))
	p.Process = &check.Process{
		Name: fmt.Sprint("p", n), Workers: oneOf(d, 1, workers, workers, workers),
		Life: check.Span{From: w.now(), To: check.Forever}, Stopping: check.Forever,
		NewData: r[0].newData, Renamed: r[0].renamed,
	}
	var history cluster.Option
	if w.history.Workload == check.Batches || w.history.Workload == check.Chains {
		history = cluster.WithLongHistory(time.Hour)
	}
	p.replica = w.fleet.Add(p.Name)
	p.replica.SetLatency(w.latency)
	p.scheduler = must(p.replica.NewScheduler(w.store, history,
		cluster.WithLease(lease), cluster.WithPoolSize(p.Workers),
		cluster.WithGracePeriod(oneOf(d, 0, time.Second, 20*time.Second))))
	w.processes, w.history.Processes = append(w.processes, p), append(w.history.Processes, p.Process)
	p.declare(r, nil, w.now())
	p.turn <- struct{}{}
	w.steps.Go(func() {
		defer func() { <-p.turn }()
		err := errors.Join(
			p.registrar.SetScheduler(p.scheduler), p.registrar.Observe(p.observe),
			p.registrar.SetErrorHandler(p.handleError),
			p.registrar.Add(p.tasks(r)...), p.registrar.Start(context.Background()))
		if err != nil && !p.stopping() {
			p.failToStart(err)
		}
	})
}

func (p *process) tasks(r release) (tasks []registrar.Task) {
	for _, d := range r {
		if d.schedule.Kind == check.Follower {
			d.schedule.After = p.name(d.schedule.After)
		}
		switch {
		case d.disabled:
			tasks = append(tasks, registrar.CronTask{Name: p.name(d.name), Formerly: p.formerly(d.name), Run: p.run, Expression: "-"})
		case d.schedule.Kind == check.Method:
			tasks = append(tasks, p.methodTask(d))
		default:
			tasks = append(tasks, registrar.TriggerTask{
				Name: p.name(d.name), Formerly: p.formerly(d.name), Run: p.run, Trigger: p.w.trigger(d.schedule), Policy: d.policy,
			})
		}
	}
	return tasks
}

// declare records the definitions, which are a reload's if there are old ones. The lock is held.
func (p *process) declare(r, old release, until time.Duration) (declarations []*check.Declaration) {
	for _, d := range r {
		if d.disabled {
			d.schedule = check.Schedule{Kind: check.Disabled}
		}
		declarations = append(declarations, &check.Declaration{
			Task: d.name, Process: p.Name, Schedule: d.schedule, Policy: d.policy, Concurrency: d.concurrency, GroupBy: d.groupBy,
			Call: check.Span{From: p.w.now(), To: until}, Reload: old != nil,
		})
	}
	p.w.history.Declarations = append(p.w.history.Declarations, declarations...)
	return declarations
}

// reload gives the process the definitions that have changed, and tries until it succeeds, as an operator would.
func (p *process) reload(r release) {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	var changed release
	var declarations []*check.Declaration
	p.record(func(*check.History) {
		changed = slices.DeleteFunc(slices.Clone(r), func(d definition) bool { return slices.Contains(p.release, d) })
		declarations, p.release = p.declare(changed, p.release, check.Forever), r
	})
	for !p.stopping() && p.w.now() < disorder+recovery {
		if withTimeout(func(ctx context.Context) error { return p.registrar.Update(ctx, p.tasks(changed)...) }) == nil {
			p.record(func(*check.History) {
				for _, d := range declarations {
					d.Call.To = p.w.now()
				}
			})
			return
		}
		harness.Sleep(time.Second, p.replica.Dead())
	}
}

func (p *process) control(c check.Control) (succeeded bool) {
	c.Process, c.Call, c.Failed = p.Name, check.Span{From: p.w.now(), To: check.Forever}, true
	p.record(func(h *check.History) { h.Controls = append(h.Controls, &c) })
	r := p.registrar
	call := map[check.ControlKind]func(context.Context, string) error{
		check.Pause: r.Pause, check.Resume: r.Resume, check.RunNow: r.RunNow, check.Interrupt: r.Interrupt, check.Reset: r.Reset,
		check.Reschedule:     func(ctx context.Context, name string) error { return r.Reschedule(ctx, name, p.w.trigger(c.Schedule)) },
		check.CancelBackfill: r.CancelBackfill,
		check.Backfill: func(ctx context.Context, name string) error {
			return r.Backfill(ctx, name, p.w.epoch.Add(c.Range.From), p.w.epoch.Add(c.Range.To))
		},
	}[c.Kind]
	err := withTimeout(func(ctx context.Context) error { return call(ctx, p.name(c.Task)) })
	p.record(func(*check.History) { c.Call.To, c.Failed = p.w.now(), err != nil })
	return err == nil
}

func withTimeout(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*lease)
	defer cancel()
	return call(ctx)
}

// stop shuts the process down in good order.
func (p *process) stop() {
	p.w.locked(func() { p.Stopping = min(p.Stopping, p.w.now()) })
	p.shutDown(context.Background())
	p.exit(false)
}

func (p *process) kill() {
	p.exit(true)
	over, cancel := context.WithCancel(context.Background())
	cancel()
	p.w.exits.Go(func() { p.shutDown(over) })
}

// shutDown ignores the errors, which only name the runs that had to be cancelled.
func (p *process) shutDown(ctx context.Context) {
	_ = p.registrar.Destroy(ctx)
	_ = p.scheduler.Shutdown(ctx)
}

func (p *process) exit(killed bool) {
	p.record(func(h *check.History) {
		now := p.w.now()
		p.Life.To, p.Stopping, p.Killed = now, min(p.Stopping, now), killed
		for _, r := range h.Runs {
			if r.Process == p.Name {
				r.To = min(r.To, now)
			}
		}
		p.replica.Kill()
	})
}

func (p *process) stopping() (stopping bool) {
	p.w.locked(func() { stopping = p.Stopping != check.Forever })
	return stopping
}

// record changes the history under the lock, unless the process is dead.
func (p *process) record(change func(*check.History)) {
	p.w.locked(func() {
		if !p.replica.IsDead() {
			change(p.w.history)
		}
	})
}

func (p *process) observe(e scheduling.Event) {
	p.record(func(h *check.History) {
		switch e.Kind {
		case scheduling.EventDropped:
			h.Drops = append(h.Drops, check.Drop{Task: firstName(e.Task), First: e.Scheduled.Sub(p.w.epoch), Count: e.Count, Reason: e.Reason, At: p.w.now()})
		case scheduling.EventError:
			h.Errors = append(h.Errors, check.Error{Process: p.Name, Text: e.Err.Error(), At: p.w.now()})
		default:
		}
	})
}

// handleError notes the work that never reached its method.
func (p *process) handleError(_ context.Context, run scheduling.Run, err error) {
	p.record(func(h *check.History) {
		switch {
		case errors.Is(err, scheduling.ErrOrphaned):
			h.OrphanErrors = append(h.OrphanErrors, p.orphan(run.Name))
		case strings.Contains(err.Error(), "cannot be decoded"):
			h.Undecoded = append(h.Undecoded, check.Undecoded{Task: firstName(run.Name), Key: run.Key, Process: p.Name, At: p.w.now()})
		}
	})
}

func (p *process) recordStatuses() {
	health := withTimeout(p.registrar.Health)
	for _, task := range p.registrar.Tasks() {
		s := check.Status{Task: firstName(task.Name), Process: p.Name, State: task.Status.State, Schedule: p.w.described(task.Status.Schedule), Overdue: task.Status.Overdue, Health: health}
		p.record(func(h *check.History) { h.Statuses = append(h.Statuses, s) })
	}
}
