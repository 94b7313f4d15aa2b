package registrar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// An InstancesTask declares in code what a tagged [scheduling.Instances] field does: a function
// whose schedules are made at run time. Start binds Instances to it.
//
// It is listed and controlled by its name like any task. Its status and history are those of all
// its instances together. It cannot be run by hand, retried or rescheduled as a whole.
type InstancesTask[T any] struct {
	Name      string
	Instances *scheduling.Instances[T]
	Run       func(ctx context.Context, data T) error
	// Concurrency bounds its runs in this process. If it is zero, only the workers do.
	Concurrency int
	// GroupBy names a string or integer field of T, such as a tenant's id. Among the instances that are due,
	// the groups then take turns, and a limit may apply to each.
	GroupBy   string
	Policy    scheduling.Policy
	Scheduler string
	Formerly  []string
}

func (t InstancesTask[T]) define(trigger.Dialect) (definition, error) {
	d := TriggerTask{Name: t.Name, Policy: t.Policy, Scheduler: t.Scheduler, Formerly: t.Formerly}.ranked(rankInstances)
	d.task.Instances = &instance.Method{Concurrency: t.Concurrency, GroupBy: t.GroupBy, Field: t.Instances}
	if t.Instances == nil {
		return d, errors.New("it has no field to bind; set Instances")
	}
	if t.Policy.Shards != 0 {
		return d, errors.New("shards do not apply to instances, which are spread over the replicas already; remove them")
	}
	instance.SetType(t.Instances, reflect.TypeFor[T]())
	if t.Run != nil {
		d.task.Run = func(ctx context.Context) error {
			data, err := instance.ValueFrom(ctx, reflect.TypeFor[T]())
			if err != nil {
				return scheduling.Permanent(err)
			}
			return t.Run(ctx, *data.Interface().(*T))
		}
	}
	return d, nil
}

// Instances gives the instances of the named method, with their data as JSON, for tools that do
// not know its type. It reports false if the name is no method of instances.
func (r *ScheduledTaskRegistrar) Instances(name string) (*scheduling.Instances[json.RawMessage], bool) {
	v, ok := r.view(name)
	if !ok || v.task.Instances == nil {
		return nil, false
	}
	untyped := &scheduling.Instances[json.RawMessage]{}
	instance.Bind(untyped, r.binding(v.entry, name))
	return untyped, true
}

// binding goes on working while Destroy waits for runs, since those may put what is to follow them.
func (r *ScheduledTaskRegistrar) binding(e *entry, name string) *instance.Binding {
	return &instance.Binding{Name: name, Set: func(ctx context.Context) (instance.Set, error) {
		r.mu.Lock()
		v, retired := r.viewOf(e), e.retired
		r.mu.Unlock()
		v, err := r.settled(ctx, v)
		set, scheduled := v.future.(instance.Set)
		switch {
		case err != nil:
			return nil, errors.Unwrap(err)
		case retired:
			return nil, fmt.Errorf("its instances cannot be used after Destroy or Remove: %w", scheduling.ErrShutdown)
		case v.future == nil:
			return nil, fmt.Errorf("%w; use its instances after Start", ErrInactive)
		case !scheduled:
			return nil, fmt.Errorf("%w: its scheduler wraps the future, which hides the instances; return it as it is", errors.ErrUnsupported)
		}
		return set, nil
	}}
}

// checkFieldsDiffer refuses a field that two tasks would bind, of which one could never be put.
func checkFieldsDiffer(definitions []definition) (errs []error) {
	names := map[instance.Holder]string{}
	for _, d := range definitions {
		if other, taken := names[d.field()]; taken {
			errs = append(errs, taskError(d.task.Name, fmt.Errorf("task %q has the same Instances field; give each its own", other)))
		} else if d.field() != nil {
			names[d.field()] = d.task.Name
		}
	}
	return errs
}

// checkInstancesStay refuses an update that would leave instances behind.
func (r *ScheduledTaskRegistrar) checkInstancesStay(definitions []definition) (errs []error) {
	for _, d := range definitions {
		if v, ok := r.view(d.task.Name); ok && (v.field() != d.field() || v.field() != nil && v.scheduler != d.scheduler) {
			errs = append(errs, taskError(d.task.Name, errors.New("instances keep their field and their scheduler while the process runs; restart, or Remove the task first")))
		}
	}
	return errs
}

// bindInstances is the part of bind for a method of instances. The lock is held.
func (r *ScheduledTaskRegistrar) bindInstances(e *entry, task *scheduling.Task) {
	if task.Instances == nil {
		return
	}
	method := *task.Instances
	method.Calendars, method.TracePut = r.calendars.days, hidden.Of(r).TracePut
	task.Instances = &method
	instance.Bind(method.Field, r.binding(e, task.Name))
}
