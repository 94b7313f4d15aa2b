package postprocessor

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"strconv"

	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

// A taggedTask is a marker on one component.
type taggedTask struct {
	marker *marker
	name   string
	run    func(context.Context) error
	field  *untypedInstances // nil for a plain marker
	broken bool

	spec   tag.Spec   // as first read
	values tag.Values // as last applied
	// uncertain is set while a Reload that failed may have applied other values.
	uncertain bool
}

// names hands out task names.
type names struct {
	taken   map[string]bool
	repeats map[string]int // the last number given to each default name
}

func (n names) take(name string) bool {
	free := !n.taken[name]
	n.taken[name] = true
	return free
}

func (n names) takeLike(base string) string {
	name := base
	for !n.take(name) {
		n.repeats[base] = max(n.repeats[base], 1) + 1
		name = base + "#" + strconv.Itoa(n.repeats[base])
	}
	return name
}

func (n names) free(names []string) {
	for _, name := range names {
		delete(n.taken, name)
	}
	if len(names) > 0 {
		clear(n.repeats)
	}
}

// A draft is a component's tasks before they are made known to others.
type draft struct {
	tagged []*taggedTask
	listed []registrar.Task
	names  []string
}

// scan works out the components' tasks, and lists every mistake in them.
func (p *PostProcessor) scan(components []*component) (errs []error) {
	drafts := make([]draft, len(components))
	// Stated names come first, so that no default name takes one.
	for i, c := range components {
		if c.err != nil {
			errs = append(errs, c.err)
			continue
		}
		switch c.value.(type) {
		case destroyerWithoutResult, destroyerWithoutContext:
			// Not a mistake, since the method may serve someone else.
			slog.Warn("a component's Destroy will not be called; make it func(context.Context) error", "component", c.blueprint.name)
		}
		errs = append(errs, c.blueprint.mistakes...)
		errs = append(errs, p.bindMarkers(c, &drafts[i])...)
		if err := p.list(c, &drafts[i]); err != nil {
			errs = append(errs, mistake(c.blueprint.name+".ScheduledTasks", err))
		}
	}
	overrides := p.properties.overrides()
	for i, c := range components {
		d := &drafts[i]
		for _, t := range d.tagged {
			if t.name == "" {
				p.mu.Lock()
				t.name = p.names.takeLike(t.marker.place)
				p.mu.Unlock()
				d.names = append(d.names, t.name)
			}
			var mistakes []error
			t.values, t.spec, mistakes = p.read(t, overrides(t.name), p.defaultDialect())
			t.broken = t.broken || len(mistakes) > 0
			errs = append(errs, mistakes...)
		}
		p.mu.Lock()
		c.tagged, c.listed, c.tasks = d.tagged, d.listed, d.names
		p.mu.Unlock()
	}
	return errs
}

func (p *PostProcessor) bindMarkers(c *component, d *draft) (errs []error) {
	for i := range c.blueprint.markers {
		m := &c.blueprint.markers[i]
		t := &taggedTask{marker: m, broken: m.broken}
		fail := func(err error) {
			t.broken = true
			errs = append(errs, mistake(m.place, err))
		}
		if !m.broken {
			var err error
			t.run, err = m.bind(reflect.ValueOf(c.value))
			if err == nil && m.instances != nil {
				t.field, err = m.instances.bind(reflect.ValueOf(c.value))
			}
			if err != nil {
				fail(err)
			}
		}
		// A name that cannot be resolved is reported with the other values.
		values, _ := m.values.Resolve(p.properties.get, tag.Name)
		if name := values[tag.Name]; name.Text != "" && !name.Unknown {
			if err := p.reserve(d, name.Text); err != nil {
				fail(err)
			} else {
				t.name = name.Text
			}
		}
		d.tagged = append(d.tagged, t)
	}
	return errs
}

func (p *PostProcessor) reserve(d *draft, name string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.names.take(name) {
		return fmt.Errorf("name %q is used twice; give each task its own", name)
	}
	d.names = append(d.names, name)
	return nil
}

func (p *PostProcessor) list(c *component, d *draft) error {
	lister, ok := c.value.(TaskLister)
	if !ok {
		return nil
	}
	return guard(func() error {
		tasks := lister.ScheduledTasks()
		trial := p.trial()
		if err := trial.Add(tasks...); err != nil {
			return err
		}
		for _, task := range trial.Tasks() {
			if err := p.reserve(d, task.Name); err != nil {
				return err
			}
		}
		d.listed = tasks
		return nil
	})
}

// trial makes a registrar in which to read tasks without adding them to the real one.
func (p *PostProcessor) trial() *registrar.ScheduledTaskRegistrar {
	trial := registrar.New()
	_ = trial.SetDialect(p.defaultDialect()) // the real one has taken it
	return trial
}

// read applies the properties, as they are now, to a task's tag.
func (p *PostProcessor) read(t *taggedTask, overrides placeholder.Lookup, dialect trigger.Dialect) (tag.Values, tag.Spec, []error) {
	values, problems := t.marker.values.Override(t.name, overrides).Resolve(p.properties.get, t.marker.values.Keys()...)
	values = values.InDialect(dialect)
	spec, more := values.Build()
	var errs []error
	for _, problem := range append(problems, more...) {
		errs = append(errs, mistake(t.marker.place, problem))
	}
	return values, spec, errs
}

// tasksOf gives the sound tasks of components that the caller has claimed.
func tasksOf(components []*component) (tasks []registrar.Task) {
	for _, c := range components {
		for _, t := range c.tagged {
			if !t.broken {
				tasks = append(tasks, t.task(t.spec))
			}
		}
		tasks = append(tasks, c.listed...)
	}
	return tasks
}

func namesOf(components []*component) (names []string) {
	for _, c := range components {
		names = append(names, c.tasks...)
	}
	return names
}
