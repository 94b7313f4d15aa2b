package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file has the rules that work is done, or dropped, only when the schedule and the policies say.

// firstAttempts gives the first run of each scheduled occurrence.
func (t *task) firstAttempts() (firsts []*Run) {
	for _, o := range t.occurrences {
		if !o[0].Manual {
			firsts = append(firsts, o[0])
		}
	}
	return firsts
}

// candidates gives the schedules that can have given a logical time which was acted on at acted.
func (t *task) candidates(logical, acted time.Duration) []Schedule {
	from := min(t.when(logical).From, acted)
	return filter(t.schedules(Span{from - min(t.doubt(at(from)), MaxDelay), acted}), func(s Schedule) bool { return s.gives(logical) })
}

// onGrid reports that the run is surely not of a fixed delay or a one-time task, which wait out a pause.
func (t *task) onGrid(r *Run) bool {
	return !slices.ContainsFunc(t.candidates(r.Scheduled, r.From), func(s Schedule) bool { return !s.grid() })
}

// checkTimes demands that occurrences come from a schedule in force, in order, and neither early nor too late.
func (t *task) checkTimes() {
	latest := -Forever
	for _, r := range t.firstAttempts() {
		due, claimed := t.when(r.Scheduled), t.claimed(r)
		inTime := func(p scheduling.Policy) bool {
			return p.MaxLateness == 0 || claimed.From-due.To <= p.MaxLateness+t.jitter()+t.doubt(claimed)
		}
		switch {
		case r.From < due.From:
			t.report("off schedule", r.From, "%v is early", r)
		case r.Scheduled < latest && !t.setBack(Span{t.when(latest).From, r.From}):
			t.report("off schedule", r.From, "%v comes after occurrence %s", r, seconds(latest))
		case len(t.candidates(r.Scheduled, r.From)) == 0:
			t.report("off schedule", r.From, "%v is of no schedule in force: %v", r, t.schedules(Span{due.From, r.From}))
		case r.Attempt == 1 && !t.anyPolicy(claimed, inTime):
			t.report("off schedule", r.From, "%v began later than maxLateness", r)
		}
		latest = max(latest, r.Scheduled)
	}
}

// checkDelays demands that a fixed delay, and a misfire policy, count from the last run as the manual says.
func (t *task) checkDelays() {
	scheduled := filter(t.occurrences, func(o occurrence) bool { return !o[0].Manual })
	for i := 1; i < len(scheduled); i++ {
		first, last, next := scheduled[i-1][0], scheduled[i-1][len(scheduled[i-1])-1], scheduled[i][0]
		between := Span{t.when(first.Scheduled).From, next.From}
		if t.replanned(between) || t.forfeited(last) || cutOff(last) {
			continue
		}
		doubt := t.doubt(between)
		for s, sure := range t.sure {
			earliest := -Forever
			switch {
			case !sure.covers(between):
			case s.Kind == Delay:
				earliest = t.clock(last.To) + s.Period
			case s.Misfire == trigger.MisfireSkip:
				earliest = t.clock(last.To)
			case s.Misfire == trigger.MisfireOnce && first.Attempt == 1:
				earliest = t.clock(t.claimed(first).From)
			}
			if next.Scheduled < earliest-doubt {
				t.report("off schedule", next.From, "%v is too soon for %v after %v", next, s, last)
			}
		}
	}
}

// checkPauses lets no scheduled run begin during a pause, and no occurrence that passed in one run after it.
func (t *task) checkPauses() {
	t.checkPausesHold()
	for _, r := range t.firstAttempts() {
		due := t.when(r.Scheduled)
		if t.onGrid(r) && t.surelyPaused.covers(due.widen(0, t.jitter()+t.doubt(Span{due.From, r.From}))) {
			t.report("paused", r.From, "%v passed during a pause, and was not dropped", r)
		}
	}
}

// checkPausesHold lets only the runs that were asked for by hand begin during a pause.
func (t *task) checkPausesHold() {
	for _, r := range t.runs {
		if !r.Manual && t.surelyPaused.covers(Span{t.claimed(r).From, r.From}) && !t.askedDuringPause(r) {
			t.report("paused", r.From, "%v began during a pause", r)
		}
	}
}

