package source

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/declare/tag"
)

const configureTasks = "ConfigureTasks"

// A Mistake is one that depends on which type is the component.
type Mistake struct {
	tag.Problem
	Place string       // Type.Method
	At    types.Object // the marker or the method at fault
	Owner types.Type   // the type that declares At
	// Absent says that the method is missing with no sign of a slip, as it is from a
	// struct that leaves it to the type that embeds it.
	Absent bool
}

// Mistakes lists what Start refuses in a component that is a pointer to t's type,
// besides each marker's own Problems.
func Mistakes(t types.Type) (mistakes []Mistake) {
	t = types.NewPointer(deref(t))
	stated, links := map[string]bool{}, Links(t)
	own := ByName(links)
	clashes := Clashes(own)
	for i, m := range Markers(t) {
		add := func(p tag.Problem, absent bool) {
			mistakes = append(mistakes, Mistake{Problem: p, Place: m.Place(t), At: m.Field, Owner: m.Owner, Absent: absent})
		}
		switch name := m.Values[tag.Method].Text; {
		case name == "":
		case method(t, name) == nil:
			ambiguous := slices.ContainsFunc(Embedded(t), func(part types.Type) bool {
				return method(part, name) != nil || method(types.NewPointer(part), name) != nil
			})
			p := tag.NoMethod(name, Methods(t), ambiguous)
			add(p, !ambiguous && !slip(t, name, p.FixValue))
		case m.Data != nil && !takesData(t, method(t, name), m.Data):
			add(tag.WrongInstanceSignature(name, Text(method(t, name).Type()), Text(m.Data)), false)
		case m.Data == nil && !schedulable(method(t, name)):
			add(tag.WrongSignature(name, Text(method(t, name).Type())), false)
		}
		if p, wrong := ChainProblem(links[i], own); wrong {
			add(p, false)
		}
		if p, wrong := clashes[links[i].Name]; wrong {
			add(p, false)
		}
		if name := m.StatedName(); stated[name] {
			add(NameTaken(name), false)
		} else if name != "" {
			stated[name] = true
		}
	}
	if m := method(t, configureTasks); m != nil && !plays(t, configureTasks) {
		mistakes = append(mistakes, Mistake{
			Problem: tag.Problem{Err: errors.New("it would never be called; make it func(*registrar.ScheduledTaskRegistrar) error")},
			Place:   Name(t) + "." + configureTasks, At: m.Obj(), Owner: m.Obj().(*types.Func).Signature().Recv().Type(),
		})
	}
	return mistakes
}

// slip reports whether the name of a missing method looks mistyped. Short names are
// often near by chance, as Work and Lock are, so the first letter must agree.
func slip(t types.Type, name, nearest string) bool {
	if !token.IsIdentifier(name) || !token.IsExported(name) || nearest != "" && nearest[0] == name[0] {
		return true
	}
	for m := range types.NewMethodSet(t).Methods() {
		if strings.EqualFold(m.Obj().Name(), name) {
			return true
		}
	}
	return false
}

func schedulable(m *types.Selection) bool {
	return slices.Contains([]string{"func()", "func() error", "func(context.Context)", "func(context.Context) error"}, shape(m))
}

// plays reports whether t implements the one-method interface that Start looks for
// under that method's name.
func plays(t types.Type, name string) bool {
	m := method(t, name)
	return m != nil && shape(m) == map[string]string{
		configureTasks:   "func(*" + registrarPkg + ".ScheduledTaskRegistrar) error",
		"ScheduledTasks": "func() []" + registrarPkg + ".Task",
		"Schedule":       "func(" + schedulingPkg + ".Task) (" + schedulingPkg + ".Future, error)",
		"Destroy":        "func(context.Context) error",
	}[name]
}

// TaskMethods lists the methods by which t adds tasks in code.
func TaskMethods(t types.Type) (found []types.Object) {
	t = types.NewPointer(deref(t))
	for _, name := range []string{"ScheduledTasks", configureTasks} {
		if plays(t, name) {
			found = append(found, method(t, name).Obj())
		}
	}
	return found
}

func roles(t types.Type) (n int) {
	for _, name := range []string{configureTasks, "ScheduledTasks", "Schedule", "Destroy"} {
		if plays(t, name) {
			n++
		}
	}
	return n
}

// MeantAsConfigurer reports whether t has a ConfigureTasks that plainly aims at
// the registrar, rightly or not.
func MeantAsConfigurer(t types.Type) bool {
	m := method(types.NewPointer(deref(t)), configureTasks)
	return m != nil && strings.Contains(shape(m), registrarPkg+".")
}

func relevant(t types.Type) bool { return roles(t) > 0 || len(Markers(t)) > 0 }

// Unusable is why Start refuses a value of type t whatever its tags say, or nil.
func Unusable(t types.Type, registered bool) error {
	_, isFunc := t.Underlying().(*types.Signature)
	switch {
	case t == types.Typ[types.UntypedNil]:
		return errors.New("the component is nil; give a value")
	case types.IsInterface(t):
		return nil
	case isPointer(t) && isPointer(deref(t)) && relevant(deref(t)):
		return fmt.Errorf("%s is a pointer to a pointer; give a %s", Text(t), Text(deref(t)))
	case !isPointer(t) && (len(Markers(t)) > 0 || roles(types.NewPointer(t)) > roles(t)):
		return fmt.Errorf("%s is given by value, so its methods would work on a copy; give a pointer, *%[1]s", Text(t))
	case registered && isFunc && !relevant(t):
		return fmt.Errorf("%s is a function; give constructors to Provide", Text(t))
	default:
		return nil
	}
}
