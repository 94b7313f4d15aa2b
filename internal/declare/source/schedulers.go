package source

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Schedulers is what source shows of a package's schedulers.
type Schedulers struct {
	// Clusters are the names that it gives to cluster schedulers.
	Clusters []string
	// MayChooseDefault is set unless it surely leaves the default to the pool.
	MayChooseDefault bool
}

// ReadSchedulers looks at the files that keep reports true for.
func ReadSchedulers(pkg *types.Package, info *types.Info, files *inspector.Inspector, w Wiring, keep func(ast.Node) bool) (found Schedulers) {
	// These only pass on what their callers give them.
	if slices.Contains([]string{postprocessorPkg, springfxPkg}, pkg.Path()) {
		return found
	}
	note := func(name string, t types.Type) {
		switch {
		case name == "" || name == "taskScheduler":
			found.MayChooseDefault = true
		case Key(t) == clusterPkg+".Scheduler":
			found.Clusters = append(found.Clusters, name)
		}
	}
	for call := range inspector.All[*ast.CallExpr](files) {
		if !keep(call) {
			continue
		}
		switch calleeName(info, call) {
		case "(*" + registrarPkg + ".ScheduledTaskRegistrar).SetScheduler":
			found.MayChooseDefault = true
		case "(*" + registrarPkg + ".ScheduledTaskRegistrar).SetNamedScheduler":
			if name := constantText(info, call.Args[0]); name != "" && len(call.Args) == 2 {
				note(name, info.TypeOf(call.Args[1]))
			}
		}
	}
	for _, h := range w.Handovers {
		// An Include only takes up what was provided elsewhere.
		id, _ := h.At.(*ast.Ident)
		included := id != nil && id.Name == "Include"
		if !included && keep(h.At) && slices.Contains(Methods(h.Type), "Schedule") {
			note(providedName(info, files, h.At), h.Type)
		}
	}
	return found
}

// providedName gives the name that the options beside a constructor give its result, if source shows one.
func providedName(info *types.Info, files *inspector.Inspector, constructor ast.Expr) string {
	cursor, _ := files.Root().FindNode(constructor)
	call, ok := cursor.Parent().Node().(*ast.CallExpr)
	if !ok {
		return ""
	}
	for _, arg := range call.Args {
		option, ok := ast.Unparen(arg).(*ast.CallExpr)
		if !ok || len(option.Args) == 0 {
			continue
		}
		switch text := constantText(info, option.Args[0]); calleeName(info, option) {
		case digPkg + ".Name":
			return text
		case fxPkg + ".ResultTags":
			return reflect.StructTag(text).Get("name")
		}
	}
	return ""
}

func calleeName(info *types.Info, call *ast.CallExpr) string {
	if fn := typeutil.StaticCallee(info, call); fn != nil {
		return fn.FullName()
	}
	return ""
}

func constantText(info *types.Info, e ast.Expr) string {
	if value := info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}
