package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// maxReruns bounds how often an attempt that keeps being cut off begins again.
	maxReruns = 3

	defaultBackoff = time.Second
	// maxBackoff caps the doubling, unless the first wait is already longer.
	maxBackoff = 5 * time.Minute
)

var (
	errCrashed = errors.New("its replica stopped renewing the lease")

	// These tell a follower why a turn was closed with no error of its own.
	errCutOff    = errors.New("it was cut off, and given up")
	errLate      = errors.New("it would have started too late")
	errAbandoned = errors.New("it was interrupted or rescheduled before it had succeeded")
)

// A Result is how an attempt ended.
type Result struct {
	Start              Time
	Duration, Lateness time.Duration
	Outcome            Outcome
	Err                error
	// Retryable is set for a failure that retries apply to.
	Retryable bool
	Stop      Stop
	// Snooze is the wait that goes with the outcome Snoozed, which has no Err.
	Snooze time.Duration
	// Saved is set if the scheduler may now keep something for the turn's work.
	Saved  bool
	Report *Report
}

// A Stop is why an attempt's context was cancelled before it returned, its timeout aside.
type Stop uint8

const (
	// NotStopped is for a context that was not.
	NotStopped Stop = iota
	// StoppedByUser ends the turn: someone meant this run to stop.
	StoppedByUser
	// StoppedByLease cuts the attempt off, so the work is still to be done.
	StoppedByLease
	// StoppedByShutdown cuts it off too, and may do so any number of times.
	StoppedByShutdown
)

// Claim gives c the work that is due, and returns its turn. That is nil if nothing may
// begin, although the state may have changed all the same.
func (s *Step) Claim(c Claim) *Turn {
	if s.occupied(s.Rules.Overlap) {
		return nil
	}
	if s.Notes != nil {
		s.Notes.Disabled = false // someone has the task after all
	}
	s.CatchUp()
	var turn *Turn
	s.underMethodPause(func() { turn = s.pick() })
	if turn == nil {
		return nil
	}
	if turn.Origin == FromRetry && turn.Attempt() == 1 {
		turn.Due = s.Now // It has no time to be late for.
	}
	if turn.Shards == 0 && (s.Rules.Shards > 0 || len(s.Rules.Followers) > 0) {
		// Its shards and followers must agree on this, although a deploy may take the trigger away meanwhile.
		turn.Previous = Previous(s.GridOf(turn), turn.Scheduled, turn.Previous)
	}
	if s.Rules.Shards > 0 && turn.Shards == 0 {
		turn = s.divide(turn)
	}
	c.Start = s.Now
	turn.Claim, turn.Overtaken = c, false
	return turn
}

// Plain gives the turn that Claim would give at that time by any trigger and rules, unless they
// drop or split it. A store can so mark a task as claimed without writing its state: see [State.ClaimPlain].
func (s *State) Plain(now Time) (_ Turn, found bool) {
	if s.Active() > 0 || s.Changing() || s.split() != nil || s.noticeDue() != 0 || s.Notes != nil && (s.Notes.Resumed != 0 || s.Notes.Disabled) {
		return Turn{}, false
	}
	turn, found := s.Upcoming()
	return turn, found && turn.Due <= now && !turn.Interrupted && !s.Suspect(&turn)
}

// ClaimPlain gives c the turn that [State.Plain] found at its start, if there is one.
func (s *State) ClaimPlain(c Claim) *Turn {
	if _, found := s.Plain(c.Start); !found {
		return nil
	}
	turn, _ := s.first()
	if turn == nil {
		turn = (&Step{State: s, Rules: &Rules{}, Now: c.Start}).open()
	}
	turn.Claim, turn.Overtaken = c, false
	return turn
}

// pick gives the turn to claim, or nil. A backfill has only the time that is left over.
func (s *Step) pick() *Turn {
	if split := s.split(); split != nil {
		return s.pickShard(split)
	}
	s.Prepare()
	turn, due := s.first()
	switch {
	case due == 0 || due > s.Now || turn == nil && s.asking():
		return s.pickBackfill()
	case turn == nil:
		return s.open()
	default:
		return turn
	}
}

// Prepare does what must come before a claim, so that the work next in line is fit to
// begin. Claim calls it; a scheduler that announces work ahead of time calls it too.
func (s *Step) Prepare() {
	s.DropPassed()
	s.openNotice()
	for turn, _ := s.first(); turn != nil && turn.Interrupted; turn, _ = s.first() {
		s.close(turn, errAbandoned)
	}
}

// DropPassed drops the occurrences that may no longer run, so that the pending one may.
func (s *Step) DropPassed() {
	s.settle()
	s.dropLate()
}

// Upcoming gives the work that is next in line, due or not, as the turn that it is or will be.
func (s *State) Upcoming() (_ Turn, found bool) {
	turn, due := s.first()
	if turn != nil {
		return *turn, true
	}
	return Turn{Scheduled: s.Next.Scheduled, Due: due}, due != 0 && !s.asking()
}

