package springotel

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// idle reports that a task is not expected to succeed in this process.
func idle(task registrar.ScheduledTask) bool {
	return task.Status.State == scheduling.StateNew || task.Status.State == scheduling.StateDisabled
}

// storeTimeout keeps a store that hangs from outlasting the scrape that would report it. Three gauges ask one.
const storeTimeout = 2 * time.Second

// observeTasks goes on after Destroy, so that a provider's last export has the
// success of a run that drained.
func observeTasks(meter metric.Meter, r *registrar.ScheduledTaskRegistrar) error {
	lastSuccess, err := meter.Float64ObservableGauge("tasks.scheduled.last_success", metric.WithUnit("s"),
		metric.WithDescription("Unix time at which the latest successful attempt ended; 0 if there has been none."))
	if err != nil {
		return err
	}
	_, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for _, task := range r.Tasks() {
			if idle(task) {
				continue
			}
			var seconds float64
			if at := task.Status.LastSuccess; !at.IsZero() {
				seconds = float64(at.UnixMilli()) / 1000
			}
			o.ObserveFloat64(lastSuccess, seconds, metric.WithAttributes(taskKey.String(task.Name)))
		}
		return nil
	}, lastSuccess)
	return err
}

func observeSchedulers(meter metric.Meter, r *registrar.ScheduledTaskRegistrar) error {
	var errs []error
	gauge := func(name, unit, description string) metric.Int64ObservableGauge {
		g, err := meter.Int64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return g
	}
	size := gauge("tasks.scheduler.size", "{worker}", "How many runs may be in flight at once.")
	active := gauge("tasks.scheduler.active", "{run}", "Runs in flight.")
	pending := gauge("tasks.scheduler.pending", "{task}", "Tasks that wait for their time or for a worker.")
	healthy := gauge("tasks.scheduler.healthy", "", "1 while the scheduler's store is within reach, and otherwise 0.")
	if err := errors.Join(errs...); err != nil {
		return err
	}
	_, err := meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		for name, scheduler := range label(r.Schedulers()) {
			named := metric.WithAttributes(attribute.String("scheduler", name))
			if s, ok := scheduler.(scheduling.PoolSizer); ok {
				o.ObserveInt64(size, int64(s.PoolSize()), named)
			}
			if s, ok := scheduler.(scheduling.ActiveCounter); ok {
				o.ObserveInt64(active, int64(s.ActiveCount()), named)
			}
			if s, ok := scheduler.(scheduling.PendingCounter); ok {
				o.ObserveInt64(pending, int64(s.PendingCount()), named)
			}
			if s, ok := scheduler.(scheduling.HealthChecker); ok {
				ctx, cancel := context.WithTimeout(ctx, storeTimeout)
				o.ObserveInt64(healthy, oneIf(s.Health(ctx) == nil), named)
				cancel()
			}
		}
		return nil
	}, size, active, pending, healthy)
	return err
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// label gives each scheduler one name, so that a sum counts its workers once.
func label(byName map[string]scheduling.TaskScheduler) map[string]scheduling.TaskScheduler {
	labelled := map[string]scheduling.TaskScheduler{}
	seen := map[scheduling.TaskScheduler]bool{}
	// Backward, so that the default's empty name comes last.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(byName))) {
		s := byName[name]
		if reflect.ValueOf(s).Comparable() {
			if seen[s] {
				continue
			}
			seen[s] = true
		}
		if name == "" && labelled["default"] == nil {
			name = "default"
		}
		labelled[name] = s
	}
	return labelled
}
