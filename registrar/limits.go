package registrar

import (
	"errors"
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/declare/chain"
	"github.com/springtime/springtime/internal/engine/limit"
)

// A limitUse is a named limit as some task states it.
type limitUse struct {
	rule      limit.Rule
	scheduler string
}

// checkNamedLimits reports a limit that two tasks state differently, or have on different schedulers.
// The definitions replace those of the same names.
func (r *ScheduledTaskRegistrar) checkNamedLimits(definitions []definition) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	concerned := false
	for i := range definitions {
		concerned = r.noteLimits(&definitions[i]) || concerned
	}
	if !concerned {
		return nil
	}
	all := chain.Tasks{}
	for name, e := range r.entries {
		if !e.cancelled && !e.disabled {
			all[name] = e.link(r.schedulers)
		}
	}
	for _, d := range definitions {
		all[d.task.Name] = d.link(r.schedulers)
		if d.disabled {
			delete(all, d.task.Name)
		}
	}
	var errs []error
	mistakes := all.LimitMistakes()
	for _, name := range slices.Sorted(maps.Keys(mistakes)) {
		errs = append(errs, taskError(name, mistakes[name]))
	}
	return errors.Join(errs...)
}

// noteLimits reports that one of d's limits has ever been used in another way. The lock is held.
func (r *ScheduledTaskRegistrar) noteLimits(d *definition) (contested bool) {
	rules, _ := limit.Parse(d.task.Limit) // The task has been validated.
	for _, rule := range rules {
		if rule.Name == "" {
			continue
		}
		if r.limitUses == nil {
			r.limitUses = map[string][]limitUse{}
		}
		if use := (limitUse{rule, d.scheduler}); !slices.Contains(r.limitUses[rule.Name], use) {
			r.limitUses[rule.Name] = append(r.limitUses[rule.Name], use)
		}
		contested = contested || len(r.limitUses[rule.Name]) > 1
	}
	return contested
}
