package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rule that what has neither succeeded nor been made up for is overdue where an operator looks.

// madeUpTo gives the latest logical time that a success may stand for.
func (t *task) madeUpTo() time.Duration {
	latest := -Forever
	for _, r := range filter(t.runs, func(r *Run) bool { return r.Result == Succeeded && !r.Backfill }) {
		latest = max(latest, r.Scheduled)
		if r.Manual {
			latest = max(latest, t.clock(r.To)+moment)
		}
	}
	return latest
}

// owedSince gives the oldest occurrence that failed, crashed or was dropped with no success since, or Forever.
func (t *task) owedSince() time.Duration {
	var owed []time.Duration
	for _, r := range filter(t.runs, func(r *Run) bool { return !r.Manual && !r.Backfill && r.Result != Succeeded }) {
		owed = append(owed, r.Scheduled)
	}
	for _, o := range filter(t.takeovers, func(o Takeover) bool { return !o.Manual && o.Scheduled >= 0 }) {
		owed = append(owed, o.Scheduled)
	}
	for _, d := range filter(t.drops, func(d Drop) bool { return d.Reason != scheduling.DropPaused && d.First >= 0 }) {
		owed = append(owed, d.First)
	}
	madeUpTo := t.madeUpTo()
	return slices.Min(append(filter(owed, func(logical time.Duration) bool { return logical > madeUpTo }), Forever))
}

func (t *task) checkOverdue() { t.demandOverdue(t.name, t.owedSince()) }

// demandOverdue demands that each process ends with the task or method overdue since a logical time, or since its last pause.
func (t *task) demandOverdue(name string, since time.Duration) {
	if since == Forever || t.setBack(Span{0, t.End}) {
		return
	}
	for _, pause := range t.possiblyPaused {
		since = max(since, t.clock(min(pause.To, t.End)))
	}
	for _, s := range filter(t.Statuses, func(s Status) bool { return s.Task == name && !t.standsBy(s.Process) }) {
		if least := t.clock(t.End) - since - notice; s.Overdue < least {
			t.report("hidden", t.End, "it has owed a success since %s, and %s gives it as overdue by %v", seconds(since), s.Process, s.Overdue)
		}
	}
}

// checkOverdue demands that the method is overdue for an instance that has failed for good, and for what a
// recurring one has owed since it was last written.
func (in *instance) checkOverdue() {
	for _, l := range filter(in.Left, func(l Instance) bool { return l.Key == in.key }) {
		var written time.Duration
		for _, w := range in.writes {
			written = max(written, w.effect.To)
		}
		own := *in.task
		own.drops = nil // They are of the whole method.
		own.runs = filter(in.runs, func(r *Run) bool { return r.Result == Succeeded || in.claimed(r).From > written })
		own.takeovers = filter(in.takeovers, func(o Takeover) bool { return in.when(o.Claimed).From > written+moment })
		since := own.owedSince()
		if l.State == scheduling.StateFailed {
			since = min(since, in.clock(in.End)-notice-moment)
		}
		if !in.mayBePaused(at(in.End)) {
			in.demandOverdue(in.declarations[0].Task, since)
		}
	}
}
