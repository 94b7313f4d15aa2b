package source

import (
	"errors"
	"fmt"
	"go/types"
	"slices"

	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/trigger"
)

// A Marker is a scheduling.Scheduled or scheduling.Instances field, read with no property set but the default dialect.
type Marker struct {
	Field *types.Var
	Owner types.Type // the struct that declares it
	Data  types.Type // that of its instances, or nil
	// Values are Unknown where a placeholder has no default.
	Values tag.Values
	Spec   tag.Spec
	// Problems are those of the tag alone, whichever type embeds it.
	Problems []tag.Problem
}

// Markers lists the markers of t, those of embedded structs too.
func Markers(t types.Type) (markers []Marker) {
	walk(t, nil, func(owner types.Type, f *types.Var, raw string) {
		if m, ok := ReadMarker(owner, f, raw); ok {
			markers = append(markers, m)
		}
	})
	return markers
}

// ReadMarker reads a field of owner, if it is a marker.
func ReadMarker(owner types.Type, f *types.Var, raw string) (Marker, bool) {
	var values tag.Values
	var malformed []tag.Problem
	data := instancesData(f, raw)
	switch {
	case data != nil:
		values, malformed = parseInstances(f, raw)
	case Key(f.Type()) == schedulingPkg+".Scheduled":
		values, malformed = tag.Parse(raw)
	default:
		return Marker{}, false
	}
	values, unresolved := values.Resolve(func(string) (string, bool) { return "", false }, values.Keys()...)
	unresolved = slices.DeleteFunc(unresolved, func(p tag.Problem) bool { return errors.As(p, new(*placeholder.MissingError)) })
	spec, wrong := values.InDialect(DefaultDialect()).Build()
	return Marker{Field: f, Owner: owner, Data: data, Values: values, Spec: spec, Problems: slices.Concat(malformed, unresolved, wrong, groupProblems(values, spec, data))}, true
}

// DefaultDialect is the one that the environment sets, as for Start. No tag tells of
// it, and without it a program's Quartz expressions would look like mistakes.
func DefaultDialect() trigger.Dialect {
	text, _ := placeholder.Env(tag.DialectProperty)
	dialect, _ := tag.ParseDialect(text)
	return dialect
}

// Place is Type.Method for the marker as a part of t.
func (m Marker) Place(t types.Type) string {
	if name := m.Values[tag.Method].Text; name != "" {
		return Name(t) + "." + name
	}
	return Name(t)
}

// StatedName is the task's name if the tag gives one that is known.
func (m Marker) StatedName() string {
	if name := m.Values[tag.Name]; !name.Unknown {
		return name.Text
	}
	return ""
}

// Misplaced is the mistake of a marker's tag on a field that is no marker, or nil.
func Misplaced(f *types.Var, raw string) error {
	if f.Name() != "_" || !tag.Misplaced(raw) {
		return nil
	}
	return fmt.Errorf("the tag %#q is on a field of type %s; make the field a scheduling.Scheduled", raw, Text(f.Type()))
}

// NameTaken is the mistake of a stated name's second use.
func NameTaken(name string) tag.Problem {
	return tag.Problem{Key: tag.Name, Err: fmt.Errorf("name %q is used twice; give each task its own", name)}
}
