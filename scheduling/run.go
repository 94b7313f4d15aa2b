package scheduling

import (
	"context"
	"log/slog"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// Run identifies one attempt of a task.
type Run struct {
	Name string
	// Scheduled is the logical fire time: the same however late the run starts,
	// and for every attempt. For cron it is in the expression's zone.
	Scheduled time.Time
	// Previous is the occurrence before this one by the schedule, whether or not that ran, so
	// a job's interval is from Previous to Scheduled. For a manual run, or a schedule without
	// fixed times, it is the last occurrence that began. It is zero if there is none, and in a [Record].
	Previous time.Time
	// Attempt counts from 1. Snoozes is how many of the earlier attempts returned [Snooze].
	Attempt, Snoozes int
	// Lateness is how long after it was due the attempt began. Jitter and backoff
	// are not lateness.
	Lateness time.Duration
	// Manual marks a run asked for with [Controller.RunNow].
	Manual bool
	// Backfill marks a run for a backfill, of this task or of one that it follows.
	Backfill bool
	// Shard is which of the occurrence's Shards this run is, from 0. Both are zero for a task
	// without [Policy.Shards].
	Shard, Shards int
	// Key is that of the instance, for a method of [Instances].
	Key string
}

// RunFrom gives the run that ctx belongs to.
func RunFrom(ctx context.Context) (Run, bool) {
	if c := runOf(ctx); c != nil {
		return c.describe(), true
	}
	return Run{}, false
}

// attrs names the run in a log, its task first.
func (r Run) attrs() []slog.Attr {
	attrs := []slog.Attr{slog.String("task", r.Name)}
	if r.Key != "" {
		attrs = append(attrs, slog.String("key", r.Key))
	}
	if r.Shards > 0 {
		attrs = append(attrs, slog.Int("shard", r.Shard))
	}
	if r.Attempt > 0 {
		attrs = append(attrs, slog.Time("scheduled", r.Scheduled), slog.Int("attempt", r.Attempt))
	}
	return attrs
}

type runKey struct{}

// runOf gives nil outside a run.
func runOf(ctx context.Context) *runContext {
	c, _ := ctx.Value(runKey{}).(*runContext)
	return c
}

func labelled(parent context.Context, task string) context.Context {
	return pprof.WithLabels(parent, pprof.Labels("task", task))
}

// runContext is an attempt's context, cancelled when the attempt ends. Each firing allocates one, so
// it is small. Most runs never look at Done, so the cancellable context inside is made on first use.
type runContext struct {
	parent context.Context       // with the task's profile label
	task   *ReschedulingRunnable // nil under Execute, whose parent is an [execution]
	zone   *time.Location
	// The previous occurrence is sought in grid only when someone asks; see [plan.Previous].
	grid                trigger.Trigger
	scheduled, previous plan.Time
	lateness            time.Duration
	attempt, snoozes    int32
	shard, shards       int16
	manual, backfill    bool

	ended atomic.Bool
	live  atomic.Pointer[cancellable]
}

func (c *runContext) describe() Run {
	run := c.identify()
	run.Previous = plan.Previous(c.grid, c.scheduled, c.previous).In(c.zone)
	return run
}

// identify is describe without the search for Previous.
func (c *runContext) identify() Run {
	run := Run{
		Scheduled: c.scheduled.In(c.zone), Attempt: int(c.attempt), Snoozes: int(c.snoozes), Lateness: c.lateness,
		Manual: c.manual, Backfill: c.backfill, Shard: int(c.shard), Shards: int(c.shards),
	}
	if c.task != nil {
		run.Name, run.Key = c.task.name, c.task.key()
	} else {
		e := c.parent.(*execution)
		run.Name, run.Key = e.name, e.key
	}
	return run
}

type cancellable struct {
	context.Context
	cancel context.CancelCauseFunc
	// host is nil until the run asks its runner for one.
	host atomic.Pointer[inside.Memory]
}

func (c *runContext) materialise() *cancellable {
	live := c.live.Load()
	if live == nil {
		live = &cancellable{}
		live.Context, live.cancel = context.WithCancelCause(c.parent)
		if !c.live.CompareAndSwap(nil, live) {
			live.cancel(nil)
			live = c.live.Load()
		}
	}
	if c.ended.Load() {
		live.cancel(nil)
	}
	return live
}

func (c *runContext) interrupt(cause error) { c.materialise().cancel(cause) }

func (c *runContext) end() {
	c.ended.Store(true)
	if live := c.live.Load(); live != nil {
		live.cancel(nil)
	}
}

func (c *runContext) Deadline() (time.Time, bool) { return c.parent.Deadline() }

func (c *runContext) Done() <-chan struct{} { return c.materialise().Done() }

func (c *runContext) Err() error {
	if c.live.Load() == nil && !c.ended.Load() {
		return c.parent.Err()
	}
	return c.materialise().Err()
}

func (c *runContext) Value(key any) any {
	if key == (runKey{}) {
		return c
	}
	if key == (inside.HostKey{}) {
		return nil // A task that this run executes in turn is no part of its work.
	}
	if live := c.live.Load(); live != nil {
		return live.Value(key)
	}
	return c.parent.Value(key)
}

// String keeps fmt from reading the fields while the run changes them.
func (c *runContext) String() string { return "scheduling.Run(" + c.identify().Name + ")" }
