package check

import (
	"slices"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules for followers.

// working reports that the task was still catching up at the end. Shards that wait for other replicas' polls take a while.
func (b *batch) working() bool {
	return slices.ContainsFunc(b.runs, func(r *Run) bool { return r.To > b.End-notice && b.when(r.Scheduled).To < b.End-b.Lease })
}

// checkFollows demands a run after each success of the first task, a drop after each failure, and nothing else.
func (b *batch) checkFollows() {
	for _, before := range filter(b.first.over(), func(u *turn) bool { return !u.manual }) {
		u, ended := b.find(before.turnID), min(max(before.span().To, 0), b.End)
		drops := u.recorded(scheduling.OutcomeDropped)
		failed := before.begun() || slices.ContainsFunc(before.records, func(r Record) bool { return r.Reason == scheduling.DropFirstFailed })
		switch {
		case !u.begun() && len(drops) == 0 && b.working():
		case before.succeeded() && (!u.begun() || len(drops) > 0):
			b.report("lost", ended, "%v of %s succeeded, and was not followed", before, b.first.name)
		case !before.succeeded() && failed && (len(drops) != 1 || drops[0].Reason != scheduling.DropFirstFailed):
			b.report("lost", ended, "%v of %s failed, and has %d drops here", before, b.first.name, len(drops))
		}
	}
	for _, u := range filter(b.turns, func(u *turn) bool { return !u.manual && len(u.runs) > 0 }) {
		before, began := b.first.find(u.turnID), u.span().From
		done := filter(before.runs, func(r *Run) bool { return r.Result == Succeeded && r.To <= began })
		switch {
		case u.repeatable:
			if firsts := len(filter(u.records, startsTurn)); firsts > len(filter(before.records, startsTurn)) {
				b.report("repeated", began, "%v ran %d times, which is more than %s did", u, firsts, b.first.name)
			}
		case len(done) == 0 || len(group(done, func(r *Run) int { return r.Shard })) < done[len(done)-1].Shards || began < b.End-b.Lease && !before.succeeded():
			b.report("off schedule", began, "%v ran before it had succeeded on %s", u, b.first.name)
		case u.runs[0].Previous != done[0].Previous:
			b.report("off schedule", began, "%v has the Previous %s, and on %s had %s", u, seconds(u.runs[0].Previous), b.first.name, seconds(done[0].Previous))
		}
	}
}

func startsTurn(r Record) bool { return r.Attempt == 1 && r.Shard == 0 }