// askedDuringPause reports a run that a backfill or a retry may have asked for since the pause began.
func (t *task) askedDuringPause(r *Run) bool {
	return slices.ContainsFunc(t.Controls, func(c *Control) bool {
		asks := c.Kind == Backfill && r.Backfill && c.Task == t.name || c.Kind == RunNow && t.mayRetry(c, r)
		return asks && c.Call.From <= r.From && !t.pausedSince(t.bound([]*Control{c})[0].effect, r)
	})
}

// pausedSince reports a Pause that surely came between a control with that effect and the claim of r.
func (t *task) pausedSince(effect Span, r *Run) bool {
	return slices.ContainsFunc(t.calls(Pause), func(p control) bool {
		return !p.Failed && p.Key == r.Key && p.effect.From > effect.To && p.effect.To < t.claimed(r).From
	})
}

// mayRetry reports a RunNow that may have made r's occurrence again, as it does for a one-time instance that has failed.
func (t *task) mayRetry(c *Control, r *Run) bool {
	return r.Key != "" && c.Key == r.Key && !r.Manual && t.Controls[r.Data-1].Schedule.Once()
}

// checkDisabling lets no occurrence run that passed while a reload had disabled the task on every replica.
func (t *task) checkDisabling() {
	var enabled spans
	for _, d := range t.declarations {
		if d.Schedule.Kind != Disabled {
			enabled = enabled.with(d.held.widen(0, notice))
		}
	}
	for _, off := range (spans{{0, t.End}}).without(enabled...) {
		// A restart looks like downtime, and a troubled process may not have been heard.
		around := off.widen(3*t.Lease, notice)
		if t.troubled.touches(around) || slices.ContainsFunc(t.Processes, func(p *Process) bool {
			return p.Life.touches(around) && (p.Life.From > max(0, around.From) || p.Stopping < around.To)
		}) {
			continue
		}
		for _, r := range t.firstAttempts() {
			if off.covers(t.when(r.Scheduled).widen(0, t.jitter()+moment)) && t.onGrid(r) {
				t.report("disabled", r.From, "%v passed while the task was disabled everywhere", r)
			}
		}
	}
}

// checkDrops demands that a drop is of occurrences that had come and did not run, and that its reason is true.
func (t *task) checkDrops() {
	for _, d := range t.drops {
		_, sure := t.dropped(d)
		waited := Span{min(t.when(d.First).From, d.At), d.At}
		candidates, reasoned := t.candidates(d.First, d.At), false
		switch d.Reason {
		case scheduling.DropPaused:
			reasoned = t.possiblyPaused.touches(waited) || t.possible[Schedule{Kind: Disabled}].touches(waited)
		case scheduling.DropMisfire:
			// A schedule that is replaced before its turn has come drops what it gave meanwhile.
			reasoned = t.changed(waited) || slices.ContainsFunc(candidates, func(s Schedule) bool { return s.Misfire != trigger.MisfireAll })
		case scheduling.DropBeforeStart:
			reasoned = t.changed(waited)
		case scheduling.DropLate:
			reasoned = t.anyPolicy(waited, func(p scheduling.Policy) bool {
				return p.MaxLateness > 0 && waited.length()+t.doubt(waited) > p.MaxLateness
			})
		}
		ran := slices.IndexFunc(t.runs, func(r *Run) bool {
			return !r.Manual && slices.Contains(sure, r.Scheduled) && t.contradicts(r, d)
		})
		switch {
		case len(candidates) == 0 || d.Count < 1:
			t.report("false drop", d.At, "%v: no schedule in force gives that", d)
		case t.when(slices.Max(sure)).From > d.At && !t.setBack(Span{0, d.At}):
			t.report("false drop", d.At, "%v: the last of them had not come yet", d)
		case !reasoned:
			t.report("false drop", d.At, "%v: that reason does not apply", d)
		case ran >= 0:
			t.report("false drop", d.At, "%v, and yet there is %v", d, t.runs[ran])
		}
	}
}

// contradicts reports whether a run of an occurrence shows that it should not have been reported dropped.
func (t *task) contradicts(r *Run, d Drop) bool {
	if r.From <= d.At {
		return r.Result == Succeeded && !t.forfeited(r)
	}
	// A process may report a drop and crash before it has stored it.
	crashed := slices.ContainsFunc(t.takeovers, func(o Takeover) bool { return o.Scheduled == d.First && o.At >= d.At })
	return !crashed && !t.setBack(Span{d.At, r.From})
}
