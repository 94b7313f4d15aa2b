package check

import (
	"cmp"
	"slices"

	"github.com/springtime/springtime/scheduling"
)

// This file has the rules for shards, and those that any task in a workload of batches has.

// A batch is a task that may run in shards, follow another, or be backfilled.
type batch struct {
	*task
	// first is the task that it follows, if any.
	first *batch
	// chain has the tasks that come before it in the history.
	chain []*batch
	turns []*turn
}

func (f *fleet) checkBatches() {
	var chain []*batch
	for _, name := range f.Tasks { // A follower comes after the task that it follows.
		b := &batch{task: newTask(f, name), chain: chain}
		chain = append(chain, b)
		if after := b.declarations[0].Schedule.After; after != "" {
			b.first = b.link(after)
		}
		b.findTurns()
		rules := []func(){b.checkRecovery}
		if !f.restored() {
			rules = append(rules, b.checkRepeats, b.checkOverlaps, b.checkCancellations, b.checkShards, b.checkRecords, b.checkPausesHold, b.checkOverdue)
			switch {
			case b.moves():
				rules = append(rules, b.checkMovedRuns, b.checkMovedFollows)
			case b.first != nil:
				rules = append(rules, b.checkFollows)
			default:
				rules = append(rules, b.checkLiveSchedule, b.checkBackfills, b.checkLiveGoesFirst)
			}
		}
		for _, rule := range rules {
			rule()
		}
	}
}

func (b *batch) find(id turnID) *turn {
	if i := slices.IndexFunc(b.turns, func(u *turn) bool { return u.turnID == id }); i >= 0 {
		return b.turns[i]
	}
	return &turn{turnID: id}
}

func (b *batch) root() *batch {
	if len(b.chain) == 0 {
		return b
	}
	return b.chain[0]
}

// findTurns also makes each shard an occurrence of its own, for the rules of attempts.
func (b *batch) findTurns() {
	add := func(id turnID) *turn {
		u := b.find(id)
		if !slices.Contains(b.turns, u) {
			b.turns = append(b.turns, u)
			u.repeatable = id.backfill && len(b.root().requests(id.scheduled)) > 1
		}
		return u
	}
	for _, r := range b.runs {
		u := add(r.turn())
		u.runs = append(u.runs, r)
	}
	for _, r := range filter(b.Records, func(r Record) bool { return r.Task == b.name }) {
		u := add(turnID{r.Scheduled, r.Manual, r.Backfill})
		u.records = append(u.records, r)
	}
	b.occurrences = nil
	for _, u := range filter(b.turns, func(u *turn) bool { return !u.repeatable }) {
		shards := group(filter(u.runs, func(r *Run) bool { return r.Shards > 0 }), func(r *Run) int { return r.Shard })
		for _, shard := range shards {
			b.occurrences = append(b.occurrences, u.attempts(shard[0].Shard))
		}
		if len(shards) == 0 && len(u.runs) > 0 {
			b.occurrences = append(b.occurrences, u.runs)
		}
	}
}

// over gives the turns that should have ended.
func (b *batch) over() []*turn {
	return filter(b.turns, func(u *turn) bool {
		return !u.repeatable && u.scheduled < b.clock(b.End)-b.Lease-4*notice && u.span().To < b.End-notice
	})
}

// checkShards demands that an occurrence has one count of shards, and that each shard has all the attempts that it is owed.
func (b *batch) checkShards() {
	for _, u := range filter(b.over(), (*turn).begun) {
		counts, during := u.shards(), Span{min(u.span().From, b.End), b.End}
		if len(counts) > 1 || !b.anyPolicy(Span{0, b.End}, func(p scheduling.Policy) bool { return p.Shards == counts[0] }) {
			b.report("mixed shards", during.From, "%v has the counts %v", u, counts)
			continue
		}
		for _, r := range u.runs {
			if r.Shard >= max(r.Shards, 1) {
				b.report("mixed shards", r.From, "%v is no shard of that many", r)
			}
		}
		for shard := range max(counts[0], 1) {
			if owed := b.owed(u, shard); owed != "" && !b.called(Span{0, b.End}, Interrupt) {
				b.report("lost", during.From, "shard %d of %v %s", shard, u, owed)
			}
		}
	}
}

