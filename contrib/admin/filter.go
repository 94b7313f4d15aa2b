package admin

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/duration"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	defaultPageSize = 25
	maxPageSize     = 100

	// These two, and each problem, select tasks as a scheduling.State does.
	stateAll       = "all"
	stateAttention = "attention"
)

// A filter is the query of ?api=tasks.
type filter struct {
	words       []string
	state, sort string
	page, size  int
	window      time.Duration
}

func readFilter(query url.Values) (filter, error) {
	p := parameters{Values: query}
	f := filter{
		state: p.choice("state", stateAll, string(problemFailing),
			string(scheduling.StateScheduled), string(scheduling.StateRunning), string(scheduling.StateRetrying),
			string(scheduling.StatePaused), string(scheduling.StateNew), string(scheduling.StateDisabled),
			string(scheduling.StateFinished), string(scheduling.StateCancelled), string(stateOrphaned),
			stateAttention, string(problemOverdue), string(problemDropping), string(problemStale)),
		sort: p.choice("sort", "added", "name", "next", "failures"),
		page: p.number("page", 1, math.MaxInt32),
		size: p.number("size", defaultPageSize, maxPageSize),
	}
	if q := query.Get("q"); len(q) > maxValue {
		p.errs = append(p.errs, badRequest("q is %d bytes long; the limit is %d", len(q), maxValue))
	} else {
		f.words = strings.Fields(fold(q))
	}
	if text := fold(query.Get("window")); text != "" {
		var err error
		f.window, err = duration.Parse(text, time.Millisecond)
		if err != nil || f.window <= 0 {
			p.errs = append(p.errs, badRequest("window %.40q is not allowed; use a duration above zero, like 10m", text))
		}
	}
	return f, p.failure()
}

func (f filter) matchesName(name string) bool {
	if len(f.words) == 0 {
		return true
	}
	name = strings.ToLower(name)
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(name, word) })
}

func (f filter) matchesState(s *scheduling.Status, problems []problem) bool {
	return f.state == stateAll || f.state == string(s.State) ||
		f.state == stateAttention && len(problems) > 0 || slices.Contains(problems, problem(f.state))
}

// order is stable, so that equal rows do not trade places on a live page.
func (f filter) order(tasks []*registrar.ScheduledTask) {
	var compare func(a, b *registrar.ScheduledTask) int
	switch f.sort {
	case "name":
		compare = func(a, b *registrar.ScheduledTask) int { return strings.Compare(a.Name, b.Name) }
	case "failures":
		compare = func(a, b *registrar.ScheduledTask) int { return cmp.Compare(b.Status.Failures, a.Status.Failures) }
	case "next":
		compare = func(a, b *registrar.ScheduledTask) int {
			return cmp.Or(cmp.Compare(urgency(&a.Status), urgency(&b.Status)), a.Status.Next.Compare(b.Status.Next))
		}
	default:
		return
	}
	slices.SortStableFunc(tasks, compare)
}

// urgency puts what runs before what will, and that before what will not.
func urgency(s *scheduling.Status) int {
	switch {
	case s.Active > 0:
		return 0
	case !s.Next.IsZero():
		return 1
	}
	return 2
}
