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

// checkMovedFollows demands a run or a drop for each occurrence that succeeded on a task while this one surely followed it.
func (b *batch) checkMovedFollows() {
	calm := b.calm()
	for s, sure := range b.sure {
		if s.Kind != Follower {
			continue
		}
		for _, before := range filter(b.link(s.After).over(), func(u *turn) bool { return !u.manual && u.succeeded() }) {
			u, ended := b.find(before.turnID), before.span().To
			owed := sure.covers(Span{ended - moment, calm.lasted(ended, notice)})
			if owed && !u.begun() && len(u.recorded(scheduling.OutcomeDropped)) == 0 && !b.working() {
				b.report("lost", ended, "%v of %s succeeded, and was not followed", before, s.After)
			}
		}
	}
}

// calm gives when no process had trouble, or had lately died with work in hand.
func (f *fleet) calm() spans {
	calm := spans{{0, f.End}}.without(f.troubled.widen(0, f.Lease)...)
	for _, p := range f.Processes {
		calm = calm.without(at(p.Life.To).widen(0, 2*f.Lease))
	}
	return calm
}
