// Package otel_test checks contrib/springotel against the OpenTelemetry SDK, and
// the documented alert against promtool.
package otel_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/springtime/springtime/contrib/springotel"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type app struct {
	*postprocessor.PostProcessor
	t       *testing.T
	spans   *tracetest.SpanRecorder
	tracers *sdktrace.TracerProvider
	reader  *sdkmetric.ManualReader
}

type configurer struct {
	configure func(*registrar.ScheduledTaskRegistrar) error
}

func (c *configurer) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error { return c.configure(r) }

// newApp registers the instrumentation last, where only its Order puts it outermost.
func newApp(t *testing.T, components ...any) *app {
	a := &app{t: t, spans: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
	a.tracers = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(a.spans))
	a.PostProcessor = postprocessor.New(nil, postprocessor.WithPoolOptions(scheduling.WithLogger(slog.New(slog.DiscardHandler))))
	require.NoError(t, a.Register(append(components, springotel.New(
		springotel.WithTracerProvider(a.tracers),
		springotel.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(a.reader))),
	))...))
	t.Cleanup(func() { _ = a.Destroy(context.Background()) })
	return a
}

func start(t *testing.T, tasks ...registrar.Task) *app {
	a := newApp(t)
	require.NoError(t, a.Registrar().Add(tasks...))
	require.NoError(t, a.Start(t.Context()))
	return a
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func takes(d time.Duration) func(context.Context) error {
	return func(context.Context) error { time.Sleep(d); return nil }
}

func text(attrs ...attribute.KeyValue) string {
	set := attribute.NewSet(attrs...)
	return set.Encoded(attribute.DefaultEncoder())
}

// metric gives a metric's values, or a histogram's sums, by their attributes.
func (a *app) metric(name string) map[string]float64 {
	var collected metricdata.ResourceMetrics
	require.NoError(a.t, a.reader.Collect(a.t.Context(), &collected))
	values := map[string]float64{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			if m.Name != name {
				continue
			}
			switch data := m.Data.(type) {
			case metricdata.Histogram[float64]:
				for _, p := range data.DataPoints {
					values[text(p.Attributes.ToSlice()...)] = p.Sum
				}
			case metricdata.Sum[int64]:
				addPoints(values, data.DataPoints)
			case metricdata.Gauge[int64]:
				addPoints(values, data.DataPoints)
			case metricdata.Gauge[float64]:
				addPoints(values, data.DataPoints)
			}
		}
	}
	return values
}

func addPoints[N int64 | float64](values map[string]float64, points []metricdata.DataPoint[N]) {
	for _, p := range points {
		values[text(p.Attributes.ToSlice()...)] = float64(p.Value)
	}
}
