package registrar

import (
	"context"
	"slices"
)

// A standbySupporter is a shared scheduler, which can hold a task without running it.
type standbySupporter interface{ SupportsStandby() bool }

func (r *ScheduledTaskRegistrar) standBy(ctx context.Context) error {
	r.mu.Lock()
	r.standby = context.WithoutCancel(ctx)
	entries := r.sorted()
	r.mu.Unlock()
	return r.launchStandby(entries)
}

// launchStandby schedules the methods, and the tasks that are kept in a store. Any other scheduler would run its tasks.
func (r *ScheduledTaskRegistrar) launchStandby(entries []*entry) error {
	stores := map[string]bool{}
	for name, s := range r.Schedulers() {
		supporter, ok := s.(standbySupporter)
		stores[name] = ok && supporter.SupportsStandby()
	}
	r.mu.Lock()
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
		return e.ready != nil || e.task.Instances == nil && !stores[e.scheduler]
	})
	if r.standby == nil || len(entries) == 0 {
		r.mu.Unlock()
		return nil
	}
	if r.schedulers[""] == nil {
		pool, err := r.ownPool()
		if err != nil {
			r.mu.Unlock()
			return err
		}
		r.setScheduler("", pool)
	}
	c, values := r.prepare(entries), r.standby
	r.mu.Unlock()
	return r.launch(values, c)
}
