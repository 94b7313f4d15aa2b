package source

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A Route is where a call sends a value.
type Route int

// The routes.
const (
	// Scanned values reach the post-processor.
	Scanned Route = iota
	// Perhaps is a call through an interface that the post-processor implements.
	Perhaps
	// ToDig values are given to dig's own Provide.
	ToDig
	// ToFx values are given to fx.
	ToFx
)

// A Handover is one value on its way to a container or to the post-processor.
type Handover struct {
	Route Route
	At    ast.Expr
	// Type is an interface type if the value's own cannot be known.
	Type types.Type
	// Err is why the post-processor refuses the value.
	Err error
	// Func is the enclosing function, if any, and Branch whether the call is in a
	// branch of it.
	Func   ast.Node
	Branch bool
}

// Wiring is what a package does with containers and post-processors.
type Wiring struct {
	Handovers []Handover
	// Starters are the calls that make a post-processor.
	Starters []ast.Expr
}

// ReadWiring finds the wiring in a package's files.
func ReadWiring(pkg *types.Package, info *types.Info, files *inspector.Inspector) Wiring {
	// These only pass on what their callers give them.
	if slices.Contains([]string{postprocessorPkg, springfxPkg, digPkg, fxPkg}, pkg.Path()) {
		return Wiring{}
	}
	r := reader{info: info, files: files}
	for cursor := range files.Root().Preorder((*ast.Ident)(nil)) {
		if fn, ok := info.Uses[cursor.Node().(*ast.Ident)].(*types.Func); ok {
			r.use(cursor, fn)
		}
	}
	return r.wiring
}

type reader struct {
	info   *types.Info
	files  *inspector.Inspector
	wiring Wiring
}

// use looks at one mention of a function.
func (r *reader) use(name inspector.Cursor, fn *types.Func) {
	id := name.Node().(*ast.Ident)
	switch fn.Name() {
	case "New", "Enable", "Include", "Provide", "Register", "Supply":
	default:
		return
	}
	switch fn.FullName() {
	case postprocessorPkg + ".New", springfxPkg + ".Enable":
		r.wiring.Starters = append(r.wiring.Starters, id)
	case postprocessorPkg + ".Include", springfxPkg + ".Include":
		if args := r.info.Instances[id].TypeArgs; args.Len() > 0 {
			r.value(handover(Scanned, name), args.At(0), false)
		}
	case "(*" + postprocessorPkg + ".PostProcessor).Provide":
		r.constructors(Scanned, name, fn)
	case "(*" + postprocessorPkg + ".PostProcessor).Register":
		r.values(Scanned, name, fn)
	case "(*" + digPkg + ".Container).Provide", "(*" + digPkg + ".Scope).Provide", "(" + postprocessorPkg + ".Container).Provide":
		r.constructors(ToDig, name, fn)
	case fxPkg + ".Provide":
		r.constructors(ToFx, name, fn)
	case fxPkg + ".Supply":
		r.values(ToFx, name, fn)
	default:
		if recv := fn.Signature().Recv(); recv == nil || !types.IsInterface(recv.Type()) {
			return
		}
		switch strings.ReplaceAll(fn.Name()+" "+Text(fn.Type()), "interface{}", "any") {
		case "Provide func(any, ...dig.ProvideOption) error":
			r.constructors(Perhaps, name, fn)
		case "Register func(...any) error":
			r.values(Perhaps, name, fn)
		}
	}
}

func handover(route Route, name inspector.Cursor) Handover {
	h := Handover{Route: route, At: name.Node().(ast.Expr), Type: types.Universe.Lookup("any").Type()}
	for c := range name.Enclosing() {
		switch c.Node().(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			h.Func = c.Node()
			return h
		case *ast.CaseClause, *ast.CommClause:
			h.Branch = true
		}
		if kind, _ := c.ParentEdge(); kind == edge.IfStmt_Body || kind == edge.IfStmt_Else {
			h.Branch = true
		}
	}
	return h
}

// arguments gives a handover for each value that the function named is called with.
func (r *reader) arguments(route Route, name inspector.Cursor, fn *types.Func) (found []Handover) {
	h := handover(route, name)
	selector := name.Parent()
	if _, ok := selector.Node().(*ast.SelectorExpr); !ok {
		selector = name // dot-imported
	}
	call, ok := selector.Parent().Node().(*ast.CallExpr)
	if !ok || call.Fun != selector.Node() {
		return []Handover{h} // the function is passed on, and may be given anything
	}
	if s, ok := call.Fun.(*ast.SelectorExpr); ok && r.info.Types[s.X].IsType() {
		return []Handover{h} // a method expression
	}
	args := call.Args
	if fn.Signature().Params().Len() > 1 {
		args = args[:1] // the rest are options
	} else if call.Ellipsis.IsValid() {
		if args, ok = r.elements(args[0]); !ok {
			return []Handover{h}
		}
	}
	for _, arg := range args {
		for _, h.At = range r.candidates(arg) {
			h.Type = r.info.TypeOf(h.At)
			found = append(found, h)
		}
	}
	return found
}

func (r *reader) values(route Route, name inspector.Cursor, fn *types.Func) {
	for _, h := range r.arguments(route, name, fn) {
		if tuple, ok := h.Type.(*types.Tuple); ok { // Register(f())
			for v := range tuple.Variables() {
				r.value(h, v.Type(), true)
			}
			continue
		}
		r.value(h, h.Type, true)
	}
}

func (r *reader) constructors(route Route, name inspector.Cursor, fn *types.Func) {
	for _, h := range r.arguments(route, name, fn) {
		switch t := h.Type.Underlying().(type) {
		case *types.Signature:
			for result := range t.Results().Variables() {
				if !types.Implements(result.Type(), types.Universe.Lookup("error").Type().Underlying().(*types.Interface)) {
					r.value(h, result.Type(), false)
				}
			}
		case *types.Interface, *types.Tuple:
			r.value(h, types.NewInterfaceType(nil, nil), false) // its results may be anything
		default:
			h.Err = fmt.Errorf("%s is not a constructor; pass a function, or give a ready value to Register", Text(h.Type))
			r.wiring.Handovers = append(r.wiring.Handovers, h)
		}
	}
}

// value records the values in a t, opening up dig.In and dig.Out structs and the
// slices that groups come in.
func (r *reader) value(h Handover, t types.Type, registered bool, within ...types.Type) {
	if slices.Contains(within, t) {
		return
	}
	within = append(within, t)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		if slices.ContainsFunc(Embedded(t), func(e types.Type) bool { return Key(e) == digPkg+".In" || Key(e) == digPkg+".Out" }) {
			for f := range u.Fields() {
				if f.Exported() {
					r.value(h, f.Type(), registered, within...)
				}
			}
			return
		}
	case *types.Slice:
		if len(Methods(t)) == 0 {
			switch u.Elem().Underlying().(type) {
			case *types.Pointer, *types.Interface, *types.Struct:
				r.value(h, u.Elem(), registered, within...)
			}
			return
		}
	}
	h.Type, h.Err = t, Unusable(t, registered)
	r.wiring.Handovers = append(r.wiring.Handovers, h)
}
