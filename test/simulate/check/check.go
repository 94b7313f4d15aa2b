// Package check holds the history of a simulated fleet to the manual. It shares no
// code with the schedulers, and works out for itself which occurrences were due.
//
// A history does not show the instant at which a control or a deploy took effect.
// So the checker keeps two answers to each question, such as "was the task paused?":
// when it possibly was, and when it surely was. It demands only what follows from
// the sure answer, and allows all that follows from the possible one.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// moment bounds a few calls to a store that is well.
	moment = 300 * time.Millisecond
	// notice bounds how long a healthy replica takes to act on a change: two polls and some calls.
	notice = 2*time.Second + moment
	// maxReruns is how often the manual lets a run that is cut off begin again.
	maxReruns = 3
)

// A Violation is a place where a history breaks a rule.
type Violation struct {
	Rule string
	// Task is empty if the rule is about the whole fleet.
	Task string
	At   time.Duration
	Text string
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: %s at %s: %s", v.Rule, cmp.Or(v.Task, "the fleet"), seconds(v.At), v.Text)
}

// Violations gives all that is wrong with a history, earliest first.
func (h *History) Violations() []Violation {
	f := newFleet(h)
	f.checkErrorsAreTold()
	if !f.restored() {
		f.checkSuspectsAreApart()
	}
	switch h.Workload {
	case Batches, Chains:
		f.checkBatches()
	case Instances, Renames:
		f.checkInstances()
	case Limits:
		f.checkLimits()
	case Resumes:
		f.checkResumes()
	case Orphans:
		f.checkOrphans()
	default:
		f.checkTasks()
	}
	slices.SortStableFunc(f.violations, func(a, b Violation) int { return cmp.Compare(a.At, b.At) })
	return f.violations
}

func (f *fleet) checkTasks() {
	for _, name := range f.Tasks {
		t := newTask(f, name)
		rules := []func(){
			t.checkNoneIsLost, t.checkAttemptsFollow, t.checkManualRuns,
			t.checkRepeats, t.checkOverlaps, t.checkCancellations, t.checkTakeovers,
			t.checkTimes, t.checkDelays, t.checkPauses, t.checkDisabling, t.checkDrops,
			t.checkProgress, t.checkCrashWaits, t.checkOverdue, t.checkStatuses,
		}
		if f.restored() {
			rules = []func(){t.checkStatuses} // Of a store that loses writes, the manual promises only recovery.
		}
		for _, rule := range rules {
			rule()
		}
	}
}

func (t *task) report(rule string, at time.Duration, format string, args ...any) {
	t.violations = append(t.violations, Violation{rule, t.name, at, fmt.Sprintf(format, args...)})
}

// group puts the runs that have the same key together, in their order.
func group[K comparable](runs []*Run, key func(*Run) K) (groups []occurrence) {
	places := map[K]int{}
	for _, r := range runs {
		k := key(r)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], r)
	}
	return groups
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
