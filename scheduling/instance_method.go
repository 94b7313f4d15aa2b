package scheduling

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// A poolMethod is a method of instances on a pool, and its future. Like a store, it follows the
// wall clock for every kind of trigger.
type poolMethod struct {
	pool *PoolScheduler
	name string
	done chan struct{}

	// mu is taken before the runner's lock. Triggers are asked under it, but no hook is called.
	mu        sync.Mutex
	task      Task // with the pool's hooks
	rules     plan.Rules
	instances map[string]*poolInstance
	queue     instanceQueue
	running   map[string]*instanceRun // by key
	summary   instance.Summary
	pause     instance.Pause
	cancelled bool
	puts      uint64

	// These are guarded by the runner's lock.
	bounds  instance.Method
	due     plan.Time // when a worker should next come; zero while none need
	working int
	ended   bool
}

var _ interface {
	Controller
	instance.Set
} = (*poolMethod)(nil)

func (p *PoolScheduler) scheduleInstances(task Task) (Future, error) {
	m := &poolMethod{pool: p, name: task.Name, done: make(chan struct{}), instances: map[string]*poolInstance{}, running: map[string]*instanceRun{}}
	m.task = task
	m.task.Hooks = p.hooks.with(cmp.Or(task.Hooks, &Hooks{}))
	if err := m.Update(context.Background(), task); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, taskError(task.Name, fmt.Errorf("%w; make a new one", ErrShutdown))
	}
	p.instances.methods = append(p.instances.methods, m)
	return m, nil
}

// stopInstances cancels the methods of a pool that has stopped, and gives what to wait for.
func (p *PoolScheduler) stopInstances() (runs []drain.Run) {
	p.mu.Lock()
	methods := slices.Clone(p.instances.methods)
	p.mu.Unlock()
	for _, m := range methods {
		m.Cancel()
		runs = append(runs, drain.Run{Name: m.name, Grace: p.grace, Done: m.done, Cancel: func(cause error) { m.interrupt(cause) }})
	}
	return runs
}

func (m *poolMethod) now() plan.Time { return m.pool.clock.read().wall }

// change calls f under the lock, and then tells the pool what is due and the hooks what f gave.
func (m *poolMethod) change(f func() ([]Event, error)) error {
	m.mu.Lock()
	events, err := f()
	task, due := m.task, m.nextDue()
	m.pool.changeInstances(func() {
		m.bounds, m.due, m.ended = task.Trigger.(instance.Method), due, m.cancelled
		m.closeIfOver()
	})
	m.mu.Unlock()
	for _, e := range events {
		e.Time = m.now().In(nil)
		isolate(func() { task.Report(e) })
	}
	return err
}

// changeLive is change, unless the method has been cancelled.
func (m *poolMethod) changeLive(f func() ([]Event, error)) error {
	return m.change(func() ([]Event, error) {
		if m.cancelled {
			return nil, ErrEnded
		}
		return f()
	})
}

// control is changeLive for a change of the whole method. If f says so, it is an event.
func (m *poolMethod) control(kind EventKind, f func() (news bool)) error {
	err := m.changeLive(func() ([]Event, error) {
		if f() {
			return []Event{{Kind: kind}}, nil
		}
		return nil, nil
	})
	if err != nil {
		return taskError(m.name, err)
	}
	return nil
}

func (m *poolMethod) Cancel() bool {
	return m.control(EventCancelled, func() bool {
		if waiting := len(m.instances) - len(m.running); waiting > 0 {
			m.task.Hooks.logger().Warn("instances end with the pool that holds them; use the cluster to keep them", "task", m.name, "instances", waiting)
		}
		m.cancelled, m.instances, m.queue = true, nil, nil
		return true
	}) == nil
}

func (m *poolMethod) Done() <-chan struct{} { return m.done }

func (m *poolMethod) Pause(ctx context.Context) error { return m.PauseWithReason(ctx, "") }

func (m *poolMethod) PauseWithReason(_ context.Context, reason string) error {
	return m.control(EventPaused, func() bool { return m.pause.Begin(reason, m.now()) })
}

func (m *poolMethod) Resume(context.Context) error {
	return m.control(EventResumed, func() bool { return m.pause.End(m.now()) })
}

func (m *poolMethod) RunNow(ctx context.Context) error {
	if err := instance.RunAll(ctx, m); err != nil {
		return taskError(m.name, err)
	}
	return nil
}

func (m *poolMethod) Reschedule(context.Context, trigger.Trigger) error {
	return taskError(m.name, instance.ErrNoSchedule)
}

func (*poolMethod) Reset(context.Context) error { return nil }

func (m *poolMethod) Update(_ context.Context, task Task) error {
	if _, ok := task.Trigger.(instance.Method); !ok {
		return taskError(m.name, instance.ErrNoSchedule)
	}
	if err := task.check(); err != nil {
		return taskError(m.name, err)
	}
	return m.control("", func() bool {
		m.task.Run, m.task.Trigger, m.task.Policy, m.rules = task.Run, task.Trigger, task.Policy, m.pool.settingsFor(&task).rules
		return false
	})
}

func (m *poolMethod) Interrupt(context.Context) error {
	if !m.interrupt(ErrInterrupted) {
		return taskError(m.name, ErrNotRunning)
	}
	return nil
}

func (m *poolMethod) interrupt(cause error) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, run := range m.running {
		run.cancel(cause)
	}
	return len(m.running) > 0
}

func (m *poolMethod) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	d, totals := trigger.Describe(m.task.Trigger), &m.summary.Totals
	s := Status{
		Schedule: d, Declared: d, State: State(m.pause.Phase(len(m.running))), Active: len(m.running), PausedAt: m.pause.Since.In(nil), PauseReason: m.pause.Reason,
		LastSuccess: totals.LastSuccess.In(nil), Runs: totals.Runs, Failures: totals.Failures, Dropped: totals.Dropped,
	}
	if s.Runs > 0 {
		s.Last = instanceRecord(m.name, m.summary.Last, nil)
	}
	if m.cancelled {
		s.State = StateCancelled
	} else if m.pause.Since == 0 {
		waiting, failed := m.queue.earliest()
		s.Next, s.Overdue = waiting.In(nil), m.pause.Overdue(waiting, failed, m.owed(), m.now())
	}
	return s
}

// owed gives the most that an instance which is running or failing is overdue. The lock is held.
func (m *poolMethod) owed() (most time.Duration) {
	for _, key := range slices.AppendSeq(slices.Clone(m.summary.Failing), maps.Keys(m.running)) {
		if in := m.instances[key]; in != nil {
			most = max(most, (&plan.Step{State: &in.state.Plan, Totals: &in.state.Totals, Now: m.now()}).Overdue())
		}
	}
	return most
}

func (m *poolMethod) History(context.Context) (records []Record, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.summary.History {
		records = append(records, instanceRecord(m.name, r, nil))
	}
	return records, nil
}

func (m *poolMethod) Running(context.Context) (records []Record, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, run := range m.running {
		records = append(records, Record{Run: run.run, Start: run.turn.Claim.Start.In(nil)})
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Key, b.Key)) })
	return records, nil
}
