package plan

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/times/schedule"
)

// Pause holds back everything but manual runs. Pausing again holds back what has been asked for
// since, and changes the reason if one is given.
func (s *Step) Pause(reason string) {
	s.holdAll()
	n := s.Note()
	if reason != "" {
		n.PauseReason = reason
	}
	if !n.Paused {
		n.Paused, n.PausedAt = true, s.Now
		s.tell(EventPaused)
	}
}

// Resume ends a pause, and drops the occurrences that passed.
func (s *Step) Resume() {
	if !s.Paused() {
		return
	}
	s.settle() // a change of schedule that was waiting
	s.Notes.Resumed = s.Now
	s.ResumeAndCatchUp()
}

// ResumeAndCatchUp ends a pause as if it had been downtime, so the misfire policy says what runs.
func (s *Step) ResumeAndCatchUp() {
	if !s.Paused() {
		return
	}
	n := s.Notes
	n.Paused, n.PauseReason = false, ""
	if n.Resumed != s.Now {
		n.PausedAt = 0
	}
	s.settle()
	s.tell(EventResumed)
}

// Disable notes that nobody wants the task, so that its absence is not taken for downtime.
func (s *Step) Disable() { s.Note().Disabled = true }

// Enable drops the occurrences that passed since Disable, as the end of a pause would.
func (s *Step) Enable() {
	if n := s.Notes; n != nil && n.Disabled {
		if n.Disabled = false; !n.Paused {
			n.Resumed = s.Now
			s.settle()
		}
	}
}

// RunNow asks for a manual run, unless a request is waiting already. For an instance whose
// schedule has ended without a success, it is a Retry.
func (s *Step) RunNow() {
	over := s.Next.Due == 0 && !s.blocked() && !s.Changing()
	if s.Method != nil && over && s.Totals.OwedSince != 0 && s.Retry() == nil {
		return
	}
	if i := slices.IndexFunc(s.Turns, isRequest); i >= 0 {
		s.Turns[i].Due = min(s.Turns[i].Due, s.Now) // It may have been snoozed.
		return
	}
	s.Turns = append(s.Turns, Turn{Scheduled: s.Now, Due: s.Now, Previous: s.Last.Scheduled, Origin: FromRunNow, Nonce: s.randomNonce()})
}

// RunRequested reports a manual run that has not begun, or is snoozed.
func (s *State) RunRequested() bool { return slices.ContainsFunc(s.Turns, isRequest) }

func isRequest(t Turn) bool {
	return t.Origin == FromRunNow && !t.Claimed() && t.CutOffs == 0 && t.Shards == 0
}

// RunAtStart asks for the run that a schedule may want at a start. It is left out during
// a pause, and if another is still open or was asked for within the quiet time.
func (s *Step) RunAtStart(quiet time.Duration) {
	if !schedule.RunsAtStart(s.Trigger, s.Now.In(s.Zone)) || s.Paused() || slices.ContainsFunc(s.Turns, func(t Turn) bool { return t.Origin == FromStart }) {
		return
	}
	if n := s.Note(); n.StartRun == 0 || s.Now.Sub(n.StartRun) >= quiet {
		n.StartRun = s.Now
		s.Turns = append(s.Turns, Turn{Scheduled: s.Now, Due: s.Now, Previous: s.Last.Scheduled, Origin: FromStart, Nonce: s.randomNonce()})
	}
}

// Interrupt sees that the attempts in flight are their turns' last, and reports whether
// there are any. The other shards of their occurrence are given up. Cancelling their contexts is the scheduler's part.
func (s *Step) Interrupt() (found bool) {
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Claimed() {
			t.Interrupted, found = true, true
		}
	}
	if split := s.split(); found && split != nil {
		s.abandonShards(split)
	}
	return found
}

// End cancels the task for good. Attempts in flight are still to be finished.
func (s *State) End() {
	s.Next = Pending{}
	s.Turns = slices.DeleteFunc(s.Turns, func(t Turn) bool { return !t.Claimed() })
	for i := range s.Turns {
		s.Turns[i].Blocking, s.Turns[i].NoRetry = false, true
	}
	if s.Notes != nil {
		s.Notes.Change, s.Notes.Batch = Change{}, nil
	}
}
