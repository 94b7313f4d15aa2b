package rrule

import (
	"slices"

	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/workday"
)

// This file has what works on a schedule's wall times: a calendar, which moves an occurrence
// and keeps its time of day, and the search for occurrences that are close together.

// NextWall gives the wall time of the first occurrence at or after from, as it is written:
// before daylight saving or a calendar moves it.
func (s *Schedule) NextWall(from int64) int64 {
	next := s.nextWallOfRule(from)
	// A clock that is set back shows earlier times after it has reached from.
	i, _ := slices.BinarySearch(s.added, wall.Reached(s.clock.Zone, from))
	for _, t := range s.added[i:] {
		if added := wall.Of(s.instant(t)); added >= from {
			return min(next, added)
		}
	}
	return next
}

func (s *Schedule) nextWallOfRule(from int64) int64 {
	for from = max(from, s.firstWall); s.pattern != nil; {
		next := s.pattern.NextWall(from)
		if next >= wall.Never {
			break
		}
		date, _ := wall.Split(next)
		switch t := wall.Reached(s.clock.Zone, next); {
		case t > s.last:
			return wall.Never
		case has(s.excludedDates, date):
			from = (date + 1) * wall.Day
		case has(s.excluded, t):
			from = next + 1
		default:
			return next
		}
	}
	return wall.Never
}

// NextDate is the wall.Dates on which the schedule has an occurrence, before a calendar moves any.
func (s *Schedule) NextDate(from int64) (int64, bool) {
	next := s.NextWall(from * wall.Day)
	date, _ := wall.Split(next)
	return date, next < wall.Never
}

// On returns the schedule as mover, whose Dates are NextDate, moves it. Daylight saving applies
// on the dates on which it then fires.
func (s *Schedule) On(mover *workday.Mover) *Schedule {
	moved := *s
	moved.moved = &movedPattern{s, mover}
	return &moved
}

type movedPattern struct {
	schedule *Schedule
	mover    *workday.Mover
}

// NextWall implements wall.Pattern. The dates that land together may each have other times of day.
func (m *movedPattern) NextWall(from int64) int64 {
	date, clock := wall.Split(from)
	for {
		landing, ok := m.mover.Next(date)
		if !ok {
			return wall.Never
		}
		if landing > date {
			clock = 0
		}
		earliest := int64(wall.Day)
		for source := range m.mover.Sources(landing) {
			midnight := source * wall.Day
			earliest = min(earliest, m.schedule.NextWall(midnight+clock)-midnight)
		}
		if earliest < wall.Day {
			return landing*wall.Day + earliest
		}
		date, clock = landing+1, 0
	}
}

// Closer finds two occurrences that are less than gap seconds apart, and no later than the wall
// time end. It judges the rule as if it had no EXDATE, and leaves a calendar out.
func (s *Schedule) Closer(gap, end int64) (wall.Pair, bool) {
	if p := s.pattern; p != nil {
		// Only BYSETPOS in periods of several days makes two days that begin alike go on differently.
		alike := p.positions == nil || p.freq <= daily
		if pair, found := wall.Closer(p, s.firstWall, min(end, wall.Of(s.instant(s.last))), gap, alike); found {
			return pair, true
		}
	}
	for _, t := range s.added {
		added := wall.Of(s.instant(t))
		before, after := s.NextWall(added-gap+1), s.NextWall(added+1)
		if before < added && added <= end {
			return wall.Pair{before, added}, true
		}
		if after < added+gap && after <= end {
			return wall.Pair{added, after}, true
		}
	}
	return wall.Pair{}, false
}
