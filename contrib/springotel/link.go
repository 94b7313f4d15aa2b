package springotel

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/springtime/springtime/internal/engine/instance"
)

// This file links an instance's span to the one that put it. A link, unlike a parent, does not stretch
// a request's trace over the days until the run.

const traceParentKey = "traceparent"

// traceParent is empty if ctx has no span.
func traceParent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceParentKey]
}

func linksOf(ctx context.Context) []trace.Link {
	text := instance.TraceFrom(ctx)
	if text == "" {
		return nil
	}
	put := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{traceParentKey: text})
	return []trace.Link{trace.LinkFromContext(put)}
}
