package plan

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/trigger"
)

// keptSpans bounds the unbroken stretches of successes that a state remembers.
const keptSpans = 32

// Successes tell which of a task's occurrences have succeeded, which is when its followers are told to
// run. They are kept only where records cannot tell: for a task that has shards or can be backfilled.
type Successes struct {
	// Spans are the periods that those occurrences cover, oldest first. None touches the next.
	Spans []Span
	// Since is the time from which on no success is left out. It is zero if none is.
	Since Time
}

// Has reports that the occurrence is known to have succeeded.
func (s *Successes) Has(occurrence Time) bool {
	return slices.ContainsFunc(s.Spans, func(span Span) bool { return span.First <= occurrence && occurrence <= span.Last })
}

// Successes gives what the state remembers. The spans are its own, and the next step may change them.
func (s *State) Successes() Successes {
	if s.Notes == nil {
		return Successes{Spans: s.Succeeded}
	}
	return Successes{Spans: s.Succeeded, Since: s.Notes.SuccessesSince}
}

// noteSuccess follows an occurrence that has succeeded.
func (s *Step) noteSuccess(t *Turn, sharded bool) {
	if s.Method != nil {
		return
	}
	d := trigger.Describe(s.Trigger)
	if !sharded && !schedule.HasFixedTimes(d) {
		return
	}
	period := Span{t.Scheduled, t.Scheduled}
	switch spans := s.Succeeded; {
	case len(spans) == 0 || spans[0].First >= t.Scheduled:
		// There is no earlier span to join, so the occurrence before this one need not be sought.
	case spans[len(spans)-1].Last == t.Previous && !s.Changing() && s.gridPointAfter(&d, t.Previous, t.Previous) == t.Scheduled:
		spans[len(spans)-1].Last = t.Scheduled
		return
	default:
		if previous := Previous(s.GridOf(t), t.Scheduled, t.Previous); previous != 0 && previous < t.Scheduled {
			period.First = previous + 1
		}
	}
	s.addSuccess(period)
}

func (s *State) addSuccess(period Span) {
	// The spans from i up to end touch the period.
	spans, i := s.Succeeded, len(s.Succeeded)
	for i > 0 && spans[i-1].Last+1 >= period.First {
		i--
	}
	end := i
	for ; end < len(spans) && spans[end].First <= period.Last+1; end++ {
		period = Span{min(period.First, spans[end].First), max(period.Last, spans[end].Last)}
	}
	s.Succeeded = slices.Replace(spans, i, end, period)
	if len(s.Succeeded) > keptSpans {
		n := s.Note()
		n.SuccessesSince = max(n.SuccessesSince, s.Succeeded[0].Last+1)
		s.Succeeded = slices.Delete(s.Succeeded, 0, 1)
	}
}

// forgetSuccesses follows a move to a schedule with other times, of whose past the spans say nothing.
func (s *Step) forgetSuccesses(c *Change) {
	if len(s.Succeeded) > 0 && !sameTimes(trigger.Describe(c.Old), trigger.Describe(s.Trigger)) {
		s.Succeeded, s.Notes.SuccessesSince = nil, c.At
	}
}

// sameTimes reports that two schedules have the same occurrences wherever both have begun and neither has ended.
func sameTimes(a, b trigger.Description) bool {
	if a.Kind == trigger.KindFixedRate && b.Kind == a.Kind {
		return a.Period == b.Period && (a.At.IsZero() || b.At.IsZero() || a.At.Sub(b.At)%a.Period == 0)
	}
	for _, d := range []*trigger.Description{&a, &b} {
		d.Misfire, d.EndAt, d.RunAtStart = "", time.Time{}, false
		if d.Every == (trigger.Interval{}) {
			d.At = time.Time{}
		}
	}
	return Same(a, b)
}
