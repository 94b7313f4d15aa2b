package registrar

import (
	"context"
	"errors"
	"slices"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Update gives new definitions to the tasks of the same names, and adds those that
// are new. A mistake in any of them changes nothing.
//
// A task that stays on its scheduler keeps its history and pause, as in
// [scheduling.Controller.Update]. Otherwise it is drained as in Remove and scheduled
// afresh. One that has ended starts again only if its schedule is different.
func (r *ScheduledTaskRegistrar) Update(ctx context.Context, tasks ...Task) error {
	definitions, err := r.defineAll(tasks)
	if err != nil {
		return err
	}
	r.mu.Lock()
	started, destroyed := r.values != nil, r.destroyed != nil
	r.mu.Unlock()
	if destroyed {
		return errDestroyed
	}
	if errs := r.checkInstancesStay(definitions); len(errs) > 0 {
		return errors.Join(errs...)
	}
	if started {
		if err := r.check(definitions); err != nil {
			return err
		}
	}
	var errs []error
	for _, d := range definitions {
		errs = append(errs, r.update(ctx, d))
	}
	return errors.Join(append(errs, r.updateChains(ctx))...)
}

func (r *ScheduledTaskRegistrar) update(ctx context.Context, d definition) error {
	v, ok := r.view(d.task.Name)
	if !ok {
		return r.add([]definition{d})
	}
	v, err := r.settled(ctx, v)
	if err != nil {
		return err
	}
	controller, inPlace := v.future.(scheduling.Controller)
	ended := v.cancelled || v.ended()
	switch {
	case d.disabled:
		// The entry stays, so that a run in flight is still drained by Destroy.
		r.redefine(v.entry, d)
		if shared, ok := v.future.(interface{ Disable() }); ok {
			shared.Disable()
		} else if v.future != nil {
			v.future.Cancel()
		}
		return nil
	case ended && sameSchedule(v.task.Trigger, d.task.Trigger):
		r.redefine(v.entry, d)
		return nil
	case inPlace && !ended && !v.disabled && v.scheduler == d.scheduler:
		if err := r.updateFuture(ctx, v.entry, controller, d.task); err != nil {
			return err
		}
		r.redefine(v.entry, d)
		return nil
	}
	return errors.Join(r.remove(ctx, []*entry{v.entry}), r.add([]definition{d}))
}

// updateFuture gives an entry's future a new task, with its followers. After a failure the
// future has its old followers, and the next updateChains tries again.
func (r *ScheduledTaskRegistrar) updateFuture(ctx context.Context, e *entry, future scheduling.Controller, task scheduling.Task) error {
	r.mu.Lock()
	old := e.followers
	task = r.bind(e, task)
	r.mu.Unlock()
	err := future.Update(ctx, task)
	if err != nil && !slices.Equal(old, task.Followers) {
		r.mu.Lock()
		defer r.mu.Unlock()
		e.followers, r.chains.changed[task.Name] = old, true
	}
	return err
}

func (r *ScheduledTaskRegistrar) redefine(e *entry, d definition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.chains.remove(&e.definition)
	r.chains.add(&d)
	e.definition = d
}

func sameSchedule(a, b trigger.Trigger) bool {
	return plan.Same(trigger.Describe(a), trigger.Describe(b))
}
