package springotel

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/registrar"
)

const (
	scope   = "github.com/springtime/springtime/contrib/springotel"
	taskKey = attribute.Key("task")
)

// An Option adjusts [New].
type Option func(*configurer)

// WithTracerProvider replaces the global tracer provider.
func WithTracerProvider(provider trace.TracerProvider) Option {
	return func(c *configurer) { c.tracers = provider }
}

// WithMeterProvider replaces the global meter provider.
func WithMeterProvider(provider metric.MeterProvider) Option {
	return func(c *configurer) { c.meters = provider }
}

// New makes a configurer that instruments every task of a registrar, on every
// scheduler. Its Order is -100, so the middleware of other configurers runs inside
// the span.
func New(opts ...Option) registrar.SchedulingConfigurer {
	c := &configurer{tracers: otel.GetTracerProvider(), meters: otel.GetMeterProvider()}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	return c
}

type configurer struct {
	tracers trace.TracerProvider
	meters  metric.MeterProvider
}

func (*configurer) Order() int { return -100 }

func (c *configurer) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	if err := c.instrument(r); err != nil {
		return fmt.Errorf("springotel: %w", err)
	}
	return nil
}

func (c *configurer) instrument(r *registrar.ScheduledTaskRegistrar) error {
	switch {
	case c.tracers == nil:
		return errors.New("WithTracerProvider was given nil; pass a provider, or leave the option out")
	case c.meters == nil:
		return errors.New("WithMeterProvider was given nil; pass a provider, or leave the option out")
	}
	meter := c.meters.Meter(scope)
	runs, err := newRuns(c.tracers.Tracer(scope), meter)
	if err != nil {
		return err
	}
	if err := r.Use(runs.around); err != nil {
		return err
	}
	hidden.Of(r).TracePut = traceParent
	return errors.Join(r.Observe(runs.count),
		observeTasks(meter, r), observeOverdue(meter, r), observeInstances(meter, r), observeLimits(meter, r), observeSchedulers(meter, r))
}
