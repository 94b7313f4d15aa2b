package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules that a fleet works when it can, and says so when it cannot.

// idle gives when nothing kept the task from running: it was not paused, running or
// backing off, a healthy process had a worker for it, and old leases had run out.
func (t *task) idle() (idle spans) {
	for _, d := range t.declarations {
		p := t.health[d.Process]
		able := p.well.within(d.sure).without(t.forwarded(d.Process)...)
		if len(t.takeovers) > 0 {
			// A new process cannot tell a dead holder from an outage that has just ended, so it waits.
			able = able.without(at(p.Life.From).widen(0, t.Lease))
		}
		for s, when := range t.possible {
			if d.Schedule.Kind == Disabled || s.Kind == Disabled || s.Kind == Custom && s != d.Schedule {
				able = able.without(when...)
			}
		}
		for _, r := range t.Runs {
			if p.Workers < len(t.Tasks) && r.Process == p.Name {
				able = able.without(r.Span)
			}
		}
		idle = idle.with(able...)
	}
	busy := slices.Concat(t.possiblyPaused, t.putOff, t.behindSuspects(), t.troubled.widen(0, 2*t.Lease))
	for _, p := range t.Processes {
		busy = append(busy, at(p.Life.To).widen(0, t.Lease))
	}
	for _, fault := range t.Faults {
		if fault.Kind == StoreStepped {
			busy = append(busy, fault.widen(0, 2*t.Lease+fault.By.Abs()))
		}
	}
	for _, o := range t.occurrences {
		for i, r := range o {
			busy = append(busy, r.widen(0, t.retryWait(r, i+1)))
		}
	}
	return idle.without(busy...).within(Span{0, t.End})
}

// retryWait gives the longest backoff that can follow an occurrence's nth run.
func (t *task) retryWait(r *Run, n int) time.Duration {
	return t.longest(func(p scheduling.Policy) time.Duration {
		if !retryable(r) || p.Retries == 0 {
			return 0
		}
		return backoff(p, min(n, p.Retries))
	})
}

// checkProgress lets no due occurrence wait, and no recurring task rest for more than its period, while it is idle.
func (t *task) checkProgress() {
	idle := t.idle()
	for _, r := range t.runs {
		due := t.when(r.Scheduled).To + t.jitter()
		// A schedule that begins in the past gives times that had passed before it was in force.
		if stalled := idle.lasted(due, notice); stalled < r.From && !t.changed(Span{due, r.From}) {
			t.report("stalled", stalled, "%v waited although a replica was free", r)
		}
	}
	for _, d := range t.drops {
		idle = idle.without(at(d.At))
	}
	for s, sure := range t.sure {
		if s.Period == 0 {
			continue
		}
		for _, steady := range sure {
			for _, rest := range idle.within(steady) {
				if rest.length() > s.Period+s.Offset+t.jitter()+notice && !t.replanned(rest) {
					t.report("stalled", rest.To, "nothing ran from %v under %v", rest, s)
				}
			}
		}
	}
}

// changed reports whether the schedule may have changed during s.
func (t *task) changed(s Span) bool { return len(t.schedules(s)) > 1 || t.replanned(s) }

// checkStatuses demands that every process ends healthy and knows the schedule in force, and that
// the task still runs. A restore may have brought back a Reschedule, or changed which release is the newer.
func (t *task) checkStatuses() {
	for _, s := range filter(t.Statuses, func(s Status) bool { return s.Task == t.name }) {
		states := []scheduling.State{scheduling.StateScheduled, scheduling.StateRunning}
		if t.declarations[0].Schedule.Once() {
			states = []scheduling.State{scheduling.StateFinished}
			if t.restored() || t.stillPutOff(t.End) {
				states = append(states, scheduling.StateScheduled) // Its run may be forgotten or put off, or its delay begun anew.
			}
		}
		switch {
		case s.Health != nil:
			t.report("not recovered", t.End, "%s is not healthy: %v", s.Process, s.Health)
		case !slices.Contains(states, s.State):
			t.report("not recovered", t.End, "%s gives the state %s", s.Process, s.State)
		case !s.Schedule.Once() && !t.stillPutOff(t.End) && !slices.ContainsFunc(t.runs, func(r *Run) bool { return r.To > t.End-s.Schedule.Period-t.jitter()-notice }):
			t.report("not recovered", t.End, "it no longer runs, though %s gives the schedule %v", s.Process, s.Schedule)
		case t.restored() && slices.ContainsFunc(t.calls(Reschedule), func(c control) bool { return c.Schedule == s.Schedule }):
		case t.restored() && slices.ContainsFunc(t.declarations, func(d *declaration) bool { return d.Schedule == s.Schedule && d.held.covers(at(t.End)) }):
		case !t.possible[s.Schedule].touches(at(t.End)):
			t.report("not recovered", t.End, "%s gives the schedule %v, not one of %v", s.Process, s.Schedule, t.schedules(at(t.End)))
		}
	}
}

// checkErrorsAreTold demands an error event from each process that is kept from the store for a lease.
func (f *fleet) checkErrorsAreTold() {
	for _, d := range f.Declarations {
		p := f.health[d.Process]
		if d.Schedule.Period == 0 || slices.ContainsFunc(f.Declarations, func(other *Declaration) bool {
			return other.Process == p.Name && other.Task == d.Task && other.Schedule.Kind == Disabled
		}) {
			continue // It may have had nothing to run.
		}
		for _, barred := range p.barred.without(p.frozen...).within(Span{d.Call.To, p.Stopping}) {
			// One report stands for a trouble that goes on, or soon comes back.
			trouble := p.troubled.bridge(f.Lease).within(Span{0, barred.To})
			told := slices.ContainsFunc(f.Errors, func(e Error) bool {
				return e.Process == p.Name && trouble[len(trouble)-1].touches(at(e.At))
			})
			if barred.length() >= f.Lease && !told {
				f.violations = append(f.violations, Violation{"silent", d.Task, barred.To, fmt.Sprintf("%s could not write from %v, and reported no error", p.Name, barred)})
			}
		}
	}
}
