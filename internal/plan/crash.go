package plan

import "time"

// This file has the rules for a run that may be what kills its process.

const (
	// suspectAfter is how often a run is cut off before it is tried apart from others. The first
	// rerun is not held back, since most crashes are nobody's fault.
	suspectAfter = 2
	// The schedule of a task that keeps killing its process waits from the first of these to the second.
	firstCrashWait, longestCrashWait = time.Minute, time.Hour
)

// Suspect reports that the turn may be what kills its process. A scheduler must not run two such
// turns in one process, so that a turn is given up only for crashes that no other suspect explains.
func (s *State) Suspect(t *Turn) bool {
	return t.CutOffs-t.Handovers >= suspectAfter || s.Notes != nil && s.Notes.Crashes >= suspectAfter
}

// noteCrash counts an attempt whose process died. Shards die together, and so count only when one is given up.
func (s *Step) noteCrash(t *Turn) {
	n := s.Note()
	if t.Shards == 0 {
		n.Crashes++
	} else if t.CutOffs-t.Handovers >= maxReruns {
		n.Crashes = max(n.Crashes, maxReruns) + 1
	}
}

// keepsCrashing reports that no attempt has returned for so long that the task has no more reruns.
func (s *State) keepsCrashing() bool { return s.Notes != nil && s.Notes.Crashes > maxReruns }

// noteSurvival follows a turn that ran to its end, and so ends any wait.
func (s *Step) noteSurvival() {
	if s.keepsCrashing() && s.Next.Scheduled != 0 {
		s.expect(s.Next.Scheduled)
	}
	if s.Notes != nil {
		s.Notes.Crashes = 0
	}
}

// dueButForCrashes gives when the pending occurrence would be due without a wait after crashes.
func (s *State) dueButForCrashes() Time {
	if s.keepsCrashing() && s.Next.Scheduled != 0 {
		return s.Next.Scheduled
	}
	return s.Next.Due
}

// pendingLateness gives how late the pending occurrence is. A wait after crashes counts once it is over, and
// not before, since a drop would end it.
func (s *Step) pendingLateness() time.Duration {
	lateness := s.Now.Sub(s.Next.Due)
	if lateness < 0 {
		return lateness
	}
	return max(lateness, s.Now.Sub(s.dueButForCrashes())-s.Rules.Jitter)
}

// backOffFromCrashes puts the pending occurrence off, for twice as long after each crash.
func (s *Step) backOffFromCrashes() {
	if !s.keepsCrashing() || s.Next.Scheduled == 0 {
		return
	}
	wait := firstCrashWait
	for n := s.Notes.Crashes; n > maxReruns+1 && wait < longestCrashWait; n-- {
		wait = min(2*wait, longestCrashWait)
	}
	s.Next.Due = max(s.Next.Due, s.Now.Add(wait))
}
