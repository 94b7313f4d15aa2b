package registrar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/declare/chain"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// chains records which tasks follow which. It is guarded by the registrar's lock.
type chains struct {
	followers map[string][]string // by the name of the task that they follow, in order of name
	changed   map[string]bool     // the tasks whose followers their schedulers may not know
}

// first gives the name of the task that d follows, or nothing.
func (d *definition) first() string {
	if d.rank != rankFollower {
		return ""
	}
	return trigger.Describe(d.task.Trigger).Expression
}

func (c *chains) add(d *definition) {
	c.edit(d, func(names []string) []string { return slices.Sorted(slices.Values(append(names, d.task.Name))) })
}

func (c *chains) remove(d *definition) {
	c.edit(d, func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return name == d.task.Name })
	})
}

func (c *chains) edit(follower *definition, change func([]string) []string) {
	first := follower.first()
	if first == "" {
		return
	}
	if c.followers == nil {
		c.followers, c.changed = map[string][]string{}, map[string]bool{}
	}
	// A scheduler may hold the old list.
	c.followers[first], c.changed[first] = change(slices.Clone(c.followers[first])), true
}

func (r *ScheduledTaskRegistrar) isFollowed(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.chains.followers[name]) > 0
}

// checkChains reports a follower of an unknown task, of one on another scheduler, or of itself.
// The definitions replace those of the same names.
func (r *ScheduledTaskRegistrar) checkChains(definitions []definition) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(definitions, func(d definition) bool { return d.rank == rankFollower || len(r.chains.followers[d.task.Name]) > 0 }) {
		return nil
	}
	all := make(chain.Tasks, len(r.entries))
	for name, e := range r.entries {
		all[name] = e.link(r.schedulers)
	}
	concerned := map[string]bool{}
	for _, d := range definitions {
		all[d.task.Name], concerned[d.task.Name] = d.link(r.schedulers), true
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if t := all[name]; t.After != "" && (concerned[name] || concerned[t.After]) {
			if err := all.Check(t); err != nil {
				errs = append(errs, taskError(name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (d *definition) link(schedulers map[string]scheduling.TaskScheduler) chain.Task {
	return chain.Task{
		Name: d.task.Name, After: d.first(), Scheduler: schedulerKey(schedulers, d.scheduler), Instances: d.rank == rankInstances, Limit: d.task.Limit,
	}
}

// updateChains tells the schedulers of the live tasks that have gained or lost a follower.
func (r *ScheduledTaskRegistrar) updateChains(ctx context.Context) error {
	r.mu.Lock()
	var gains, losses []func() error
	for name := range r.chains.changed {
		e := r.entries[name]
		if e == nil || slices.Equal(e.followers, r.chains.followers[name]) {
			continue
		}
		controller, ok := e.future.(scheduling.Controller)
		if !ok {
			continue
		}
		task := e.task
		update := func() error { return r.updateFuture(ctx, e, controller, task) }
		if slices.ContainsFunc(r.chains.followers[name], func(follower string) bool { return !slices.Contains(e.followers, follower) }) {
			gains = append(gains, update)
		} else {
			losses = append(losses, update)
		}
	}
	clear(r.chains.changed)
	r.mu.Unlock()
	var errs []error
	for _, update := range append(gains, losses...) { // A follower that moves is never without a task that tells it.
		if err := update(); !errors.Is(err, scheduling.ErrEnded) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// checkBatchFuture refuses a future that would run a task with shards whole, or ignore a chain.
func checkBatchFuture(d *definition, future scheduling.Future) error {
	if _, able := future.(native.Controller); able || d.task.Shards == 0 && d.first() == "" {
		return nil
	}
	return fmt.Errorf("%w: %s knows nothing of shards or after; use the pool or a cluster scheduler", errors.ErrUnsupported, chain.SchedulerWords(d.scheduler))
}
