package plan

import (
	"errors"
	"math/big"
	"slices"
)

// keptFailures is how many occurrences can be retried. Older ones are left to a backfill.
const keptFailures = 10

// ErrNotFailed is the error for a Retry that finds nothing to make again.
var ErrNotFailed = errors.New("no occurrence has failed for good")

// A Failure is an occurrence that has failed for good, and has not succeeded since.
type Failure struct {
	Scheduled, Previous Time
	Backfill            bool
	// Nonce and Saved are those of its turn, so that a Retry goes on with the same [Work].
	Nonce uint64
	Saved bool
	// Shards is how many it was run in. FailedShards has a bit for each that is to run again, and is
	// nil if all are. It is replaced, and never changed.
	Shards       int32
	FailedShards *big.Int
}

// Failures gives the latest few, oldest first.
func (s *State) Failures() []Failure {
	if s.Notes == nil {
		return nil
	}
	return s.Notes.Failures
}

// Retryable gives the occurrence that Retry would make again. Its time is zero if there is none.
func (s *State) Retryable(totals *Totals) Failure {
	if failures := s.Failures(); len(failures) > 0 {
		return failures[len(failures)-1]
	}
	if s.Notes != nil && s.Notes.FailedAt != 0 {
		// The instance's last occurrence was dropped, or failed under a release that kept no note of it.
		return Failure{Scheduled: max(s.Last.Scheduled, totals.OwedSince), Nonce: s.Notes.Nonce}
	}
	return Failure{}
}

// Retry makes the latest occurrence that failed for good again, also during a pause. If that is
// under way already, it only ends the wait for the next attempt.
func (s *Step) Retry() error {
	s.CatchUp() // An instance is shown as failed once it is too late, even if no worker has dropped it yet.
	f := s.Retryable(s.Totals)
	if f.Scheduled == 0 {
		return ErrNotFailed
	}
	s.noteFailure(f)
	if open := s.openTurnFor(f.Scheduled); open != nil {
		open.Due, open.Despite = min(open.Due, s.Now), s.pausedSince()
		return nil
	}
	s.Turns = append(s.Turns, Turn{
		Scheduled: f.Scheduled, Previous: f.Previous, Due: s.Now, Origin: FromRetry, Backfill: f.Backfill, Despite: s.pausedSince(),
		Nonce: f.Nonce, Saved: f.Saved,
	})
	return nil
}

// LatestFailed reports that the latest occurrence has failed for good, and is not being made again.
func (s *State) LatestFailed() bool {
	failures := s.Failures()
	if len(failures) == 0 {
		return false
	}
	latest := failures[len(failures)-1].Scheduled
	return latest >= s.Last.Scheduled && s.openTurnFor(latest) == nil
}

// openTurnFor gives the whole turn that is open for an occurrence, or nil.
func (s *State) openTurnFor(occurrence Time) *Turn {
	is := func(t Turn) bool {
		return t.Scheduled == occurrence && t.Origin.occurrence() && t.Shards == 0 && !t.Superseded
	}
	if split := s.split(); split != nil && is(split.Whole) {
		return &split.Whole
	}
	if i := slices.IndexFunc(s.Turns, is); i >= 0 {
		return &s.Turns[i]
	}
	return nil
}

// failedForGood follows an occurrence whose last attempt did not succeed. Split is nil if it ran whole.
func (s *Step) failedForGood(t *Turn, split *Split, err error) {
	f := Failure{
		Scheduled: t.Scheduled, Previous: Previous(s.GridOf(t), t.Scheduled, t.Previous), Backfill: t.Backfill, Nonce: t.Nonce, Saved: t.Saved,
	}
	// A split that an earlier release began may have counted failures without noting whose they were.
	if split != nil && countShards(split.FailedShards) == split.Failed {
		f.Shards, f.FailedShards = split.Count, split.FailedShards
	}
	s.noteFailure(f)
	s.Events = append(s.Events, Event{Kind: EventFailed, Scheduled: t.Scheduled, Err: err})
}

func (s *State) noteFailure(f Failure) {
	s.forgetFailure(f.Scheduled)
	n := s.Note()
	i := len(n.Failures)
	for i > 0 && n.Failures[i-1].Scheduled > f.Scheduled {
		i--
	}
	n.Failures = slices.Insert(n.Failures, i, f)
	n.Failures = slices.Delete(n.Failures, 0, max(len(n.Failures)-keptFailures, 0))
}

func (s *State) forgetFailure(occurrence Time) {
	if n := s.Notes; n != nil {
		n.Failures = slices.DeleteFunc(n.Failures, func(f Failure) bool { return f.Scheduled == occurrence })
	}
}

// failedShardsOf gives the failure whose shards alone a turn is to run, or nil if it runs them all.
func (s *State) failedShardsOf(t *Turn) *Failure {
	failures := s.Failures()
	for i := range failures {
		if f := &failures[i]; t.Origin == FromRetry && f.Scheduled == t.Scheduled && f.FailedShards != nil {
			return f
		}
	}
	return nil
}

// makeUpFor follows the late success of an occurrence, which makes up for those up to its own. Any
// later one that is over has failed too.
func (s *Step) makeUpFor(occurrence Time) {
	totals := s.Totals
	if totals.OwedSince == 0 || totals.OwedSince > occurrence {
		return
	}
	totals.MadeUpTo, totals.OwedSince = occurrence, s.firstAfter(occurrence, occurrence)
	if s.Next.Scheduled != 0 && totals.OwedSince >= s.Next.Scheduled {
		totals.OwedSince = 0
	}
}
