package check

import (
	"cmp"
	"slices"
	"time"
)

// This file has the rules for instances.

// An instance is a method's part of a history, for one key. Its controls are its own and the whole method's.
type instance struct {
	*task
	key string
	// writes are the puts and deletes that may have taken effect.
	writes    []control
	undecoded []Undecoded
}

func (f *fleet) checkInstances() {
	f.History = f.settleOwnWrites()
	method := newTask(f, f.Tasks[0])
	for _, s := range f.Statuses {
		if s.Health != nil {
			method.report("not recovered", f.End, "%s is not healthy: %v", s.Process, s.Health)
		}
	}
	if f.restored() {
		return
	}
	method.checkConcurrency()
	method.checkCancellations()
	method.checkPausesHold()
	var keys []string
	for _, c := range f.Controls {
		if c.Key != "" && !slices.Contains(keys, c.Key) {
			keys = append(keys, c.Key)
			in := newInstance(*method, c.Key)
			for _, rule := range []func(){
				in.checkOverlaps, in.checkTokens, in.checkRepeats, in.checkOrigins, in.checkAnswers, in.checkKeyPauses,
				in.checkNoneIsSkipped, in.checkDecoding, in.checkCrashWaits, in.checkOverdue, in.checkEnd,
			} {
				rule()
			}
		}
	}
}

func newInstance(t task, key string) *instance {
	in := &instance{task: &t, key: key, undecoded: filter(t.Undecoded, func(u Undecoded) bool { return u.Key == key })}
	t.takeovers = filter(t.Takeovers, func(o Takeover) bool { return o.Key == key })
	t.name += "/" + key
	t.runs = filter(t.runs, func(r *Run) bool { return r.Key == key })
	if t.setBack(Span{0, t.End}) {
		// Tokens are the store's time, once a key's row has been removed.
		slices.SortStableFunc(t.runs, func(a, b *Run) int { return cmp.Compare(a.From, b.From) })
	}
	t.controls = append(t.bound(filter(t.Controls, func(c *Control) bool { return c.Key == key })), t.controls...)
	in.writes = filter(t.calls(Put, PutIfAbsent, Delete), func(c control) bool { return !c.Declined })
	type id struct {
		turnID
		put      int
		schedule Schedule
	}
	t.occurrences = group(t.runs, func(r *Run) id {
		put := in.origin(r)
		switch {
		case put.Schedule.Once() && !r.Manual:
			return id{put: r.Data}
		case in.keepsPlace(put) && !t.setBack(Span{0, t.End}):
			return id{turnID: r.turn(), schedule: put.Schedule}
		}
		return id{turnID: r.turn(), put: r.Data}
	})
	t.boundCrashWaits()
	return in
}

// put gives the call whose data the run had.
func (in *instance) put(r *Run) control {
	return in.bound([]*Control{in.Controls[r.Data-1]})[0]
}

// origin gives the call whose schedule the run followed. That is its put, unless the put replaced a
// recurring schedule which had made the occurrence due: that runs first, with the new data.
func (in *instance) origin(r *Run) control {
	put := in.put(r)
	if r.Manual || in.keepsPlace(put) && put.Schedule.gives(r.Scheduled) {
		return put
	}
	for _, old := range filter(in.writes, in.keepsPlace) {
		inForce, _ := in.held(old, func(w control) bool { return w.Schedule != old.Schedule })
		stored, _ := in.held(old, func(w control) bool { return w.Kind == Delete })
		due := old.Schedule.gives(r.Scheduled) && in.when(r.Scheduled).From <= inForce.To
		if due && stored.touches(put.effect) {
			return old
		}
	}
	return put
}

// runsOf gives the runs that followed the put's own schedule, and the manual ones that had its data.
func (in *instance) runsOf(put control) []*Run {
	return filter(in.runs, func(r *Run) bool { return r.Data == put.Data && in.origin(r).Control == put.Control })
}

// keepsPlace reports that the put is of a recurring trigger.
func (*instance) keepsPlace(put control) bool { return put.Schedule.Period > 0 }

// held gives when a write possibly and surely was the latest. Only writes that differ count against it.
func (in *instance) held(c control, differs func(control) bool) (possible, sure Span) {
	own := *in.task
	own.controls = filter(in.writes, differs)
	return own.reign(c, Put, PutIfAbsent, Delete)
}

func (in *instance) latest(c control) (possible, sure Span) {
	return in.held(c, func(control) bool { return true })
}

// checkOrigins demands that each run is of the put that was in force, at a time that its trigger gives.
func (in *instance) checkOrigins() {
	for _, r := range in.runs {
		put := in.put(r)
		possible, _ := in.latest(put)
		s, due := in.origin(r).Schedule, in.when(r.Scheduled)
		switch {
		case put.Key != in.key || put.Declined || !possible.touches(Span{in.claimed(r).From, r.From}):
			in.report("superseded", r.From, "%v has the data of a put that was not in force", r)
		case r.Manual:
			if !slices.ContainsFunc(in.calls(RunNow), func(c control) bool { return c.Call.From <= r.From }) {
				in.report("repeated", r.From, "%v was not asked for", r)
			}
		case r.From < due.From || !s.gives(r.Scheduled):
			in.report("off schedule", r.From, "%v is early, or not of %v", r, s)
		case s.Period > 0 && r.Previous != r.Scheduled-s.Period:
			in.report("off schedule", r.From, "%v has the Previous %s", r, seconds(r.Previous))
		case s.Kind == After && !in.stepped(Span{put.effect.From, r.From}) && !put.effect.widen(moment, 0).covers(at(r.Scheduled-s.Offset-in.clock(r.From)+r.From)):
			in.report("off schedule", r.From, "%v does not count its delay of %v from its put", r, s.Offset)
		}
	}
}

