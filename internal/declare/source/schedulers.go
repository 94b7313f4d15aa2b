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
	// MayShare is set if it may put to use a scheduler that replicas share.
	MayShare bool
}

// IsShared reports whether t is one of the schedulers that replicas share.
func IsShared(t types.Type) bool {
	return Key(t) == clusterPkg+".Scheduler" || Key(t) == springriverPkg+".Scheduler"
}

func isScheduler(t types.Type) bool { return method(t, "Schedule") != nil }

// mayShare reports whether t is a scheduler other than the pool. One of the user's
// own, or an interface, may stand for a shared one.
func mayShare(t types.Type) bool {
	// An interface is given to As by a pointer.
	return (isScheduler(t) || isScheduler(deref(t))) && Key(t) != schedulingPkg+".PoolScheduler"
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
		case digPkg + ".As", fxPkg + ".As":
			// The post-processor asks the container for schedulers by their interface.
		default:
			continue
		}
		if slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return mayShare(info.TypeOf(arg)) }) {
			found.MayShare = true
		}
	}
	for _, h := range w.Handovers {
		if reached := h.Route == Scanned || h.Route == Perhaps || types.IsInterface(h.Type); reached && keep(h.At) && mayShare(h.Type) {
			found.MayShare = true
		}
		// An Include only takes up what was provided elsewhere.
		id, _ := h.At.(*ast.Ident)
		included := id != nil && id.Name == "Include"
		if !included && keep(h.At) && isScheduler(h.Type) {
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
