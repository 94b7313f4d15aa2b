package cronexpr

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// NextDate is the wall.Dates on which the schedule fires.
func (s *Schedule) NextDate(from int64) (int64, bool) {
	if s.rare != nil && s.rare.dates != nil {
		return s.rare.dates(from)
	}
	for {
		date := int64(s.nextDay(uint64(from+epochDays))) - epochDays
		if !s.HasYears() {
			return date, true
		}
		year, _, _ := wall.Civil(date)
		i, found := slices.BinarySearch(s.rare.years, year)
		if found || i == len(s.rare.years) {
			return date, found
		}
		from = wall.Date(s.rare.years[i], time.January, 1)
	}
}

// nextRareDay is nextDay by NextDate. If there is none, it gives a day past wall.Never.
func (s *Schedule) nextRareDay(day uint64) uint64 {
	date, ok := s.NextDate(int64(day) - epochDays)
	if !ok {
		date = wall.Never/secondsPerDay + 1
	}
	return uint64(date + epochDays)
}

// On returns a schedule with the same times of day on other dates. Daylight saving
// applies to it as to any schedule, on the dates on which it fires.
func (s *Schedule) On(dates wall.Dates) *Schedule {
	moved := *s
	moved.rare, moved.weekly, moved.minutely = &rare{dates: dates}, 0, false
	return &moved
}

// HasYears reports whether the expression names years, and so comes to an end.
func (s *Schedule) HasYears() bool { return s.rare != nil && s.rare.years != nil }

// MatchesAs reports whether two readings of one expression match the same wall times.
func (s *Schedule) MatchesAs(other *Schedule) bool {
	if s.Every() != 0 || other.Every() != 0 {
		return s.Every() == other.Every()
	}
	if s.seconds != other.seconds || s.minutes != other.minutes || s.hours != other.hours || s.months != other.months {
		return false
	}
	// A month's dates depend only on its length and its first weekday.
	for length := uint32(28); length <= 31; length++ {
		for weekday := range uint32(7) {
			if s.dates(length, weekday) != other.dates(length, weekday) {
				return false
			}
		}
	}
	return true
}
