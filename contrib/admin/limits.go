package admin

import (
	"cmp"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// These bound an answer, however many tasks have limits.
const maxLimits, maxLimitUses, maxHolders = 25, 10, 5

func (p privacy) limitWaitOf(w scheduling.LimitWait) api.LimitWait {
	wait := api.LimitWait{Rule: w.Limit, Waiting: w.Waiting}
	if !p.withheld {
		wait.Groups = w.Groups
	}
	return wait
}

// limitsOf gathers the tasks' limits, first those for which something waits.
func (h *handler) limitsOf(tasks []registrar.ScheduledTask, store runReader) (limits []api.Limit) {
	// A limit with a name is one for all the tasks of a scheduler that name it, and any other is its task's own.
	type identity struct{ scheduler, task, rule string }
	places, byName := map[identity]int{}, map[string]*registrar.ScheduledTask{}
	for i := range tasks {
		task := &tasks[i]
		if task.Limit == "" || takesNoPart(task) {
			continue
		}
		byName[task.Name] = task
		rules, _ := limit.Parse(task.Limit) // The registrar has checked it.
		for _, rule := range rules {
			id := identity{scheduler: task.Scheduler, rule: rule.String()}
			if rule.Name == "" {
				id.task = task.Name
			}
			if _, known := places[id]; !known {
				places[id], limits = len(limits), append(limits, api.Limit{Rule: id.rule})
			}
			use := api.LimitUse{Name: task.Name, Running: task.Status.Active}
			if wait := h.limitWaitOf(task.Status.Limited); wait.Rule == id.rule {
				use.Waiting, use.Groups = wait.Waiting, wait.Groups
			}
			l := &limits[places[id]]
			l.Waiting, l.Tasks = l.Waiting+use.Waiting, append(l.Tasks, use)
		}
	}

	slices.SortStableFunc(limits, func(a, b api.Limit) int { return cmp.Compare(min(b.Waiting, 1), min(a.Waiting, 1)) })
	limits = limits[:min(len(limits), maxLimits)]
	for i := range limits {
		l := &limits[i]
		if len(l.Tasks) > maxLimitUses {
			slices.SortStableFunc(l.Tasks, func(a, b api.LimitUse) int { return cmp.Or(b.Running-a.Running, b.Waiting-a.Waiting) })
			l.Tasks = l.Tasks[:maxLimitUses]
		}
		for j := 0; j < len(l.Tasks) && l.Waiting > 0; j++ {
			var status api.Status
			store.addRunning(&status, *byName[l.Tasks[j].Name], false)
			l.Tasks[j].Holders = status.Running[:min(len(status.Running), maxHolders)]
		}
	}
	return limits
}
