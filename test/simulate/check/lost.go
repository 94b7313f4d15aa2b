package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules that work is done: nothing that was due or asked for goes missing.

// accounted gives the logical times that ran, were reported dropped, or were given up after a crash.
func (t *task) accounted() map[time.Duration]bool {
	accounted := map[time.Duration]bool{}
	for _, r := range t.runs {
		if !r.Manual {
			accounted[r.Scheduled] = true
		}
	}
	for _, d := range t.drops {
		possible, _ := t.dropped(d)
		for _, logical := range possible {
			accounted[logical] = true
		}
	}
	for _, o := range t.takeovers {
		if !o.Manual && t.givenUp(o) {
			accounted[o.Scheduled] = true
		}
	}
	return accounted
}

// certain gives the logical times that surely were occurrences.
func (t *task) certain() (times []time.Duration) {
	for _, r := range t.firstAttempts() {
		times = append(times, r.Scheduled)
	}
	for _, d := range t.drops {
		_, sure := t.dropped(d)
		times = append(times, sure...)
	}
	return times
}

// givenUp reports whether the manual lets an occurrence end with this takeover.
// Whether its process did crash is another rule's question.
func (t *task) givenUp(o Takeover) bool {
	around := Span{t.when(o.Claimed).From, Forever}
	if next := slices.IndexFunc(t.runs, func(r *Run) bool { return r.From > o.At }); next >= 0 {
		around.To = t.runs[next].From
	}
	return t.anyPolicy(around, skips) || t.called(around, Interrupt) || t.cuts(o.Scheduled) > maxReruns || t.putOff.touches(at(o.At))
}

// cuts counts how often an occurrence is known to have been cut off, other than by a shutdown.
func (t *task) cuts(logical time.Duration) int {
	return len(filter(t.takeovers, func(o Takeover) bool { return o.Scheduled == logical })) +
		len(filter(t.runs, func(r *Run) bool { return r.Scheduled == logical && cutOff(r) && r.Cause == LeaseLost }))
}

// checkNoneIsLost demands an account of each occurrence of a schedule that was surely in force.
func (t *task) checkNoneIsLost() {
	accounted := t.accounted()
	horizon := t.End - t.jitter() - notice
	for s, sure := range t.sure {
		sure = sure.within(Span{0, horizon})
		var due []time.Duration
		switch {
		case s.fixed():
			for next := s.Offset; next < t.clock(horizon); next += s.Period {
				when := t.when(next)
				if s.Kind == Custom {
					// It has given an occurrence only once it has been asked, after the one
					// before. Any Update starts it afresh.
					when.To = max(when.To, t.closedBefore(next))
					if t.replanned(when.widen(0, moment)) {
						continue
					}
				}
				if sure.covers(when.widen(moment, min(t.doubt(when), MaxDelay))) {
					due = append(due, next)
				}
			}
		case s.Kind == Rate:
			// Its grid begins anew with each change, so each occurrence gives the next.
			for _, last := range t.certain() {
				if between := (Span{t.when(last).From, t.when(last + s.Period).To}); sure.covers(between) && !t.replanned(Span{between.From, t.nextStart(last)}) {
					due = append(due, last+s.Period)
				}
			}
		case s.Once() && len(accounted) == 0 && t.stillPutOff(0):
		case s.Once() && len(accounted) == 0:
			t.report("lost", t.End, "the one occurrence of %v neither ran nor was reported dropped", s)
		}
		for _, logical := range due {
			switch {
			case accounted[logical]:
			case t.stillPutOff(logical):
				if logical > t.madeUpTo() {
					t.demandOverdue(t.name, logical)
				}
			default:
				t.report("lost", t.when(logical).To, "occurrence %s of %v neither ran nor was reported dropped", seconds(logical), s)
			}
		}
	}
}

// stillPutOff reports that the occurrence may be waiting at the end, for the task's crashes. The task is then overdue.
func (t *task) stillPutOff(logical time.Duration) bool {
	return t.putOff.widen(0, t.jitter()+2*notice).touches(at(t.End)) && t.nextStart(logical) == Forever
}

// closedBefore gives a time by which the store knew that the occurrences before a logical time were over.
func (t *task) closedBefore(logical time.Duration) (closed time.Duration) {
	for _, o := range t.occurrences {
		if last := o[len(o)-1]; !last.Manual && last.Scheduled < logical {
			wait := t.retryWait(last, len(o))
			over := t.health[last.Process].settled(last.To) + wait
			for _, pause := range t.possiblyPaused {
				if wait > 0 && pause.touches(Span{last.To, over}) {
					over = max(over, pause.To) // A pause holds the retry back.
				}
			}
			closed = max(closed, over)
		}
	}
	for _, o := range t.takeovers {
		if !o.Manual && o.Scheduled < logical {
			closed = max(closed, o.At)
		}
	}
	for _, d := range t.drops {
		if d.First < logical {
			closed = max(closed, d.At)
		}
	}
	return closed
}

// nextStart gives when the first occurrence after a logical time began to run.
func (t *task) nextStart(logical time.Duration) time.Duration {
	for _, r := range t.runs {
		if !r.Manual && r.Scheduled > logical {
			return r.From
		}
	}
	return Forever
}

// checkAttemptsFollow demands the rerun of a run that was cut off, and the retry of one that failed.
func (t *task) checkAttemptsFollow() {
	for _, o := range t.occurrences {
		last := o[len(o)-1]
		after := Span{t.claimed(last).From, max(last.To, t.nextStart(last.Scheduled))}
		excused := last.To >= t.End || t.called(after, Interrupt) || t.cuts(last.Scheduled) > maxReruns ||
			slices.ContainsFunc(t.drops, func(d Drop) bool { return d.First == last.Scheduled }) ||
			slices.ContainsFunc(t.takeovers, func(o Takeover) bool { return o.Scheduled == last.Scheduled && t.givenUp(o) })
		failures, abandoned := len(filter(o, retryable)), t.replanned(Span{min(t.when(last.Scheduled).From, after.From), after.To})
		switch {
		case excused, t.mayBeCutOff(last) && t.anyPolicy(after, skips):
		case cutOff(last) && !t.anyPolicy(after, skips) && (failures == 0 || !abandoned):
			t.report("lost", last.To, "%v was cut off, and never rerun", last)
		case retryable(last) && !abandoned && !t.anyPolicy(after, func(p scheduling.Policy) bool { return p.Retries < failures }):
			t.report("lost", last.To, "%v had a retry left, which never ran", last)
		}
	}
}

// checkManualRuns demands a run after each RunNow, and a RunNow before each manual run.
func (t *task) checkManualRuns() {
	requests := t.calls(RunNow)
	for _, c := range requests {
		ran := slices.ContainsFunc(t.runs, func(r *Run) bool { return r.Manual && r.From >= c.Call.From }) ||
			slices.ContainsFunc(t.takeovers, func(o Takeover) bool { return o.Manual && o.At >= c.Call.From && t.givenUp(o) })
		if !c.Failed && !ran {
			t.report("lost", c.Call.To, "RunNow succeeded, and no manual run followed")
		}
	}
	for i, o := range filter(t.occurrences, func(o occurrence) bool { return o[0].Manual }) {
		if i >= len(requests) || requests[i].Call.From > o[0].From {
			t.report("repeated", o[0].From, "%v is manual run %d, and RunNow was not called so often", o[0], i+1)
		}
	}
}
