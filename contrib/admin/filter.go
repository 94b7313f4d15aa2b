package admin

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/duration"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	defaultPageSize = 25

	// These two, and each problem, select tasks as a scheduling.State does.
	stateAll       = "all"
	stateAttention = "attention"
)

// A filter is the query of ?api=tasks.
type filter struct {
	words       []func(name string) bool
	state, sort string
	page, size  int
	window      time.Duration
}

func readFilter(query url.Values) (filter, error) {
	p := parameters{Values: query}
	f := filter{
		state: p.choice("state", stateAll, string(api.Failing),
			string(scheduling.StateScheduled), string(scheduling.StateRunning), string(scheduling.StateRetrying), string(scheduling.StateSnoozed),
			string(scheduling.StatePaused), string(scheduling.StateNew), string(scheduling.StateDisabled),
			string(scheduling.StateFinished), string(scheduling.StateCancelled), string(api.Orphaned),
			stateAttention, string(api.Overdue), string(api.Dropping), string(api.Stale)),
		sort: p.choice("sort", "added", "name", "next", "failures"),
		page: p.number("page", 1, math.MaxInt32),
		size: p.number("size", defaultPageSize, api.MaxPage),
	}
	if q := query.Get("q"); len(q) > maxValue {
		p.errs = append(p.errs, badRequest("q is %d bytes long; the limit is %d", len(q), maxValue))
	} else {
		for word := range strings.FieldsSeq(fold(q)) {
			f.words = append(f.words, matcherOf(word))
		}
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

// matcherOf takes a word with * or ? as a pattern for the whole name, as ctl does, and any other as a part of it.
func matcherOf(word string) func(name string) bool {
	contains := func(name string) bool { return strings.Contains(name, word) }
	if !strings.ContainsAny(word, "*?") {
		return contains
	}
	pattern := api.Pattern(word)
	return func(name string) bool { return contains(name) || pattern.MatchString(name) }
}

func (f filter) matchesName(name string) bool {
	if len(f.words) == 0 {
		return true
	}
	name = strings.ToLower(name)
	return !slices.ContainsFunc(f.words, func(matches func(string) bool) bool { return !matches(name) })
}

func (f filter) matchesState(s *scheduling.Status, problems []api.Problem) bool {
	return f.state == stateAll || f.state == string(s.State) ||
		f.state == stateAttention && len(problems) > 0 || slices.Contains(problems, api.Problem(f.state))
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