// checkTokens demands that the tokens of one put rise, whatever the store's clock does.
func (in *instance) checkTokens() {
	for _, runs := range group(in.runs, func(r *Run) int { return r.Data }) {
		for i, r := range runs[1:] {
			if before := runs[i]; r.Token <= before.Token && before.To <= in.claimed(r).From {
				in.report("stale token", r.From, "%v has no larger fencing token than %v", r, before)
			}
		}
	}
}

// surelyEnds reports whether a success leaves a one-time instance nothing to do. A manual run does not
// stand in for its occurrence while a schedule that it replaced is still owed a run.
func (in *instance) surelyEnds(r *Run) bool {
	owed := r.Manual && slices.ContainsFunc(in.runs, func(o *Run) bool { return o.From >= r.From && in.origin(o).Data != o.Data })
	return r.Cause == "" && !in.forfeited(r) && !owed && (!r.Manual || !in.mayOweReplaced(r))
}

// mayOweReplaced reports that the run's put may have replaced a schedule whose latest occurrence had yet to run.
func (in *instance) mayOweReplaced(r *Run) bool {
	put := in.put(r)
	return slices.ContainsFunc(filter(in.writes, in.keepsPlace), func(old control) bool {
		inForce, _ := in.latest(old)
		s, replaced := old.Schedule, in.clock(put.effect.To)
		latest := replaced - (replaced+s.Period-s.Offset)%s.Period
		ran := slices.ContainsFunc(in.runs, func(o *Run) bool { return !o.Manual && o.Scheduled == latest && o.To <= r.From })
		return inForce.touches(put.effect) && latest >= in.clock(old.effect.From) && !ran
	})
}

// owesManualRun reports whether a RunNow may still have been waiting when the run's result was stored.
func (in *instance) owesManualRun(r *Run, stored time.Duration) bool {
	return slices.ContainsFunc(in.calls(RunNow), func(c control) bool {
		served := slices.ContainsFunc(in.runs, func(o *Run) bool {
			return o.Manual && c.effect.To < in.claimed(o).From && o.From <= r.From && !in.forfeited(o) && !cutOff(o)
		})
		return c.effect.From <= stored && !served
	})
}

// checkAnswers demands that PutIfAbsent and Delete see an instance that is surely there, and none that is surely not.
func (in *instance) checkAnswers() {
	for _, c := range filter(in.calls(PutIfAbsent, Delete), func(c control) bool { return !c.Failed }) {
		saw, possibly, surely := c.Declined == (c.Kind == PutIfAbsent), false, false
		for _, put := range filter(in.writes, func(w control) bool { return w.Kind != Delete && w != c }) {
			possible, sure := in.held(put, func(w control) bool { return w != c })
			// A one-time instance is there until its run has succeeded, and any that was asked for meanwhile is over.
			for _, r := range filter(in.runsOf(put), func(r *Run) bool { return put.Schedule.Once() && r.Result == Succeeded }) {
				stored := in.health[r.Process].settled(r.To)
				sure.To = min(sure.To, r.To)
				if in.surelyEnds(r) && !in.owesManualRun(r, stored) {
					possible.To = min(possible.To, stored)
				}
			}
			possibly, surely = possibly || possible.touches(c.Call), surely || sure.covers(c.Call)
		}
		if saw && !possibly || !saw && surely {
			in.report("wrong answer", c.Call.To, "%s saw an instance: %t", c.Kind, saw)
		}
	}
}

// checkKeyPauses lets only manual runs begin while the instance is paused. A pause outlasts a put, unless
// the instance was gone by then.
func (in *instance) checkKeyPauses() {
	own := *in.task
	own.controls = filter(in.controls, func(c control) bool { return c.Key != "" })
	own.surelyPaused = nil
	for _, c := range own.calls(Pause) {
		_, sure := own.reign(c, Resume, Delete)
		for _, r := range in.runs {
			// After a success it stays only for a manual run that was asked for, however that ends.
			done := slices.ContainsFunc(in.runsOf(in.put(r)), func(o *Run) bool { return o.Result == Succeeded && o.To <= r.To })
			if done && in.put(r).Schedule.Once() && in.health[r.Process].settled(r.To) >= c.Call.From {
				sure.To = min(sure.To, r.To)
			}
		}
		own.surelyPaused = own.surelyPaused.with(sure)
	}
	own.checkPausesHold()
}

// checkConcurrency holds each process to the method's bound, and to leaving a worker free.
func (t *task) checkConcurrency() {
	for _, r := range t.runs {
		bound := max(t.health[r.Process].Workers-1, 1)
		if given := t.declarations[0].Concurrency; given > 0 {
			bound = min(bound, given)
		}
		if n := len(filter(t.runs, func(o *Run) bool { return o.Process == r.Process && o.From <= r.From && r.From < o.To })); n > bound {
			t.report("too many", r.From, "%s has %d runs at once", r.Process, n)
		}
	}
}
