package springotel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/springtime/springtime/scheduling"
)

// runs records attempts, and the occurrences that had none.
type runs struct {
	tracer             trace.Tracer
	duration, lateness metric.Float64Histogram
	dropped, failed    metric.Int64Counter
}

func newRuns(tracer trace.Tracer, meter metric.Meter) (*runs, error) {
	// The SDK's default buckets suit milliseconds, and tasks may take hours.
	seconds := metric.WithExplicitBucketBoundaries(.005, .025, .1, .5, 1, 5, 15, 60, 300, 900, 3600, 14400)
	r := &runs{tracer: tracer}
	var errs [4]error
	r.duration, errs[0] = meter.Float64Histogram("tasks.scheduled.execution", metric.WithUnit("s"), seconds,
		metric.WithDescription("How long an attempt of a scheduled task took."))
	r.lateness, errs[1] = meter.Float64Histogram("tasks.scheduled.lateness", metric.WithUnit("s"), seconds,
		metric.WithDescription("How long after it was due an attempt began."))
	r.dropped, errs[2] = meter.Int64Counter("tasks.scheduled.dropped", metric.WithUnit("{occurrence}"),
		metric.WithDescription("Occurrences that never ran."))
	r.failed, errs[3] = meter.Int64Counter("tasks.scheduled.failed", metric.WithUnit("{occurrence}"),
		metric.WithDescription("Occurrences that have failed for good."))
	return r, errors.Join(errs[:]...)
}

func (r *runs) count(e scheduling.Event) {
	switch e.Kind {
	case scheduling.EventFailed:
		r.failed.Add(context.Background(), 1, metric.WithAttributes(taskKey.String(e.Task)))
	case scheduling.EventDropped:
		r.dropped.Add(context.Background(), int64(e.Count),
			metric.WithAttributes(taskKey.String(e.Task), attribute.String("reason", string(e.Reason))))
	}
}

// partOf says what a run is a part of. It is for spans alone, since metrics by key or by shard
// would have no bound.
func partOf(run scheduling.Run) (attrs []attribute.KeyValue) {
	if run.Key != "" {
		attrs = append(attrs, attribute.String("task.key", run.Key))
	}
	if run.Shards > 0 {
		attrs = append(attrs, attribute.Int("task.shard", run.Shard), attribute.Int("task.shards", run.Shards))
	}
	if run.Backfill {
		attrs = append(attrs, attribute.Bool("task.backfill", true))
	}
	return attrs
}

func (r *runs) around(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
	names := identify(run.Name)
	// Start's values reach every run, so a span among them would be the parent of all.
	ctx, span := r.tracer.Start(ctx, "task "+run.Name, trace.WithNewRoot(), trace.WithAttributes(names...), trace.WithAttributes(
		attribute.String("task.scheduled", run.Scheduled.Format(time.RFC3339Nano)),
		attribute.Int("task.attempt", run.Attempt),
		attribute.Float64("task.lateness", run.Lateness.Seconds()),
		attribute.Bool("task.manual", run.Manual),
	), trace.WithAttributes(partOf(run)...), trace.WithLinks(linksOf(ctx)...))
	r.lateness.Record(ctx, run.Lateness.Seconds(), metric.WithAttributes(taskKey.String(run.Name)))

	start, outcome := time.Now(), scheduling.OutcomePanicked // unless next returns
	message := "the run called runtime.Goexit, or a middleware panicked"
	defer func() {
		verdict := []attribute.KeyValue{attribute.String("outcome", "SUCCESS"), attribute.String("exception", "none")}
		if outcome == scheduling.OutcomeSnoozed {
			verdict[0] = attribute.String("outcome", "SNOOZED")
		} else if outcome != scheduling.OutcomeSucceeded {
			verdict = []attribute.KeyValue{attribute.String("outcome", "ERROR"), attribute.String("exception", string(outcome))}
			span.SetStatus(codes.Error, message)
		}
		r.duration.Record(ctx, time.Since(start).Seconds(), metric.WithAttributes(append(names, verdict...)...))
		span.SetAttributes(verdict...)
		span.End()
	}()
	err := next(ctx)
	if err == nil {
		outcome = scheduling.OutcomeSucceeded
		return nil
	}

	if _, snoozed := scheduling.Snoozed(err); snoozed && asPanic(err) == nil {
		outcome = scheduling.OutcomeSnoozed
		return err
	}
	// Not RecordError: fmt survives a nil pointer, and OTLP refuses a batch with bad UTF-8.
	message = strings.ToValidUTF8(fmt.Sprint(err), "\uFFFD")
	exception := []attribute.KeyValue{
		attribute.String("exception.type", fmt.Sprintf("%T", err)), attribute.String("exception.message", message),
	}
	switch panicked := asPanic(err); {
	case panicked != nil:
		exception = append(exception, attribute.String("exception.stacktrace", string(panicked.Stack)))
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		outcome = scheduling.OutcomeTimedOut
	case ctx.Err() != nil:
		outcome = scheduling.OutcomeInterrupted
	default:
		outcome = scheduling.OutcomeFailed
	}
	span.AddEvent("exception", trace.WithAttributes(exception...))
	return err
}

func asPanic(err error) (panicked *scheduling.PanicError) {
	// A task may return a nil pointer whose Unwrap panics; that is a plain failure.
	defer func() { _ = recover() }()
	errors.As(err, &panicked)
	return panicked
}

// identify reads a name as Type.Method, for dashboards that were made for Spring.
func identify(name string) []attribute.KeyValue {
	dot := strings.LastIndexByte(name, '.')
	return []attribute.KeyValue{
		taskKey.String(name),
		attribute.String("code.namespace", name[:max(dot, 0)]),
		attribute.String("code.function", name[dot+1:]),
	}
}
