package plan

import "slices"

// This file names the work of a turn, so that a scheduler can keep a checkpoint or a completion
// apart from the state, and tell when that is no longer needed.

// A Work is what all the attempts at one occurrence and shard have in common, those of a Retry
// included. No other work of the same task or instance has the same.
type Work struct {
	Scheduled     Time
	Nonce         uint64
	Shard, Shards int32
}

// Work gives the turn's.
func (t *Turn) Work() Work {
	return Work{Scheduled: t.Scheduled, Nonce: t.Nonce, Shard: t.Shard, Shards: t.Shards}
}

// Needs reports that the work has an attempt in flight, or may have another.
func (s *State) Needs(w Work) bool {
	if slices.ContainsFunc(s.Turns, func(t Turn) bool { return t.Work() == w }) {
		return true
	}
	if split := s.split(); split != nil && split.Whole.Scheduled == w.Scheduled && split.Whole.Nonce == w.Nonce {
		waits := slices.ContainsFunc(split.Retrying, func(g RetryGroup) bool { return g.Shards.Bit(int(w.Shard)) == 1 })
		return waits || split.FailedShards != nil && split.FailedShards.Bit(int(w.Shard)) == 1
	}
	return slices.ContainsFunc(s.Failures(), func(f Failure) bool {
		return f.Scheduled == w.Scheduled && f.Nonce == w.Nonce && (f.FailedShards == nil || f.FailedShards.Bit(int(w.Shard)) == 1)
	})
}

// SavedWork lists the work of an instance for which a scheduler may keep something, but for any in flight.
func (s *State) SavedWork() (all []Work) {
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Saved && !t.Claimed() {
			all = append(all, t.Work())
		}
	}
	for _, f := range s.Failures() {
		if f.Saved {
			all = append(all, Work{Scheduled: f.Scheduled, Nonce: f.Nonce})
		}
	}
	return all
}

// Distinguish follows a Put of a new schedule. If that may have a time which has run under the key
// before, its work is told apart from the work of that run. A scheduler needs this only if what it
// keeps of a work outlasts the turn.
func (s *Step) Distinguish() {
	if s.Changing() || s.Next.Scheduled <= s.Now.Add(clockNoise) {
		s.Note().Nonce = s.randomNonce()
	}
}

// scheduleNonce is that of the schedule's own occurrences.
func (s *State) scheduleNonce() uint64 {
	if s.Notes == nil {
		return 0
	}
	return s.Notes.Nonce
}

// nonceOf gives one that is short to store, and is not the zero that most occurrences have.
func nonceOf(n uint64) uint64 { return n%(1<<31-1) + 1 }

// randomNonce is for work that is stored well before it is claimed.
func (s *Step) randomNonce() uint64 { return nonceOf(s.Seed + uint64(len(s.Turns))) }

// backfillNonce is for work that has waited since that time, and becomes a turn with its first claim.
// It comes out the same again if a store loses that claim.
func (s *Step) backfillNonce(since Time) uint64 {
	return nonceOf(uint64(since) + uint64(s.Totals.Runs))
}

// noteSaved marks a turn for whose work the scheduler keeps something. Shards that wait in groups
// or have failed go by the mark of their whole turn.
func (s *State) noteSaved(t *Turn) {
	t.Saved = true
	if split := s.split(); split != nil && t.Shards > 0 {
		split.Whole.Saved = true
	}
}

// MixNonces gives the open and the failed work other nonces, by an exclusive or.
func (s *State) MixNonces(mix uint64) {
	for i := range s.Turns {
		s.Turns[i].Nonce ^= mix
	}
	if split := s.split(); split != nil {
		split.Whole.Nonce ^= mix
	}
	for i := range s.Failures() {
		s.Notes.Failures[i].Nonce ^= mix
	}
}

// Remains are what an attempt has left whose holder is taken for dead. They never change.
type Remains struct {
	// Completed is when it completed its work, or zero.
	Completed Time
	Report    *Report
}

// Expire takes a claim's holder for dead from now on. The scheduler has seen to it that the holder can save nothing more.
func (s *Step) Expire(claim int64, remains *Remains) {
	t := s.Turn(claim)
	t.Claim.Expires, t.Claim.Remains = s.Now, remains
	s.noteSaved(t)
}

// Complete makes a success of the result of an attempt that has completed its work, whatever it did afterwards.
func (r *Result) Complete() {
	*r = Result{Start: r.Start, Duration: r.Duration, Lateness: r.Lateness, Outcome: Succeeded}
}
