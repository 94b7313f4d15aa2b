package postprocessor

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type destroyer interface{ Destroy(context.Context) error }

// These have a Destroy that was probably meant to be a destroyer's, and is never called.
type (
	destroyerWithoutResult  interface{ Destroy() }
	destroyerWithoutContext interface{ Destroy() error }
)

// A blueprint is what a type declares. Each type is inspected once.
type blueprint struct {
	name      string
	relevant  bool  // it has markers, or one of the interfaces
	misshapen error // it would be relevant as a plain pointer
	markers   []marker
	mistakes  []error
}

type marker struct {
	place  string // Type.Method
	values tag.Values
	broken bool  // the blueprint has its mistakes
	method int   // in the type's method set
	via    []int // the embedded fields that the method is promoted through
	// instances is set if it is a scheduling.Instances field.
	instances *instancesField
}

// blueprint inspects t, or recalls it. The lock is held.
func (p *PostProcessor) blueprint(t reflect.Type) *blueprint {
	if b, ok := p.types[t]; ok {
		return b
	}
	b := &blueprint{name: deref(t).Name()}
	p.types[t] = b
	if b.name == "" {
		b.name = t.String()
	}
	if t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Pointer {
		if t.Elem() != t && p.blueprint(t.Elem()).relevant {
			b.misshapen = fmt.Errorf("%v is a pointer to a pointer; give a %v", t, t.Elem())
		}
		return b
	}
	b.readFields(t, deref(t), nil, nil)
	roles := rolesOf(t)
	if _, ok := t.MethodByName("ConfigureTasks"); ok && !t.Implements(reflect.TypeFor[registrar.SchedulingConfigurer]()) {
		b.mistakes = append(b.mistakes, mistake(b.name+".ConfigureTasks",
			errors.New("it would never be called; make it func(*registrar.ScheduledTaskRegistrar) error")))
	}
	b.relevant = roles > 0 || len(b.markers) > 0 || len(b.mistakes) > 0
	if t.Kind() != reflect.Pointer && (len(b.markers) > 0 || rolesOf(reflect.PointerTo(t)) > roles) {
		b.misshapen = fmt.Errorf("%v is given by value, so its methods would work on a copy; give a pointer, *%v", t, t)
	}
	return b
}

// rolesOf counts the interfaces of ours that t implements.
func rolesOf(t reflect.Type) (n int) {
	for _, role := range []reflect.Type{
		reflect.TypeFor[TaskLister](), reflect.TypeFor[registrar.SchedulingConfigurer](),
		reflect.TypeFor[scheduling.TaskScheduler](), reflect.TypeFor[destroyer](),
	} {
		if t.Implements(role) {
			n++
		}
	}
	return n
}

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// readFields finds the markers of struct s, a part of the component type outer.
// reflect.VisibleFields would drop repeated blank fields.
func (b *blueprint) readFields(outer, s reflect.Type, within []reflect.Type, index []int) {
	if s.Kind() != reflect.Struct || slices.Contains(within, s) {
		return
	}
	for i := range s.NumField() {
		switch f := s.Field(i); {
		case deref(f.Type) == reflect.TypeFor[scheduling.Scheduled]():
			values, problems := tag.Parse(string(f.Tag))
			b.addMarker(outer, marker{values: values}, problems)
		case declaresInstances(outer, f):
			b.readInstances(outer, f, append(index, i))
		case f.Anonymous:
			b.readFields(outer, deref(f.Type), append(within, s), append(index, i))
		case f.Name == "_" && tag.Misplaced(string(f.Tag)):
			b.mistakes = append(b.mistakes, mistake(b.name, fmt.Errorf(
				"the tag %#q is on a field of type %v; make the field a scheduling.Scheduled", f.Tag, f.Type)))
		}
	}
}

func (b *blueprint) addMarker(outer reflect.Type, m marker, problems []tag.Problem) {
	m.place = b.name
	var errs []error
	for _, problem := range problems {
		errs = append(errs, problem)
	}
	if name := m.values[tag.Method].Text; name != "" {
		m.place += "." + name
		if method, err := m.findMethod(outer, name); err != nil {
			errs = append(errs, err)
		} else {
			m.method = method.Index
			m.via, _ = promotion(deref(outer), name, nil)
		}
	}
	for _, err := range errs {
		b.mistakes = append(b.mistakes, mistake(m.place, err))
	}
	m.broken = len(errs) > 0
	b.markers = append(b.markers, m)
}

func (m *marker) findMethod(t reflect.Type, name string) (reflect.Method, error) {
	t = reflect.PointerTo(deref(t))
	method, ok := t.MethodByName(name)
	if !ok {
		names := make([]string, t.NumMethod())
		for i := range names {
			names[i] = t.Method(i).Name
		}
		_, embedded := promotion(t.Elem(), name, nil)
		return method, tag.NoMethod(name, names, embedded)
	}
	return method, m.checkSignature(name, reflect.Zero(t).Method(method.Index))
}

// adapt binds a method once, since Value.Call costs twice as much on every run.
// It gives nil for a signature that cannot be scheduled.
func adapt(method reflect.Value) func(context.Context) error {
	switch fn := method.Interface().(type) {
	case func(context.Context) error:
		return fn
	case func(context.Context):
		// It has no other way to say that it gave up, and a run that did must be handed over.
		return func(ctx context.Context) error { fn(ctx); return ctx.Err() }
	case func() error:
		return func(context.Context) error { return fn() }
	case func():
		return func(context.Context) error { fn(); return nil }
	default:
		return nil
	}
}

// promotion finds the shortest path of embedded fields from t to the type that
// declares the method.
func promotion(t reflect.Type, name string, within []reflect.Type) (path []int, found bool) {
	if t.Kind() == reflect.Interface {
		_, found = t.MethodByName(name)
		return nil, found
	}
	if declares(t, name) || declares(reflect.PointerTo(t), name) {
		return nil, true
	}
	if t.Kind() != reflect.Struct || slices.Contains(within, t) {
		return nil, false
	}
	for i := range t.NumField() {
		if f := t.Field(i); f.Anonymous {
			rest, ok := promotion(deref(f.Type), name, append(within, t))
			if ok && (!found || len(rest)+1 < len(path)) {
				path, found = append([]int{i}, rest...), true
			}
		}
	}
	if !found {
		_, found = reflect.PointerTo(t).MethodByName(name) // a generic type's, which looks promoted
	}
	return path, found
}

// declares tells a method written on t from one that the compiler forwards.
func declares(t reflect.Type, name string) bool {
	method, ok := t.MethodByName(name)
	if !ok {
		return false
	}
	fn := runtime.FuncForPC(method.Func.Pointer())
	file, _ := fn.FileLine(fn.Entry())
	return file != "<autogenerated>"
}

// bind gives the marker's method on v, unless a call would go through a nil field.
func (m *marker) bind(v reflect.Value) (func(context.Context) error, error) {
	part := v
	for _, i := range m.via {
		part = reflect.Indirect(part).Field(i)
		if isNil(part) {
			return nil, fmt.Errorf("the method belongs to the embedded %v, which is nil; set that field", part.Type())
		}
	}
	if m.instances != nil {
		return m.instances.adapt(v.Method(m.method)), nil
	}
	return adapt(v.Method(m.method)), nil
}
