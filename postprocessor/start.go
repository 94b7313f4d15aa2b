package postprocessor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

// Run is Start, a wait for the end of ctx, SIGINT or SIGTERM, and Destroy. A second
// signal ends the process as usual. A run that has to be cancelled is logged, and is no
// error, if a shared scheduler hands it to another replica.
func (p *PostProcessor) Run(ctx context.Context) error {
	running, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := p.Start(running)
	if errors.Is(err, errStarted) {
		return err
	}
	if err == nil {
		if len(p.registrar.Tasks()) == 0 {
			slog.WarnContext(ctx, "no task is scheduled; hand each component to the post-processor's Provide, Include or Register")
		}
		select {
		case <-running.Done():
		case <-p.destroyed:
		}
	}
	stop()
	return errors.Join(err, drain.Failure(ctx, p.Destroy(context.WithoutCancel(ctx))))
}

var errStarted = errors.New("postprocessor: it has started already; call Start or Run once")

// Start builds and scans the components, calls the configurers, picks the scheduler
// and schedules the tasks. It is all or nothing: one error lists every mistake, and
// no task is left running. Call Destroy either way, for the components' sake.
//
// ctx bounds the start only; its values reach the runs.
func (p *PostProcessor) Start(ctx context.Context) error {
	release, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	err = p.prepare(ctx, started)
	if errors.Is(err, errStarted) {
		return err
	}
	if err == nil {
		p.warnOfUnread(ctx)
	}
	if err == nil && p.settings.disabled {
		slog.InfoContext(ctx, "no task is scheduled, because the property "+enabledKey+" is false")
		err = p.registrar.StartStandby(ctx)
	} else if err == nil {
		err = p.registrar.Start(ctx)
	}
	if err != nil {
		p.mu.Lock()
		p.phase = max(p.phase, failed)
		p.mu.Unlock()
	}
	return err
}

// Validate does all that Start does short of scheduling, and returns the same error.
// The tasks are then listed in the registrar. Start may follow, and repeats no
// constructor or configurer.
func (p *PostProcessor) Validate(ctx context.Context) error {
	release, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	return p.prepare(ctx, collecting)
}

// prepare fills the registrar and, if all is well, moves on to the next phase.
func (p *PostProcessor) prepare(ctx context.Context, next phase) error {
	for {
		found, err := p.build(ctx)
		if err != nil {
			return err
		}
		p.collect(found)

		p.mu.Lock()
		more := len(p.pending) > 0 // a configurer added components
		p.mu.Unlock()
		if more {
			continue
		}
		settings, errs := p.readSettings()
		errs = append(errs, p.apply(settings), p.findNamed(), p.chooseDefault(), p.registrar.Validate())
		errs = append(errs, p.checkStoredNames(p.all())...)
		if err := join(slices.Concat(p.mistakes, errs)); err != nil {
			return err
		}

		p.mu.Lock()
		more = len(p.pending) > 0
		if !more {
			p.phase = max(p.phase, next)
		}
		p.mu.Unlock()
		if !more {
			return nil
		}
	}
}

// build works through the pending sources, to which constructors may add.
func (p *PostProcessor) build(ctx context.Context) (found []*component, err error) {
	for {
		if ctx.Err() != nil {
			// What was taken from the queue is lost to a later start, so this stays a mistake.
			p.mistakes = append(p.mistakes, fmt.Errorf("postprocessor: the start was cut short: %w", context.Cause(ctx)))
			return nil, join(p.mistakes)
		}
		var next source
		p.mu.Lock()
		ph := p.phase
		if len(p.pending) > 0 {
			next, p.pending = p.pending[0], p.pending[1:]
		}
		p.mu.Unlock()
		switch {
		case ph == started:
			return nil, errStarted
		case ph != collecting:
			return nil, join(append([]error{ph.refusal()}, p.mistakes...))
		case next == nil:
			return found, nil
		}
		more, err := next()
		found = append(found, more...)
		if err != nil {
			p.mistakes = append(p.mistakes, err)
		}
	}
}

// collect hands components to the registrar. It carries on past mistakes, to find
// them all.
func (p *PostProcessor) collect(found []*component) {
	// The dialect comes before any task is read. prepare reports the settings' mistakes.
	settings, _ := p.readSettings()
	p.mistakes = append(p.mistakes, p.useDialect(settings.dialect))
	fresh := p.claim(found)
	errs := slices.Concat(p.scan(fresh), p.nameSchedulers(found))
	errs = append(errs, p.registrar.Add(tasksOf(fresh)...))
	errs = append(errs, p.configure(fresh)...)
	p.mistakes = append(p.mistakes, errs...)
	p.markAdded(fresh)
	p.unresolved = append(p.unresolved, fresh...)
}

// findNamed finds the schedulers and calendars that tasks name, once every configurer has
// had its say. It takes out the tagged tasks that it faults, so that the registrar does
// not report them again.
func (p *PostProcessor) findNamed() error {
	p.mistakes = append(p.mistakes, p.findSchedulers(p.unresolved)...)
	var broken []string
	for _, c := range p.unresolved {
		for _, t := range c.tagged {
			if t.broken {
				broken = append(broken, t.name)
			}
		}
	}
	p.unresolved = nil
	errs := []error{p.registrar.Remove(context.Background(), p.withFollowers(broken)...)}
	tasks := p.registrar.Tasks()
	errs = append(errs, p.findCalendarsOf(tasks)...)
	for _, task := range tasks {
		if _, err := p.named(task.Scheduler); err != nil {
			errs = append(errs, mistake(task.Name, err))
		}
	}
	return join(errs)
}

// withFollowers adds to names the tasks that come after them, which would otherwise be
// said to follow an unknown task.
func (p *PostProcessor) withFollowers(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	followers := map[string][]string{}
	for _, task := range p.registrar.Tasks() {
		if d := task.Status.Declared; d.Kind == trigger.KindAfterTask {
			followers[d.Expression] = append(followers[d.Expression], task.Name)
		}
	}
	for i := 0; i < len(names); i++ {
		first := names[i]
		names = append(names, followers[first]...)
		delete(followers, first)
	}
	return names
}

// An orderedConfigurer has a place among the others.
type orderedConfigurer interface{ Order() int }

// configure calls the configurers among the components, by Order and then as given.
func (p *PostProcessor) configure(components []*component) (errs []error) {
	type configurer struct {
		registrar.SchedulingConfigurer
		name  string
		order int
	}
	var configurers []configurer
	for _, c := range components {
		if found, ok := c.value.(registrar.SchedulingConfigurer); ok {
			next := configurer{found, c.blueprint.name, 0}
			if ordered, ok := c.value.(orderedConfigurer); ok {
				if err := guard(func() error {
					next.order = ordered.Order()
					return nil
				}); err != nil {
					errs = append(errs, mistake(next.name+".Order", err))
				}
			}
			configurers = append(configurers, next)
		}
	}
	slices.SortStableFunc(configurers, func(a, b configurer) int { return cmp.Compare(a.order, b.order) })
	for _, c := range configurers {
		if err := guard(func() error { return c.ConfigureTasks(p.registrar) }); err != nil {
			errs = append(errs, mistake(c.name+".ConfigureTasks", err))
		}
	}
	return errs
}
