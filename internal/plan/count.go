package plan

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// maxCounted bounds the work of counting cron occurrences. It is almost four months of
// one a second; past it, a count is a floor.
const maxCounted = 10_000_000

// A stretch is occurrences that follow each other.
type stretch struct {
	Span
	count int
}

func one(occurrence Time) stretch { return stretch{Span{occurrence, occurrence}, 1} }

// and adds the stretch that follows.
func (m stretch) and(next stretch) stretch {
	return stretch{Span{m.First, max(m.Last, next.Last)}, m.count + next.count}
}

// hasGrid reports that a schedule's times do not depend on its runs.
func hasGrid(d *trigger.Description) bool {
	return d.Kind == trigger.KindCron || d.Kind == trigger.KindFixedRate
}

// between finds t's occurrences after from and no later than to. Only a grid has any, and
// that of a rate is the one through from.
func (s *Step) between(t trigger.Trigger, d *trigger.Description, from, to Time) (m stretch) {
	switch {
	case from == 0 || to <= from:
	case d.Kind == trigger.KindFixedRate:
		if !d.EndAt.IsZero() {
			to = min(to, TimeOf(d.EndAt))
		}
		if n := to.Sub(from) / d.Period; n > 0 {
			m = stretch{Span{from.Add(d.Period), from.Add(n * d.Period)}, int(n)}
		}
	case d.Kind != trigger.KindCron || from.UnixNano()/1e9 == to.UnixNano()/1e9:
		// Cron has whole seconds only, so most runs end too soon to need a search.
	case CallsUser(d):
		m = s.walkCalendar(t, from, to)
	default:
		m = walk(t, from, to)
	}
	return m
}

func (s *Step) walkCalendar(t trigger.Trigger, from, to Time) stretch {
	m, err := contain(func() stretch { return walk(t, from, to) })
	if err != nil {
		s.fail(err)
	}
	return m
}

func walk(cron trigger.Trigger, from, to Time) (m stretch) {
	for at, end := from.In(time.UTC), to.In(time.UTC); m.count < maxCounted; m.count++ {
		next, ok := cron.Next(trigger.Context{Now: at})
		if !ok || next.After(end) {
			return m
		}
		if at, m.Last = next, TimeOf(next); m.count == 0 {
			m.First = m.Last
		}
	}
	m.Last = to // the rest goes uncounted, but goes
	return m
}
