package check

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// This file has the rules that work waits for a limit only while that is full, and only until its turn.

// round is how long a place that has come free may wait for the work that it is kept for: a poll and some calls.
const round = time.Second + moment

// A wait is a time in which a task, or one tenant of a method, surely had work due and began none.
type wait struct {
	*task
	tenant int
	Span
}

func (w wait) String() string {
	if w.tenant == 0 {
		return fmt.Sprintf("%s waited from %v", w.name, w.Span)
	}
	return fmt.Sprintf("tenant %d of %s waited from %v", w.tenant, w.name, w.Span)
}

// betweenRuns divides the wait at each beginning of a run of its task, for whichever tenant.
func (w wait) betweenRuns() spans {
	between := spans{w.Span}
	for _, r := range w.runs {
		between = between.without(at(r.From))
	}
	return between
}

func (l *limits) checkWaits() {
	for _, t := range l.tasks {
		steady := l.steady(t)
		for _, w := range slices.Concat(t.taskWaits(), t.tenantWaits()) {
			if l.restoredAfter(w.From) {
				continue
			}
			whole := w.Span
			for _, w.Span = range steady.within(w.Span) {
				if w.length() <= notice {
					continue
				}
				// They all agree, since it is steady.
				d := t.declarations[slices.IndexFunc(t.declarations, func(d *declaration) bool { return d.held.touches(w.Span) })]
				l.checkNoLeak(w, d)
				l.checkNotStarved(w, d)
				l.checkNotOvertaken(w, d)
				// Instances that were due before groupBy changed take their turns in the groups that they had.
				if !slices.ContainsFunc(t.declarations, func(old *declaration) bool { return old.GroupBy != d.GroupBy && old.held.touches(whole) }) {
					l.checkTurns(w, d)
				}
			}
		}
	}
}

// restoredAfter reports that the store may have lost what was written at t.
func (f *fleet) restoredAfter(t time.Duration) bool {
	return slices.ContainsFunc(f.Faults, func(fault Fault) bool { return fault.Kind == Restored && t <= fault.To+MaxDelay })
}

// taskWaits gives the time before each occurrence, shard and backfill of a declared task, and after the last.
func (t *task) taskWaits() (waits []wait) {
	s := t.declarations[0].Schedule
	if s.Kind == Method {
		return nil
	}
	latest := -Forever
	for _, r := range filter(t.runs, func(r *Run) bool { return r.Attempt == 1 && !r.Manual }) {
		due := t.when(r.Scheduled).To
		for _, other := range t.Runs {
			sibling := other.Task == t.name && other.turn() == r.turn() && !r.Backfill
			switch {
			case other.From >= r.From:
			case sibling:
				due = max(due, other.From)
			case other.Task == t.name || other.Task == s.After:
				due = max(due, other.To+time.Second) // It may be followed by a retry.
			}
		}
		for _, c := range t.Controls {
			if r.Backfill && c.Kind == Backfill && c.Call.From < r.From {
				due = max(due, t.health[c.Process].settled(min(c.Call.To, r.From)))
			}
		}
		waits = append(waits, wait{t, 0, Span{due, r.From}})
		latest = max(latest, r.Scheduled)
	}
	if s.Kind == Cron {
		due := t.when(max(latest, s.Period) + s.Period).To
		for _, r := range t.runs {
			due = max(due, r.To+time.Second)
		}
		waits = append(waits, wait{t, 0, Span{due, t.End}})
	}
	return waits
}

// tenantWaits gives the times in which a tenant had instances due that had never run, between the beginnings of its runs.
func (t *task) tenantWaits() (waits []wait) {
	due := map[int]spans{}
	for _, c := range t.Controls {
		sole := func(other *Control) bool { return other == c || other.Key != c.Key }
		if c.Task != t.name || c.Kind != Put || c.Failed || t.restoredAfter(c.Call.From) || len(filter(t.Controls, sole)) < len(t.Controls) {
			continue
		}
		waited := Span{max(c.Call.To, t.when(c.Schedule.Offset).To), t.End}
		for _, r := range filter(t.runs, func(r *Run) bool { return r.Key == c.Key }) {
			waited.To = min(waited.To, r.From)
		}
		due[c.Tenant] = due[c.Tenant].with(waited)
	}
	for _, tenant := range slices.Sorted(maps.Keys(due)) {
		for _, s := range due[tenant] {
			waits = append(waits, wait{t, tenant, s})
		}
	}
	return waits
}

