package plan

import "time"

// Shift follows a step of the clock, either way, for a schedule that measures elapsed time:
// whatever is to come stays as far off as it was. It needs only the State and the Totals.
func (s *Step) Shift(step time.Duration) {
	shift := func(times ...*Time) {
		for _, t := range times {
			if *t != 0 {
				*t = t.Add(step)
			}
		}
	}
	shift(&s.Next.Due, &s.Next.Scheduled, &s.Last.Scheduled, &s.Last.Start, &s.Last.End, &s.Totals.MadeUpTo, &s.Totals.OwedSince)
	for i := range s.Turns {
		t := &s.Turns[i]
		shift(&t.Due, &t.Claim.Start)
		if t.Origin != FromNotice && !t.belated() {
			shift(&t.Scheduled, &t.Previous)
		}
	}
	if b := s.Batch(); b != nil {
		shift(&b.Split.Whole.Due, &b.Backfill.Since)
		for i := range b.Split.Retrying {
			shift(&b.Split.Retrying[i].Due)
		}
	}
	if n := s.Notes; n != nil {
		shift(&n.Resumed, &n.Change.At, &n.Change.Until)
	}
}
