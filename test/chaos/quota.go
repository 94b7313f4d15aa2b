package main

import (
	"slices"
	"time"
)

// This file has the rules for limits that always have work waiting.

// A quota is a limit, and the prefixes of the tasks that share it.
type quota struct {
	name              string
	users             []string
	most, mostWhenOld int
	// period is zero for a limit of runs at once.
	period time.Duration
	// fills is set if no other limit keeps its users from taking every place.
	fills bool
}

// allowed gives the size of the limit as a run began. During a deploy, each process goes by its own.
func (h *history) allowed(q quota, r *run) int {
	rolling := slices.ContainsFunc(h.faults, func(f fault) bool {
		return f.isRoll() && r.began.After(f.At) && r.began.Before(f.Until.Add(lease))
	})
	if r.process.Old || rolling {
		return q.mostWhenOld
	}
	return q.most
}

// counts reports that the run surely had a place in the quota at t.
func (h *history) counts(q quota, r *run, t time.Time) bool {
	until := r.liveUntil(h.faults)
	if q.period > 0 { // The log has the run a little later than the limit counted it.
		until = r.began.Add(q.period - inTransit)
	}
	if r.began.After(t) || !until.IsZero() && !t.Before(until) {
		return false
	}
	return !slices.ContainsFunc(h.faults, func(f fault) bool {
		forgotten := f.isLossy() && t.After(f.At) && r.began.Before(f.Until.Add(lease))
		heldUp := (f.Kind == frozen || f.Kind == hiccup) && f.hits(r.process) && r.began.After(f.At) && r.began.Before(f.Until.Add(inTransit))
		return forgotten || heldUp
	})
}

// holders gives those of the runs that had a place as the last one began.
func (h *history) holders(q quota, runs []*run) (holders []*run) {
	t := runs[len(runs)-1].began
	for _, r := range slices.Backward(runs) {
		if t.Sub(r.began) > recovery {
			break
		}
		if h.counts(q, r, t) {
			holders = append(holders, r)
		}
	}
	return holders
}

func (c *checker) checkNotExceeded(q quota) {
	runs := c.runsUnder(q.users...)
	for i, r := range runs {
		if holders := c.holders(q, runs[:i+1]); len(holders) > c.allowed(q, r) && holders[0] == r {
			c.fail(exceeded, "the limit %s allows %d, and had %s", q.name, c.allowed(q, r), holders)
		}
	}
}

// filledAt gives when every place was first in use after an instant, or zero.
func (h *history) filledAt(q quota, since time.Time) time.Time {
	runs := h.runsUnder(q.users...)
	for i, r := range runs {
		if !r.began.After(since) {
			continue
		}
		inUse := len(h.holders(q, runs[:i+1]))
		if q.period > 0 { // Starts that are evenly spread fill it too.
			inUse = i + 1 - slices.IndexFunc(runs, func(first *run) bool { return r.began.Sub(first.began) < q.period+inTransit })
		}
		if inUse >= q.most {
			return r.began
		}
	}
	return time.Time{}
}

// afterFaults moves a deadline past each fault that meets the time before it, by the time to recover from that.
func (h *history) afterFaults(from, deadline time.Time) time.Time {
	for _, f := range h.faults {
		if over := f.Until.Add(recovery); f.Kind != skewed && f.At.Before(deadline) && over.After(deadline) && over.After(from) {
			deadline = over
		}
	}
	return deadline
}

// checkNoLeak sees that the limit was full again soon after each fault.
func (c *checker) checkNoLeak(q quota) {
	for _, f := range c.faults {
		deadline := c.afterFaults(f.Until, f.Until.Add(recovery))
		if filled := c.filledAt(q, f.Until); f.Kind != skewed && filled.After(deadline) {
			c.fail(leaked, "after the %s at %s, the limit %s was not full until %s", f.Kind, f.At.Format(clockTime), q.name, filled.Format(clockTime))
		}
	}
}

// checkNotStarved sees that a party never waited for long, unless a fault had just been.
func (c *checker) checkNotStarved(party string) {
	runs := c.runsUnder(party)
	for i := 1; i < len(runs); i++ {
		since := runs[i-1].began
		if runs[i].began.After(c.afterFaults(since, since.Add(recovery))) {
			c.fail(starved, "nothing of %s began between %s and %s", party, since.Format(clockTime), runs[i])
		}
	}
}
