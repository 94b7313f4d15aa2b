package main

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// mostOfALease is the longest loss of the store that a holder must sit out.
	mostOfALease = lease / 2
	// inTransit is the time allowed between a claim and its run, and between a run
	// and its stored result. The log has neither the claim nor the result.
	inTransit = lease / 4
	// recovery is the time that a fleet has to get back to work, or to notice a rollback.
	recovery = 4 * lease

	clockTime = "15:04:05.000"
)

// A history is a log, sorted out.
type history struct {
	runs          []*run
	byID          map[runID]*run
	byTask        map[string][]*run // in the order in which they began
	faults        []fault           // likewise
	reports, asks []entry
	ready         map[process]bool
	faultsOver    time.Time
}

// A run is one holder's go at an occurrence. Times are zero for what did not happen.
type run struct {
	process                            process
	task                               string
	token                              int64
	scheduled, began, cancelled, ended time.Time
	completed                          bool

	// Each of these is the first fault of its sort that came before the run's result
	// was safe: a crash of its process, an outage, and a loss of its claim or result.
	crash, outage, erasedBy *fault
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
		if (f.isDeath() || f.Kind == frozen || f.Kind == hiccup) && f.hits(r.process) && !f.Until.Before(r.began) && (until.IsZero() || f.At.Before(until)) {
			until = f.At
		}
	}
	return until
}

type runID struct {
	process
	run int64
}

func newHistory() *history {
	return &history{byID: map[runID]*run{}, byTask: map[string][]*run{}, ready: map[process]bool{}}
}

// add takes in further entries, each process's in their order. It is called at every
// poll, and must leave the machine to the workers, so it redoes only what they touch.
func (h *history) add(entries []entry) {
	var touched []*run
	faults := len(h.faults)
	for _, e := range entries {
		id := runID{e.Process, e.Run}
		switch r := h.byID[id]; e.Kind {
		case began:
			r = &run{process: e.Process, task: e.Task, token: e.Token, scheduled: e.Scheduled, began: e.At}
			h.byID[id], h.runs, h.byTask[r.task], touched = r, append(h.runs, r), append(h.byTask[r.task], r), append(touched, r)
		case cancelled:
			r.cancelled, touched = e.At, append(touched, r)
		case ended:
			r.ended, r.completed, touched = e.At, e.Completed, append(touched, r)
		case reported:
			h.reports = append(h.reports, e)
		case asked:
			h.asks = append(h.asks, e)
		case ready:
			h.ready[e.Process] = true
		case faultsOver:
			h.faultsOver = e.At
		default:
			h.faults = append(h.faults, fault(e))
		}
	}
	if len(h.faults) > faults {
		slices.SortStableFunc(h.faults, func(a, b fault) int { return a.At.Compare(b.At) })
		touched = h.runs
	}
	tasks := map[string]bool{}
	for _, r := range touched {
		r.findFaults(h.faults)
		tasks[r.task] = true
	}
	for task := range tasks {
		slices.SortStableFunc(h.byTask[task], func(a, b *run) int { return a.began.Compare(b.began) })
	}
}

// findFaults sets the faults that the run met.
func (r *run) findFaults(faults []fault) {
	r.crash, r.outage, r.erasedBy = nil, nil, nil
	safe := r.ended.Add(inTransit)
	unsafeAt := func(t time.Time) bool { return r.ended.IsZero() || t.Before(safe) }
	for i := range faults {
		f := &faults[i]
		if !f.hits(r.process) {
			continue
		}
		// A process can freeze between a claim and the first line of its run. That
		// run dates from the freeze, provided that it is cancelled as it wakes.
		if f.Kind == frozen && r.began.After(f.At) && !r.cancelled.IsZero() && r.cancelled.Before(f.Until.Add(inTransit)) {
			r.began = f.At
		}
		// Until a crashed run is taken over, its claim is all that says that it is owed.
		takenOver := r.crash != nil && f.At.After(r.crash.Until.Add(lease+mostOfALease))
		switch {
		case f.isLossy() && r.erasedBy == nil && !takenOver && r.began.Before(f.lostUntil().Add(inTransit)) && unsafeAt(f.LostFrom):
			r.erasedBy = f
		case !f.costsLease(r.began) || !unsafeAt(f.At):
		case f.isCrash() && r.crash == nil:
			r.crash = f
		case f.isOutage() && r.outage == nil:
			r.outage = f
		}
		// No result is stored while the store is away, however briefly.
		if f.Process == (process{}) && !f.isRoll() && f.Until.After(r.began) && unsafeAt(f.At) && f.Until.Add(mostOfALease).After(safe) {
			safe = f.Until.Add(mostOfALease)
		}
	}
}

// tasks gives the names of those that have run.
func (h *history) tasks() []string { return slices.Sorted(maps.Keys(h.byTask)) }

// An occurrence is the runs of a task that have one logical time.
type occurrence []*run

func (o occurrence) scheduled() time.Time { return o[0].scheduled }

func (o occurrence) last() *run { return o[len(o)-1] }

// completed goes by the last run: once that began, the others' results were refused.
func (o occurrence) completed() bool { return o.last().completed }

// occurrencesOf gives them in the order of their logical times.
func (h *history) occurrencesOf(task string) (all []occurrence) {
	runs := slices.Clone(h.byTask[task])
	slices.SortStableFunc(runs, func(a, b *run) int { return a.scheduled.Compare(b.scheduled) })
	for i, r := range runs {
		if i == 0 || !r.scheduled.Equal(runs[i-1].scheduled) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], r)
	}
	return all
}
