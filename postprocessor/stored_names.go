package postprocessor

import (
	"cmp"
	"fmt"

	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// checkStoredNames refuses a stored task whose name has a number that only the order of the wiring
// decides. In another order, two components would take each other's schedules and instances.
func (p *PostProcessor) checkStoredNames(components []*component) (errs []error) {
	all, schedulers := p.all(), p.registrar.Schedulers()
	isStored := func(name string) bool {
		if name == registrar.DefaultScheduler && schedulers[name] == nil {
			name = ""
		}
		_, hasStore := schedulers[name].(scheduling.HealthChecker)
		return hasStore
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	holders := map[string]*component{}
	for _, c := range all {
		for _, t := range c.tagged {
			holders[t.name] = c
		}
	}
	for _, c := range components {
		for _, t := range c.tagged {
			first := cmp.Or(holders[t.marker.place], c)
			if first == c || t.broken || t.values[tag.Name].Text != "" || !isStored(t.spec.Scheduler) {
				continue
			}
			switch {
			case first.blueprint != c.blueprint:
				errs = append(errs, mistake(t.marker.place, fmt.Errorf("%T and %T both have a task of this name, so the order of the wiring would decide "+
					"whose stored work is whose; add name:%q to the tag of the second", first.value, c.value, t.name)))
			case c.shuffled:
				errs = append(errs, mistake(t.marker.place, fmt.Errorf("a value group has several %T, in an order that differs between replicas, so they would "+
					"take each other's stored work; name their tasks in a method ScheduledTasks", c.value)))
			}
		}
	}
	return errs
}
