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

func (s *Successes) add(period Span) {
	// The spans from i up to end touch the period. Most often that is the last alone.
	i := len(s.Spans)
	for i > 0 && s.Spans[i-1].Last+1 >= period.First {
		i--
	}
	end := i
	for ; end < len(s.Spans) && s.Spans[end].First <= period.Last+1; end++ {
		period = Span{min(period.First, s.Spans[end].First), max(period.Last, s.Spans[end].Last)}
	}
	s.Spans = slices.Replace(s.Spans, i, end, period)
	if len(s.Spans) > keptSpans {
		s.Since = max(s.Since, s.Spans[0].Last+1)
		s.Spans = slices.Delete(s.Spans, 0, 1)
	}
}

// noteSuccess follows an occurrence that has succeeded.
func (s *Step) noteSuccess(t *Turn, sharded bool) {
	if s.Method != nil || !sharded && !schedule.HasFixedTimes(trigger.Describe(s.Trigger)) {
		return
	}
	period := Span{t.Scheduled, t.Scheduled}
	if previous := Previous(s.GridOf(t), t.Scheduled, t.Previous); previous != 0 && previous < t.Scheduled {
		period.First = previous + 1
	}
	s.Note().Successes.add(period)
}

// forgetSuccesses follows a move to a schedule with other times, of whose past the spans say nothing.
func (s *Step) forgetSuccesses(c *Change) {
	if len(s.Notes.Successes.Spans) > 0 && !sameTimes(trigger.Describe(c.Old), trigger.Describe(s.Trigger)) {
		s.Notes.Successes = Successes{Since: c.At}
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
