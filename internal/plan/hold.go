package plan

// This file says which work a pause holds back. A manual run is never held. A retry or a backfill
// that is asked for during a pause goes on through that pause, and a later one holds it.

// held reports that a pause keeps a turn from being claimed.
func (s *State) held(t *Turn) bool { return t.Origin != FromRunNow && s.holds(t.Despite) }

// holds reports that a pause holds back work with that [Turn.Despite].
func (s *State) holds(despite Time) bool {
	return s.Paused() && (despite == 0 || despite < s.Notes.PausedAt)
}

// pausedSince gives the [Turn.Despite] of work that is asked for now.
func (s *Step) pausedSince() (since Time) {
	if s.Method.Paused() {
		since = s.Method.PausedAt
	}
	if s.Paused() {
		since = max(since, s.Notes.PausedAt, 1) // A stored pause may lack its time.
	}
	return since
}

// holdAll has the pause hold back the work that was going on despite it.
func (s *State) holdAll() {
	for i := range s.Turns {
		s.Turns[i].Despite = 0
	}
	if b := s.Batch(); b != nil {
		b.Split.Whole.Despite, b.Backfill.Despite = 0, 0
	}
}

// underMethodPause calls f with a pause of the whole method counted as the instance's own.
func (s *Step) underMethodPause(f func()) {
	if s.Method.Paused() {
		n := s.Note()
		paused, pausedAt := n.Paused, n.PausedAt
		n.Paused, n.PausedAt = true, max(pausedAt, s.Method.PausedAt)
		defer func() { n.Paused, n.PausedAt = paused, pausedAt }()
	}
	f()
}

// urgent reports that an instance has work that a pause of its method does not hold back.
func (s *Step) urgent() bool {
	goesOn := func(despite Time) bool { return despite != 0 && (!s.Method.Paused() || despite >= s.Method.PausedAt) }
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Origin == FromRunNow || t.Claimed() || goesOn(t.Despite) {
			return true
		}
	}
	return s.backfilling() && goesOn(s.Batch().Backfill.Despite)
}
