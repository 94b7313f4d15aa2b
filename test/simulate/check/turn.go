package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// A turnID is what the shards and attempts of an occurrence have in common.
type turnID struct {
	scheduled        time.Duration
	manual, backfill bool
}

func (r *Run) turn() turnID { return turnID{r.Scheduled, r.Manual, r.Backfill} }

// A turn is all that a task did for one logical time.
type turn struct {
	turnID
	runs    []*Run
	records []Record
	// repeatable marks a time that several backfills asked for. It may run once for each.
	repeatable bool
}

func (u *turn) String() string {
	return fmt.Sprintf("occurrence %s%s", seconds(u.scheduled), map[bool]string{true: " of a backfill"}[u.backfill])
}

// shards gives every count that its runs and records had. A run that is whole has 0.
func (u *turn) shards() (counts []int) {
	for _, r := range u.runs {
		counts = append(counts, r.Shards)
	}
	for _, r := range u.records {
		if r.Outcome != scheduling.OutcomeDropped {
			counts = append(counts, r.Shards)
		}
	}
	slices.Sort(counts)
	// After a deploy that adds shards, they take the place of a further attempt at the whole.
	whole := slices.ContainsFunc(u.recorded(scheduling.OutcomeSucceeded), func(r Record) bool { return r.Shards == 0 })
	if counts = slices.Compact(counts); len(counts) > 1 && counts[0] == 0 && !whole {
		return counts[1:]
	}
	return counts
}

// attempts gives the runs of a shard, and of the whole.
func (u *turn) attempts(shard int) []*Run {
	return filter(u.runs, func(r *Run) bool { return r.Shards == 0 || r.Shard == shard })
}

func (u *turn) recorded(outcome scheduling.Outcome) []Record {
	return filter(u.records, func(r Record) bool { return r.Outcome == outcome })
}

// succeeded goes by the stored history, since a run's result may be refused.
func (u *turn) succeeded() bool {
	successes := u.recorded(scheduling.OutcomeSucceeded)
	return len(successes) > 0 && len(successes) >= successes[0].Shards
}

func (u *turn) begun() bool { return len(u.shards()) > 0 }

// span reaches from its first run to its last, and is empty if it had none.
func (u *turn) span() Span {
	s := Span{Forever, -Forever}
	for _, r := range u.runs {
		s = Span{min(s.From, r.From), max(s.To, r.To)}
	}
	return s
}
