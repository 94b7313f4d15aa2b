package postprocessor

import (
	"fmt"
	"reflect"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

// nameCalendar tells the registrar of a calendar that has a dig name, and reports
// whether l is one. A calendar is no component: it may well be a map or a function.
func (p *PostProcessor) nameCalendar(l leaf) (bool, error) {
	if l.name == "" || isNil(l.value) {
		return false, nil
	}
	calendar, ok := l.value.Interface().(trigger.Calendar)
	if !ok {
		return false, nil
	}
	// To dig, one name with two types is two values.
	if known, ok := p.registrar.Calendar(l.name); ok && reflect.TypeOf(known) != l.value.Type() {
		return true, fmt.Errorf("two calendars are named %q, a %T and a %T; rename one", l.name, known, calendar)
	}
	return true, p.registrar.SetCalendar(l.name, calendar)
}

// findCalendars fetches from the container the calendars that tasks name and the
// registrar lacks. The registrar reports those that are still missing.
func (p *PostProcessor) findCalendars(tasks ...registrar.Task) (errs []error) {
	trial := p.trial()
	for _, task := range tasks {
		_ = trial.Add(task) // the registrar reports a task's mistakes
	}
	return p.findCalendarsOf(trial.Tasks())
}

func (p *PostProcessor) findCalendarsOf(tasks []registrar.ScheduledTask) (errs []error) {
	p.lookupMu.Lock()
	defer p.lookupMu.Unlock()
	for _, task := range tasks {
		name := task.Status.Declared.Calendar
		if _, known := p.registrar.Calendar(name); known || name == "" {
			continue
		}
		calendar, err := fromContainer[trigger.Calendar](p, "calendar", name)
		if calendar != nil {
			err = p.registrar.SetCalendar(name, calendar)
		}
		if err != nil {
			errs = append(errs, mistake(task.Name, err))
		}
	}
	return errs
}
