package plan

import (
	"slices"
	"time"

	"github.com/springtime/springtime/trigger"
)

// A State is a task's place in its schedule, and its open work.
type State struct {
	// Next is the pending occurrence. It is zero while the schedule waits for a turn,
	// and once the trigger has no more.
	Next Pending
	// Last is the latest occurrence to have begun. All its attempts are one run to the trigger.
	Last Last
	// Turns is the open work, in the order opened.
	Turns []Turn
	// Zone is that of the trigger's latest answer; nil for the local one.
	Zone *time.Location
	// Succeeded are the spans of [State.Successes]. An instance has none.
	Succeeded []Span
	// Notes is nil until the task needs one.
	Notes *Notes
}

// Pending is an occurrence that has not begun.
type Pending struct {
	// Due is when to begin: Scheduled plus jitter.
	Due Time
	// Scheduled is the logical time. If it is zero and Due is not, the trigger has yet to
	// answer, and is to be asked at Due.
	Scheduled Time
}

// Last is what a trigger is told of the run before.
type Last struct{ Scheduled, Start, End Time }

// A Turn is work that is open, through all its attempts.
type Turn struct {
	// Scheduled is its logical time, and Due the time of its next attempt.
	Scheduled, Due Time
	// Previous is the occurrence that had begun last when it was opened, or that which a notice
	// or a backfill named.
	Previous Time
	// Despite is when the pause began during which it was asked for, or zero. Only a later pause holds it back.
	Despite Time
	// Claim is zero while the turn waits.
	Claim Claim
	// Retries counts those that it has used.
	Retries int32
	// CutOffs counts the attempts since the last retry that were cut off, Handovers those of
	// them that a shutdown cut off, and EarlierCutOffs those before that retry.
	CutOffs, Handovers, EarlierCutOffs int32
	// Shards is zero unless the turn is one of that many shards, numbered from 0.
	Shard, Shards int32
	// Snoozes counts the attempts that put it off.
	Snoozes int32
	// Nonce tells its [Work] from any other with the same logical time.
	Nonce uint64

	Origin Origin
	// Backfill is set if a backfill asked for it, of this task or of one that it follows.
	Backfill bool
	// Blocking is set if the schedule waits for it, as it does unless overlap is allowed.
	Blocking bool
	// NoRetry is set once its schedule has been replaced by hand.
	NoRetry bool
	// Interrupted is set once it must have no further attempt of any kind.
	Interrupted bool
	// Superseded is set if its instance was put again or deleted during the attempt, whose result
	// is then only recorded.
	Superseded bool
	// Overtaken is set once anyone but the attempt itself has put or deleted its instance.
	Overtaken bool
	// Snoozed is set if its latest attempt to have ended put it off.
	Snoozed bool
	// Saved is set if the scheduler may keep something for its work, such as a checkpoint.
	Saved bool
}

// An Origin is why a turn exists.
type Origin uint8

// The origins of a turn.
const (
	FromSchedule Origin = iota
	FromRunNow
	FromStart
	FromNotice
	FromBackfill
	FromRetry
)

// A Claim is the right to make a turn's next attempt.
type Claim struct {
	// ID tells it from every other claim on the task, and is not zero.
	ID     int64
	Holder string
	Start  Time
	// Until is how long its lease is known to last, where leases are kept apart from the state.
	Until Time
	// Expires is when its holder may be taken for dead; zero for never.
	Expires Time
	// Remains may be set once it is.
	Remains *Remains
}

// Notes are the facts that most tasks never have.
type Notes struct {
	Paused bool
	// PausedAt is the start of the pause in force, or else of the one that ended at Resumed.
	PausedAt    Time
	PauseReason string
	// Resumed is the end of a pause whose occurrences have yet to be dropped.
	Resumed Time
	// Disabled is set from Disable until the task is wanted again.
	Disabled bool
	// Change is set while the state has yet to move to the schedule in force.
	Change Change
	// FailedAsks counts the times in a row that the trigger failed to answer.
	FailedAsks int
	// Asked is the question that gave Next, if another release or calendar could answer
	// it differently.
	Asked Question
	// Crashes counts the attempts in a row whose process died.
	Crashes int
	// StartRun is when the latest run at start was asked for.
	StartRun Time
	// Missed is a long stretch that was dropped lately, and Ran the occurrences that ran
	// after it by a clock that was then set back.
	Missed, Ran Span
	// PutAt is when an instance was put, if its first occurrence was earlier. No pause before that held it back.
	PutAt Time
	// Nonce is that of the turns of an instance's schedule.
	Nonce uint64
	// SuccessesSince is the Since of [State.Successes].
	SuccessesSince Time
	// Failures are what Retry can make again, oldest first.
	Failures []Failure
	// FailedAt is when an instance's schedule ended without a success.
	FailedAt Time
	// Deleted is set while a deleted instance waits for its run to end.
	Deleted bool
	Batch   *Batch
}

