package chain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/engine/limit"
)

// LimitMistakes gives, by the name of each task that has one, a named limit that it states
// otherwise than an earlier task, or has on another scheduler.
func (all Tasks) LimitMistakes() map[string]error {
	type use struct {
		task Task
		rule limit.Rule
	}
	mistakes, first := map[string]error{}, map[string]use{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t := all[name]
		rules, _ := limit.Parse(t.Limit) // A text that is wrong by itself is reported with its task.
		for _, rule := range rules {
			switch other, used := first[rule.Name]; {
			case rule.Name == "":
			case !used:
				first[rule.Name] = use{t, rule}
			case other.rule != rule:
				mistakes[name] = fmt.Errorf("limit %q: task %q states it as %q; make them alike, as with one ${property}, or rename one",
					rule, other.task.Name, other.rule)
			case other.task.Scheduler != t.Scheduler && !other.task.AnyScheduler && !t.AnyScheduler:
				mistakes[name] = fmt.Errorf("limit %q: task %q has it on %s and this one on %s, which would each allow all of it; put both on one",
					rule, other.task.Name, SchedulerWords(other.task.Scheduler), SchedulerWords(t.Scheduler))
			}
		}
	}
	return mistakes
}
