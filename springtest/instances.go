package springtest

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
)

// bindInstances gives each Instances field a set in memory, whichever scheduler it names. The
// sets run nothing by themselves.
func (ts *Tasks) bindInstances() error {
	var pool *scheduling.PoolScheduler
	for _, task := range ts.registrar.Tasks() {
		if task.Instances == nil {
			continue
		}
		if pool == nil {
			var err error
			pool, err = scheduling.NewPoolScheduler(scheduling.WithLogger(slog.New(slog.DiscardHandler)))
			if err != nil {
				return err
			}
			ts.t.Cleanup(func() { _ = pool.Shutdown(context.Background()) }) // it has no run to wait for
		}
		method := *task.Instances
		method.Inert, task.IgnoreTx = true, true
		task.Instances, task.Hooks = &method, nil
		future, err := pool.Schedule(task.Task)
		if err != nil {
			return err
		}
		instance.Bind(method.Field, &instance.Binding{
			Name: task.Name, Set: func(context.Context) (instance.Set, error) { return future.(instance.Set), nil },
		})
	}
	return nil
}

// RunInstance is [Tasks.RunAt] for the instance of the named method that has been put under
// key. It runs with the data as stored, and the instance's next time as its logical time. The
// instance stays as it was. A key that none has fails the test.
func (ts *Tasks) RunInstance(name, key string, opts ...RunOption) error {
	ts.t.Helper()
	task, ctx := ts.find(name), ts.t.Context()
	if task.Instances == nil {
		ts.t.Fatalf("springtest: RunInstance: task %q has no instances; use Run", name)
	}
	var untyped scheduling.Instances[json.RawMessage]
	instance.Bind(&untyped, instance.BindingOf(task.Instances.Field))
	one, found, err := untyped.Get(ctx, key)
	if !found {
		ts.t.Fatalf("springtest: RunInstance: task %q, key %q: %v", name, key, cmp.Or(err, scheduling.ErrNoInstance))
	}
	run := scheduling.Run{Key: key, Scheduled: one.Status.Next, Attempt: 1}
	if run.Scheduled.IsZero() {
		run.Scheduled = time.Now()
	}
	run.Previous = previous(task, one.Status.Schedule, run.Scheduled)
	return ts.execute(instance.WithData(ctx, &instance.Data{Text: string(one.Data)}), task, run, opts)
}
