package main

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// delayTolerance allows for a replica's dating a run's end by the store's last
	// answer, which a busy machine may be slow to read.
	delayTolerance = inTransit
	// leastShare is the part of all runs that each worker must have made.
	leastShare = 0.05
	// fairSample is how many runs it takes to judge that. In fewer, as in one round, the
	// same worker may lose most races for a claim, so it need only have won some.
	fairSample = 200
)

// A rule is named for what breaks it.
type rule string

const (
	lost       rule = "lost"
	overlap    rule = "overlap"
	repeated   rule = "repeated"
	misplaced  rule = "off schedule"
	shortDelay rule = "short delay"
	staleToken rule = "stale token"
	unclaimed  rule = "unclaimed"
	lopsided   rule = "lopsided"
	noFault    rule = "missing fault"
)

type violation struct {
	rule   rule
	detail string
}

// An audit holds a history against what was expected of it.
type audit struct {
	*history
	specs  map[string]spec
	fenced bool   // runs have tokens
	wanted []kind // the faults that must have happened
	found  []violation
}

func (a *audit) fail(r rule, format string, args ...any) {
	a.found = append(a.found, violation{r, fmt.Sprintf(format, args...)})
}

func (a audit) violations() []violation {
	for _, task := range slices.Sorted(maps.Keys(a.specs)) {
		spec, all := a.specs[task], a.occurrencesOf(task)
		a.checkHolders(a.runsOf(task))
		a.checkSchedule(spec, all)
		for _, o := range all {
			a.checkOccurrence(spec, o)
		}
		if !a.caughtUp(task, spec) {
			a.fail(lost, "%s did not catch up after the last fault", task)
		}
	}
	a.checkClaimed()
	for worker, n := range a.shares() {
		if n == 0 || len(a.runs) >= fairSample && float64(n) < leastShare*float64(len(a.runs)) {
			a.fail(lopsided, "worker%d made only %d of %d runs", worker, n, len(a.runs))
		}
	}
	for _, k := range a.wanted {
		if a.struck(k) == 0 {
			a.fail(noFault, "no %s took effect", k)
		}
	}
	return a.found
}

// checkHolders takes one task's runs, in the order in which they began.
func (a *audit) checkHolders(runs []*run) {
	for i, r := range runs {
		if r.began.Before(r.scheduled) {
			a.fail(misplaced, "%s was early", r)
		}
		until := r.liveUntil(a.faults)
		for _, later := range runs[i+1:] {
			if !until.IsZero() && !later.began.Before(until) {
				break
			}
			a.fail(overlap, "%s while %s was live", later, r)
		}
		if i == 0 {
			continue
		}
		before := runs[i-1]
		if r.scheduled.Before(before.scheduled) {
			a.fail(misplaced, "%s came after %s", r, before)
		}
		if a.fenced && r.token <= before.token {
			a.fail(staleToken, "%s has token %d, after %d", r, r.token, before.token)
		}
	}
}

func (a *audit) checkOccurrence(spec spec, o occurrence) {
	for i, again := range o[1:] {
		switch before := o[i]; {
		case spec.skip:
			a.fail(repeated, "%s, in spite of onCrash skip", again)
		case before.crash == nil || again.began.Before(before.crash.At):
			a.fail(repeated, "%s, though no crash hit %s", again, before)
		}
	}
	if !o.completed() && (!spec.skip || o.last().crash == nil) {
		a.fail(lost, "%s was never completed", o.last())
	}
}

func (a *audit) checkSchedule(spec spec, all []occurrence) {
	spent := map[fault]bool{}
	for i := 1; i < len(all); i++ {
		before, r := all[i-1].last(), all[i][0]
		switch {
		case spec.next != nil:
			due := spec.next(before.scheduled)
			for ; due.Before(r.scheduled); due = spec.next(due) {
				if !spec.skip || !a.claimCrashed(due, before, r, spent) {
					a.fail(lost, "%s never ran for %s", r.task, due.Format(clockTime))
				}
			}
			if !due.Equal(r.scheduled) {
				a.fail(misplaced, "%s is not on the schedule", r)
			}
		case spec.delay == 0:
			a.fail(repeated, "%s, of a one-time task", r)
		case r.began.Sub(before.ended) < spec.delay-delayTolerance:
			a.fail(shortDelay, "%s only %v after %s ended", r, r.began.Sub(before.ended), before)
		}
	}
}

// claimCrashed looks for a crash that can have come between the claim of an occurrence
// and its run. A task has one claim at a time, so each crash accounts for one.
func (a *audit) claimCrashed(due time.Time, before, after *run, spent map[fault]bool) bool {
	if before.ended.IsZero() && before.crash != nil {
		spent[*before.crash] = true
	}
	claimable := slices.MaxFunc([]time.Time{due, before.began, before.ended}, time.Time.Compare)
	for _, f := range a.faults {
		if !spent[f] && f.crashes(f.At) && f.Until.After(claimable) && f.At.Before(after.began) {
			spent[f] = true
			return true
		}
	}
	return false
}

// checkClaimed sees that nothing began in a process that could not reach the store.
func (a *audit) checkClaimed() {
	for _, f := range a.faults {
		for _, r := range a.runs {
			if f.Kind != terminated && f.hits(r.process) && r.began.After(f.At.Add(mostOfALease)) && r.began.Before(f.Until.Add(-mostOfALease)) {
				a.fail(unclaimed, "%s during the %s", r, f.Kind)
			}
		}
	}
}

// caughtUp reports whether a task has shown that it outlived the faults.
func (h *history) caughtUp(task string, spec spec) bool {
	return slices.ContainsFunc(h.runs, func(r *run) bool {
		switch {
		case r.task != task || !r.completed:
			return false
		case spec.next != nil:
			return r.scheduled.After(h.calm)
		case spec.delay != 0:
			return r.crash == nil && r.ended.After(h.calm)
		}
		return true
	})
}

func (h *history) shares() (runs [workers]int) {
	for _, r := range h.runs {
		runs[r.process.Worker]++
	}
	return runs
}

// struck counts the faults of a kind that met a run, and did to it what they should.
func (h *history) struck(k kind) (n int) {
	for _, f := range h.faults {
		if f.Kind == k && slices.ContainsFunc(h.runs, f.struck) {
			n++
		}
	}
	return n
}

func (f fault) struck(r *run) bool {
	inFlight := r.began.Before(f.At) && (r.ended.IsZero() || r.ended.After(f.At))
	switch {
	case !f.hits(r.process):
		return false
	case f.Kind == skewed:
		return true
	case f.Kind == terminated:
		return inFlight && r.completed
	case f.Kind == blip:
		return inFlight && !f.crashes(f.At)
	case f.Kind == killed:
		return inFlight && r.ended.IsZero()
	case f.Kind == frozen:
		return inFlight && r.ended.After(f.At.Add(lease))
	}
	return inFlight && r.cancelled.After(f.At) && r.cancelled.Before(f.Until)
}
