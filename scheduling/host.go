package scheduling

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/trigger"
)

// contextBatch run contexts are allocated together, to spare the allocator.
const contextBatch = 10

// A host is what runnables share: a pool's tasks have one, a lone runnable its
// own. Its lock guards their state too, so that a firing takes one lock, once.
// No trigger, hook or task is called under it.
type host struct {
	mu         sync.Mutex
	clock      clock
	dispatcher dispatcher
	flights    []flight
	contexts   []runContext
	unprepared int // queued tasks that have yet to be readied for a first run

	history      int
	historyGiven bool
	crowded      bool // it has more than roomyPool tasks waiting
	hooks        Hooks
	// recent lets tasks with the same policy and hooks share one rules value.
	recent atomic.Pointer[rules]
}

// A dispatcher finds out when runnables are due. It is called under the host's lock.
type dispatcher interface {
	// requeue follows a change in when r is due, or whether it is.
	requeue(r *ReschedulingRunnable)
	// rewind follows a step back of the wall clock.
	rewind(now instant)
}

// A flight is a turn in progress. Its ctx is nil if it only asks the trigger.
type flight struct {
	task *ReschedulingRunnable
	ctx  *runContext
}

type rules struct {
	Policy
	hooks *Hooks // the host's and the task's together
	own   *Hooks // the task's
}

func (r *rules) with(t trigger.Trigger) plan.Rules {
	return plan.Rules{Trigger: t, Jitter: r.Jitter, Retries: r.Retries, Backoff: r.Backoff}
}

func (h *host) init(c config, d dispatcher) {
	h.clock, h.dispatcher, h.history, h.hooks = newClock(c.wall), d, c.history, c.hooks
	h.historyGiven = c.historyGiven
	h.recent.Store(&rules{hooks: &h.hooks})
}

// roomy reports that every task may have a history, not only those that need one.
func (h *host) roomy() bool { return h.historyGiven || !h.crowded }

// now reads the clocks. The lock is held.
func (h *host) now() instant {
	now := h.clock.read()
	h.observe(now)
	return now
}

func (h *host) observe(now instant) {
	if h.clock.observe(now) {
		h.dispatcher.rewind(now)
	}
}

func (h *host) rulesFor(policy Policy, own *Hooks) *rules {
	recent := h.recent.Load()
	if recent.Policy == policy && recent.own == own {
		return recent
	}
	made := &rules{Policy: policy, hooks: recent.hooks, own: own}
	if recent.own != own {
		made.hooks = h.hooks.with(cmp.Or(own, &Hooks{}))
	}
	h.recent.Store(made)
	return made
}

func (h *host) newContext() *runContext {
	if len(h.contexts) == 0 {
		h.contexts = make([]runContext, contextBatch)
	}
	ctx := &h.contexts[0]
	h.contexts = h.contexts[1:]
	return ctx
}

// adopt makes a task's runnable and finds its first occurrence, as of now.
// The lock is not held.
func (h *host) adopt(task *Task, now instant) (*ReschedulingRunnable, error) {
	if err := task.check(); err != nil {
		return nil, taskError(task.Name, err)
	}
	r := &ReschedulingRunnable{
		name: task.Name, run: task.Run, trigger: task.Trigger, parent: task.Context,
		host: h, rules: h.rulesFor(task.Policy, task.Hooks), kind: kindOf(task.Trigger),
	}
	if r.parent == nil {
		r.parent = context.Background()
	}
	f := frame{wall: r.kind.onWallClock(), zone: time.Local}
	if !f.wall {
		f.shift = now.wall - now.steady
		if f.shift < minStep && f.shift > -minStep {
			f.shift = 0
		}
	}
	var first plan.Cursor
	if err := first.Ask(r.rules.with(r.trigger), f.time(f.now(now))); err != nil {
		return nil, taskError(task.Name, err)
	}
	r.occurrence = pendingOf(&first, f)
	if first.Ended() {
		r.rules.hooks.logger().WarnContext(r.parent, "scheduled task will never run: its trigger gave no first time", "task", r.name)
		r.reporter().report(Event{Kind: EventFinished})
	}
	return r, nil
}

// A kind is a trigger's family, in one byte.
type kind uint8

const (
	kindRate kind = iota
	kindDelay
	kindAfter
	kindAt
	kindCron
	kindCustom
)

func (k kind) onWallClock() bool { return k >= kindAt }

func kindOf(t trigger.Trigger) kind {
	switch d := trigger.Describe(t); d.Kind {
	case trigger.KindFixedRate:
		return kindRate
	case trigger.KindFixedDelay:
		return kindDelay
	case trigger.KindOneTime:
		if d.At.IsZero() {
			return kindAfter
		}
		return kindAt
	case trigger.KindCron:
		return kindCron
	default:
		return kindCustom
	}
}

// A reporter is what it takes to tell of a task's events once the lock is released.
type reporter struct {
	name  string
	ctx   context.Context
	hooks *Hooks
	clock *clock
}

func (r *ReschedulingRunnable) reporter() reporter { return r.reporterWith(r.rules) }

func (r *ReschedulingRunnable) reporterWith(rules *rules) reporter {
	return reporter{name: r.name, ctx: r.parent, hooks: rules.hooks, clock: &r.host.clock}
}

func (p reporter) report(e Event) {
	if len(p.hooks.Observers) == 0 && e.Kind != EventError && e.Reason != DropLate {
		return
	}
	e.Task, e.Time = p.name, time.Unix(0, p.clock.read().wall)
	p.hooks.report(p.ctx, e)
}

// planned tells what came of moving a cursor.
func (p reporter) planned(missed plan.Missed, reason DropReason, err error) {
	if missed.Count > 0 {
		p.report(Event{Kind: EventDropped, Scheduled: missed.First, Reason: reason, Count: missed.Count})
	}
	if err != nil {
		p.report(Event{Kind: EventError, Err: err})
	}
}
