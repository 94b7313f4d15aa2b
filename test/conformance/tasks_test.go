package conformance

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// tick is the period of a task that a case waits for. One of an hour never comes round.
	tick   = 250 * time.Millisecond
	second = time.Second
	minute = time.Minute
	hour   = time.Hour
	day    = 24 * hour
)

type (
	task   = scheduling.Task
	policy = scheduling.Policy
	body   = func(context.Context) error
)

var (
	errBroken = errors.New("broken")

	misfireSkip = trigger.OnMisfire(trigger.MisfireSkip)
	misfireOnce = trigger.OnMisfire(trigger.MisfireOnce)
	misfireAll  = trigger.OnMisfire(trigger.MisfireAll)
	misfires    = map[string]trigger.Option{"skip": misfireSkip, "once": misfireOnce, "all": misfireAll}
)

func rate(period time.Duration, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.FixedRate(period, opts...))
}

func delay(d time.Duration, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.FixedDelay(d, opts...))
}

func cron(expr string, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.Cron(expr, append([]trigger.Option{trigger.In(time.UTC)}, opts...)...))
}

func after(d time.Duration) trigger.Trigger { return must(trigger.After(d)) }

func at(instant time.Time) trigger.Trigger { return must(trigger.At(instant)) }

// leapDay is a cron schedule that does not come round during a case.
func leapDay() trigger.Trigger { return cron("0 0 0 29 2 *") }

// hourlyFrom is a rate whose first occurrence is that long after the case began, or before.
func (f *fleet) hourlyFrom(d time.Duration, opts ...trigger.Option) trigger.Trigger {
	return rate(hour, append(opts, trigger.StartAt(f.at(d)))...)
}

func firstOf(t trigger.Trigger) time.Time {
	next, _ := t.Next(trigger.Context{Now: time.Now()})
	return next
}

// everyWhole is a custom trigger that fires at each multiple of itself, and misses none.
type everyWhole time.Duration

func (e everyWhole) Next(c trigger.Context) (time.Time, bool) {
	if c.LastScheduled.IsZero() {
		c.LastScheduled = c.Now
	}
	return c.LastScheduled.Truncate(time.Duration(e)).Add(time.Duration(e)), true
}

func (e everyWhole) String() string { return "every whole " + time.Duration(e).String() }

// onlyAt is a custom trigger that gives these instants.
func onlyAt(instants ...time.Time) trigger.Trigger {
	return trigger.Func(func(c trigger.Context) (time.Time, bool) {
		for _, instant := range instants {
			if instant.After(c.LastScheduled) {
				return instant, true
			}
		}
		return time.Time{}, false
	})
}

func runOf(ctx context.Context) scheduling.Run {
	r, _ := scheduling.RunFrom(ctx)
	return r
}

func succeed(context.Context) error { return nil }

func fail(context.Context) error { return errBroken }

func takes(d time.Duration) body {
	return func(context.Context) error { time.Sleep(d); return nil }
}

// onlyFirst does b in the first call, on whichever replica, and succeeds in the rest.
func onlyFirst(b body) body {
	var called atomic.Bool
	return func(ctx context.Context) error {
		if called.Swap(true) {
			return nil
		}
		return b(ctx)
	}
}

// untilCancelled blocks until the run's context ends, or the case does.
func (f *fleet) untilCancelled(ctx context.Context) error { return f.gate().wait(ctx) }

// A gate holds runs until it is opened, or the case ends.
type gate struct {
	opened <-chan struct{}
	over   <-chan struct{}
	open   func()
}

func (f *fleet) gate() gate {
	opened := make(chan struct{})
	return gate{opened: opened, over: f.Context().Done(), open: sync.OnceFunc(func() { close(opened) })}
}

// wait is a body that succeeds when the gate opens, and fails if it is cancelled first.
func (g gate) wait(ctx context.Context) error {
	select {
	case <-g.opened:
	case <-g.over:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// ignoringContext is a body that only the gate ends.
func (g gate) ignoringContext(ctx context.Context) error { return g.wait(context.WithoutCancel(ctx)) }

// then is a body that does b once the gate has opened.
func (g gate) then(b body) body {
	return func(ctx context.Context) error {
		_ = g.ignoringContext(ctx)
		return b(ctx)
	}
}
