package scheduling_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const second = time.Second

var errBroken = errors.New("broken")

// A rig is a pool in virtual time, and all that it did.
type rig struct {
	*testing.T
	pool  *scheduling.PoolScheduler
	began time.Time

	mu     sync.Mutex
	starts map[string][]float64 // seconds since began
	runs   map[string][]scheduling.Run
	events []scheduling.Event
	log    strings.Builder
}

func inBubble(t *testing.T, test func(*rig), opts ...scheduling.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.start(opts...)
		test(r)
	})
}

func newRig(t *testing.T) *rig {
	return &rig{T: t, began: time.Now(), starts: map[string][]float64{}, runs: map[string][]scheduling.Run{}}
}

func (r *rig) start(opts ...scheduling.Option) {
	observe := func(e scheduling.Event) { r.locked(func() { r.events = append(r.events, e) }) }
	opts = append(opts, scheduling.WithLogger(slog.New(slog.NewTextHandler(r, nil))), scheduling.WithObserver(observe))
	r.pool = must(scheduling.NewPoolScheduler(opts...))
	r.Cleanup(func() { _ = r.pool.Shutdown(context.Background()) })
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) Write(p []byte) (n int, err error) {
	r.locked(func() { n, err = r.log.Write(p) })
	return n, err
}

func (r *rig) logged() (text string) {
	r.locked(func() { text = r.log.String() })
	return text
}

// A body is a task's work; n counts its calls from 1.
type body func(ctx context.Context, n int) error

func nothing(context.Context, int) error { return nil }

func fails(context.Context, int) error { return errBroken }

func takes(d time.Duration) body {
	return func(context.Context, int) error { time.Sleep(d); return nil }
}

func untilCancelled(ctx context.Context, _ int) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func onlyFirst(b body) body {
	return func(ctx context.Context, n int) error {
		if n > 1 {
			return nil
		}
		return b(ctx, n)
	}
}

func (r *rig) task(name string, t trigger.Trigger, b body) scheduling.Task {
	return scheduling.Task{Name: name, Trigger: t, Run: func(ctx context.Context) error {
		run, _ := scheduling.RunFrom(ctx)
		n := 0
		r.locked(func() {
			r.starts[name] = append(r.starts[name], time.Since(r.began).Seconds())
			r.runs[name] = append(r.runs[name], run)
			n = len(r.runs[name])
		})
		return b(ctx, n)
	}}
}

func (r *rig) add(name string, t trigger.Trigger, b body) scheduling.Controller {
	return r.addWith(scheduling.Policy{}, name, t, b)
}

func (r *rig) addWith(policy scheduling.Policy, name string, t trigger.Trigger, b body) scheduling.Controller {
	task := r.task(name, t, b)
	task.Policy = policy
	future, err := r.pool.Schedule(task)
	require.NoError(r, err)
	return future.(scheduling.Controller)
}

// until lets time pass up to a second of the test, and what is then due happen.
func (r *rig) until(seconds float64) {
	time.Sleep(time.Until(r.began.Add(time.Duration(seconds * float64(second)))))
	synctest.Wait()
}

func (r *rig) startsOf(name string) (starts []float64) {
	r.locked(func() { starts = slices.Clone(r.starts[name]) })
	return starts
}

func (r *rig) runsOf(name string) (runs []scheduling.Run) {
	r.locked(func() { runs = slices.Clone(r.runs[name]) })
	return runs
}

func (r *rig) eventsOf(kind scheduling.EventKind) (events []scheduling.Event) {
	r.locked(func() {
		events = slices.DeleteFunc(slices.Clone(r.events), func(e scheduling.Event) bool { return e.Kind != kind })
	})
	return events
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func rate(d time.Duration, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.FixedRate(d, opts...))
}

func delay(d time.Duration, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.FixedDelay(d, opts...))
}

func cron(expr string, opts ...trigger.Option) trigger.Trigger {
	return must(trigger.Cron(expr, append(opts, trigger.In(time.UTC))...))
}

func after(d time.Duration) trigger.Trigger { return must(trigger.After(d)) }

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
