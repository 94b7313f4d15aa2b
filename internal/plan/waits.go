package plan

// OnlyWaits reports a state that has nothing but Next and Zone, so that a scheduler need keep no more.
func (s *State) OnlyWaits() bool {
	return s.Last == Last{} && len(s.Turns) == 0 && len(s.Succeeded) == 0 && s.Notes == nil
}
