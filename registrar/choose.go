package registrar

import (
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/declare/chain"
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

// checkMemoryIsMeant refuses instances that would be lost at a restart only for want of a tag key.
func checkMemoryIsMeant(d definition, schedulers map[string]scheduling.TaskScheduler) error {
	_, onPool := schedulers[""].(*scheduling.PoolScheduler)
	if d.task.Instances == nil || d.scheduler != "" || schedulers[""] != nil && !onPool {
		return nil
	}
	type storesInstances interface {
		scheduling.HealthChecker
		scheduling.InstanceChecker
	}
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if _, ok := schedulers[name].(storesInstances); ok {
			return taskError(d.task.Name, chain.InMemory(name))
		}
	}
	return nil
}