// owed says why a shard should have had another attempt, if it should.
func (b *batch) owed(u *turn, shard int) string {
	records := filter(u.records, func(r Record) bool { return r.Shard == shard && r.Outcome != scheduling.OutcomeDropped })
	if len(records) == 0 {
		return "has no record"
	}
	last := slices.MaxFunc(records, func(a, b Record) int { return cmp.Compare(a.Attempt, b.Attempt) })
	runs := u.attempts(shard)
	after := Span{min(b.when(last.Start).From, u.span().From) - MaxDelay, b.End}
	failures := len(filter(runs, retryable))
	switch i := slices.IndexFunc(runs, func(r *Run) bool { return r.Attempt == last.Attempt }); {
	case last.Outcome == scheduling.OutcomeSucceeded:
	case last.Outcome == scheduling.OutcomeCrashed || i < 0 || cutOff(runs[i]) || b.mayBeCutOff(runs[i]):
		if !b.anyPolicy(after, skips) && last.Attempt <= maxReruns && !b.putOff.touches(after) && (i < 0 || !b.mayBeCutOff(runs[i])) {
			return "was cut off, and never rerun"
		}
	case retryable(runs[i]) && !b.anyPolicy(after, func(p scheduling.Policy) bool { return p.Retries < failures }):
		// A deploy that changes a task's shards is a change of its schedule to a reload.
		if !b.replanned(Span{0, b.End}) && (!u.backfill || !b.called(Span{0, b.End}, CancelBackfill)) {
			return "had a retry left, which never ran"
		}
	}
	return ""
}

// checkRecords demands that the long history has each attempt once, as it went.
func (b *batch) checkRecords() {
	for _, u := range b.over() {
		for _, r := range u.runs {
			own := filter(u.records, func(o Record) bool {
				return o.Shard == r.Shard && o.Attempt == r.Attempt && o.Outcome != scheduling.OutcomeDropped
			})
			switch {
			case len(own) != 1:
				b.report("false record", r.To, "%v has %d records", r, len(own))
			case own[0].Outcome == scheduling.OutcomeCrashed:
				if !b.forfeited(r) {
					b.report("false crash", r.To, "%v is recorded as crashed", r)
				}
			case own[0].Outcome == scheduling.OutcomeSucceeded && r.Result != Succeeded,
				own[0].Outcome != scheduling.OutcomeSucceeded && r.Result == Succeeded && r.Cause == "":
				b.report("false record", r.To, "%v is recorded as %s", r, own[0].Outcome)
			}
		}
	}
}

// checkLiveSchedule demands each occurrence in its time and order, whatever was backfilled.
func (b *batch) checkLiveSchedule() {
	s, live := b.declarations[0].Schedule, *b.task
	live.runs = filter(b.runs, func(r *Run) bool { return !r.Backfill })
	live.drops = filter(b.drops, func(d Drop) bool { return d.First >= 0 })
	live.occurrences = group(live.runs, (*Run).turn)
	live.checkTimes()
	live.checkDrops()
	live.checkNoneIsLost()
	for _, r := range b.runs {
		if !r.Manual && r.Previous != r.Scheduled-s.Period {
			b.report("off schedule", r.From, "%v has the Previous %s", r, seconds(r.Previous))
		}
	}
}

// checkRecovery demands that every process ends healthy, with no backfill left, and that the task still runs.
func (b *batch) checkRecovery() {
	for _, s := range filter(b.Statuses, func(s Status) bool { return s.Task == b.name }) {
		if f := s.Backfill; s.Health != nil || f.Done > f.Total || (f.Active || f.Done < f.Total && !f.Cancelled) && !b.working() {
			b.report("not recovered", b.End, "%s has the health %v, and the backfill %+v", s.Process, s.Health, f)
		}
	}
	since := b.End - b.root().declarations[0].Schedule.Period - 3*notice
	waits := b.stillPutOff(b.End) || b.root().stillPutOff(b.End)
	if !waits && !slices.ContainsFunc(b.runs, func(r *Run) bool { return r.To > since }) && !b.setBack(Span{0, b.End}) {
		b.report("not recovered", b.End, "it no longer runs")
	}
}
