package trigger

import (
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/internal/times/workday"
)

const (
	// recentPast, 2025-01-01, is where the check of a schedule without a start begins, since this package reads no clock.
	recentPast = 1735689600
	// movedSamples is how many occurrences are checked as a calendar moves them, which is slower to ask.
	movedSamples = 1000
)

// MinInterval refuses a schedule that has two occurrences closer together than d: a cron
// expression, a rule, a fixed rate or a fixed delay. It is a check when the trigger is made, and
// no part of its [Description].
//
// Distances are read off the wall clock, so a daily time passes 24 hours although daylight
// saving makes one day shorter. The check covers 40 years of occurrences, and every RDATE.
func MinInterval(d time.Duration) Option {
	return func(s settings) settings { s.given |= optMinInterval; s.minInterval = d; return s }
}

// checkPeriod applies MinInterval to a fixed rate or delay.
func (s *settings) checkPeriod(period time.Duration) error {
	if period < s.minInterval {
		return fmt.Errorf("it runs every %s, and runs must be at least %s apart; make it less frequent", words.Span(period), words.Span(s.minInterval))
	}
	return nil
}

// checkGaps applies MinInterval to a trigger on the wall clock. closer searches its times as
// they are before a calendar moves them, for two that are under gap seconds apart, up to the wall time end.
func (s *settings) checkGaps(t Trigger, zone *time.Location, closer func(gap, end int64) (wall.Pair, bool)) error {
	if s.minInterval <= time.Second { // occurrences are whole seconds
		return nil
	}
	gap, end := int64((s.minInterval-1)/time.Second)+1, int64(wall.Never-1)
	if !s.endAt.IsZero() {
		end = wall.Of(s.endAt.In(zone))
	}
	pair, found := closer(gap, end)
	if !found && s.calendar != nil && (s.roll != RollSkip || s.offset != 0) {
		pair, found = s.closerOnceMoved(t, gap)
	}
	if !found {
		return nil
	}
	first, second := time.Unix(pair[0], 0).UTC(), time.Unix(pair[1], 0).UTC()
	when := words.Clock(first.Clock()) + " and " + words.Clock(second.Clock())
	if wall.DateOf(first) != wall.DateOf(second) {
		when = words.Clock(first.Clock()) + first.Format(" on 2 January and ") + words.Clock(second.Clock()) + second.Format(" on 2 January")
	}
	return fmt.Errorf("it runs at %s, which are %s apart, and runs must be at least %s apart; make it less frequent",
		when, words.Span(second.Sub(first)), words.Span(s.minInterval))
}

// closerOnceMoved looks for occurrences that the calendar brings together.
func (s *settings) closerOnceMoved(t Trigger, gap int64) (pair wall.Pair, found bool) {
	defer func() {
		// The calendar's data may end before the samples do. The scheduler reports that when it matters.
		if p := recover(); p != nil {
			if _, ranOut := p.(*workday.Error); !ranOut {
				panic(p)
			}
		}
	}()
	from := time.Unix(recentPast, 0)
	if !s.startAt.IsZero() {
		from = s.startAt.Add(-time.Second)
	}
	previous, ok := t.Next(Context{Now: from})
	for i := 0; ok && i < movedSamples; i++ {
		var next time.Time
		next, ok = t.Next(Context{Now: previous})
		// Both measures must be short, or a change of the clock would count as closeness.
		if ok && wall.Of(next)-wall.Of(previous) < gap && next.Unix()-previous.Unix() < gap {
			return wall.Pair{wall.Of(previous), wall.Of(next)}, true
		}
		previous = next
	}
	return wall.Pair{}, false
}
