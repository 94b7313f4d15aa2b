package check

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file has the rule that no limit is exceeded.

// A limit is one item of the key limit.
type limit struct {
	name     string
	most     int
	period   time.Duration
	perGroup bool
}

// parseLimits reads only the forms that the workload writes.
func parseLimits(text string) (limits []limit) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		var l limit
		item, l.perGroup = strings.CutSuffix(strings.TrimSpace(item), " per group")
		if name, rest, named := strings.Cut(item, ": "); named {
			l.name, item = name, rest
		}
		periodSeconds := 1
		_, _ = fmt.Sscanf(item, "%d/%d", &l.most, &periodSeconds) // What is left out keeps its value.
		if strings.Contains(item, "/") {
			l.period = time.Duration(periodSeconds) * time.Second
		}
		limits = append(limits, l)
	}
	return limits
}

// RegionOf gives the other field by which a tenant's instances may be grouped.
func RegionOf(tenant int) int { return tenant % 2 }

// groupOf names the group that a declaration has a tenant's instances in.
func groupOf(d *declaration, tenant int) string {
	return map[string]string{"Tenant": fmt.Sprint("tenant ", tenant), "Region": fmt.Sprint("region ", RegionOf(tenant))}[d.GroupBy]
}

// A quota is the places that some runs share. They go on sharing them when their number changes.
type quota struct {
	owner, group string
	period       time.Duration
}

func (q quota) String() string {
	text := strings.TrimSpace(q.owner + " " + q.group)
	if q.period > 0 {
		text += " in " + q.period.String()
	}
	return text
}

// quotasOf gives the size of each that a declaration has the tenant's work take a place in.
func quotasOf(d *declaration, tenant int) map[quota]int {
	quotas := map[quota]int{}
	for _, l := range parseLimits(d.Policy.Limit) {
		q := quota{owner: l.name, period: l.period}
		if l.name == "" {
			q.owner = d.Task + "'s own"
		}
		if l.perGroup {
			q.group = groupOf(d, tenant)
		}
		quotas[q] = l.most
	}
	return quotas
}

// A use is a run's place in a quota. It is sure unless a reload leaves open which limits the run had.
type use struct {
	*Run
	sure bool
}

// limits are the tasks of a history, and the places that their runs took.
type limits struct {
	*fleet
	tasks []*task
	uses  map[quota][]use
}

func (f *fleet) checkLimits() {
	l := &limits{fleet: f, uses: map[quota][]use{}}
	for _, name := range f.Tasks {
		t := newTask(f, name)
		l.tasks = append(l.tasks, t)
		for _, r := range t.runs {
			l.addUses(t, r)
		}
		if !f.restored() {
			t.checkCancellations()
		}
	}
	for q := range l.uses {
		l.checkNotExceeded(q)
	}
	l.checkWaits()
}

func (f *fleet) tenantOf(r *Run) int {
	if r.Key == "" {
		return 0
	}
	return f.Controls[r.Data-1].Tenant
}

func (l *limits) addUses(t *task, r *Run) {
	beginning := Span{l.health[r.Process].since(r.From), r.From}
	candidates := filter(t.declarations, func(d *declaration) bool { return d.Process == r.Process && d.held.touches(beginning) })
	counts := map[quota]int{}
	for _, d := range candidates {
		for q := range quotasOf(d, l.tenantOf(r)) {
			counts[q]++
		}
	}
	for q, n := range counts {
		l.uses[q] = append(l.uses[q], use{r, n == len(candidates)})
	}
}

// largest gives the greatest size that any process may have had for the quota during s.
func (l *limits) largest(q quota, tenant int, s Span) (most int) {
	for _, t := range l.tasks {
		for _, d := range t.declarations {
			if d.held.touches(s) {
				most = max(most, quotasOf(d, tenant)[q])
			}
		}
	}
	return most
}

// countsUntil gives until when a run surely keeps its place. One that has lost its lease has no place,
// whether or not it stops.
func (l *limits) countsUntil(q quota, r *Run) time.Duration {
	switch silences := l.silences(r.Process, r.Span); {
	case q.period > 0:
		return r.From + q.period
	case len(silences) > 0 && l.stepped(silences[0]): // The lease may have ended early by the store's clock.
		return min(r.To, silences[0].From)
	case r.Cause == LeaseLost:
		return r.Cancelled
	case r.Cause != "" && len(silences) > 0: // An earlier cancellation hides the loss.
		return min(r.To, max(r.Cancelled, silences[0].From))
	}
	return r.To
}

// mayBeForgotten reports that the store can have lost the run's place by t, with its writes or by a step of its clock.
func (l *limits) mayBeForgotten(q quota, r *Run, t time.Duration) bool {
	held := Span{l.health[r.Process].since(r.From), t}
	restored := slices.ContainsFunc(l.Faults, func(f Fault) bool { return f.Kind == Restored && f.widen(0, l.Lease).touches(held) })
	return restored || q.period > 0 && l.stepped(held)
}

func (l *limits) checkNotExceeded(q quota) {
	uses := filter(l.uses[q], func(u use) bool { return u.sure })
	for _, u := range uses {
		counted := filter(uses, func(other use) bool {
			return other.From <= u.From && u.From < l.countsUntil(q, other.Run) && !l.mayBeForgotten(q, other.Run, u.From)
		})
		// A place that was taken under a larger limit may be used for half a lease.
		most := l.largest(q, l.tenantOf(u.Run), Span{u.From - l.Lease/2, u.From})
		if len(counted) > most {
			text := fmt.Sprintf("%v allows %d, and has %v", q, most, counted)
			l.violations = append(l.violations, Violation{"exceeded", "", u.From, text})
		}
	}
}
