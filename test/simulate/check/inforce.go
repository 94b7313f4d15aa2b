package check

import (
	"slices"
	"time"
)

// This file works out which schedule was in force, by the Deploys section of the manual.

// A declaration is a [Declaration] with the bounds of its effect.
type declaration struct {
	*Declaration
	// held is while the process may have gone by it.
	held Span
	// possible is while the store may have counted it, and sure while it must have.
	possible, sure Span
	// known is when it had surely reached the store.
	known time.Duration
}

func (t *task) boundDeclarations() {
	all := filter(t.Declarations, func(d *Declaration) bool { return d.Task == t.name })
	for i, given := range all {
		p := t.health[given.Process]
		d := &declaration{Declaration: given, held: Span{given.Call.From, p.Life.To}, known: p.well.lasted(given.Call.To, notice)}
		d.sure = Span{d.known, p.Stopping}
		if next := slices.IndexFunc(all[i+1:], func(n *Declaration) bool { return n.Process == given.Process }); next >= 0 {
			call := all[i+1+next].Call
			d.sure.To, d.held.To = min(d.sure.To, call.From), min(d.held.To, call.To)
		}
		t.declarations = append(t.declarations, d)
	}
	for _, d := range t.declarations {
		d.possible = Span{d.Call.From, Forever}
		// It is forgotten once a process that has the task has had time to see that it is gone.
		for _, p := range t.health {
			d.possible.To = min(d.possible.To, t.having(p).lasted(d.held.To, 2*t.Lease))
		}
		for _, next := range t.declarations {
			if next.Process == d.Process && next.Call.From > d.Call.From && next.Schedule.Kind != Disabled && d.Schedule.Kind != Disabled {
				d.possible.To = min(d.possible.To, next.known)
			}
		}
	}
}

// having gives when the process was well and had the task enabled.
func (t *task) having(p *health) (having spans) {
	for _, d := range t.declarations {
		if d.Process == p.Name && d.Schedule.Kind != Disabled {
			having = having.with(p.well.within(d.sure)...)
		}
	}
	return having
}

// present gives when the store surely counted the declaration. A troubled process may be taken to have left.
func (t *task) present(d *declaration) spans {
	return spans{d.sure}.without(t.health[d.Process].troubled.widen(0, t.Lease)...).without(t.forwarded(d.Process)...)
}

// appeared gives the latest time at which the declaration's schedule can have appeared.
// A process that joins another with the same schedule changes nothing.
func (t *task) appeared(d *declaration) time.Duration {
	if t.forwarded(d.Process).touches(d.held) {
		return Forever
	}
	for _, other := range t.declarations {
		if other.Schedule == d.Schedule && other.Call.From < d.Call.From && t.present(other).covers(Span{d.Call.From, d.known}) &&
			!t.troubled.touches(Span{d.Call.From, d.held.To}) {
			return t.appeared(other)
		}
	}
	return d.known
}

// declared gives when each schedule may have been the one that the code asks for.
func (t *task) declared() map[Schedule]spans {
	first := map[Schedule]time.Duration{}
	for _, d := range slices.Backward(t.declarations) {
		first[d.Schedule] = d.Call.From
	}
	declared := map[Schedule]spans{}
	for _, d := range t.declarations {
		possible, appeared := spans{d.possible}, t.appeared(d)
		for _, rival := range t.declarations {
			if rival.Schedule.Kind != Disabled && (d.Schedule.Kind == Disabled || rival.Schedule != d.Schedule && first[rival.Schedule] > appeared) {
				possible = possible.without(t.present(rival)...)
			}
		}
		declared[d.Schedule] = declared[d.Schedule].with(possible...)
	}
	return declared
}

// alone gives when s was the only schedule possible.
func alone(possible map[Schedule]spans, s Schedule) spans {
	sure := possible[s]
	for other, when := range possible {
		if other != s {
			sure = sure.without(when...)
		}
	}
	return sure
}

// boundSchedules lays each Reschedule over the declared schedules. It holds until
// another, a Reset, or a change of the code's schedule.
func (t *task) boundSchedules() {
	declared := t.declared()
	t.possible = map[Schedule]spans{}
	var overridden spans
	for _, c := range t.calls(Reschedule) {
		possible, sure := t.reign(c, Reschedule, Reset)
		unchanged := -Forever
		for s := range declared {
			for _, only := range alone(declared, s) {
				if only.covers(c.effect) {
					unchanged = only.To
				} else if s.Kind != Disabled && only.From > c.effect.To && !declared[s].touches(c.effect) {
					possible.To = min(possible.To, only.From)
				}
			}
		}
		for _, d := range t.declarations {
			// Custom triggers cannot be compared, so any Update with one counts as a change.
			if d.Reload && d.Schedule.Kind == Custom && d.known >= c.effect.From {
				sure.To = min(sure.To, d.Call.From)
			}
		}
		t.possible[c.Schedule] = t.possible[c.Schedule].with(possible)
		overridden = overridden.with(Span{sure.From, min(sure.To, unchanged)})
	}
	for s, when := range declared {
		if s.Kind != Disabled {
			when = when.without(overridden...)
		}
		t.possible[s] = t.possible[s].with(when...)
	}

	// Nothing is due before the task has first reached the store.
	stored := Forever
	for _, d := range t.declarations {
		if d.Schedule.Kind != Disabled && d.sure.length() >= 0 {
			stored = min(stored, d.known)
		}
	}
	t.sure = map[Schedule]spans{}
	for s := range t.possible {
		t.sure[s] = alone(t.possible, s).within(Span{stored, t.End})
	}
}

// schedules gives those that may have been in force at some time during s.
func (t *task) schedules(s Span) (schedules []Schedule) {
	for schedule, when := range t.possible {
		if when.touches(s) {
			schedules = append(schedules, schedule)
		}
	}
	return schedules
}
