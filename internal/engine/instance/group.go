package instance

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/springtime/springtime/internal/engine/limit"
)

// CheckGroupBy reports why the method's data cannot be grouped as it asks.
func (m *Method) CheckGroupBy() error {
	if m.GroupBy == "" || m.Field == nil {
		return nil
	}
	data := m.dataType()
	var fields []limit.Field
	if record := pointee(data); record.Kind() == reflect.Struct {
		for _, f := range reflect.VisibleFields(record) {
			if f.IsExported() {
				_, scalar := textOf(reflect.Zero(pointee(f.Type)))
				fields = append(fields, limit.Field{Name: f.Name, Scalar: scalar, JSON: f.Tag.Get("json")})
			}
		}
	}
	if err := limit.CheckGroupBy(m.GroupBy, data.String(), fields); err != nil {
		return fmt.Errorf("groupBy %.200q: %w", m.GroupBy, err)
	}
	return nil
}

// GroupOf names the group of an instance with that data. It is empty if the method has no groups.
// Data that cannot be decoded is in the group of the zero value, until its run reports it.
func (m *Method) GroupOf(data string) (group string) {
	if m.GroupBy == "" || m.Field == nil {
		return ""
	}
	value := ""
	defer func() {
		_ = recover() // A nil pointer has no field, and a panic in decoding is left for the run to meet.
		group = limit.GroupName(value)
	}()
	decoded := reflect.New(m.dataType())
	_ = Decode(data, decoded.Interface())
	value, _ = textOf(indirect(indirect(decoded).FieldByName(m.GroupBy)))
	return ""
}

func (m *Method) dataType() reflect.Type { return *m.Field.field().dataType.Load() }

func textOf(v reflect.Value) (text string, scalar bool) {
	switch {
	case v.Kind() == reflect.String:
		return v.String(), true
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), true
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), true
	}
	return "", false
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}
