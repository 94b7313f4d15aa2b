package plan

// DropPassed drops the occurrences that Claim would, so that the pending one may run.
func (s *Step) DropPassed() {
	s.settle()
	s.dropLate()
}
