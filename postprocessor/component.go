package postprocessor

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/dig"

	"github.com/springtime/springtime/registrar"
)

// A component is a value with something to schedule, configure or destroy.
// Fields that change are guarded by the post-processor's lock.
type component struct {
	value     any
	blueprint *blueprint
	err       error // why it cannot be used; then nothing else is set
	key       any   // in PostProcessor.components
	built     int
	made      bool     // by a constructor given to Provide
	aliases   []string // its dig names
	shuffled  bool     // It came in a value group, which dig gives in random order.

	claimed bool // a start or a late addition has taken it in hand
	added   bool // its tasks are in the registrar
	tagged  []*taggedTask
	listed  []registrar.Task
	tasks   []string // the names of all of them
}

// An origin is how values arrived.
type origin struct {
	place      string
	name       string
	registered bool
	made       bool
	inputs     []any // the identities of the constructor's arguments
}

// A leaf is one value among a function's arguments or results.
type leaf struct {
	value    reflect.Value
	name     string
	optional bool
	shuffled bool
}

// leaves opens up dig.In and dig.Out structs, and the slices that groups come in.
func leaves(l leaf, visit func(leaf)) {
	if l.value.Kind() == reflect.Interface && !l.value.IsNil() {
		l.value = l.value.Elem()
	}
	switch t := l.value.Type(); {
	case t.Kind() == reflect.Struct && (dig.IsIn(t) || dig.IsOut(t)):
		for i := range t.NumField() {
			if f := t.Field(i); f.IsExported() {
				leaves(leaf{l.value.Field(i), f.Tag.Get("name"), f.Tag.Get("optional") == "true", dig.IsIn(t) && f.Tag.Get("group") != ""}, visit)
			}
		}
	case t.Kind() == reflect.Slice && t.NumMethod() == 0:
		if k := t.Elem().Kind(); k == reflect.Pointer || k == reflect.Interface || k == reflect.Struct {
			for i := range l.value.Len() {
				leaves(leaf{value: l.value.Index(i), shuffled: l.shuffled}, visit)
			}
		}
	default:
		visit(l)
	}
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func:
		return v.IsNil()
	default:
		return !v.IsValid()
	}
}

// identity is what two routes to one component have in common. Pointers to a
// zero-size struct may or may not be equal, so there it is the type.
func identity(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.Pointer && v.Type().Elem().Size() == 0:
		return v.Type()
	case v.Comparable():
		return v.Interface()
	default:
		return new(int)
	}
}

// notice records that a constructor's arguments were built before its results,
// which matters if they are included later, and returns their identities.
func (p *PostProcessor) notice(args []reflect.Value) (inputs []any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clock++
	for _, arg := range args {
		leaves(leaf{value: arg}, func(l leaf) {
			if isNil(l.value) || !p.blueprint(l.value.Type()).relevant {
				return
			}
			key := identity(l.value)
			inputs = append(inputs, key)
			p.seen[key] = cmp.Or(p.seen[key], p.clock)
		})
	}
	return inputs
}

// admit finds the components among values. One that is known comes back as it is.
// It also names the calendars among them, and reports whether there were any.
func (p *PostProcessor) admit(from origin, values ...reflect.Value) (found []*component, calendars bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, v := range values {
		leaves(leaf{value: v, name: from.name}, func(l leaf) {
			if l.optional && l.value.IsZero() {
				return
			}
			b := p.blueprint(l.value.Type())
			named, err := p.nameCalendar(l)
			calendars = calendars || named
			err = cmp.Or(err, unusable(l.value, b, from))
			if err != nil {
				found = append(found, &component{err: mistake(from.place, err)})
			} else if b.relevant && l.value.Interface() != any(p) {
				found = append(found, p.identify(l, b, &from))
			}
		})
	}
	return found, calendars
}

func unusable(v reflect.Value, b *blueprint, from origin) error {
	switch {
	case isNil(v) && v.Kind() == reflect.Interface:
		return errors.New("the component is nil; give a value")
	case isNil(v) && b.relevant:
		return fmt.Errorf("%v is nil; give a value", v.Type())
	case b.misshapen != nil:
		return b.misshapen
	case from.registered && v.Kind() == reflect.Func && !b.relevant:
		return fmt.Errorf("%v is a function; give constructors to Provide", v.Type())
	default:
		return nil
	}
}

func (p *PostProcessor) identify(l leaf, b *blueprint, from *origin) *component {
	key := identity(l.value)
	c := p.components[key]
	if _, sizeless := key.(reflect.Type); sizeless && from.made {
		// Two constructors make two components, unless one hands on the other's.
		if c != nil && c.made && !slices.Contains(from.inputs, key) {
			c, key = nil, new(int)
		}
		from.inputs = append(from.inputs, identity(l.value))
	}
	if c == nil {
		p.clock++
		c = &component{value: l.value.Interface(), blueprint: b, key: key, shuffled: l.shuffled, built: cmp.Or(p.seen[key], p.clock)}
		p.components[key] = c
	}
	c.made = c.made || from.made
	if l.name != "" && !slices.Contains(c.aliases, l.name) {
		c.aliases = append(c.aliases, l.name)
	}
	return c
}

// claim gives the components that nobody has taken in hand yet, each once.
func (p *PostProcessor) claim(found []*component) (fresh []*component) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range found {
		if !c.claimed {
			c.claimed = true
			fresh = append(fresh, c)
		}
	}
	return fresh
}

func (p *PostProcessor) markAdded(components []*component) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range components {
		c.added = true
	}
}

// unclaim lets components that were refused be offered again.
func (p *PostProcessor) unclaim(components []*component) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range components {
		p.names.free(c.tasks)
		c.claimed, c.tagged, c.listed, c.tasks = false, nil, nil, nil
	}
}

// all lists the components, first built first.
func (p *PostProcessor) all() []*component {
	p.mu.Lock()
	defer p.mu.Unlock()
	components := make([]*component, 0, len(p.components))
	for _, c := range p.components {
		components = append(components, c)
	}
	slices.SortFunc(components, func(a, b *component) int { return cmp.Compare(a.built, b.built) })
	return components
}
