package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules that no instance, and no occurrence of one, goes missing.

// mayBeGivenUp reports whether crashes, an interrupt or its data during s can have ended an occurrence without a run.
func (in *instance) mayBeGivenUp(s Span) bool {
	crashes := len(filter(in.runs, func(r *Run) bool { return r.touches(s) && cutOff(r) }))
	for _, p := range in.Processes {
		if p.Life.touches(s) && in.crashed(p.Name, s) && (p.Killed || in.health[p.Name].troubled.touches(s)) {
			crashes += max(1, len(in.silences(p.Name, s)))
		}
	}
	undecoded := slices.ContainsFunc(in.undecoded, func(u Undecoded) bool { return s.touches(at(u.At)) })
	return undecoded || in.putOff.touches(s) || crashes > maxReruns || crashes > 0 && in.anyPolicy(s, skips) || in.called(s, Interrupt)
}

// checkNoneIsSkipped demands each occurrence of a recurring trigger up to its latest run, however often it was put
// again, and those that it had made due when another schedule was put over it.
func (in *instance) checkNoneIsSkipped() {
	for _, put := range filter(in.writes, in.keepsPlace) {
		s := put.Schedule
		_, sure := in.held(put, func(w control) bool { return w.Schedule != s })
		until := -Forever
		for _, r := range filter(in.runs, func(r *Run) bool { return !r.Manual && sure.covers(in.claimed(r)) }) {
			until = max(until, r.Scheduled)
		}
		latest := until
		switch {
		case sure.To == Forever:
			until = in.clock(in.End) - in.jitter() - notice - in.refusals()
		case !put.Failed && in.followed(put, sure.To):
			until = max(until, in.clock(sure.To)-in.doubt(at(sure.To)))
		}
		for next := s.Offset; next < until; next += s.Period {
			ran := slices.ContainsFunc(in.runs, func(r *Run) bool { return !r.Manual && r.Scheduled == next })
			waited := Span{in.when(next).From, min(in.nextStart(next), in.End)}
			deleted := next > latest && sure.To < Forever && in.called(waited.widen(0, MaxDelay), Delete)
			if !ran && !deleted && waited.From > sure.From && !in.mayBeGivenUp(waited) && !in.mayBePaused(waited) {
				in.report("lost", waited.From, "occurrence %s of %v never ran", seconds(next), s)
			}
		}
	}
}

// followed reports whether the instance had surely moved on to the put's schedule by t. Until then it runs
// what the schedule before had made due, and a further put drops the occurrences of the one in between.
func (in *instance) followed(put control, t time.Duration) bool {
	earlier := filter(in.writes, func(w control) bool { return w.effect.From <= put.effect.To })
	replaces := slices.ContainsFunc(filter(earlier, in.keepsPlace), func(old control) bool {
		return slices.ContainsFunc(earlier, func(w control) bool {
			return w.Kind != Delete && w.Schedule != put.Schedule && w.effect.To >= old.effect.From
		})
	})
	return !replaces || slices.ContainsFunc(in.runs, func(r *Run) bool {
		return !r.Manual && in.origin(r).Schedule == put.Schedule && put.effect.To < in.when(r.Scheduled).From && r.From < t
	})
}

// mayBePaused reports a pause of the method or the key during s.
func (in *instance) mayBePaused(s Span) bool {
	own := *in.task
	own.controls = filter(in.controls, func(c control) bool { return c.Key != "" })
	return in.possiblyPaused.widen(0, MaxDelay).touches(s) || slices.ContainsFunc(own.calls(Pause), func(c control) bool {
		possible, _ := own.reign(c, Resume)
		return possible.widen(0, MaxDelay).touches(s)
	})
}

// checkEnd demands that the last write holds, whatever was running then: a one-time instance has run, and is gone
// only if that succeeded.
func (in *instance) checkEnd() {
	left := filter(in.Left, func(l Instance) bool { return l.Key == in.key })
	for _, l := range left {
		if l.Data == 0 {
			in.report("lost", in.End, "it is left %s, without its data", l.State)
			return
		}
		if possible, _ := in.latest(in.put(&Run{Data: l.Data})); possible.To < Forever || in.Controls[l.Data-1].Declined {
			in.report("superseded", in.End, "it is left with the data of put %d", l.Data)
		}
	}
	for _, put := range filter(in.writes, func(w control) bool { return w.Kind != Delete }) {
		if _, sure := in.latest(put); sure.To < Forever {
			continue
		}
		runs, since := in.runsOf(put), Span{put.Call.From, in.End}
		succeeded := filter(runs, func(r *Run) bool { return r.Result == Succeeded })
		switch {
		case len(left) == 0 && (in.keepsPlace(put) || len(succeeded) == 0):
			in.report("lost", put.Call.To, "put %d is gone", put.Data)
		case len(left) == 0 || in.keepsPlace(put) || in.mayBePaused(at(in.End)) || in.stillPutOff(in.End) || in.setBack(since):
		case slices.ContainsFunc(succeeded, in.surelyEnds):
			in.report("not removed", succeeded[0].To, "it stays after %v", succeeded[0])
		case left[0].State != scheduling.StateFailed:
			in.report("stalled", put.Call.To, "put %d is still %s", put.Data, left[0].State)
		default:
			in.checkFailedForGood(put, filter(runs, func(r *Run) bool { return !r.Manual }))
		}
	}
}

// checkFailedForGood demands that a one-time instance had all its attempts.
func (in *instance) checkFailedForGood(put control, runs []*Run) {
	since := Span{put.Call.From, in.End}
	if len(runs) > 0 {
		since.From = in.claimed(runs[0]).From
	}
	if in.mayBeGivenUp(since) {
		return
	}
	if len(runs) == 0 {
		in.report("lost", put.Call.To, "put %d failed without a run", put.Data)
		return
	}
	last, failures := runs[len(runs)-1], len(filter(runs, retryable))
	ends := func(p scheduling.Policy) bool { return p.Retries < failures || skips(p) && in.mayBeCutOff(last) }
	if cutOff(last) || retryable(last) && !in.anyPolicy(since, ends) {
		in.report("lost", last.To, "%v was owed another attempt", last)
	}
}
