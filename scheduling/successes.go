package scheduling

import "time"

// Successes tells from a task's records which of its occurrences have succeeded. One that was run
// in shards needs a success for each, and a manual run is no occurrence. The zero value is empty.
type Successes struct {
	whole  map[int64]bool
	shards map[split]map[int]bool
}

// A split is an occurrence in one number of shards. A backfill may run it again in another.
type split struct {
	scheduled int64
	count     int
}

// Add takes in records, in any order.
func (s *Successes) Add(records []Record) {
	if s.whole == nil {
		s.whole, s.shards = map[int64]bool{}, map[split]map[int]bool{}
	}
	for _, r := range records {
		if r.Outcome != OutcomeSucceeded || r.Manual {
			continue
		}
		key := split{r.Scheduled.UnixMicro(), r.Shards}
		if s.shards[key] == nil {
			s.shards[key] = map[int]bool{}
		}
		s.shards[key][r.Shard] = true
		if len(s.shards[key]) >= key.count {
			s.whole[key.scheduled] = true
		}
	}
}

// Has reports whether the occurrence with that logical time has succeeded.
func (s *Successes) Has(scheduled time.Time) bool { return s.whole[scheduled.UnixMicro()] }
