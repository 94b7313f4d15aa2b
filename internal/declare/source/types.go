// Package source finds in type-checked source what the post-processor finds by
// reflection, and words the mistakes as it does. It serves vet and list.
package source

import (
	"go/types"
	"slices"
	"strings"
)

const (
	module           = "github.com/springtime/springtime"
	schedulingPkg    = module + "/scheduling"
	registrarPkg     = module + "/registrar"
	postprocessorPkg = module + "/postprocessor"
	clusterPkg       = module + "/cluster"
	springfxPkg      = module + "/contrib/springfx"
	springriverPkg   = module + "/contrib/springriver"
	digPkg           = "go.uber.org/dig"
	fxPkg            = "go.uber.org/fx"
)

// Key identifies the type that t is or points to, across packages and whatever its
// type arguments.
func Key(t types.Type) string {
	if named, ok := deref(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return types.TypeString(deref(t), nil)
}

// Text prints t as reflect does.
func Text(t types.Type) string { return types.TypeString(unalias(t), (*types.Package).Name) }

// Name is what t's tasks are named after.
func Name(t types.Type) string {
	named, ok := deref(t).(*types.Named)
	if !ok {
		return Text(t)
	}
	var args []string
	for arg := range named.TypeArgs().Types() {
		args = append(args, types.TypeString(unalias(arg), nil))
	}
	if len(args) == 0 {
		return named.Obj().Name()
	}
	return named.Obj().Name() + "[" + strings.Join(args, ",") + "]"
}

// Methods lists the exported methods of t, sorted.
func Methods(t types.Type) (names []string) {
	for m := range types.NewMethodSet(t).Methods() {
		if m.Obj().Exported() {
			names = append(names, m.Obj().Name())
		}
	}
	return names
}

func deref(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// unalias leaves what reflect sees of t: no aliases and no parameter names.
func unalias(t types.Type) types.Type {
	bare := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), nil, "", unalias(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return types.NewPointer(unalias(t.Elem()))
	case *types.Slice:
		return types.NewSlice(unalias(t.Elem()))
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, bare(t.Params()), bare(t.Results()), t.Variadic())
	default:
		return t
	}
}

// method finds an exported method of t, or nil.
func method(t types.Type, name string) *types.Selection {
	if found := types.NewMethodSet(t).Lookup(nil, name); found != nil && found.Obj().Exported() {
		return found
	}
	return nil
}

// shape spells a signature with full import paths, so that it can be compared with
// one whose packages the source does not import.
func shape(m *types.Selection) string { return types.TypeString(unalias(m.Type()), nil) }

// Embedded lists the types embedded in t, at any depth.
func Embedded(t types.Type) (found []types.Type) {
	walk(t, nil, func(_ types.Type, f *types.Var, _ string) {
		if f.Embedded() {
			found = append(found, f.Type())
		}
	})
	return found
}

// walk visits the fields of t and of the structs embedded in it, in Start's order.
func walk(t types.Type, within []string, visit func(owner types.Type, f *types.Var, tag string)) {
	s, ok := deref(t).Underlying().(*types.Struct)
	if !ok || slices.Contains(within, Key(t)) {
		return
	}
	for i := range s.NumFields() {
		f := s.Field(i)
		if visit(t, f, s.Tag(i)); f.Embedded() {
			walk(f.Type(), append(within, Key(t)), visit)
		}
	}
}
