package main

import (
	"fmt"
	"slices"
	"time"
)

const (
	// mostOfALease is the longest loss of the store that a holder must sit out.
	mostOfALease = lease / 2
	// inTransit is the time allowed between a claim and its run, and between a run
	// and its stored result. The ledger sees neither the claim nor the result.
	inTransit = lease / 4

	clockTime = "15:04:05.000"
)

// A history is a ledger, sorted out.
type history struct {
	runs   []*run // in the order in which they began
	faults []fault
	ready  map[process]bool
	calm   time.Time
}

// A run is one holder's go at an occurrence. Times are zero for what did not happen.
type run struct {
	process                            process
	task                               string
	token                              int64
	scheduled, began, cancelled, ended time.Time
	completed                          bool
	// crash is the first that hit its process before its result was safe.
	crash *fault
}

func (r *run) String() string {
	return fmt.Sprintf("%s's run of %s for %s (began %s)", r.process, r.task, r.scheduled.Format(clockTime), r.began.Format(clockTime))
}

// liveUntil is when it ended, or was cancelled, killed or frozen; zero if it goes on.
// Being cut off does not end a holder: the scheduler has to.
func (r *run) liveUntil(faults []fault) time.Time {
	until := r.cancelled
	if until.IsZero() {
		until = r.ended
	}
	for _, f := range faults {
		if (f.Kind == killed || f.Kind == frozen) && f.hits(r.process) && !f.Until.Before(r.began) && (until.IsZero() || f.At.Before(until)) {
			until = f.At
		}
	}
	return until
}

// A fault lasts from At to Until; a SIGKILL, until the process is gone.
type fault entry

func (f fault) hits(p process) bool { return f.Process == p || f.Process == process{} }

// crashes reports whether it may cost a lease that is held from the given time on.
func (f fault) crashes(from time.Time) bool {
	switch f.Kind {
	case terminated, skewed:
		return false
	case killed:
		return !f.Until.Before(from)
	}
	return min(f.Until.Sub(f.At), f.Until.Sub(from)) > mostOfALease
}

func newHistory(entries []entry) *history {
	type id struct {
		process
		run int64
	}
	h, runs := &history{ready: map[process]bool{}}, map[id]*run{}
	for _, e := range entries {
		switch id := (id{e.Process, e.Run}); e.Kind {
		case began:
			runs[id] = &run{process: e.Process, task: e.Task, token: e.Token, scheduled: e.Scheduled, began: e.At}
			h.runs = append(h.runs, runs[id])
		case cancelled:
			runs[id].cancelled = e.At
		case ended:
			runs[id].ended, runs[id].completed = e.At, e.Completed
		case ready:
			h.ready[e.Process] = true
		case calm:
			h.calm = e.At
		default:
			h.faults = append(h.faults, fault(e))
		}
	}
	for _, r := range h.runs {
		r.blame(h.faults)
	}
	slices.SortStableFunc(h.runs, func(a, b *run) int { return a.began.Compare(b.began) })
	return h
}

func (r *run) blame(faults []fault) {
	for i, f := range faults {
		if !f.hits(r.process) {
			continue
		}
		// A process can freeze between a claim and the first line of its run. That
		// run dates from the freeze, provided that it is cancelled as it wakes.
		if f.Kind == frozen && r.began.After(f.At) && !r.cancelled.IsZero() && r.cancelled.Before(f.Until.Add(inTransit)) {
			r.began = f.At
		}
		if f.crashes(r.began) && (r.ended.IsZero() || f.At.Before(r.ended.Add(inTransit))) {
			r.crash = &faults[i]
			return
		}
	}
}

func (h *history) runsOf(task string) []*run {
	return slices.DeleteFunc(slices.Clone(h.runs), func(r *run) bool { return r.task != task })
}

// An occurrence is the runs of a task that have one logical time.
type occurrence []*run

func (o occurrence) scheduled() time.Time { return o[0].scheduled }

func (o occurrence) last() *run { return o[len(o)-1] }

// completed goes by the last run: once that began, the others' results were refused.
func (o occurrence) completed() bool { return o.last().completed }

// occurrencesOf gives them in the order of their logical times.
func (h *history) occurrencesOf(task string) (all []occurrence) {
	runs := h.runsOf(task)
	slices.SortStableFunc(runs, func(a, b *run) int { return a.scheduled.Compare(b.scheduled) })
	for i, r := range runs {
		if i == 0 || !r.scheduled.Equal(runs[i-1].scheduled) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], r)
	}
	return all
}
