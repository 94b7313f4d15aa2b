package scheduling

import (
	"context"
	"sync/atomic"
	"time"
)

// Run identifies one attempt of a task.
type Run struct {
	Name string
	// Scheduled is the logical fire time: the same however late the run starts,
	// and for every attempt. For cron it is in the expression's zone.
	Scheduled time.Time
	// Attempt counts from 1.
	Attempt int
	// Lateness is how long after it was due the attempt began. Jitter and backoff
	// are not lateness.
	Lateness time.Duration
	// Manual marks a run asked for with [Controller.RunNow].
	Manual bool
}

// RunFrom gives the run that ctx belongs to.
func RunFrom(ctx context.Context) (Run, bool) {
	if c, ok := ctx.Value(runKey{}).(*runContext); ok {
		return c.describe(), true
	}
	return Run{}, false
}

type runKey struct{}

// runContext is an attempt's context, cancelled when the attempt ends. Most runs
// never look at Done, so the cancellable context inside is made on first use.
type runContext struct {
	task      *ReschedulingRunnable // for its name and parent context
	scheduled int64
	zone      *time.Location
	lateness  time.Duration
	live      atomic.Pointer[cancellable]
	attempt   int32 // 0 for a manual run
	ended     atomic.Bool
}

func (c *runContext) manual() bool { return c.attempt == 0 }

func (c *runContext) describe() Run {
	return Run{
		Name: c.task.name, Scheduled: frame{zone: c.zone}.time(c.scheduled),
		Attempt: max(int(c.attempt), 1), Lateness: c.lateness, Manual: c.manual(),
	}
}

type cancellable struct {
	context.Context
	cancel context.CancelCauseFunc
}

func (c *runContext) materialise() *cancellable {
	live := c.live.Load()
	if live == nil {
		live = &cancellable{}
		live.Context, live.cancel = context.WithCancelCause(c.task.parent)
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

func (c *runContext) Deadline() (time.Time, bool) { return c.task.parent.Deadline() }

func (c *runContext) Done() <-chan struct{} { return c.materialise().Done() }

func (c *runContext) Err() error {
	if c.live.Load() == nil && !c.ended.Load() {
		return c.task.parent.Err()
	}
	return c.materialise().Err()
}

func (c *runContext) Value(key any) any {
	if key == (runKey{}) {
		return c
	}
	if live := c.live.Load(); live != nil {
		return live.Value(key)
	}
	return c.task.parent.Value(key)
}

// String keeps fmt from reading the fields while the run changes them.
func (c *runContext) String() string { return "scheduling.Run(" + c.task.name + ")" }
