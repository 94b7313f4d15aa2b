package source

import (
	"go/types"
	"slices"

	"github.com/springtime/springtime/internal/declare/tag"
)

const instancesType = schedulingPkg + ".Instances"

// instancesData gives the T of a scheduling.Instances[T] field that has a tag, or nil.
func instancesData(f *types.Var, raw string) types.Type {
	if raw == "" || Key(f.Type()) != instancesType {
		return nil
	}
	return deref(f.Type()).(*types.Named).TypeArgs().At(0)
}

// parseInstances reads the tag of such a field, and says if Start cannot bind the field.
func parseInstances(f *types.Var, raw string) (tag.Values, []tag.Problem) {
	values, problems := tag.ParseInstances(raw)
	if !f.Exported() {
		problems = append(problems, tag.UnexportedField(f.Name()))
	} else if isPointer(f.Type()) {
		problems = append(problems, tag.PointerField(f.Name()))
	}
	return values, problems
}

// takesData reports whether a method of component t can be called with an instance's data.
func takesData(t types.Type, m *types.Selection, data types.Type) bool {
	s := unalias(m.Type()).(*types.Signature)
	params := slices.Collect(s.Params().Variables())
	if len(params) == 2 && types.TypeString(params[0].Type(), nil) == "context.Context" {
		params = params[1:]
	}
	if len(params) != 1 || s.Variadic() || !slices.Contains([]string{"()", "(error)"}, s.Results().String()) {
		return false
	}
	// Each method of a generic type has type parameters of its own, so only an instantiation can be judged.
	named, _ := deref(t).(*types.Named)
	generic := named != nil && named.TypeParams().Len() > named.TypeArgs().Len()
	return generic || types.Identical(params[0].Type(), data)
}

// Untagged lists what Start refuses in the Instances fields of component t that have no tag. A
// struct that is no component may well hold such a field, so this is for one that is handed over.
func Untagged(t types.Type) (mistakes []Mistake) {
	if len(TaskMethods(t)) > 0 {
		return nil
	}
	walk(t, nil, func(owner types.Type, f *types.Var, raw string) {
		if raw != "" || Key(f.Type()) != instancesType || isPointer(f.Type()) {
			return
		}
		_, problems := parseInstances(f, raw)
		for _, p := range problems {
			mistakes = append(mistakes, Mistake{Problem: p, Place: Name(t), At: f, Owner: owner})
		}
	})
	return mistakes
}
