package compat

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

// keptRecords is the length of the short history.
const keptRecords = 10

// reportsTheSame compares what a service says, before it has run anything, with what the release said.
func (f fixture) reportsTheSame(t *testing.T, s *service) {
	for _, name := range slices.Sorted(maps.Keys(s.stored)) {
		want, got := s.stored[name], s.report(t, name)
		if f.first {
			got.Details = Details{}
		}
		if f.first && f.engine == River {
			got.History = nil // The release kept none but the last record.
		}
		if name == Untold {
			// Telling it takes no worker, and gives it something to do.
			got.Next = want.Next
		}
		if want.Instances != nil && !want.Next.IsZero() && got.Next.Before(want.Next) && want.Next.Before(f.Dumped) {
			// For an instance that was put for a time in the past, format 1 gave the time of the Put.
			got.Next = want.Next
		}
		assertSame(t, s.namespace+", "+name, want, got)
	}
}

func assertSame(t *testing.T, place string, want, got Report) {
	assertSameInstances(t, place, want.Instances, got.Instances)
	want.Instances, got.Instances = nil, nil

	assert.GreaterOrEqual(t, got.Overdue, want.Overdue, "%s is less overdue than it was", place)
	got.Overdue = want.Overdue

	// The order of the records for one logical time is not promised.
	assert.True(t, slices.IsSortedFunc(got.Searched, func(a, b Record) int { return b.Scheduled.Compare(a.Scheduled) }), "%s: the search's order", place)
	assert.ElementsMatch(t, want.Searched, withoutCrashes(got.Searched), "%s: the search", place)
	want.Searched, got.Searched = nil, nil

	if want.State == scheduling.StateRunning {
		got = beforeTheCrash(t, place, want, got)
	}
	assert.Equal(t, want, got, place)
}

func assertSameInstances(t *testing.T, place string, want, got map[string]Report) {
	for key, stored := range want {
		found, ok := got[key]
		if ok {
			assertSame(t, place+", "+key, stored, found)
		} else {
			assert.True(t, mayHaveExpired(stored), "%s lacks the instance %q", place, key)
		}
	}
	for key := range got {
		assert.Contains(t, want, key, "%s has gained an instance", place)
	}
}

// mayHaveExpired reports an instance that has failed for good, and is at the end of its 14 days.
func mayHaveExpired(stored Report) bool {
	return stored.State == scheduling.StateFailed && time.Since(stored.Last.Start) > 14*24*time.Hour-time.Hour
}

// beforeTheCrash takes back what comes of noticing that a claim's holder is dead, since that needs no worker.
func beforeTheCrash(t *testing.T, place string, want, got Report) Report {
	crashes := got.Failures - want.Failures
	assert.Contains(t, []scheduling.State{scheduling.StateRunning, scheduling.StateRetrying, scheduling.StateScheduled}, got.State, place)
	assert.True(t, crashes >= 0 && crashes <= int64(max(want.Active, 1)), "%s has %d more failures", place, crashes)
	got.State, got.Active, got.Next = want.State, want.Active, want.Next
	got.Runs, got.Failures = got.Runs-crashes, want.Failures
	if got.Last.Outcome == scheduling.OutcomeCrashed {
		got.Last = want.Last
	}
	// A crash's record pushes the oldest out of a full history.
	pushedOut := want.History[:0]
	if len(got.History) == keptRecords {
		pushedOut = want.History[:max(len(want.History)-len(withoutCrashes(got.History)), 0)]
	}
	got.History = slices.Concat(pushedOut, withoutCrashes(got.History))
	return got
}

func withoutCrashes(records []Record) []Record {
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.Outcome == scheduling.OutcomeCrashed })
}
