package registrar

import (
	"context"
	"errors"
	"slices"

	"github.com/springtime/springtime/internal/engine/native"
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
	inChain := map[string]bool{}
	for _, d := range definitions {
		if first := d.first(); first != "" {
			inChain[d.task.Name], inChain[first] = true, true
		}
	}
	// A follower that moves takes over what the task that it leaves has yet to end, so that is disabled last.
	disabled := slices.DeleteFunc(slices.Clone(definitions), func(d definition) bool { return !d.disabled || !r.isFollowed(d.task.Name) })
	others := slices.DeleteFunc(definitions, func(d definition) bool {
		return slices.ContainsFunc(disabled, func(o definition) bool { return o.task.Name == d.task.Name })
	})
	return errors.Join(r.updateAll(ctx, others, inChain), r.updateAll(ctx, disabled, inChain))
}

// updateAll makes the updates, which have been checked, and then tells the tasks of their followers.
func (r *ScheduledTaskRegistrar) updateAll(ctx context.Context, definitions []definition, inChain map[string]bool) error {
	var errs []error
	var together []definition // since half of a chain may be refused
	for _, d := range definitions {
		switch done, err := r.updateInPlace(ctx, d); {
		case done || err != nil:
			errs = append(errs, err)
		case inChain[d.task.Name] || r.isFollowed(d.task.Name):
			together = append(together, d)
		default:
			errs = append(errs, r.replace(ctx, d))
		}
	}
	if len(together) > 0 {
		errs = append(errs, r.replace(ctx, together...))
	}
	return errors.Join(append(errs, r.updateChains(ctx))...)
}

// replace drains any tasks of the same names, and adds these.
func (r *ScheduledTaskRegistrar) replace(ctx context.Context, definitions ...definition) error {
	var old []*entry
	for _, d := range definitions {
		if v, ok := r.view(d.task.Name); ok {
			old = append(old, v.entry)
		}
	}
	return errors.Join(r.remove(ctx, old), r.add(definitions))
}

// updateInPlace is not done if the task has to be scheduled afresh.
func (r *ScheduledTaskRegistrar) updateInPlace(ctx context.Context, d definition) (done bool, err error) {
	v, ok := r.view(d.task.Name)
	if !ok {
		return false, nil
	}
	v, err = r.settled(ctx, v)
	if err != nil {
		return false, err
	}
	controller, inPlace := v.future.(scheduling.Controller)
	ended := v.cancelled || v.ended()
	switch {
	case d.disabled:
		// The entry stays, so that a run in flight is still drained by Destroy.
		r.redefine(v.entry, d)
		if shared, ok := v.future.(native.SharedController); ok {
			shared.Disable()
		} else if v.future != nil {
			v.future.Cancel()
		}
	case ended && sameSchedule(v.task.Trigger, d.task.Trigger):
		r.redefine(v.entry, d)
	case inPlace && !ended && !v.disabled && v.scheduler == d.scheduler:
		if err := r.updateFuture(ctx, v.entry, controller, d.task); err != nil {
			return false, err
		}
		r.redefine(v.entry, d)
	default:
		return false, nil
	}
	return true, nil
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