// steady gives when the fleet was well, had forgotten its faults, and agreed on all limits, and the task was free to run.
func (l *limits) steady(t *task) spans {
	// A place that a silent process had under a rate is free half a lease and a period later.
	const longestPeriod = 4 * time.Second
	unsteady := slices.Concat(t.possiblyPaused.widen(0, notice), t.putOff, l.troubled.widen(0, 2*l.Lease))
	for _, p := range l.Processes {
		unsteady = append(unsteady, at(p.Life.From).widen(0, l.Lease), Span{p.Stopping, p.Life.To + l.Lease + longestPeriod})
		unsteady = append(unsteady, l.forwarded(p.Name).within(p.Life)...)
	}
	for _, f := range l.Faults {
		if f.Kind == StoreStepped {
			unsteady = append(unsteady, f.widen(0, 2*l.Lease+f.By.Abs()))
		}
	}
	for _, each := range l.tasks {
		for _, d := range each.declarations {
			unsteady = append(unsteady, d.Call.widen(0, notice).until(l.health[d.Process].Life.To))
			for _, other := range each.declarations {
				if d.Policy.Limit != other.Policy.Limit || d.GroupBy != other.GroupBy {
					unsteady = append(unsteady, spans{d.held}.within(other.held).widen(0, longestPeriod)...)
				}
			}
		}
	}
	var alive spans
	for _, p := range l.Processes {
		alive = alive.with(p.Life)
	}
	return alive.within(Span{0, l.End}).without(unsteady...)
}

func (s Span) until(t time.Duration) Span { return Span{s.From, min(s.To, t)} }

// crowded gives when at least n of the spans held.
func crowded(all []Span, n int) (full spans) {
	for _, s := range all {
		ends := []time.Duration{}
		for _, other := range all {
			if other.touches(at(s.From)) {
				ends = append(ends, other.To)
			}
		}
		if len(ends) >= n {
			slices.Sort(ends)
			full = append(full, Span{s.From, ends[len(ends)-n]})
		}
	}
	return full.with()
}

// taken gives when each place of a quota may have been, around s.
func (l *limits) taken(q quota, s Span) (taken []Span) {
	for _, u := range l.uses[q] {
		held := u.Span
		if q.period > 0 {
			held.To = u.From + q.period
		}
		held = held.widen(moment, moment)
		if held.touches(s) {
			taken = append(taken, held)
		}
	}
	return taken
}

// saturated gives when some process may have had no worker for waiting work, which can be its own to run.
func (l *limits) saturated(s Span) (full spans) {
	for _, p := range l.Processes {
		var busy []Span
		for _, r := range filter(l.Runs, func(r *Run) bool { return r.Process == p.Name && r.touches(s) }) {
			busy = append(busy, r.Span)
		}
		full = full.with(crowded(busy, max(p.Workers-1, 1))...)
	}
	return full
}

// rivals gives the declarations in force of the other tasks that share a limit with d.
func (l *limits) rivals(w wait, d *declaration) (rivals []*declaration) {
	for _, t := range l.tasks {
		other := t.declarations[slices.IndexFunc(t.declarations, func(d *declaration) bool { return d.held.touches(w.Span) })]
		for q := range quotasOf(d, w.tenant) {
			if t != w.task && quotasOf(other, 0)[q] > 0 {
				rivals = append(rivals, other)
				break
			}
		}
	}
	return rivals
}

// blocked gives when a quota of the declaration may have been full, for any of those tenants.
func (l *limits) blocked(d *declaration, s Span, tenants ...int) (full spans) {
	for _, tenant := range tenants {
		for q, most := range quotasOf(d, tenant) {
			full = full.with(crowded(l.taken(q, s), most)...)
		}
	}
	return full
}

// insisters gives the declarations whose work may keep a place free while it waits for another limit.
func (l *limits) insisters(w wait, d *declaration) []*declaration {
	return filter(append(l.rivals(w, d), d), func(other *declaration) bool { return len(parseLimits(other.Policy.Limit)) > 1 })
}

// tenants lists all that have instances, and 0, which stands for the work of a declared task.
func (l *limits) tenants() []int {
	tenants := []int{0}
	for _, c := range l.Controls {
		tenants = append(tenants, c.Tenant)
	}
	return slices.Compact(slices.Sorted(slices.Values(tenants)))
}

