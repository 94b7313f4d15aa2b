package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules for a task that follows different tasks, or none, in different releases.
// That it runs no occurrence twice is the rule for repeats.

// moves reports that its declarations differ in their schedule.
func (b *batch) moves() bool {
	return slices.ContainsFunc(b.declarations, func(d *declaration) bool { return d.Schedule != b.declarations[0].Schedule })
}

// definitions gives the schedules that the task may have gone by for an occurrence that it acted on at t. The rows
// of a chain do not change at one instant, so each definition holds for a lease longer.
func (b *batch) definitions(id turnID, t time.Duration) []Schedule {
	from := min(b.root().find(id).span().From, t)
	if !id.backfill {
		from = min(from, b.when(id.scheduled).From)
	}
	return b.schedules(Span{from - b.Lease - b.doubt(Span{from - b.Lease, t}), t})
}

func (b *batch) link(name string) *batch {
	return b.chain[slices.IndexFunc(b.chain, func(o *batch) bool { return o.name == name })]
}

// checkMovedRuns demands that each run is by a definition that was in force.
func (b *batch) checkMovedRuns() {
	for _, u := range filter(b.turns, func(u *turn) bool { return !u.manual && len(u.runs) > 0 }) {
		began := u.span().From
		allows := func(s Schedule) bool {
			if s.Kind != Follower {
				return s.gives(u.scheduled)
			}
			return slices.ContainsFunc(b.link(s.After).find(u.turnID).runs, func(r *Run) bool { return r.Result == Succeeded && r.To <= began })
		}
		if inForce := b.definitions(u.turnID, began); !slices.ContainsFunc(inForce, allows) {
			b.report("off schedule", began, "%v ran by none of %v", u, inForce)
		}
	}
}

// checkMovedFollows demands a run or a drop for each occurrence that succeeded on the first task of all while this one
// surely followed some task, however it moved afterwards. Only a failure on the way, or times of its own, allow the drop.
func (b *batch) checkMovedFollows() {
	var declared, ownTimes spans
	for _, d := range b.declarations {
		declared = declared.with(Span{d.known, b.End})
		if d.Schedule.Kind != Follower {
			// It may take a lease for the rest of the chain to learn that it has come back.
			ownTimes = ownTimes.with(b.possible[d.Schedule].widen(0, b.Lease)...)
		}
	}
	for _, before := range filter(b.root().over(), func(u *turn) bool { return !u.manual && u.succeeded() }) {
		u, ended := b.find(before.turnID), before.span().To
		stored := Span{ended - moment, b.calm().lasted(ended, moment)}
		if u.begun() || !declared.covers(at(stored.From)) || ownTimes.touches(stored) {
			continue
		}
		drops := u.recorded(scheduling.OutcomeDropped)
		failed := slices.ContainsFunc(b.chain, func(o *batch) bool { return !o.find(u.turnID).succeeded() })
		switch {
		case len(drops) == 0 && !b.working() && !slices.ContainsFunc(b.chain, (*batch).behind):
			b.report("lost", ended, "%v of %s succeeded, and was not followed", before, b.root().name)
		case len(drops) > 0 && !failed && !ownTimes.touches(Span{ended, b.when(drops[0].Start).To}):
			b.report("lost", ended, "%v succeeded all along the chain, and was dropped", before)
		}
	}
}

// behind reports that the task may have had occurrences left to end.
func (b *batch) behind() bool { return b.working() || b.stillPutOff(b.End) }

// calm gives when no process had trouble, or had lately died with work in hand.
func (f *fleet) calm() spans {
	calm := spans{{0, f.End}}.without(f.troubled.widen(0, f.Lease)...)
	for _, p := range f.Processes {
		calm = calm.without(at(p.Life.To).widen(0, 2*f.Lease))
	}
	return calm
}
