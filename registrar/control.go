package registrar

import (
	"context"
	"errors"
	"fmt"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

var (
	// ErrNotFound is the error for a name that no task has.
	ErrNotFound = errors.New("no task has that name")
	// ErrInactive is the error for controlling a task that is disabled or not yet started.
	ErrInactive = errors.New("the task is not scheduled")
)

// A ScheduledTask is a task as it was declared, and its status when it was listed.
// After a Reschedule, Status.Schedule is the schedule in force.
type ScheduledTask struct {
	scheduling.Task
	// Scheduler is the name of its scheduler; empty for the default.
	Scheduler string
	Status    scheduling.Status
}

func (v view) listed() ScheduledTask {
	return ScheduledTask{Task: v.task, Scheduler: v.scheduler, Status: v.status()}
}

// Tasks lists the tasks in the order added.
func (r *ScheduledTaskRegistrar) Tasks() []ScheduledTask {
	views := r.views()
	tasks := make([]ScheduledTask, len(views))
	for i, v := range views {
		tasks[i] = v.listed()
	}
	return tasks
}

// Find gives the task with that name.
func (r *ScheduledTaskRegistrar) Find(name string) (ScheduledTask, bool) {
	v, ok := r.view(name)
	if !ok {
		return ScheduledTask{}, false
	}
	return v.listed(), true
}

// Cancel sees that no further run of the task begins in this process. It does not
// wait for a run in flight; Remove does.
func (r *ScheduledTaskRegistrar) Cancel(name string) error {
	v, ok := r.view(name)
	if !ok {
		return taskError(name, ErrNotFound)
	}
	r.withdraw(v.entry)
	return nil
}

// Pause is [scheduling.Controller.Pause] by name. Like the other controls, it fails
// with [errors.ErrUnsupported] if the task's future is no Controller.
func (r *ScheduledTaskRegistrar) Pause(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.Pause)
}

// Resume is [scheduling.Controller.Resume] by name.
func (r *ScheduledTaskRegistrar) Resume(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.Resume)
}

// RunNow is [scheduling.Controller.RunNow] by name.
func (r *ScheduledTaskRegistrar) RunNow(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.RunNow)
}

// Interrupt is [scheduling.Controller.Interrupt] by name.
func (r *ScheduledTaskRegistrar) Interrupt(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.Interrupt)
}

// Reschedule is [scheduling.Controller.Reschedule] by name.
func (r *ScheduledTaskRegistrar) Reschedule(ctx context.Context, name string, t trigger.Trigger) error {
	return r.control(ctx, name, func(c scheduling.Controller, ctx context.Context) error { return c.Reschedule(ctx, t) })
}

// History is [scheduling.Controller.History] by name. A task that was never
// scheduled has none.
func (r *ScheduledTaskRegistrar) History(ctx context.Context, name string) (records []scheduling.Record, err error) {
	err = r.control(ctx, name, func(c scheduling.Controller, ctx context.Context) error {
		records, err = c.History(ctx)
		return err
	})
	if errors.Is(err, ErrInactive) {
		return nil, nil
	}
	return records, err
}

func (r *ScheduledTaskRegistrar) control(ctx context.Context, name string, do func(scheduling.Controller, context.Context) error) error {
	v, ok := r.view(name)
	if !ok {
		return taskError(name, ErrNotFound)
	}
	v, err := r.settled(ctx, v)
	if err != nil {
		return err
	}
	switch future := v.future.(type) {
	case scheduling.Controller:
		// A task that was disabled while live keeps its history, and any run in flight.
		if err := do(future, ctx); !v.disabled || !errors.Is(err, scheduling.ErrEnded) {
			return err
		}
	case nil:
	default:
		return taskError(name, fmt.Errorf("%w: its scheduler's futures are no scheduling.Controller", errors.ErrUnsupported))
	}
	return taskError(name, fmt.Errorf("%w: its state is %s", ErrInactive, v.status().State))
}