// checkNoLeak lets no work wait while all its limits have room. That covers a deadlock, in which none is used.
func (l *limits) checkNoLeak(w wait, d *declaration) {
	excused := l.saturated(w.Span).with(l.blocked(d, w.Span, w.tenant)...)
	for _, other := range l.insisters(w, d) {
		if other.Task != d.Task {
			excused = excused.with(l.blocked(other, w.Span, l.tenants()...)...)
		}
	}
	if idle := w.betweenRuns().without(excused...).lasted(w.From, notice+round); idle < Forever {
		w.report("leaked", idle, "%v, although its limits %q had room", w, d.Policy.Limit)
	}
}

// checkNotStarved bounds a wait by how often all the places changed hands. Each rival may go first once, and
// work with several limits may be sent from one to another before it keeps a place in all.
func (l *limits) checkNotStarved(w wait, d *declaration) {
	allowed := 2 + len(l.rivals(w, d)) + 3*len(l.insisters(w, d))
	var taken []Span
	for _, other := range append(l.insisters(w, d), d) {
		for _, tenant := range l.tenants() {
			for q := range quotasOf(other, tenant) {
				taken = append(taken, l.taken(q, w.Span)...)
			}
		}
	}
	taken = append(taken, l.saturated(w.Span)...)
	for _, s := range w.betweenRuns() {
		t := s.From
		for range allowed {
			now := t
			for _, held := range filter(taken, at(now).touches) {
				t = max(t, held.To)
			}
			t += round
		}
		if t < s.To {
			w.report("starved", t, "%v, while the places of %q changed hands %d times", w, d.Policy.Limit, allowed)
		}
	}
}

// checkNotOvertaken is exact where that is only a bound. For work with one limit, a place is kept. A rival
// that has waited longer goes first once, and from then on takes a place only if there are two.
func (l *limits) checkNotOvertaken(w wait, d *declaration) {
	if len(parseLimits(d.Policy.Limit)) != 1 {
		return
	}
	for _, s := range w.betweenRuns().without(l.saturated(w.Span)...) {
		for _, rival := range filter(l.rivals(w, d), waitsAsOne) {
			ahead := filter(l.Runs, func(r *Run) bool {
				return r.Task == rival.Task && !l.askedFor(r) && r.From > s.From+round && r.From < s.To-round
			})
			if last := len(ahead) - 1; last > 0 && ahead[last].From > ahead[0].From+moment {
				w.report("starved", ahead[last].From, "%v, and %s overtook it twice: %v and %v", w, rival.Task, ahead[0], ahead[last])
			}
		}
	}
}

// askedFor reports a manual run, or that of an instance for which one was asked. Those wait apart from their method's backlog.
func (l *limits) askedFor(r *Run) bool {
	return r.Manual || r.Key != "" && slices.ContainsFunc(l.Controls, func(c *Control) bool { return c.Kind == RunNow && c.Key == r.Key })
}

// waitsAsOne is false for a method with a named limit for each group. Each of its groups may have waited longer.
func waitsAsOne(d *declaration) bool {
	return !slices.ContainsFunc(parseLimits(d.Policy.Limit), func(l limit) bool { return l.perGroup && l.name != "" })
}

// checkTurns bounds the runs that one group begins while another waits with room in its own limits.
// Each process gives turns by itself, and a turn may fill its workers.
func (l *limits) checkTurns(w wait, d *declaration) {
	if w.tenant == 0 || d.GroupBy == "" {
		return
	}
	own, allowed := groupOf(d, w.tenant), 0
	for _, p := range filter(l.Processes, func(p *Process) bool { return p.Life.touches(w.Span) }) {
		allowed += p.Workers + 1
	}
	var breaks []Span
	for q, most := range quotasOf(d, w.tenant) {
		if q.group != "" {
			breaks = append(breaks, crowded(l.taken(q, w.Span), most)...)
		}
	}
	for _, r := range filter(w.runs, func(r *Run) bool { return groupOf(d, l.tenantOf(r)) == own }) {
		breaks = append(breaks, at(r.From))
	}
	for _, s := range (spans{w.Span}).without(breaks...) {
		begun := map[string]int{}
		for _, r := range filter(w.runs, func(r *Run) bool { return !r.Manual && r.From > s.From+round && r.From < s.To }) {
			other := groupOf(d, l.tenantOf(r))
			begun[other]++
			if begun[other] == allowed+1 {
				w.report("out of turn", r.From, "%v, while %s began more than %d runs", w, other, allowed)
			}
		}
	}
}
