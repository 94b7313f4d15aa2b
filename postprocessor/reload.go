package postprocessor

import (
	"context"
	"errors"
	"fmt"

	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/registrar"
)

// Reload reads the properties again, and updates exactly the tagged tasks whose
// values changed, as [registrar.ScheduledTaskRegistrar.Update] does. A bad value is an
// error and changes nothing. Task names and scheduling.enabled take a restart.
//
// It also brings in changes to calendars, as [registrar.ScheduledTaskRegistrar.ReloadCalendars] does.
func (p *PostProcessor) Reload(ctx context.Context) error {
	release, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	tagged, err := p.live()
	if err != nil {
		return err
	}

	settings, errs := p.readSettings()
	if len(errs) == 0 && settings.disabled != p.settings.disabled {
		errs = append(errs, mistake(enabledKey, errors.New("it is read at the start only; restart, or pause the tasks")))
	}
	var tasks []registrar.Task
	changed := map[*taggedTask]tag.Values{}
	overrides := p.properties.overrides()
	for _, t := range tagged {
		values, spec, mistakes := p.read(t, overrides(t.name), settings.dialect)
		errs = append(errs, mistakes...)
		if len(mistakes) > 0 || values.SameAs(t.values) && !t.uncertain {
			continue
		}
		if name := values[tag.Name].Text; name != t.values[tag.Name].Text {
			errs = append(errs, mistake(t.marker.place, fmt.Errorf("name %q: a task keeps its name, %q, until a restart", name, t.name)))
		}
		if err := p.findScheduler(spec.Scheduler, spec.Disabled); err != nil {
			errs = append(errs, mistake(t.marker.place, err))
		}
		tasks, changed[t] = append(tasks, t.task(spec)), values
	}
	errs = append(errs, p.findCalendars(tasks...)...)
	if len(errs) > 0 {
		return join(errs)
	}
	p.warnOfUnread(ctx)

	if err := p.registrar.Update(ctx, tasks...); err != nil {
		// A store may have failed after some of the tasks were updated.
		for t := range changed {
			t.uncertain = true
		}
		return err
	}
	for t, values := range changed {
		t.values, t.uncertain = values, false
	}
	return errors.Join(p.apply(settings), p.registrar.ReloadCalendars(ctx))
}

// live lists the tagged tasks that have reached the registrar.
func (p *PostProcessor) live() (tagged []*taggedTask, err error) {
	components := p.all()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phase == collecting {
		return nil, errors.New("postprocessor: Reload before Start has nothing to change; call Start first")
	}
	for _, c := range components {
		if c.added {
			tagged = append(tagged, c.tagged...)
		}
	}
	return tagged, p.phase.refusal()
}
