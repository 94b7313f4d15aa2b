package instance

import (
	"cmp"
	"slices"

	"github.com/springtime/springtime/internal/plan"
)

// A Record is a record of the instance with that key.
type Record struct {
	Key string
	plan.Record
}

// A Summary is what the runs of all a method's instances add up to.
type Summary struct {
	Totals plan.Totals
	// Last is the latest attempt to have ended.
	Last    Record
	History []Record
	// Marks keep Merge from bringing back what was forgotten.
	Marks []Mark
}

// KeptRecords is the length of an instance's history.
const KeptRecords = 10

// Keep appends to a history, and forgets what is older than the latest n.
func Keep[T any](history []T, n int, more ...T) []T {
	history = append(history, more...)
	return slices.Delete(history, 0, max(len(history)-n, 0))
}

// Add counts an instance's records, and keeps the latest n of all.
func (s *Summary) Add(key string, records []plan.Record, n int) {
	s.Count(records)
	for _, r := range records {
		if r.Outcome != plan.Dropped {
			s.Last = Record{key, r}
		}
		s.History = Keep(s.History, n, Record{key, r})
	}
}

// Count adds records to the totals, and keeps none of them.
func (s *Summary) Count(records []plan.Record) {
	for i := range records {
		s.Totals.Add(&records[i], plan.FromRunNow)
	}
}

// Merge adds another replica's summary.
func (s *Summary) Merge(given *Summary, n int) {
	other := given.without(s.forgot)
	s.Totals.Merge(&other.Totals)
	if other.Last.Outcome != "" && (s.Last.Outcome == "" || byEnd(other.Last, s.Last) >= 0) {
		s.Last = other.Last
	}
	all := slices.Concat(s.History, other.History)
	slices.SortStableFunc(all, byEnd)
	s.History = Keep(all, n)
}

func byEnd(a, b Record) int { return cmp.Compare(a.Start.Add(a.Duration), b.Start.Add(b.Duration)) }
