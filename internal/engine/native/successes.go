package native

import (
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// Successes tells which of a task's occurrences have succeeded, and so were passed on to its followers.
// It goes by what the task's scheduler remembers and, further back, by the records that are added. A
// manual run is no occurrence.
type Successes struct {
	remembered plan.Successes
	// complete is set if remembered has every success from its Since on.
	complete bool
	// outcomes tells whether each occurrence of which there is word has succeeded.
	outcomes map[int64]bool
	shards   map[split]map[int]bool
	// recordedSince is the end of the earliest record. A history has all that ended later.
	recordedSince plan.Time
}

// A split is an occurrence in one number of shards. A backfill runs it afresh.
type split struct {
	scheduled int64
	count     int
	backfill  bool
}

// SuccessesOf gives what a state remembers. Of a nil one nothing is known.
func SuccessesOf(state *plan.State) *Successes {
	if state == nil {
		return &Successes{}
	}
	s := &Successes{remembered: state.Successes(), complete: true}
	for _, f := range state.Failures() {
		s.note(f.Scheduled.In(nil), false)
	}
	return s
}

// Add takes in records of the task's history, in any order.
func (s *Successes) Add(records []scheduling.Record) {
	for _, r := range records {
		s.recordedSince = plan.Earliest(s.recordedSince, plan.TimeOf(r.Start.Add(r.Duration)))
		switch {
		case r.Manual || r.Outcome == scheduling.OutcomeSnoozed:
		case r.Outcome != scheduling.OutcomeSucceeded || r.Shards == 0:
			s.note(r.Scheduled, r.Outcome == scheduling.OutcomeSucceeded)
		case !s.remembers(r.Scheduled):
			s.addShard(r)
		}
	}
}

func (s *Successes) addShard(r scheduling.Record) {
	key := split{r.Scheduled.UnixMicro(), r.Shards, r.Backfill}
	if s.shards == nil {
		s.shards = map[split]map[int]bool{}
	}
	if s.shards[key] == nil {
		s.shards[key] = map[int]bool{}
	}
	s.shards[key][r.Shard] = true
	if len(s.shards[key]) == r.Shards {
		s.note(r.Scheduled, true)
	}
}

// note keeps a success, whatever else is heard of that occurrence.
func (s *Successes) note(scheduled time.Time, succeeded bool) {
	if s.outcomes == nil {
		s.outcomes = map[int64]bool{}
	}
	key := scheduled.UnixMicro()
	s.outcomes[key] = s.outcomes[key] || succeeded
}

func (s *Successes) remembers(scheduled time.Time) bool {
	return s.complete && plan.TimeOf(scheduled) >= s.remembered.Since
}

// Has reports that the occurrence with that logical time is known to have succeeded.
func (s *Successes) Has(scheduled time.Time) bool {
	return s.remembered.Has(plan.TimeOf(scheduled)) || s.outcomes[scheduled.UnixMicro()]
}

// Knows reports that it is known whether the occurrence has succeeded.
func (s *Successes) Knows(scheduled time.Time) bool {
	_, heard := s.outcomes[scheduled.UnixMicro()]
	recorded := s.recordedSince != 0 && plan.TimeOf(scheduled) >= s.recordedSince
	return heard || recorded || s.remembers(scheduled) || s.Has(scheduled)
}

// Since gives the time from which on every occurrence is known. It is zero if all are, or none.
func (s *Successes) Since() time.Time {
	if s.complete && s.remembered.Since == 0 {
		return time.Time{}
	}
	return plan.Earliest(s.remembered.Since, s.recordedSince).In(nil)
}