// open makes a turn of the pending occurrence.
func (s *Step) open() *Turn {
	s.Turns = append(s.Turns, Turn{
		Scheduled: s.Next.Scheduled, Due: s.Next.Due, Previous: s.Last.Scheduled, Nonce: s.scheduleNonce(), Blocking: !s.Rules.Overlap,
	})
	s.Last.Scheduled, s.Last.Start, s.Next = s.Next.Scheduled, s.Now, Pending{}
	if s.Rules.Overlap {
		s.Last.End = s.Now // to the trigger, the run takes no time
		s.advance()
	}
	return &s.Turns[len(s.Turns)-1]
}

// Release gives up a claim whose attempt was never begun. If it was the turn's first, an
// Interrupt had no run to stop, and the work is still to be done.
func (s *Step) Release(claim int64) {
	switch t := s.Turn(claim); {
	case t == nil:
	case t.Superseded:
		s.remove(t)
	case t.Interrupted && t.Attempt() > 1:
		s.close(t, errAbandoned)
	case t.Blocking && t.Attempt() == 1:
		s.Next, s.Last.Scheduled = Pending{Due: t.Due, Scheduled: t.Scheduled}, t.Previous
		s.remove(t)
		s.settle()
	default:
		t.Claim, t.Interrupted = Claim{}, false
	}
}

// Finish records the attempt of a claim, and then plans a rerun, a retry or the next
// occurrence. It reports false, and changes nothing, if the claim is no longer held.
func (s *Step) Finish(claim int64, r Result) bool {
	t := s.Turn(claim)
	if t == nil {
		return false
	}
	if t.Blocking && t.Attempt() == 1 {
		s.Last.Start = r.Start
	}
	if r.Outcome == Snoozed && (r.Stop == StoppedByUser || !t.maySnooze()) {
		r.Outcome, r.Err = Interrupted, errAbandoned
	}
	if r.Saved {
		s.noteSaved(t)
	}
	t.Snoozed = false
	record := t.record(r.Outcome, r.Err)
	record.Start, record.Duration, record.Lateness, record.Report = r.Start, r.Duration, r.Lateness, r.Report
	if r.Outcome == Dropped {
		record.Reason, record.Count = DropLate, 1
	}
	if t.Superseded {
		s.recordSuperseded(t, record)
		return true
	}
	s.record(record, t.Origin)
	if r.Outcome == Succeeded && !t.Backfill && s.isOneTimeInstance() {
		s.Totals.OwedSince = 0 // It makes up for the schedule that it replaced, even if its own time is earlier.
	}
	s.followResume()
	if t.Shards == 0 && r.Outcome != Dropped {
		s.noteSurvival()
	}

	// The result may have waited for a store, but the run was over when it returned.
	defer func(now Time) { s.Now = now }(s.Now)
	s.Now = min(s.Now, r.Start.Add(r.Duration))
	switch {
	case r.Outcome == Dropped:
		s.close(t, errLate)
	case r.Outcome == Snoozed:
		s.snooze(t, r.Snooze)
	case r.Err == nil && t.Origin == FromRunNow:
		s.close(t, nil)
		s.endOneTime()
	case r.Err == nil || t.Interrupted || r.Stop == StoppedByUser:
		s.close(t, r.Err)
	case r.Stop != NotStopped:
		s.cutOff(t, r.Stop)
	case r.Retryable && !t.NoRetry && t.Origin != FromRunNow && int(t.Retries) < s.Rules.Retries:
		t.Retries++
		s.Events = append(s.Events, Event{Kind: EventRetrying, Scheduled: t.Scheduled, Err: r.Err})
		s.postpone(t, Backoff(s.Rules.Backoff, int(t.Retries)))
	default:
		s.close(t, r.Err)
	}
	return true
}

// ExpireClaims takes the holders of expired claims for dead.
func (s *Step) ExpireClaims() {
	for i := len(s.Turns) - 1; i >= 0; i-- {
		if t := &s.Turns[i]; t.Claim.Expires != 0 && t.Claim.Expires <= s.Now {
			remains := cmp.Or(t.Claim.Remains, &Remains{})
			if c := t.Claim; remains.Completed != 0 {
				s.Finish(c.ID, Result{Start: c.Start, Duration: max(remains.Completed.Sub(c.Start), 0), Lateness: c.Start.Sub(t.Due), Outcome: Succeeded})
				i = min(i, len(s.Turns)) // That may have closed other turns too.
				continue
			}
			record := t.record(Crashed, errCrashed)
			record.Report = remains.Report
			if t.Superseded {
				s.recordSuperseded(t, record)
				continue
			}
			s.record(record, t.Origin)
			run := "the run"
			if t.Shards > 0 {
				run = fmt.Sprintf("shard %d of the run", t.Shard)
			}
			s.fail(fmt.Errorf("%s for %s on %s was cut off: %w", run, s.format(t.Scheduled), t.Claim.Holder, errCrashed))
			s.noteCrash(t)
			s.cutOff(t, StoppedByLease)
		}
	}
}

