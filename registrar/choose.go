package registrar

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/declare/chain"
	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/scheduling"
)

// DefaultScheduler is the Scheduler of a task that asks for the default one outright, unless another has
// that name. An [InstancesTask] needs it to stay in memory beside a named cluster scheduler.
const DefaultScheduler = chain.DefaultScheduler

// schedulerKey gives the key in schedulers that a task's Scheduler stands for.
func schedulerKey(schedulers map[string]scheduling.TaskScheduler, name string) string {
	if name == DefaultScheduler && schedulers[name] == nil {
		return ""
	}
	return name
}

// checkHonoured refuses instances or a limit on a scheduler that might ignore them. Nil is the registrar's pool.
func checkHonoured(d definition, s scheduling.TaskScheduler) error {
	if s == nil || hidden.IsNative(s) {
		return nil
	}
	var err error
	switch rules, _ := limit.Parse(d.task.Limit); {
	case d.task.Instances != nil:
		err = fmt.Errorf("%w: %T cannot run Instances; use the pool or the cluster", errors.ErrUnsupported, s)
	case len(rules) > 0:
		err = fmt.Errorf("%w: limit %q: %T keeps no limits; use the pool or a cluster scheduler", errors.ErrUnsupported, d.task.Limit, s)
	default:
		return nil
	}
	if d.scheduler != "" {
		err = fmt.Errorf("scheduler %q: %w", d.scheduler, err)
	}
	return taskError(d.task.Name, err)
}

// checkMemoryIsMeant refuses instances that would be lost at a restart only for want of a tag key.
func checkMemoryIsMeant(d definition, schedulers map[string]scheduling.TaskScheduler) error {
	_, onPool := schedulers[""].(*scheduling.PoolScheduler)
	if d.task.Instances == nil || d.scheduler != "" || schedulers[""] != nil && !onPool {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if _, ok := schedulers[name].(orphanKeeper); ok {
			return taskError(d.task.Name, chain.InMemory(name))
		}
	}
	return nil
}
