package springotel

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/springtime/springtime/registrar"
)

// observeInstances leaves out a method whose store does not answer, which the health gauge tells of.
func observeInstances(meter metric.Meter, r *registrar.ScheduledTaskRegistrar) error {
	gauge, err := meter.Int64ObservableGauge("tasks.scheduled.instances", metric.WithUnit("{instance}"),
		metric.WithDescription("A method's instances that are due, running or failed, each up to 10,000."))
	if err != nil {
		return err
	}
	_, err = meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		for _, task := range r.Tasks() {
			if task.Instances == nil || idle(task) {
				continue
			}
			instances, ok := r.Instances(task.Name)
			if !ok {
				continue
			}
			counts, err := instances.Counts(ctx)
			if err != nil {
				continue
			}
			for state, n := range map[string]int{"due": counts.Due, "running": counts.Running, "failed": counts.Failed} {
				o.ObserveInt64(gauge, int64(n), metric.WithAttributes(taskKey.String(task.Name), attribute.String("state", state)))
			}
		}
		return nil
	}, gauge)
	return err
}
