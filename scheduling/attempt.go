package scheduling

import (
	"context"
	"fmt"
	"runtime/pprof"
	"time"

	"github.com/springtime/springtime/internal/engine/ctxjoin"
	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/plan"
)

// Execute makes one attempt now and waits for it, by the same rules as a
// [ReschedulingRunnable]: maxLateness, middleware, timeout, recovery and the
// error handler. It is for schedulers that keep the schedule outside the process.
// Fill in run's Scheduled, Attempt and Lateness; the name is the task's.
//
// If the task snoozes, the record's Err is the one to give to [Snoozed]. [Checkpoint] and [Complete] are refused.
func (t Task) Execute(ctx context.Context, run Run) Record {
	e := &execution{name: t.Name, key: run.Key, hooks: t.Hooks}
	if e.hooks == nil {
		e.hooks = &Hooks{}
	}
	e.host, _ = ctx.Value(inside.HostKey{}).(inside.Host)
	if e.host == nil {
		e.host = &inside.Bare{Scheduler: "a scheduler that calls Execute"}
	}
	if t.Context != nil {
		var release func()
		ctx, release = ctxjoin.Join(ctx, t.Context)
		defer release()
	}
	e.Context = labelled(ctx, t.Name)
	runCtx := &runContext{
		parent: e, zone: run.Scheduled.Location(), scheduled: plan.TimeOf(run.Scheduled), previous: plan.TimeOf(run.Previous), lateness: run.Lateness,
		attempt: int32(max(run.Attempt, 1)), snoozes: int32(run.Snoozes), shard: int16(run.Shard), shards: int16(run.Shards),
		manual: run.Manual, backfill: run.Backfill,
	}
	run, start := runCtx.identify(), time.Now()
	// An occurrence in shards has begun with its first, so the others are not dropped.
	if t.MaxLateness > 0 && run.Lateness > t.MaxLateness && run.Attempt == 1 && !run.Manual && run.Shards == 0 && !run.Backfill {
		t.Report(Event{Kind: EventDropped, Scheduled: run.Scheduled, Reason: DropLate, Count: 1})
		return Record{Run: run, Start: start, Outcome: OutcomeDropped, Reason: DropLate, Count: 1}
	}
	a := attempt{fn: t.Run, hooks: e.hooks, timeout: t.Timeout, ctx: runCtx}
	var duration time.Duration
	isolate(func() {
		defer a.report()
		defer func() { duration = time.Since(start) }()
		a.perform()
	})
	if a.cancelled && a.outcome == OutcomePanicked {
		a.err = Permanent(a.err) // so that Retryable knows that it was told to stop
	}
	return Record{Run: run, Start: start, Duration: duration, Outcome: a.outcome, Err: a.err}
}

// An execution is the parent of the context of an attempt that Execute makes. It has what a runner would know.
type execution struct {
	context.Context
	name, key string
	hooks     *Hooks
	host      inside.Host
}

// isolate spares the caller's goroutine a runtime.Goexit and the profile label.
func isolate(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// An attempt is one call of a task. Its result is in fields, where deferred code
// finds it after a runtime.Goexit.
type attempt struct {
	fn      func(context.Context) error
	hooks   *Hooks
	timeout time.Duration
	ctx     *runContext

	outcome Outcome
	err     error
	// cancelled is set if it failed after its context was cancelled, its timeout aside.
	cancelled bool
}

func (a *attempt) perform() {
	pprof.SetGoroutineLabels(a.ctx.parent)
	var ctx context.Context = a.ctx
	if a.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, a.timeout)
		defer cancel()
	}
	returned := false
	defer func() {
		if !returned {
			a.err = newPanicError(recover())
		}
		a.classify(ctx)
		a.ctx.end()
	}()
	if len(a.hooks.Middleware) == 0 {
		a.err = a.fn(ctx)
	} else {
		a.err = through(ctx, a.hooks.Middleware, a.ctx.describe(), a.fn)
	}
	returned = true
}

func through(ctx context.Context, chain []Middleware, run Run, fn func(context.Context) error) (err error) {
	if len(chain) > 0 {
		return chain[0](ctx, run, func(ctx context.Context) error { return through(ctx, chain[1:], run, fn) })
	}
	defer func() {
		if p := recover(); p != nil {
			err = newPanicError(p)
		}
	}()
	return fn(ctx)
}

func (a *attempt) classify(ctx context.Context) {
	a.cancelled = a.err != nil && a.ctx.Err() != nil
	switch {
	case a.err == nil:
		a.outcome = OutcomeSucceeded
	case isPanic(a.err):
		a.outcome = OutcomePanicked
	case wraps[snoozeError](a.err):
		a.outcome, a.cancelled = OutcomeSnoozed, false
	case a.cancelled:
		a.outcome = OutcomeInterrupted
	case ctx.Err() != nil:
		a.outcome = OutcomeTimedOut
		a.err = fmt.Errorf("timed out after %v: %w", a.timeout, a.err)
	default:
		a.outcome = OutcomeFailed
	}
}

func (a *attempt) report() {
	if a.err != nil && a.outcome != OutcomeSnoozed {
		a.hooks.handle(a.ctx, a.ctx.describe(), a.err)
	}
}
