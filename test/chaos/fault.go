package main

import (
	"slices"
	"strings"
	"time"
)

// A fault lasts from At to Until; a SIGKILL, until the process is gone.
type fault entry

func (f fault) hits(p process) bool { return f.Process == p || f.Process == process{} }

// isDeath reports a fault that ends its process at once.
func (f fault) isDeath() bool { return f.Kind == killed || f.Kind == poisoned }

// isRoll reports a deploy or a rollback, which only spans the faults that it is made of.
func (f fault) isRoll() bool { return f.Kind == deployed || f.Kind == rolledBack }

func (f fault) isLossy() bool { return !f.LostFrom.IsZero() }

// lostUntil is the time of the last write that it may have lost. A wipe may wait for a lock.
func (f fault) lostUntil() time.Time {
	if f.Kind == wiped {
		return f.Until
	}
	return f.At
}

// isOutage reports a failure of the store that is the same for every process, and that
// may cost leases or writes.
func (f fault) isOutage() bool {
	return f.Process == process{} && f.Kind != hiccup && (f.isLossy() || f.costsLease(f.At))
}

// isCrash reports a fault that excuses a repeat of a finished run: one that costs a single
// process its leases.
func (f fault) isCrash() bool { return f.costsLease(f.At) && !f.isOutage() }

// costsLease reports whether it may cost a lease that is held from the given time on.
func (f fault) costsLease(from time.Time) bool {
	switch f.Kind {
	case terminated, skewed, deployed, rolledBack:
		return false
	// However soon a server is back, its clients may wait before they dial again.
	case killed, poisoned, storeDown, hiccup:
		return !f.Until.Before(from)
	}
	return min(f.Until.Sub(f.At), f.Until.Sub(from)) > mostOfALease
}

// effects counts the faults of a kind that met a run, and did to it what they should.
func (h *history) effects(k kind) (n int) {
	for _, f := range h.faults {
		if f.Kind == k && slices.ContainsFunc(h.runs, func(r *run) bool { return h.affected(r, f) }) {
			n++
		}
	}
	return n
}

func (h *history) affected(r *run, f fault) bool {
	if !f.hits(r.process) {
		return false
	}
	inFlight := r.began.Before(f.At) && (r.ended.IsZero() || r.ended.After(f.At))
	switch f.Kind {
	case skewed:
		return true
	case deployed, rolledBack:
		return r.process.Old == (f.Kind == rolledBack) && r.began.After(f.At) && r.began.Before(f.Until)
	case terminated:
		return inFlight && r.completed
	case shortCut:
		return inFlight && !f.costsLease(f.At)
	case killed:
		return inFlight && r.ended.IsZero()
	case poisoned:
		return inFlight && r.ended.IsZero() && strings.HasPrefix(r.task, healthyPrefix)
	case frozen:
		return inFlight && r.ended.After(f.At.Add(lease))
	case wiped:
		return inFlight && r.crash == nil
	case restored, failedOver:
		// The store has forgotten a finished run if that runs again.
		return r.completed && r.ended.After(f.LostFrom) && r.ended.Before(f.At) && slices.ContainsFunc(h.byTask[r.task], func(again *run) bool {
			return again.scheduled.Equal(r.scheduled) && again.began.After(f.At)
		})
	}
	return inFlight && r.cancelled.After(f.At) && r.cancelled.Before(f.Until)
}
