package registrar

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

var (
	// ErrNotFound is the error for a name that no task has.
	ErrNotFound = errors.New("no task has that name")
	// ErrInactive is the error for controlling a task that is disabled or not yet started.
	ErrInactive = errors.New("the task is not scheduled")
)

type stateField = hidden.Field[native.StateReader] //nolint:unused // Package hidden reaches it.

// A ScheduledTask is a task as it was declared, and its status when it was listed.
// After a Reschedule, Status.Schedule is the schedule in force.
type ScheduledTask struct {
	scheduling.Task
	// Scheduler is the name of its scheduler; empty for the default.
	Scheduler string
	Status    scheduling.Status
	// Controllable reports that its future is a [scheduling.Controller].
	Controllable bool
	// SharedState is the task's state across replicas, which Cancel does not change. It
	// is empty on a scheduler that shares nothing.
	SharedState scheduling.State
	stateField  //nolint:unused // Package hidden reaches it.
}

func (r *ScheduledTaskRegistrar) listed(v view) ScheduledTask {
	listed := ScheduledTask{Task: v.task, Scheduler: v.scheduler, Status: v.status()}
	name := v.task.Name
	*hidden.Of(&listed) = func(ctx context.Context) (*plan.State, error) { return r.batchStateIfAny(ctx, name) }
	listed.Followers = slices.Clone(v.followers)
	_, listed.Controllable = v.future.(scheduling.Controller)
	if shared, ok := v.future.(native.SharedController); ok {
		listed.SharedState = listed.Status.State
		if v.withdrawn() {
			own, stored := listed.Status, shared.Shared().Status()
			listed.SharedState = stored.State
			if !v.disabled {
				// A cancelled future no longer reads its store, so only what Cancel changes comes from it.
				listed.Status = stored
				listed.Status.State, listed.Status.Next, listed.Status.Overdue = own.State, own.Next, own.Overdue
			}
		}
	}
	return listed
}

// Tasks lists the tasks in the order added.
func (r *ScheduledTaskRegistrar) Tasks() []ScheduledTask {
	views := r.views()
	tasks := make([]ScheduledTask, len(views))
	for i, v := range views {
		tasks[i] = r.listed(v)
	}
	return tasks
}

// Find gives the task with that name.
func (r *ScheduledTaskRegistrar) Find(name string) (ScheduledTask, bool) {
	v, ok := r.view(name)
	if !ok {
		return ScheduledTask{}, false
	}
	return r.listed(v), true
}

// Cancel sees that no further run of the task begins in this process. It does not
// wait for a run in flight; Remove does. A task that other replicas share goes on there,
// and can still be controlled from here.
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

// PauseWithReason is Pause, with a reason that the task's status then gives.
func (r *ScheduledTaskRegistrar) PauseWithReason(ctx context.Context, name, reason string) error {
	return controlAs(ctx, r, name, "keep the reason for a pause", func(c native.Controller) error { return c.PauseWithReason(ctx, reason) })
}

// Resume is [scheduling.Controller.Resume] by name.
func (r *ScheduledTaskRegistrar) Resume(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.Resume)
}

// ResumeAndCatchUp is Resume as if the pause had been downtime: the occurrence that was pending runs,
// and the trigger's misfire policy says which of the others do. For a method of instances, that holds for each.
func (r *ScheduledTaskRegistrar) ResumeAndCatchUp(ctx context.Context, name string) error {
	return controlAs(ctx, r, name, "catch up after a pause", func(c native.Controller) error { return c.ResumeAndCatchUp(ctx) })
}

// Retry makes the task's latest occurrence that failed for good again, also during a pause: with the same
// Scheduled and Previous, all its retries, only the shards that failed, and then its followers. It returns
// once the request is stored. If there is no such occurrence, the error is [scheduling.ErrNotFailed].
func (r *ScheduledTaskRegistrar) Retry(ctx context.Context, name string) error {
	err := controlAs(ctx, r, name, "retry an occurrence", func(c native.Controller) error { return c.Retry(ctx) })
	if errors.Is(err, scheduling.ErrEnded) {
		return r.retryFinished(ctx, name, err)
	}
	if v, _ := r.view(name); errors.Is(err, scheduling.ErrNotFailed) && v.first() != "" {
		return fmt.Errorf("%w; if it did not run because %q failed, retry that", err, v.first())
	}
	return err
}

