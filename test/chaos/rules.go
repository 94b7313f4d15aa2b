package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// leastShare is the part of all runs that each worker must have made.
	leastShare = 0.05
	// fairSample is how many runs it takes to judge that. In fewer, as in one round, the
	// same worker may lose most races for a claim, so it need only have won some.
	fairSample = 200
	// rowGone is in the error by which the schedulers tell of lost rows.
	rowGone = "row was gone"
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
	silent     rule = "silent"
	stalled    rule = "stalled"
	exceeded   rule = "exceeded"
	leaked     rule = "leaked"
	starved    rule = "starved"
	uneven     rule = "uneven"
	noFault    rule = "missing fault"
)

type violation struct {
	rule   rule
	detail string
}

// A checker holds a history against what was expected of it.
type checker struct {
	*history
	workloads []workload
	fenced    bool   // runs have tokens
	wanted    []kind // the faults that must have happened

	found []violation
	// givenUp counts the occurrences that onCrash skip gave up, as it may.
	givenUp int
}

func (c *checker) fail(r rule, format string, args ...any) {
	c.found = append(c.found, violation{r, fmt.Sprintf(format, args...)})
}

func (c *checker) violations() []violation {
	for _, task := range c.tasks() {
		c.checkHolders(c.byTask[task])
	}
	for _, w := range c.workloads {
		w.check(c)
	}
	for _, task := range c.behind(c.workloads, c.faultsOver) {
		c.fail(lost, "%s did not catch up after the last fault", task)
	}
	for _, f := range c.faults {
		c.checkClaimed(f)
		c.checkReported(f)
	}
	for worker, n := range c.shares() {
		if n == 0 || len(c.runs) >= fairSample && float64(n) < leastShare*float64(len(c.runs)) {
			c.fail(uneven, "worker%d made only %d of %d runs", worker, n, len(c.runs))
		}
	}
	for _, k := range c.wanted {
		if c.effects(k) == 0 {
			c.fail(noFault, "no %s took effect", k)
		}
	}
	return c.found
}

// checkHolders takes one task's runs, in the order in which they began.
func (c *checker) checkHolders(runs []*run) {
	for i, r := range runs {
		if r.began.Before(r.scheduled) {
			c.fail(misplaced, "%s was early", r)
		}
		until := r.liveUntil(c.faults)
		// A holder whose claim the store has lost has a lease to find that out.
		forgotten := r.erasedBy != nil && !until.IsZero() && until.Before(r.erasedBy.Until.Add(lease))
		for _, later := range runs[i+1:] {
			if !until.IsZero() && !later.began.Before(until) {
				break
			}
			if !forgotten || later.began.Before(r.erasedBy.At) {
				c.fail(overlap, "%s while %s was live", later, r)
			}
		}
		if i == 0 {
			continue
		}
		before := runs[i-1]
		if r.scheduled.Before(before.scheduled) && !r.replays(before) {
			c.fail(misplaced, "%s came after %s", r, before)
		}
		if c.fenced && r.token <= before.token {
			c.fail(staleToken, "%s has token %d, after %d", r, r.token, before.token)
		}
	}
}

// replays reports that the store had forgotten an earlier run when this one began.
func (r *run) replays(earlier *run) bool {
	return earlier.erasedBy != nil && r.began.After(earlier.erasedBy.At)
}

// repeatCause gives the fault that allows another run of the same occurrence, or nil.
// An outage does so only for a run that it cut off, and onCrash skip forbids even that.
func (r *run) repeatCause(again *run, skip bool) *fault {
	switch {
	case again.replays(r):
		return r.erasedBy
	case skip:
	case r.crash != nil && again.began.After(r.crash.At):
		return r.crash
	case r.outage != nil && !r.completed:
		return r.outage
	}
	return nil
}

// checkOccurrence sees that an occurrence ran to its end, and once unless a fault allows
// more. If the task is replayed, it must come back to the times that the store lost.
func (c *checker) checkOccurrence(o occurrence, skip, replayed bool) {
	for i, again := range o[1:] {
		if o[i].repeatCause(again, skip) == nil {
			c.fail(repeated, "%s, though no fault excuses that after %s", again, o[i])
		}
	}
	switch r := o.last(); {
	case r.completed:
	case skip && (r.crash != nil || r.outage != nil || r.erasedBy != nil):
		c.givenUp++
	case r.crash != nil && r.crash.Kind == hiccup && r.ended.After(c.faultsOver) && !c.faultsOver.IsZero(): // The trial ended before its rerun.
	case r.erasedBy != nil && (!replayed || r.erasedBy.Kind == wiped):
	default:
		c.fail(lost, "%s was never completed", r)
	}
}

// claimCrashed looks for a crash that can have come between the claim of an occurrence
// and its run. A task has one claim at a time, so each crash accounts for one.
func (h *history) claimCrashed(due time.Time, before, after *run, spent map[fault]bool) bool {
	if before.ended.IsZero() && before.crash != nil {
		spent[*before.crash] = true
	}
	claimable := slices.MaxFunc([]time.Time{due, before.began, before.ended}, time.Time.Compare)
	for _, f := range h.faults {
		if !spent[f] && f.isCrash() && f.Until.After(claimable) && f.At.Before(after.began) {
			spent[f] = true
			return true
		}
	}
	return false
}

// wipedBetween reports that the store lost every row between the claims of two runs.
func (h *history) wipedBetween(before, after *run) bool {
	return slices.ContainsFunc(h.faults, func(f fault) bool {
		return f.Kind == wiped && before.began.Before(f.Until.Add(inTransit)) && after.began.After(f.At)
	})
}

// checkClaimed sees that nothing began in a process that could not write to the store.
func (c *checker) checkClaimed(f fault) {
	for _, r := range c.runs {
		if f.costsLease(f.At) && f.hits(r.process) && r.began.After(f.At.Add(mostOfALease)) && r.began.Before(f.Until.Add(-mostOfALease)) {
			c.fail(unclaimed, "%s during the %s", r, f.Kind)
		}
	}
}

// checkReported sees that the hooks were told of a long outage while it lasted, and of
// lost rows by the time that the tasks were back.
func (c *checker) checkReported(f fault) {
	deadline, words := f.Until.Add(inTransit), ""
	if f.Kind == wiped {
		// Its holders report lost leases in any case, and those say nothing of lost data.
		deadline, words = f.Until.Add(recovery), rowGone
	} else if !f.isOutage() || f.Until.Sub(f.At)-c.stoodStill(f.At, f.Until) < pastTheLease {
		return
	}
	deadline = c.putOff(f.At, deadline)
	if !slices.ContainsFunc(c.reports, func(e entry) bool {
		return e.At.After(f.At) && e.At.Before(deadline) && strings.Contains(e.Error, words)
	}) {
		c.fail(silent, "no process reported the %s at %s", f.Kind, f.At.Format(clockTime))
	}
}

// checkResumed sees that a recurring task ran again soon after each outage.
func (c *checker) checkResumed(task string) {
	for _, f := range c.faults {
		deadline := c.putOff(f.Until, f.Until.Add(recovery))
		resumed := func(r *run) bool { return r.began.After(f.At) && r.began.Before(deadline) }
		if f.isOutage() && !slices.ContainsFunc(c.byTask[task], resumed) {
			c.fail(stalled, "%s did not run within %v of the %s at %s", task, recovery, f.Kind, f.At.Format(clockTime))
		}
	}
}

func (h *history) shares() (runs [workers]int) {
	for _, r := range h.runs {
		runs[r.process.Worker]++
	}
	return runs
}
