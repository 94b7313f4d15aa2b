package check

import (
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules for backfills.

// requests gives the backfills that may have asked for a logical time.
func (b *batch) requests(logical time.Duration) []control {
	return filter(b.calls(Backfill), func(c control) bool { return c.Range.From <= logical && logical < c.Range.To })
}

// checkBackfills demands a run for each time that was asked for, oldest first, and none once that is cancelled.
func (b *batch) checkBackfills() {
	s := b.declarations[0].Schedule
	for _, c := range b.calls(Backfill) {
		cancelled, before := b.called(Span{c.effect.From, Forever}, CancelBackfill), &turn{}
		for logical := c.Range.From; logical < c.Range.To; logical += s.Period {
			u := b.find(turnID{scheduled: logical, backfill: true})
			switch {
			case !u.begun() && !c.Failed && !cancelled && !b.working():
				b.report("lost", c.Call.To, "%v never ran", u)
			case len(u.runs) > 0 && len(before.runs) > 0 && !u.repeatable && !before.repeatable && u.runs[0].Token < before.runs[0].Token:
				b.report("off schedule", u.runs[0].From, "%v came before %v", u, before)
			}
			before = u
		}
	}
	for _, u := range filter(b.turns, func(u *turn) bool { return u.backfill && len(u.runs) > 0 }) {
		requests, first := b.requests(u.scheduled), u.runs[0]
		wanted := slices.ContainsFunc(requests, func(c control) bool {
			possible, _ := b.reign(c, CancelBackfill)
			return possible.touches(Span{b.claimed(first).From, first.From})
		})
		switch times := len(filter(u.records, startsTurn)); {
		case times > len(requests):
			b.report("repeated", u.span().To, "%v ran %d times for %d requests", u, times, len(requests))
		case !s.gives(u.scheduled) || len(requests) == 0 || !wanted && len(u.recorded(scheduling.OutcomeCrashed)) == 0 && !b.troubled.touches(Span{requests[0].effect.From, first.From}):
			b.report("off schedule", first.From, "%v was not asked for, or was cancelled", first)
		}
	}
}

// checkLiveGoesFirst lets no occurrence of a backfill begin while one of the live schedule waits.
func (b *batch) checkLiveGoesFirst() {
	for _, u := range filter(b.turns, func(u *turn) bool { return u.backfill && len(u.runs) > 0 && !u.repeatable }) {
		first := u.runs[0]
		// While the live schedule waits for a retry, it has nothing to run.
		retrying := slices.ContainsFunc(b.runs, func(r *Run) bool {
			// A retry that was claimed and then given up shows only in the failure before it.
			mayBeGivenUp := retryable(r) && r.Token < first.Token && b.anyPolicy(Span{first.From, b.End}, skips) && !slices.ContainsFunc(b.runs,
				func(later *Run) bool { return !later.Backfill && later.Token > r.Token && later.Token < first.Token })
			return !r.Backfill && (mayBeGivenUp || r.Attempt > 1 && r.Token > first.Token && b.find(r.turn()).runs[0].Token < first.Token)
		})
		if first.Attempt > 1 || first.Shard > 0 || retrying {
			continue
		}
		for _, live := range filter(b.turns, func(u *turn) bool { return !u.backfill && !u.manual && len(u.runs) > 0 }) {
			waited := Span{b.when(live.scheduled).To, b.claimed(first).From}
			if first.Shards > 0 && b.troubled.touches(at(waited.From)) {
				continue // A claim with no answer may have begun the occurrence before then, and its shards come first.
			}
			if held := (Span{waited.From, first.From}); b.putOff.touches(held) || b.possiblyPaused.touches(held) {
				continue
			}
			if r := live.runs[0]; r.Token > first.Token && r.Attempt == 1 && r.Shard == 0 && waited.length() > b.doubt(waited) && !b.changed(waited) {
				b.report("off schedule", first.From, "%v began while %v waited", first, live)
			}
		}
	}
}