// retryFinished stores a retry of a shared task that has finished, and schedules the task again in this process to make it.
// For any other task, it gives ended.
func (r *ScheduledTaskRegistrar) retryFinished(ctx context.Context, name string, ended error) error {
	v, _ := r.view(name)
	shared, ok := v.future.(native.SharedController)
	r.mu.Lock()
	standsBy := r.standby != nil
	r.mu.Unlock()
	if !ok || standsBy || v.cancelled || v.disabled || v.destroyed {
		return ended
	}
	if err := shared.Shared().Retry(ctx); err != nil {
		return err
	}
	return r.replace(ctx, v.definition)
}

// RunNow is [scheduling.Controller.RunNow] by name. It is refused for a method of instances.
func (r *ScheduledTaskRegistrar) RunNow(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.RunNow)
}

// Interrupt is [scheduling.Controller.Interrupt] by name.
func (r *ScheduledTaskRegistrar) Interrupt(ctx context.Context, name string) error {
	return r.control(ctx, name, scheduling.Controller.Interrupt)
}

// Reschedule is [scheduling.Controller.Reschedule] by name. The trigger may name one of
// the registrar's calendars: see [trigger.OnCalendar].
func (r *ScheduledTaskRegistrar) Reschedule(ctx context.Context, name string, t trigger.Trigger) error {
	return r.control(ctx, name, func(c scheduling.Controller, ctx context.Context) error {
		if schedule.Unbound(t) {
			t = r.calendars.adopt(t)
		}
		if err := r.calendars.check(name, t); err != nil {
			return err
		}
		return c.Reschedule(ctx, t)
	})
}

// Reset undoes a Reschedule: the declared schedule is in force again. It does nothing
// to a task that was not rescheduled.
func (r *ScheduledTaskRegistrar) Reset(ctx context.Context, name string) error {
	err := controlAs(ctx, r, name, "undo a Reschedule", func(c native.Controller) error { return c.Reset(ctx) })
	if v, ok := r.view(name); ok && errors.Is(err, scheduling.ErrEnded) && !v.cancelled && v.status().Rescheduled {
		return r.add([]definition{v.definition}) // The future of a lone runnable ends with the schedule in force.
	}
	return err
}

// Running lists the task's runs in flight on every replica, oldest first. Each record
// has its Run, Start and Replica.
func (r *ScheduledTaskRegistrar) Running(ctx context.Context, name string) (records []scheduling.Record, err error) {
	err = controlAs(ctx, r, name, "list runs in flight", func(c native.Controller) error {
		records, err = c.Running(ctx)
		return err
	})
	if errors.Is(err, ErrInactive) {
		return nil, nil
	}
	return records, err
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

// controlAs is control through the interface C, which only this module's futures have. What it is for completes the
// sentence "its scheduler cannot".
func controlAs[C any](ctx context.Context, r *ScheduledTaskRegistrar, name, what string, do func(C) error) error {
	return r.control(ctx, name, func(c scheduling.Controller, _ context.Context) error {
		if able, ok := c.(C); ok {
			return do(able)
		}
		return taskError(name, fmt.Errorf("%w: its scheduler cannot %s", errors.ErrUnsupported, what))
	})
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
	if shared, ok := v.future.(native.SharedController); ok && v.withdrawn() {
		return do(shared.Shared(), ctx)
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
	state, advice := v.status().State, ""
	if state == scheduling.StateNew {
		advice = "; ask a process that has started, and in which scheduling.enabled is not false"
	}
	return taskError(name, fmt.Errorf("%w: its state is %s%s", ErrInactive, state, advice))
}
