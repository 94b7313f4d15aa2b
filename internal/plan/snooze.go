package plan

import "time"

// snooze has a turn wait that long for its next attempt, which is no retry.
func (s *Step) snooze(t *Turn, wait time.Duration) {
	t.Snoozes++
	t.Snoozed = true
	s.postpone(t, wait)
}

// postpone follows an attempt that returned, and whose turn is to have another after that wait.
func (s *Step) postpone(t *Turn, wait time.Duration) {
	t.Due, t.Claim = s.Now.Add(wait), Claim{}
	t.EarlierCutOffs, t.CutOffs, t.Handovers = t.EarlierCutOffs+t.CutOffs, 0, 0
	s.groupShard(t, wait)
}

// maySnooze is false once someone has asked that the turn end. A new schedule does not ask that:
// it waits for the occurrence, as it does for one that runs.
func (t *Turn) maySnooze() bool { return !t.Interrupted && (!t.NoRetry || t.Origin != FromBackfill) }

// Snoozes gives the highest count among the open turns.
func (s *State) Snoozes() (most int32) {
	for i := range s.Turns {
		most = max(most, s.Turns[i].Snoozes)
	}
	if split := s.split(); split != nil {
		for _, g := range split.Retrying {
			most = max(most, g.Snoozes)
		}
	}
	return most
}

// waitingPhase tells what the open turns wait for, while none is claimed. A retry goes before a snooze.
func (s *State) waitingPhase() Phase {
	var retrying, snoozed bool
	for i := range s.Turns {
		t := &s.Turns[i]
		retrying = retrying || t.Attempt() > 1 && !t.Snoozed
		snoozed = snoozed || t.Snoozed
	}
	if split := s.split(); split != nil {
		for _, g := range split.Retrying {
			retrying = retrying || !g.Snoozed
			snoozed = snoozed || g.Snoozed
		}
	}
	switch {
	case retrying:
		return PhaseRetrying
	case snoozed:
		return PhaseSnoozed
	default:
		return PhaseScheduled
	}
}
