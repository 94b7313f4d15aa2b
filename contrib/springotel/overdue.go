package springotel

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// A taskState is what an alert needs to know of a task.
type taskState struct {
	name           string
	overdue, limit time.Duration
	paused         int64
}

// observeOverdue reports the gauges that alerts are made of. The SDK gives series of their
// own only to the first tasks of a collection, 1,999 by default, and folds the rest into one.
// So each gauge is observed in the order that puts the tasks worth an alert first.
func observeOverdue(meter metric.Meter, r *registrar.ScheduledTaskRegistrar) error {
	var errs [4]error
	var late, limit metric.Float64ObservableGauge
	var alerting, paused metric.Int64ObservableGauge
	late, errs[0] = meter.Float64ObservableGauge("tasks.scheduled.overdue", metric.WithUnit("s"),
		metric.WithDescription("Time since the oldest occurrence that has come due with no success for it or a later one."))
	limit, errs[1] = meter.Float64ObservableGauge("tasks.scheduled.overdue_after", metric.WithUnit("s"),
		metric.WithDescription("How long the task may be overdue before it deserves an alert."))
	alerting, errs[2] = meter.Int64ObservableGauge("tasks.scheduled.alerting", metric.WithUnit("{task}"),
		metric.WithDescription("Tasks that have been overdue for longer than they may be."))
	paused, errs[3] = meter.Int64ObservableGauge("tasks.scheduled.paused",
		metric.WithDescription("1 while the task is paused, and otherwise 0."))
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	service := metric.WithAttributes(attribute.String("service", serviceName()))
	_, err := meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		tasks := statesOf(r.Tasks())
		if len(tasks) == 0 {
			return nil // to an alert, a service that schedules nothing is as good as dead
		}
		slices.SortStableFunc(tasks, func(a, b taskState) int { return cmp.Compare(b.paused, a.paused) })
		for _, task := range tasks {
			o.ObserveInt64(paused, task.paused, metric.WithAttributes(taskKey.String(task.name)))
		}
		tasks = append(tasks, orphansOf(ctx, r)...)
		slices.SortStableFunc(tasks, func(a, b taskState) int { return cmp.Compare(b.overdue-b.limit, a.overdue-a.limit) })
		var count int64
		for _, task := range tasks {
			named := metric.WithAttributes(taskKey.String(task.name))
			o.ObserveFloat64(late, task.overdue.Seconds(), named)
			o.ObserveFloat64(limit, task.limit.Seconds(), named)
			count += oneIf(task.overdue > task.limit)
		}
		o.ObserveInt64(alerting, count, service)
		return nil
	}, late, limit, alerting, paused)
	return err
}

// serviceName lets an alert miss one service among several that are scraped under the same job.
// The API does not show the provider's resource, which has the name too.
func serviceName() string {
	var program string
	if info, ok := debug.ReadBuildInfo(); ok {
		program = info.Path
	}
	return cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), program)
}

func statesOf(tasks []registrar.ScheduledTask) (states []taskState) {
	for _, task := range tasks {
		if !idle(task) {
			paused := cmp.Or(task.SharedState, task.Status.State) == scheduling.StatePaused
			states = append(states, taskState{task.Name, task.Status.Overdue, task.OverdueLimit(), oneIf(paused)})
		}
	}
	return states
}

// orphansOf gives the stored work that no live replica has, so that it alerts as a task would.
// If a store does not answer, the health gauge tells of that.
func orphansOf(ctx context.Context, r *registrar.ScheduledTaskRegistrar) (states []taskState) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	orphans, _ := r.Orphans(ctx)
	for _, orphan := range orphans {
		task, own := r.Find(orphan.Name)
		reported := own && !idle(task) || slices.ContainsFunc(states, func(s taskState) bool { return s.name == orphan.Name })
		if !reported {
			states = append(states, taskState{name: orphan.Name, overdue: orphan.Overdue, limit: scheduling.Policy{}.OverdueLimit()})
		}
	}
	return states
}
