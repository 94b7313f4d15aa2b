package plan

import (
	"slices"
	"time"
)

// An errand is work between the states of a chain, which is the scheduler's to do: delivering notices,
// moving a follower, or reading a page.

// deliveryTime is how long whoever ended an occurrence has to tell the followers. After that the
// errand is due, so that another does it if the first has died.
const deliveryTime = time.Second

// ErrandDue gives when the scheduler should see to the task's errands, or zero if it has none.
func (s *Step) ErrandDue() Time {
	since := s.errandSince()
	if since == 0 {
		return 0
	}
	return max(since, s.Batch().ErrandsAt)
}

func (s *Step) errandSince() (since Time) {
	b := s.Batch()
	if b == nil {
		return 0
	}
	if len(b.Outbox) > 0 {
		since = b.Outbox[0].At.Add(deliveryTime)
	}
	if slices.ContainsFunc(b.Inbox[:], func(l Lane) bool { return l.Count > 0 && len(l.Head) == 0 }) {
		since = Earliest(since, s.Now)
	}
	return Earliest(since, b.Move.Since)
}

// BeginErrands sets when to try them again, should this try fail. The longer they have been due, the longer that is.
func (s *Step) BeginErrands(shortest, longest time.Duration) {
	if since := s.errandSince(); since != 0 {
		s.batch().ErrandsAt = s.Now.Add(min(max(s.Now.Sub(since)/4, shortest), longest))
	}
}
