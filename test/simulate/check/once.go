package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules that work is done once, by one holder at a time.

// checkRepeats demands a reason for each attempt after an occurrence's first.
func (t *task) checkRepeats() {
	for _, o := range t.occurrences {
		failures, cuts := 0, 0
		for i, next := range o[1:] {
			last := o[i]
			around := Span{t.claimed(last).From, max(last.To, next.From)}
			stopping := t.health[last.Process].Stopping <= last.To
			if retryable(last) {
				cuts = 0 // Each retry has reruns of its own.
			}
			switch {
			// A retry by hand starts the attempts afresh, or ends the backoff of one that is under way.
			case slices.ContainsFunc(t.calls(RunNow), func(c control) bool {
				return t.mayRetry(c.Control, next) && c.effect.touches(around)
			}):
				failures, cuts = 0, 0
			case next.Attempt <= last.Attempt:
				t.report("repeated", next.From, "%v does not count on from attempt %d", next, last.Attempt)
			case t.anyPolicy(around, reruns) && (cutOff(last) || t.forfeited(last) || t.mayBeCutOff(last)):
				if cutOff(last) && !stopping || last.Result == Unfinished {
					cuts++
				}
				if cuts > maxReruns {
					t.report("repeated", next.From, "%v follows %d runs that were cut off", next, cuts)
				}
			case retryable(last):
				failures++
				waited := func(p scheduling.Policy) bool {
					return p.Retries >= failures && (next.From-last.To >= backoff(p, failures)-t.doubt(around))
				}
				if !t.anyPolicy(around, waited) {
					t.report("repeated", next.From, "%v is retry %d, which no policy allows so soon or at all", next, failures)
				}
			default:
				t.report("repeated", next.From, "%v follows %v, with no crash that allows it", next, last)
			}
		}
	}
	scheduled := filter(t.occurrences, func(o occurrence) bool { return !o[0].Manual })
	if len(scheduled) > 1 && t.declarations[0].Schedule.Once() {
		t.report("repeated", scheduled[1][0].From, "%v is a second occurrence of a one-time task", scheduled[1][0])
	}
}

// backoff is the wait after the nth failure.
func backoff(p scheduling.Policy, n int) time.Duration {
	if p.Backoff == 0 {
		return time.Second << (n - 1)
	}
	return p.Backoff << (n - 1)
}

// doubt gives how wrong a replica's idea of the store's clock may have been during s.
func (f *fleet) doubt(s Span) time.Duration {
	switch {
	case f.stepped(s):
		return Forever
	case f.troubled.widen(0, notice).touches(s):
		return MaxDelay
	}
	return moment
}

// checkOverlaps lets a run begin beside another only if that one's holder crashed,
// and has been told to stop unless it could not know.
func (t *task) checkOverlaps() {
	for i, later := range t.runs {
		for _, earlier := range t.runs[:i] {
			told := earlier.Cause != "" && earlier.Cancelled <= later.From
			switch {
			case earlier.Token == later.Token:
				t.report("stale token", later.From, "%v has the fencing token of %v", later, earlier)
			case earlier.To <= later.From, earlier.turn() == later.turn() && earlier.Shards == later.Shards && earlier.Shard != later.Shard:
			case earlier.From > later.From && !t.stepped(t.claimed(earlier)):
				t.report("stale token", earlier.From, "%v began with a smaller fencing token than %v", earlier, later)
			case !t.forfeited(earlier) || !told && !t.stepped(t.claimed(earlier)) && !t.health[earlier.Process].frozen.touches(earlier.Span):
				t.report("overlap", later.From, "%v began during %v", later, earlier)
			}
		}
	}
}

// checkCancellations demands a reason for each cancelled context, and that an Interrupt cancels one.
func (t *task) checkCancellations() {
	for _, r := range t.runs {
		p, reasoned := t.health[r.Process], true
		switch r.Cause {
		case LeaseLost:
			reasoned = len(t.silences(r.Process, r.Span)) > 0 || t.stepped(r.Span)
		case Interrupted:
			reasoned = t.called(t.claimed(r), Interrupt)
		case ShutDown: // Enabling a task again drains it too.
			reasoned = p.Stopping <= r.Cancelled || t.replanned(r.Span)
		case TimedOut:
			reasoned = t.anyPolicy(t.claimed(r), func(p scheduling.Policy) bool { return p.Timeout > 0 && r.Cancelled-r.From >= p.Timeout })
		}
		if !reasoned {
			t.report("cancelled", r.Cancelled, "nothing explains the cancellation of %v", r)
		}
		for _, c := range t.calls(Interrupt) {
			reach := c.Call.widen(0, t.Lease/3+moment)
			if !c.Failed && r.covers(reach) && p.well.covers(Span{r.From, reach.To}) && (r.Cause == "" || r.Cancelled > reach.To) {
				t.report("not interrupted", reach.To, "%v went on after an Interrupt", r)
			}
		}
	}
}

// checkTakeovers demands that a process which is recorded as crashed did crash.
func (t *task) checkTakeovers() {
	for _, o := range t.takeovers {
		held := Span{min(t.when(o.Claimed).From, o.At), o.At}
		ignored := slices.ContainsFunc(t.runs, func(r *Run) bool { return r.Process == o.Process && r.touches(held) && t.forfeited(r) })
		if !ignored && !t.crashed(o.Process, held) {
			t.report("false crash", o.At, "occurrence %s was taken from %s, which had not crashed", seconds(o.Scheduled), o.Process)
		}
	}
}
