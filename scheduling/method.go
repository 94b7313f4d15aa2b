package scheduling

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/queue"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// A poolMethod is a method of instances on a pool, and its future. It has only what its instances
// have in common. Each of them is a runnable, which the pool queues and runs as it does a task.
type poolMethod struct {
	pool *PoolScheduler
	name string
	// id tells it from the pool's other methods and tasks, whose names need not differ.
	id   string
	done chan struct{}
	// labelled is its task's context, with the profile label.
	labelled context.Context

	// The rest is guarded by the runner's lock.
	task      Task
	settings  *settings
	state     plan.Method
	summary   instance.Summary
	instances map[string]*ReschedulingRunnable
	outlooks  outlooks
	// lines have the instances that are due, inLine in all. Those that wait for no limit are in turns.
	lines  map[lineKey]*line
	turns  queue.Heap[*line]
	inLine int
	// regrouping is not zero while some may be in the lines of an earlier groupBy. None begins then.
	regrouping int
	// workers counts those that its instances hold.
	workers int
	// servedAt is when one last gave a worker back.
	servedAt plan.Time
	// failed counts its instances that have failed for good, and timed those that wait for a time or are due.
	failed, timed int
	cancelled     bool
}

var _ interface {
	Controller
	instance.Set
} = (*poolMethod)(nil)

func (p *PoolScheduler) scheduleMethod(task Task) (Future, error) {
	if err := task.Validate(); err != nil {
		return nil, err
	}
	m := &poolMethod{
		pool: p, name: task.Name, done: make(chan struct{}),
		task: task, settings: p.settingsFor(&task), instances: map[string]*ReschedulingRunnable{}, lines: map[lineKey]*line{},
	}
	m.labelled = labelled(m.settings.parent, m.name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, shutdownError(task.Name)
	}
	p.runnables++
	m.id = strconv.FormatUint(p.runnables, 10)
	p.methods = append(p.methods, m)
	return m, nil
}

// control changes a method that is live, and reports the event that change gives, if any.
func (m *poolMethod) control(change func(now plan.Time) EventKind) error {
	p := m.pool
	p.mu.Lock()
	if m.cancelled {
		p.mu.Unlock()
		return taskError(m.name, ErrEnded)
	}
	now := p.now()
	kind, settings := change(now.wall), m.settings
	p.attend(now)
	p.mu.Unlock()
	if kind != "" {
		isolate(func() { p.report(m.name, settings, Event{Kind: kind}) })
	}
	return nil
}

func (m *poolMethod) Pause(ctx context.Context) error { return m.PauseWithReason(ctx, "") }

func (m *poolMethod) PauseWithReason(_ context.Context, reason string) error {
	return m.control(func(now plan.Time) EventKind {
		if m.state.Pause(reason, now) {
			return EventPaused
		}
		return ""
	})
}

func (m *poolMethod) Resume(context.Context) error {
	return m.control(func(now plan.Time) EventKind {
		if m.state.Resume(now) {
			return EventResumed
		}
		return ""
	})
}

func (m *poolMethod) ResumeAndCatchUp(context.Context) error {
	return m.control(func(plan.Time) EventKind {
		if m.state.ResumeAndCatchUp() {
			return EventResumed
		}
		return ""
	})
}

func (m *poolMethod) Reschedule(context.Context, trigger.Trigger) error {
	return taskError(m.name, instance.ErrNoSchedule)
}

func (*poolMethod) Reset(context.Context) error { return nil }

func (m *poolMethod) Update(ctx context.Context, task Task) error {
	if task.Instances == nil {
		return taskError(m.name, instance.ErrNoSchedule)
	}
	if err := task.check(); err != nil {
		return taskError(m.name, err)
	}
	var onCalendars []string
	regrouped := false
	err := m.control(func(plan.Time) EventKind {
		regrouped = task.Instances.GroupBy != m.task.Instances.GroupBy
		if regrouped {
			m.regrouping++
		}
		m.wakeLines()
		m.task.Run, m.task.Policy, m.task.Instances = task.Run, task.Policy, task.Instances
		m.settings = m.pool.settingsFor(&m.task)
		for _, r := range m.instances {
			r.run, r.settings = m.task.Run, m.settings
			if r.callsUser {
				onCalendars = append(onCalendars, r.key())
			}
		}
		return ""
	})
	if regrouped {
		m.regroup()
	}
	for _, key := range onCalendars { // Their calendars may have changed.
		if failure := m.EditInstance(ctx, key, func(s *plan.Step) error { s.Recheck(); return nil }); !errors.Is(failure, ErrNoInstance) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}

func (m *poolMethod) RunNow(context.Context) error { return taskError(m.name, instance.ErrRunAll) }

func (m *poolMethod) Retry(context.Context) error { return taskError(m.name, instance.ErrRetryAll) }

func (m *poolMethod) Backfill(context.Context, []time.Time) error {
	return taskError(m.name, instance.ErrBackfillAll)
}

func (m *poolMethod) CancelBackfill(ctx context.Context) error { return m.Backfill(ctx, nil) }

func (m *poolMethod) BatchState(ctx context.Context) (*plan.State, error) {
	return nil, m.Backfill(ctx, nil)
}

func (m *poolMethod) Interrupt(context.Context) error {
	if !m.pool.interrupt(m.has, ErrInterrupted) {
		return taskError(m.name, ErrNotRunning)
	}
	return nil
}

// has reports that r is one of its instances. The lock is held.
func (m *poolMethod) has(r *ReschedulingRunnable) bool { return r.method() == m }

func (m *poolMethod) Cancel() bool {
	m.pool.mu.Lock()
	if m.cancelled {
		m.pool.mu.Unlock()
		return false
	}
	report := m.cancel()
	m.pool.mu.Unlock()
	report()
	return true
}

// cancel ends every instance. It is called with the lock, and what it gives is called without.
func (m *poolMethod) cancel() (report func()) {
	m.cancelled = true
	lost, settings := 0, m.settings
	for _, r := range m.instances {
		if r.exists() && r.active() == 0 {
			lost++
		}
		r.cancelled = true
		r.changed()
	}
	m.closeIfOver()
	return func() {
		if lost > 0 {
			settings.hooks.logger().Warn("instances end with the pool that holds them; use the cluster to keep them", "task", m.name, "instances", lost)
		}
		m.pool.report(m.name, settings, Event{Kind: EventCancelled})
	}
}

func (m *poolMethod) closeIfOver() {
	if m.cancelled && len(m.instances) == 0 && !drain.Closed(m.done) {
		close(m.done)
		m.pool.methods = without(m.pool.methods, m)
	}
}

func (m *poolMethod) Done() <-chan struct{} { return m.done }

func (m *poolMethod) Status() Status {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	now := m.pool.now().wall
	next, owedSince := m.outlooks.earliest(now)
	running := m.running()
	s := convert.MethodStatus(m.name, &m.state, &m.summary, len(running), m.cancelled)
	s.Limited = m.limitWait(m.pool.now())
	if len(running) > 0 {
		s.RunningSince = running[0].Start
	}
	if !m.cancelled && !m.state.Paused() {
		s.Next, s.Overdue = next.In(nil), m.state.Overdue(owedSince, now)
	}
	return s
}

func (m *poolMethod) History(context.Context) ([]Record, error) {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	return convert.MethodHistory(m.name, &m.summary), nil
}

func (m *poolMethod) Running(context.Context) ([]Record, error) {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	return m.running(), nil
}

// running gives the runs in flight, oldest first. The lock is held.
func (m *poolMethod) running() []Record { return m.pool.records(m.has) }
