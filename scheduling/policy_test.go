package scheduling_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestMaxLatenessDropsAndReports(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.add("hog", after(0), takes(5*second))
		future := r.addWith(scheduling.Policy{MaxLateness: 2 * second}, "fresh", rate(10*second), nothing)
		r.until(10)
		assert.Equal(r, []float64{10}, r.startsOf("fresh"))
		dropped := must(future.History(r.Context()))[0]
		assert.Equal(r, scheduling.OutcomeDropped, dropped.Outcome)
		assert.Equal(r, scheduling.DropLate, dropped.Reason)
		assert.Equal(r, 5*second, dropped.Lateness)
		assert.Len(r, r.eventsOf(scheduling.EventDropped), 1)
	})
}

func TestOverlapIsBoundedByThePool(t *testing.T) {
	inBubble(t, func(r *rig) {
		future := r.addWith(scheduling.Policy{AllowOverlap: true}, "wide", rate(second), takes(4500*time.Millisecond))
		r.until(5)
		assert.Equal(r, []float64{0, 1, 2, 4.5}, r.startsOf("wide"))
		assert.Equal(r, 3, future.Status().Active)
	}, scheduling.WithPoolSize(3))
}

func TestRetriesBackOffAndHoldNoWorker(t *testing.T) {
	inBubble(t, func(r *rig) {
		future := r.addWith(scheduling.Policy{Retries: 3, Backoff: 2 * second}, "flaky", rate(time.Minute), fails)
		r.add("other", rate(second), nothing)
		r.until(3)
		assert.Equal(r, scheduling.StateRetrying, future.Status().State)
		r.until(60)
		assert.Equal(r, []float64{0, 2, 6, 14, 60}, r.startsOf("flaky"))
		assert.Len(r, r.startsOf("other"), 61)
		for i, run := range r.runsOf("flaky")[:4] {
			assert.Equal(r, i+1, run.Attempt)
			assert.WithinDuration(r, r.began, run.Scheduled, 0)
		}
	})
}

type key struct{}

func TestMiddlewareWrapsARunAndChangesItsContext(t *testing.T) {
	var trace []string
	named := func(name string) scheduling.Middleware {
		return func(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
			trace = append(trace, name+" before "+run.Name)
			err := next(context.WithValue(ctx, key{}, name))
			trace = append(trace, fmt.Sprint(name, " after ", err))
			return err
		}
	}
	inBubble(t, func(r *rig) {
		task := r.task("job", after(0), func(ctx context.Context, _ int) error {
			label, _ := pprof.Label(ctx, "task")
			trace = append(trace, fmt.Sprint("run sees ", ctx.Value(key{}), ", labelled ", label))
			panic("boom")
		})
		task.Hooks = &scheduling.Hooks{Middleware: []scheduling.Middleware{named("inner")}}
		<-must(r.pool.Schedule(task)).Done()
	}, scheduling.WithMiddleware(named("outer")))
	assert.Equal(t, []string{
		"outer before job", "inner before job", "run sees inner, labelled job", "inner after panic: boom", "outer after panic: boom",
	}, trace)
}

func TestABrokenHookKillsNoWorker(t *testing.T) {
	for _, misbehave := range []func(){func() { panic("hook") }, runtime.Goexit} {
		inBubble(t, func(r *rig) {
			future := r.addWith(scheduling.Policy{Retries: 1}, "job", rate(2*second), fails)
			r.until(4)
			assert.Equal(r, []float64{0, 1, 2, 3, 4}, r.startsOf("job"))
			assert.EqualValues(r, 5, future.Status().Failures)
		}, scheduling.WithErrorHandler(func(context.Context, scheduling.Run, error) { misbehave() }),
			scheduling.WithObserver(func(e scheduling.Event) {
				if e.Kind == scheduling.EventRetrying {
					misbehave()
				}
			}))
	}
}

func TestExecuteMakesOneAttemptByTheSameRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var heard error
		task := r.task("job", after(0), untilCancelled)
		task.Policy = scheduling.Policy{Timeout: second, MaxLateness: time.Minute}
		task.Hooks = &scheduling.Hooks{ErrorHandler: func(_ context.Context, _ scheduling.Run, err error) { heard = err }}

		record := task.Execute(t.Context(), scheduling.Run{Scheduled: r.began, Attempt: 2, Lateness: time.Hour})
		assert.Equal(t, scheduling.OutcomeTimedOut, record.Outcome)
		assert.True(t, record.Retryable() && errors.Is(heard, context.DeadlineExceeded))
		assert.Equal(t, record.Run, r.runsOf("job")[0])

		record = task.Execute(t.Context(), scheduling.Run{Scheduled: r.began, Attempt: 1, Lateness: time.Hour})
		assert.Equal(t, scheduling.DropLate, record.Reason)
		assert.Len(t, r.runsOf("job"), 1)

		rerun := task.Execute(t.Context(), scheduling.Run{Scheduled: r.began, Attempt: 2, Manual: true})
		assert.Equal(t, []any{2, true}, []any{rerun.Attempt, rerun.Manual})
	})
}

func TestAPanicIsRetryableUnlessTheRunWasToldToStop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	task := scheduling.Task{
		Run:   func(context.Context) error { panic("boom") },
		Hooks: &scheduling.Hooks{ErrorHandler: func(context.Context, scheduling.Run, error) {}},
	}
	assert.True(t, task.Execute(ctx, scheduling.Run{}).Retryable())
	cancel()
	record := task.Execute(ctx, scheduling.Run{})
	assert.False(t, record.Retryable())
	assert.Equal(t, scheduling.OutcomePanicked, record.Outcome)
	assert.ErrorAs(t, record.Err, new(*scheduling.PanicError))
}

func TestJitterMayFillTheGapThatEveryLeaves(t *testing.T) {
	thinned := must(trigger.Cron("@daily", trigger.Every(10, trigger.Day), trigger.StartAt(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))))
	task := scheduling.Task{Run: func(context.Context) error { return nil }, Trigger: thinned}
	task.Jitter = 2 * 24 * time.Hour
	require.NoError(t, task.Validate())
	task.Jitter = 11 * 24 * time.Hour
	assert.ErrorContains(t, task.Validate(), "240h0m0s between")
}
