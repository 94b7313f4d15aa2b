package registrar

import (
	"errors"
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/declare/chain"
)

// checkFormerNames reports a former name that some task has now, or that two claim. The definitions
// replace those of the same names.
func (r *ScheduledTaskRegistrar) checkFormerNames(definitions []definition) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.formerNames == nil {
		r.formerNames = map[string]bool{}
	}
	concerned := false
	for _, d := range definitions {
		concerned = concerned || len(d.task.Formerly) > 0 || r.formerNames[d.task.Name]
		for _, former := range d.task.Formerly {
			r.formerNames[former] = true
		}
	}
	if !concerned {
		return nil
	}
	all := make(chain.Tasks, len(r.entries))
	for name, e := range r.entries {
		if !e.cancelled {
			all[name] = chain.Task{Name: name, Formerly: e.task.Formerly}
		}
	}
	for _, d := range definitions {
		all[d.task.Name] = chain.Task{Name: d.task.Name, Formerly: d.task.Formerly}
	}
	var errs []error
	mistakes := all.FormerlyMistakes()
	for _, name := range slices.Sorted(maps.Keys(mistakes)) {
		errs = append(errs, taskError(name, mistakes[name]))
	}
	return errors.Join(errs...)
}
