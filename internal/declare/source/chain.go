package source

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/declare/chain"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/trigger"
)

// Links gives the task that each of Markers(t) declares, with the name that Start gives it if
// no other component takes that. A placeholder may be anything, so a name from one is empty,
// and a task that follows one follows none.
func Links(t types.Type) []chain.Task {
	markers, taken := Markers(t), map[string]bool{}
	for _, m := range markers {
		taken[m.StatedName()] = true
	}
	links := make([]chain.Task, len(markers))
	for i, m := range markers {
		open := func(key string) bool { return m.Values[key].Unknown || m.Values[key].Source != "" }
		link := chain.Task{Scheduler: m.Values[tag.Scheduler].Text, AnyScheduler: open(tag.Scheduler), Instances: m.Data != nil}
		if link.Scheduler == chain.DefaultScheduler {
			link.AnyScheduler = true // The program may have a scheduler of that name.
		}
		if d := trigger.Describe(m.Spec.Trigger); d.Kind == trigger.KindAfterTask && !open(tag.After) {
			link.After = d.Expression
		}
		if !open(tag.Formerly) {
			link.Formerly = m.Spec.Formerly
		}
		if !open(tag.Limit) {
			link.Limit = m.Spec.Policy.Limit
		}
		if !open(tag.Name) {
			link.Name = m.StatedName()
		}
		if m.Values[tag.Name].Text == "" {
			link.Name = m.Place(t)
			for n := 2; taken[link.Name]; n++ {
				link.Name = m.Place(t) + "#" + strconv.Itoa(n)
			}
			taken[link.Name] = true
		}
		links[i] = link
	}
	return links
}

// ByName indexes the tasks whose names are known. Of several that differ under one name, as
// alternatives may, it keeps only the name.
func ByName(links []chain.Task) chain.Tasks {
	all := chain.Tasks{}
	for _, link := range links {
		if other, repeated := all[link.Name]; repeated && !reflect.DeepEqual(other, link) {
			link = chain.Task{Name: link.Name, AnyScheduler: true}
		}
		all[link.Name] = link
	}
	delete(all, "")
	return all
}

// Clashes gives, by the name of each task that has one, a mistake that lies in what several tasks declare.
func Clashes(all chain.Tasks) map[string]tag.Problem {
	found := map[string]tag.Problem{}
	for name, err := range all.LimitMistakes() {
		found[name] = tag.Problem{Key: tag.Limit, Err: err}
	}
	for name, err := range all.FormerlyMistakes() {
		found[name] = tag.Problem{Key: tag.Formerly, Err: err}
	}
	return found
}

// ChainProblem gives the mistake of a follower of one of all, if it has one.
func ChainProblem(link chain.Task, all chain.Tasks) (tag.Problem, bool) {
	if _, known := all[link.After]; !known {
		return tag.Problem{}, false
	}
	err := all.Check(link)
	return tag.Problem{Key: tag.After, Err: err}, err != nil
}

// addsTasks reports whether a package that uses obj may add a task in code.
func addsTasks(obj types.Object) bool {
	kinds := []string{"Task", "TriggerTask", "CronTask", "FixedRateTask", "FixedDelayTask", "OneTimeTask", "InstancesTask"}
	switch obj.(type) {
	case *types.TypeName:
		return obj.Pkg() != nil && obj.Pkg().Path() == registrarPkg && slices.Contains(kinds, obj.Name())
	case *types.Func:
		// The method may be called through an interface of the application's own.
		kind, adds := strings.CutPrefix(obj.Name(), "Add")
		return adds && slices.Contains(kinds[1:], kind)
	}
	return false
}

// AddsTasks reports whether a package may add tasks in code, whose names source does not show.
func AddsTasks(pkg *types.Package, info *types.Info) bool {
	// These only pass on what their callers give them.
	if slices.Contains([]string{registrarPkg, postprocessorPkg, module + "/internal/declare/tag"}, pkg.Path()) {
		return false
	}
	for _, obj := range info.Uses {
		if addsTasks(obj) {
			return true
		}
	}
	return false
}