// Skip closes the scheduled work that is next in line without a further attempt. An
// occurrence that had none is reported as dropped, for that reason.
func (s *Step) Skip(reason Reason) {
	switch turn, _ := s.first(); {
	case turn != nil:
		s.close(turn, errAbandoned)
	case s.Next.Scheduled != 0:
		s.drop(one(s.Next.Scheduled), reason)
		s.passOver(s.Next.Scheduled)
	}
}

// record begins the record of the turn's current attempt.
func (t *Turn) record(outcome Outcome, err error) Record {
	return Record{
		Scheduled: t.Scheduled, Start: t.Claim.Start, Lateness: t.Claim.Start.Sub(t.Due), Attempt: t.Attempt(),
		Shard: t.Shard, Shards: t.Shards, Snoozes: t.Snoozes, Manual: t.Origin == FromRunNow, Backfill: t.Backfill,
		Outcome: outcome, Err: err, Holder: t.Claim.Holder,
	}
}

// recordSuperseded ends a turn whose result neither makes up for anything nor leaves anything owed.
func (s *Step) recordSuperseded(t *Turn, r Record) {
	before := *s.Totals
	s.record(r, t.Origin)
	s.Totals.MadeUpTo, s.Totals.OwedSince = before.MadeUpTo, before.OwedSince
	s.remove(t)
}

// cutOff leaves a turn to be run again at once, unless it has had its chances.
func (s *Step) cutOff(t *Turn, by Stop) {
	if t.CutOffs++; by == StoppedByShutdown {
		t.Handovers++
	}
	t.Claim, t.Snoozed = Claim{}, false
	switch {
	case t.CutOffs-t.Handovers > maxReruns:
		s.fail(fmt.Errorf("a run was cut off %d times and is given up; if it kills its process, mend that", t.CutOffs))
		s.close(t, errCutOff)
	case by == StoppedByLease && s.keepsCrashing() && t.Shards == 0:
		s.fail(fmt.Errorf("its process has died in its last %d runs, so this one is given up and the next is put off; mend that", s.Notes.Crashes))
		s.close(t, errCutOff)
	case t.Interrupted || s.Rules.SkipCrashed:
		s.close(t, errCutOff)
	}
}

// close ends a turn, which has succeeded unless there is a failure.
func (s *Step) close(t *Turn, failure error) {
	over := *t
	s.remove(t)
	if over.Shards > 0 {
		s.shardClosed(over.Shard, failure == nil)
	} else {
		s.closed(&over, nil, failure)
	}
}

// closed follows the end of a whole turn, and moves the schedule on if that was waiting for it.
// Split is nil unless it was run in shards.
func (s *Step) closed(t *Turn, split *Split, failure error) {
	if t.Origin == FromSchedule {
		s.Last.End = s.Now
	}
	switch {
	case !t.Origin.occurrence():
	case failure == nil:
		s.forgetFailure(t.Scheduled)
		s.noteSuccess(t, split != nil)
	case failure != errLate: //nolint:errorlint // A task's own error is not to be asked what it wraps.
		s.failedForGood(t, split, failure)
	}
	s.concluded(t, failure)
	if t.Blocking {
		s.advance()
	}
	if failure == nil {
		s.noteSurvival()
	}
	s.backOffFromCrashes()
}

// abandonRetries sees that the chosen turns have no retry, and closes those that wait for one.
func (s *Step) abandonRetries(chosen func(*Turn) bool) {
	if split := s.split(); split != nil && chosen(&split.Whole) {
		split.Whole.NoRetry = true
		stays := func(g RetryGroup) bool { return g.Snoozed && split.Whole.maySnooze() }
		staying := slices.DeleteFunc(slices.Clone(split.Retrying), func(g RetryGroup) bool { return !stays(g) })
		split.Retrying = slices.DeleteFunc(split.Retrying, stays)
		if len(split.Retrying) > 0 {
			s.ungroupShard(split) // Closing this one may close the whole turn.
			split.abandonGroups()
		}
		split.Retrying = append(split.Retrying, staying...)
	}
	for i := len(s.Turns) - 1; i >= 0; i-- {
		if t := &s.Turns[i]; chosen(t) {
			t.NoRetry = true
			waitsForRetry := t.Retries > 0 && t.CutOffs == 0 && !t.Snoozed
			if !t.Claimed() && (waitsForRetry || t.Snoozed && t.Origin == FromBackfill) {
				s.close(t, errAbandoned)
			}
		}
	}
}

func (s *State) remove(t *Turn) {
	for i := range s.Turns {
		if &s.Turns[i] == t {
			s.Turns = slices.Delete(s.Turns, i, i+1)
			return
		}
	}
}

// Backoff is the wait after the nth failure in a row, doubling from first (0 means the
// default) to a cap.
func Backoff(first time.Duration, n int) time.Duration {
	wait := cmp.Or(first, defaultBackoff)
	for ; n > 1 && wait < maxBackoff; n-- {
		wait = min(2*wait, maxBackoff)
	}
	return wait
}
