package source

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// candidates sees through fx's annotations, and through the variable of a loop over
// a list that is written out.
func (r *reader) candidates(e ast.Expr) []ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if fn := typeutil.StaticCallee(r.info, e); fn != nil && fn.FullName() == fxPkg+".Annotate" {
			return r.candidates(e.Args[0])
		}
	case *ast.CompositeLit:
		for _, field := range e.Elts {
			pair, ok := field.(*ast.KeyValueExpr)
			if ok && Key(r.info.TypeOf(e)) == fxPkg+".Annotated" && types.ExprString(pair.Key) == "Target" {
				return r.candidates(pair.Value)
			}
		}
	case *ast.Ident:
		if def, ok := r.definition(e); ok && types.IsInterface(r.info.TypeOf(e)) {
			if kind, _ := def.ParentEdge(); kind == edge.RangeStmt_Value {
				if list, ok := r.elements(def.Parent().Node().(*ast.RangeStmt).X); ok {
					return list
				}
			}
		}
	}
	return []ast.Expr{e}
}

// elements gives those of a literal list, or of a variable that nothing else can
// have changed since it was set to one.
func (r *reader) elements(e ast.Expr) ([]ast.Expr, bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return e.Elts, !slices.ContainsFunc(e.Elts, func(e ast.Expr) bool { _, keyed := e.(*ast.KeyValueExpr); return keyed })
	case *ast.Ident:
		def, ok := r.definition(e)
		if !ok || e.IsExported() {
			return nil, false
		}
		for other, obj := range r.info.Uses {
			if other != e && obj == r.info.Uses[e] {
				return nil, false
			}
		}
		var values []ast.Expr
		switch parent := def.Parent().Node().(type) {
		case *ast.AssignStmt:
			values = parent.Rhs
		case *ast.ValueSpec:
			values = parent.Values
		}
		if _, i := def.ParentEdge(); i >= 0 && i < len(values) {
			return r.elements(values[i])
		}
	}
	return nil, false
}

// definition finds where this package declares a variable.
func (r *reader) definition(use *ast.Ident) (inspector.Cursor, bool) {
	v, ok := r.info.Uses[use].(*types.Var)
	if !ok {
		return inspector.Cursor{}, false
	}
	return r.files.Root().FindByPos(v.Pos(), v.Pos()+1)
}
