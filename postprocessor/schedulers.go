package postprocessor

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.uber.org/dig"

	"github.com/springtime/springtime/internal/declare/nearest"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// conventionalName makes a named scheduler the default, as in Spring.
const conventionalName = "taskScheduler"

// nameSchedulers tells the registrar of the scheduler components that have a dig name.
func (p *PostProcessor) nameSchedulers(components []*component) (errs []error) {
	for _, c := range components {
		s, ok := c.value.(scheduling.TaskScheduler)
		if !ok {
			continue
		}
		for _, name := range p.aliases(c) {
			switch known := p.registrar.Schedulers()[name]; {
			case known == nil:
				if err := p.registrar.SetNamedScheduler(name, s); err != nil {
					errs = append(errs, err)
				}
			case reflect.ValueOf(s).Comparable() && known != s:
				errs = append(errs, mistake(c.blueprint.name, fmt.Errorf("two schedulers are named %q; rename one", name)))
			}
		}
	}
	return errs
}

func (p *PostProcessor) aliases(c *component) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(c.aliases)
}

// findSchedulers sees that the registrar has each scheduler that the components'
// tasks name. A tagged task that names none that exists is marked as broken.
func (p *PostProcessor) findSchedulers(components []*component) (errs []error) {
	for _, c := range components {
		for _, t := range c.tagged {
			if err := p.findScheduler(t.spec.Scheduler, t.spec.Disabled); err != nil {
				t.broken = true
				errs = append(errs, mistake(t.marker.place, err))
			}
		}
		for _, task := range c.listed {
			// The registrar reports one that is missing.
			_, err := p.named(reflect.Indirect(reflect.ValueOf(task)).FieldByName("Scheduler").String())
			if err != nil {
				errs = append(errs, mistake(c.blueprint.name+".ScheduledTasks", err))
			}
		}
	}
	return errs
}

func (p *PostProcessor) findScheduler(name string, disabled bool) error {
	if name == "" || disabled {
		return nil
	}
	s, err := p.named(name)
	if s != nil || err != nil {
		return err
	}
	p.mu.Lock()
	unbuilt := p.unbuilt[name]
	p.mu.Unlock()
	if unbuilt {
		return fmt.Errorf("scheduler %q: it could not be built; mend its constructor", name)
	}
	if name == registrar.DefaultScheduler {
		return nil
	}
	hint := "; give its constructor to the post-processor's Provide with that dig.Name " +
		"(dig's own also needs dig.As(new(scheduling.TaskScheduler))), or call SetNamedScheduler in a configurer"
	if fix := nearest.Match(name, slices.Sorted(maps.Keys(p.registrar.Schedulers()))); fix != "" {
		hint = fmt.Sprintf(" (did you mean %q?)", fix)
	}
	return fmt.Errorf("scheduler %q: none has that name%s", name, hint)
}

// named gives the registrar's scheduler of that name, fetching it from the
// container if need be. It is nil if there is none.
func (p *PostProcessor) named(name string) (scheduling.TaskScheduler, error) {
	if name == "" {
		return nil, nil
	}
	p.lookupMu.Lock()
	defer p.lookupMu.Unlock()
	if s := p.registrar.Schedulers()[name]; s != nil {
		return s, nil
	}
	s, err := fromContainer[scheduling.TaskScheduler](p, "scheduler", name)
	if s == nil {
		return nil, err
	}
	return s, p.registrar.SetNamedScheduler(name, s)
}

// fromContainer asks dig for a value of the interface type T, which errors call what.
// It is nil if there is none. It does not ask with optional:"true", which would pass
// off a value that lacks a dependency as absent.
func fromContainer[T any](p *PostProcessor, what, name string) (none T, err error) {
	if p.container == nil {
		return none, nil
	}
	param := reflect.StructOf([]reflect.StructField{
		{Name: "In", Type: reflect.TypeFor[dig.In](), Anonymous: true},
		{Name: "Value", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(fmt.Sprintf("name:%q", name))},
	})
	var value T
	receive := reflect.MakeFunc(reflect.FuncOf([]reflect.Type{param}, nil, false), func(args []reflect.Value) []reflect.Value {
		value, _ = args[0].Field(1).Interface().(T)
		return nil
	})
	err = guard(func() error { return p.container.Invoke(receive.Interface()) })
	switch inner := errors.Unwrap(err); {
	case inner != nil && errors.Unwrap(inner) == nil && !dig.IsCycleDetected(err):
		return none, nil // no constructor was tried: nothing provides it
	case err != nil:
		return none, fmt.Errorf("building the %s: %w", what, reason(err))
	case isNil(reflect.ValueOf(value)):
		return none, fmt.Errorf("the container's %s is nil; return a %[1]s from its constructor", what)
	}
	return value, nil
}

// chooseDefault sets the default scheduler, unless a configurer did or there is no
// candidate, which leaves it to the registrar's pool.
func (p *PostProcessor) chooseDefault() error {
	if p.registrar.Schedulers()[""] != nil {
		return nil
	}
	s, err := fromContainer[scheduling.TaskScheduler](p, "scheduler", "")
	if s == nil && err == nil {
		s, err = p.named(conventionalName)
	}
	if s == nil && err == nil {
		s, err = p.onlyUnnamed()
	}
	switch {
	case err != nil:
		return mistake("default scheduler", err)
	case s != nil:
		return p.registrar.SetScheduler(s)
	}
	return nil
}

func (p *PostProcessor) onlyUnnamed() (only scheduling.TaskScheduler, err error) {
	var types []string
	named := slices.Collect(maps.Values(p.registrar.Schedulers()))
	for _, c := range p.all() {
		s, ok := c.value.(scheduling.TaskScheduler)
		if ok && len(p.aliases(c)) == 0 && (!reflect.ValueOf(s).Comparable() || !slices.Contains(named, s)) {
			only, types = s, append(types, fmt.Sprintf("%T", s))
		}
	}
	if len(types) > 1 {
		return nil, fmt.Errorf("there are %d candidates, %v, and no rule to choose; provide one under dig.Name(%q), "+
			"or call SetScheduler in a configurer", len(types), types, conventionalName)
	}
	return only, nil
}
