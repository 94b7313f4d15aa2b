package main

import (
	"slices"
	"strings"
	"time"
)

// This file has what the workloads share that only today's code can run.

// rollback gives when the release began to come back, or zero.
func (h *history) rollback() time.Time {
	if i := slices.IndexFunc(h.faults, func(f fault) bool { return f.Kind == rolledBack }); i >= 0 {
		return h.faults[i].At
	}
	return time.Time{}
}

func (h *history) hasNewCode() bool {
	for p := range h.ready {
		if !p.Released {
			return h.rollback().IsZero()
		}
	}
	return false
}

// horizon is the time after which work may be left for today's code to finish, when that is started again.
func (h *history) horizon() time.Time {
	if at := h.rollback(); !at.IsZero() {
		return at.Add(-recovery)
	}
	return h.faultsOver
}

// mayBeErased reports whether the store can have lost what came of work that was due or asked for at t.
func (h *history) mayBeErased(t time.Time) bool {
	return slices.ContainsFunc(h.faults, func(f fault) bool {
		return f.isLossy() && t.Before(f.Until.Add(recovery)) && t.After(f.LostFrom.Add(-recovery))
	})
}

// owed gives the requests for the tasks under a prefix that were stored before an instant, and kept.
func (h *history) owed(prefix string, before time.Time) []entry {
	if !h.rollback().IsZero() {
		before = h.horizon()
	}
	return slices.DeleteFunc(slices.Clone(h.asks), func(e entry) bool {
		return !strings.HasPrefix(e.Task, prefix) || !e.At.Before(before) || h.mayBeErased(e.At)
	})
}

func (h *history) tasksUnder(prefix string) []string {
	return slices.DeleteFunc(h.tasks(), func(task string) bool { return !strings.HasPrefix(task, prefix) })
}

// checkKept is checkOccurrence for each of a task's, but for one that a rollback left unfinished.
func (c *checker) checkKept(task string) {
	for _, o := range c.occurrencesOf(task) {
		if o.completed() || o.last().began.Before(c.horizon()) {
			c.checkOccurrence(o, false, false)
		}
	}
}
