package otel_test

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/springtime/springtime/contrib/springotel"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestOutcomes(t *testing.T) {
	block := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		run     func(context.Context) error
		timeout time.Duration
		outcome scheduling.Outcome
		message string
		seconds float64
	}{
		"success":     {run: takes(2 * time.Second), outcome: "succeeded", seconds: 2},
		"error":       {run: func(context.Context) error { return errors.New("disk \xff full") }, outcome: "failed", message: "disk \uFFFD full"},
		"nil pointer": {run: func(context.Context) error { return (*fs.PathError)(nil) }, outcome: "failed", message: "<nil>"},
		"panic":       {run: func(context.Context) error { panic("oops") }, outcome: "panicked", message: "panic: oops"},
		"goexit":      {run: func(context.Context) error { runtime.Goexit(); return nil }, outcome: "panicked", message: "Goexit"},
		"timeout":     {run: block, timeout: 3 * time.Second, outcome: "timedOut", message: "deadline", seconds: 3},
		"interrupt":   {run: block, outcome: "interrupted", message: "canceled", seconds: 5},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := start(t, registrar.OneTimeTask{Name: "Reports.Nightly", Run: c.run, Policy: scheduling.Policy{Timeout: c.timeout}})
				pass(5 * time.Second)
				if c.outcome == scheduling.OutcomeInterrupted {
					require.NoError(t, a.Registrar().Interrupt(t.Context(), "Reports.Nightly"))
					synctest.Wait()
				}
				assert.Equal(t, c.outcome, a.Registrar().Tasks()[0].Status.Last.Outcome, "the core's own verdict")

				verdict, code := "exception="+string(c.outcome)+",outcome=ERROR", codes.Error
				if c.outcome == scheduling.OutcomeSucceeded {
					verdict, code = "exception=none,outcome=SUCCESS", codes.Unset
				}
				attrs := "code.function=Nightly,code.namespace=Reports," + verdict + ",task=Reports.Nightly"
				assert.Equal(t, map[string]float64{attrs: c.seconds}, a.metric("tasks.scheduled.execution"))

				require.Len(t, a.spans.Ended(), 1)
				span := a.spans.Ended()[0]
				assert.Equal(t, "task Reports.Nightly", span.Name())
				assert.Equal(t, code, span.Status().Code)
				assert.Contains(t, span.Status().Description, c.message)
				assert.Contains(t, text(span.Attributes()...), attrs)
				if name == "panic" {
					assert.Contains(t, text(span.Events()[0].Attributes...), "runs_test.go")
				}
			})
		})
	}
}

func TestEachAttemptIsATraceOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inTask, inMiddleware []trace.SpanContext
		a := newApp(t, &configurer{func(r *registrar.ScheduledTaskRegistrar) error {
			return r.Use(func(ctx context.Context, _ scheduling.Run, next func(context.Context) error) error {
				inMiddleware = append(inMiddleware, trace.SpanContextFromContext(ctx))
				return next(ctx)
			})
		}})
		require.NoError(t, a.Registrar().Add(registrar.CronTask{
			Name: "sync", Expression: "TZ=Asia/Tokyo 0 0 10 * * *", Policy: scheduling.Policy{Retries: 1},
			Run: func(ctx context.Context) error {
				inTask = append(inTask, trace.SpanContextFromContext(ctx))
				return errors.New("not yet")
			},
		}))
		ctx, startup := a.tracers.Tracer("app").Start(t.Context(), "startup")
		defer startup.End()
		require.NoError(t, a.Start(ctx))
		pass(2 * time.Hour)

		spans := a.spans.Ended()
		require.Len(t, spans, 2)
		assert.Equal(t, []trace.SpanContext{spans[0].SpanContext(), spans[1].SpanContext()}, inTask)
		assert.Equal(t, inTask, inMiddleware)
		assert.False(t, spans[0].Parent().IsValid())
		assert.Equal(t, "code.function=sync,code.namespace=,exception=failed,outcome=ERROR,task=sync,task.attempt=2,"+
			"task.lateness=0,task.manual=false,task.scheduled=2000-01-01T10:00:00+09:00", text(spans[1].Attributes()...))
	})
}

func TestLatenessAndDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t,
			registrar.CronTask{Name: "slow", Expression: "*/10 * * * * *", Run: takes(35 * time.Second)},
			registrar.OneTimeTask{Name: "patient", Delay: 15 * time.Second, Run: takes(0)},
			registrar.OneTimeTask{Name: "hasty", Delay: 15 * time.Second, Run: takes(0), Policy: scheduling.Policy{MaxLateness: time.Second}},
		)
		pass(46 * time.Second)
		assert.Equal(t, map[string]float64{"task=slow": 0, "task=patient": 30}, a.metric("tasks.scheduled.lateness"))
		assert.Equal(t, map[string]float64{"reason=misfire,task=slow": 3, "reason=maxLateness,task=hasty": 1}, a.metric("tasks.scheduled.dropped"))
	})
}

func TestMistakes(t *testing.T) {
	for message, option := range map[string]springotel.Option{
		"WithTracerProvider was given nil": springotel.WithTracerProvider(nil),
		"WithMeterProvider was given nil":  springotel.WithMeterProvider(nil),
	} {
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(springotel.New(option)))
		assert.ErrorContains(t, pp.Start(t.Context()), message)
	}
	assert.ErrorContains(t, start(t).Register(springotel.New()), "after Start")
}