// A Change is a move to another schedule. The old one holds until the change.
type Change struct {
	// At is when the schedule in force came into force.
	At Time
	// Until is when the schedule that the state follows went out of force. It is earlier
	// than At if that has been replaced in turn.
	Until Time
	// Old is that schedule, if it may have more occurrences by Until.
	Old trigger.Trigger
}

// A Question is a [trigger.Context].
type Question struct {
	Now  Time
	Last Last
}

// A Span is the times from First to Last, both included.
type Span struct{ First, Last Time }

// Attempt numbers the turn's next or current attempt, from 1.
func (t *Turn) Attempt() int { return int(1 + t.Retries + t.Snoozes + t.EarlierCutOffs + t.CutOffs) }

// Claimed reports that an attempt is in flight, as far as anyone knows.
func (t *Turn) Claimed() bool { return t.Claim.ID != 0 }

// belated reports a turn that was asked for after its occurrence's time, by a backfill or a Retry.
func (t *Turn) belated() bool { return t.Backfill || t.Origin == FromRetry }

// Note gives the notes to write in, and makes them if need be.
func (s *State) Note() *Notes {
	if s.Notes == nil {
		s.Notes = &Notes{}
	}
	return s.Notes
}

// Clone gives a copy that no step on s will change.
func (s *State) Clone() State {
	c := *s
	c.Turns, c.Succeeded = slices.Clone(s.Turns), slices.Clone(s.Succeeded)
	if s.Notes != nil {
		notes := *s.Notes
		notes.Batch, notes.Failures = notes.Batch.clone(), slices.Clone(notes.Failures)
		c.Notes = &notes
	}
	return c
}

// Paused reports that only work which is asked for by hand may begin.
func (s *State) Paused() bool { return s.Notes != nil && s.Notes.Paused }

// Changing reports that the state has yet to move to the schedule in force.
func (s *State) Changing() bool { return s.Notes != nil && s.Notes.Change.At != 0 }

// Ended reports that nothing is open and nothing will come.
func (s *State) Ended() bool {
	return s.Next.Due == 0 && len(s.Turns) == 0 && !s.Changing() && !s.Batch().busy()
}

// Active counts the claimed turns.
func (s *State) Active() (n int) {
	for i := range s.Turns {
		if s.Turns[i].Claimed() {
			n++
		}
	}
	return n
}

// Turn gives the turn that has that claim, or nil. It is valid until the next transition.
func (s *State) Turn(claim int64) *Turn {
	for i := range s.Turns {
		if s.Turns[i].Claim.ID == claim && claim != 0 {
			return &s.Turns[i]
		}
	}
	return nil
}

func (s *State) blocked() bool {
	for i := range s.Turns {
		if s.Turns[i].Blocking {
			return true
		}
	}
	split := s.split()
	return split != nil && split.Whole.Blocking
}

// occupied reports that an attempt in flight keeps any other from beginning. Shards do not
// keep each other.
func (s *State) occupied(overlap bool) bool {
	return !overlap && slices.ContainsFunc(s.Turns, func(t Turn) bool { return t.Claimed() && t.Shards == 0 })
}

func (s *State) asking() bool { return s.Next.Due != 0 && s.Next.Scheduled == 0 }

// Due gives the time at which a scheduler should next call Claim, or ExpireClaims if that
// is when a claim expires. It is zero if only a call from outside can change anything.
func (s *State) Due(overlap bool) Time {
	var expiry Time
	for i := range s.Turns {
		expiry = Earliest(expiry, s.Turns[i].Claim.Expires)
	}
	if s.occupied(overlap) {
		return expiry
	}
	_, due := s.first()
	if s.Batch() != nil {
		due = s.dueWithBatch(due)
	}
	return Earliest(due, expiry)
}

// first gives the work that is next in line, and its time, leaving a backfill aside. The turn is
// nil for the pending occurrence, which yields to a turn that is due at the same instant.
func (s *State) first() (turn *Turn, due Time) {
	turn, due = s.firstWaiting(func(t *Turn) bool { return t.Origin != FromBackfill && !s.held(t) })
	if next := s.Next.Due; next != 0 && !s.Paused() && (turn == nil || next < due) {
		return nil, next
	}
	return turn, due
}

// firstWaiting gives the earliest of the unclaimed turns that may run.
func (s *State) firstWaiting(may func(*Turn) bool) (turn *Turn, due Time) {
	for i := range s.Turns {
		if t := &s.Turns[i]; !t.Claimed() && may(t) && (turn == nil || t.Due < due) {
			turn, due = t, t.Due
		}
	}
	return turn, due
}
