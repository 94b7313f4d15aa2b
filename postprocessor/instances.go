package postprocessor

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type untypedInstances = scheduling.Instances[json.RawMessage]

// An instancesField is the part of a marker that only a [scheduling.Instances] has.
type instancesField struct {
	index []int // from the component
	data  reflect.Type
}

// declaresInstances reports a field that Start is to bind. One needs no tag if it points to another
// component's, or if its own component declares tasks in code.
func declaresInstances(outer reflect.Type, f reflect.StructField) bool {
	if t := reflect.PointerTo(deref(f.Type)); !t.ConvertibleTo(reflect.TypeFor[*untypedInstances]()) || t.NumMethod() == 0 {
		return false
	}
	outer = reflect.PointerTo(deref(outer))
	inCode := outer.Implements(reflect.TypeFor[TaskLister]()) || outer.Implements(reflect.TypeFor[registrar.SchedulingConfigurer]())
	return f.Tag != "" || f.Type.Kind() != reflect.Pointer && !inCode
}

// readInstances reads the field f, which index leads to.
func (b *blueprint) readInstances(outer reflect.Type, f reflect.StructField, index []int) {
	put, _ := reflect.PointerTo(deref(f.Type)).MethodByName("Put")
	field := &instancesField{index: slices.Clone(index), data: put.Type.In(4)}
	values, problems := tag.ParseInstances(string(f.Tag))
	if !f.IsExported() {
		problems = append(problems, tag.UnexportedField(f.Name))
	} else if f.Type.Kind() == reflect.Pointer {
		problems = append(problems, tag.PointerField(f.Name))
	}
	b.addMarker(outer, marker{values: values, instances: field}, problems)
}

// checkSignature reports a method that the marker cannot call.
func (m *marker) checkSignature(name string, bound reflect.Value) error {
	t := bound.Type()
	if m.instances == nil {
		if adapt(bound) == nil {
			return tag.WrongSignature(name, t.String())
		}
		return nil
	}
	takes := t.NumIn() == 1 || t.NumIn() == 2 && t.In(0) == reflect.TypeFor[context.Context]()
	gives := t.NumOut() == 0 || t.NumOut() == 1 && t.Out(0) == reflect.TypeFor[error]()
	if !takes || !gives || t.IsVariadic() || t.In(t.NumIn()-1) != m.instances.data {
		return tag.WrongInstanceSignature(name, t.String(), m.instances.data.String())
	}
	return nil
}

// bind finds the field on a component.
func (f *instancesField) bind(component reflect.Value) (*untypedInstances, error) {
	field, err := component.Elem().FieldByIndexErr(f.index)
	if err != nil {
		return nil, fmt.Errorf("its Instances field is in an embedded struct that is nil; set that field: %w", err)
	}
	untyped := field.Addr().Convert(reflect.TypeFor[*untypedInstances]()).Interface().(*untypedInstances)
	instance.SetType(untyped, f.data)
	return untyped, nil
}

// adapt gives a function that calls the method with its run's data.
func (f *instancesField) adapt(method reflect.Value) func(context.Context) error {
	takesContext := method.Type().NumIn() == 2
	return func(ctx context.Context) error {
		data, err := instance.ValueFrom(ctx, f.data)
		if err != nil {
			return scheduling.Permanent(err)
		}
		args := []reflect.Value{reflect.ValueOf(ctx), data.Elem()}
		if !takesContext {
			args = args[1:]
		}
		switch results := method.Call(args); {
		case len(results) == 1:
			err, _ := results[0].Interface().(error)
			return err
		case takesContext:
			return ctx.Err() // as for a marker's method that has no result
		}
		return nil
	}
}

// task gives the registrar's entry for a tagged task.
func (t *taggedTask) task(spec tag.Spec) registrar.Task {
	if t.field == nil {
		return spec.Task(t.name, t.run)
	}
	return spec.InstancesTask(t.name, t.field, func(ctx context.Context, _ json.RawMessage) error { return t.run(ctx) })
}
