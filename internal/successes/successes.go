// Package successes tells from a history which occurrences have succeeded.
package successes

import (
	"time"

	"github.com/springtime/springtime/scheduling"
)

// A Set holds the occurrences that have a success. One that was run in shards needs a success
// for each, and a manual run is no occurrence.
type Set struct {
	whole  map[int64]bool
	shards map[split]map[int]bool
}

// A split is an occurrence in one number of shards. A backfill may run it again in another.
type split struct {
	scheduled int64
	count     int
}

// New makes an empty set.
func New() Set { return Set{map[int64]bool{}, map[split]map[int]bool{}} }

// Add takes in records, in any order.
func (s Set) Add(records []scheduling.Record) {
	for _, r := range records {
		if r.Outcome != scheduling.OutcomeSucceeded || r.Manual {
			continue
		}
		key := split{r.Scheduled.UnixMicro(), r.Shards}
		if s.shards[key] == nil {
			s.shards[key] = map[int]bool{}
		}
		if s.shards[key][r.Shard] = true; len(s.shards[key]) >= key.count {
			s.whole[key.scheduled] = true
		}
	}
}

// Has reports whether the occurrence with that logical time has succeeded.
func (s Set) Has(scheduled time.Time) bool { return s.whole[scheduled.UnixMicro()] }
