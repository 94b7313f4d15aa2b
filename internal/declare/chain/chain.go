// Package chain checks the names by which tasks refer to one another, to limits and to their own past, for Start and for vet alike.
package chain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/declare/nearest"
)

// A Task is what the rules need to know of one.
type Task struct {
	Name string
	// After is the name of the task that it follows, if any.
	After string
	// Scheduler is empty for the default. AnyScheduler is set if source does not show it.
	Scheduler    string
	AnyScheduler bool
	// Instances marks a method of instances.
	Instances bool
	// Formerly lists its earlier names.
	Formerly []string
	// Limit is the text of that key.
	Limit string
}

// Tasks holds tasks by name.
type Tasks map[string]Task

// Check reports a follower of an unknown task, of a method of instances, of a task on another
// scheduler, or of itself.
func (all Tasks) Check(t Task) error {
	first, known := all[t.After]
	switch {
	case !known:
		fix := "give the name of a task, as springtime list shows it"
		if meant := all.Meant(t); meant != "" {
			fix = fmt.Sprintf("did you mean %q?", meant)
		}
		return fmt.Errorf("after %q: no task has that name; %s", t.After, fix)
	case first.Instances:
		return fmt.Errorf("after %q: that is a method of instances, which has no occurrences of its own; put the next step from its runs", t.After)
	case first.Scheduler != t.Scheduler && !first.AnyScheduler && !t.AnyScheduler:
		return fmt.Errorf("after %q: that task is on %s and this one on %s; put both on one", t.After, SchedulerWords(first.Scheduler), SchedulerWords(t.Scheduler))
	}
	for path := []string{t.Name}; known && len(path) <= len(all); first, known = all[first.After] {
		if path = append(path, first.Name); first.Name == t.Name {
			return fmt.Errorf("after %q: the tasks would wait for each other (%s); give one of them a schedule", t.After, strings.Join(path, " after "))
		}
	}
	return nil
}

// FormerlyMistakes gives, by the name of each task that has one, a former name that some task has now,
// or that another claims too.
func (all Tasks) FormerlyMistakes() map[string]error {
	mistakes, claimedBy := map[string]error{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, former := range all[name].Formerly {
			_, live := all[former]
			switch rival := claimedBy[former]; {
			case former == name:
				mistakes[name] = fmt.Errorf("formerly %q: that is its name now; give the one that it had before", former)
			case live:
				mistakes[name] = fmt.Errorf("formerly %q: another task has that name now, and would lose what it stores; rename that task, or remove the key", former)
			case rival != "" && rival != name:
				mistakes[name] = fmt.Errorf("formerly %q: task %q claims that name too; keep it on the one that is to take over what is stored", former, rival)
			}
			claimedBy[former] = name
		}
	}
	return mistakes
}

// Meant gives the name that a follower's After is a near miss of, or nothing.
func (all Tasks) Meant(t Task) string {
	if meant := nearest.Match(t.After, slices.Sorted(maps.Keys(all))); meant != t.Name {
		return meant
	}
	return ""
}

// SchedulerWords names a scheduler in a sentence.
func SchedulerWords(name string) string {
	if name == "" {
		return "the default scheduler"
	}
	return fmt.Sprintf("scheduler %q", name)
}
