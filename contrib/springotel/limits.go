package springotel

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/springtime/springtime/registrar"
)

// observeLimits has a series only while work waits. It leaves groups out, since there may be millions.
func observeLimits(meter metric.Meter, r *registrar.ScheduledTaskRegistrar) error {
	gauge, err := meter.Int64ObservableGauge("tasks.scheduled.limited", metric.WithUnit("{run}"),
		metric.WithDescription("Runs that are due and wait for a limit, up to 10,000."))
	if err != nil {
		return err
	}
	_, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for _, task := range r.Tasks() {
			if wait := task.Status.Limited; wait.Waiting > 0 {
				o.ObserveInt64(gauge, int64(wait.Waiting), metric.WithAttributes(taskKey.String(task.Name), attribute.String("limit", wait.Limit)))
			}
		}
		return nil
	}, gauge)
	return err
}
