package cronexpr

import (
	"math"
	"time"
)

const (
	// maxShift exceeds the difference between any two offsets of one zone.
	maxShift = 2 * secondsPerDay

	// horizon ends the search for an expression whose every wall time is skipped.
	horizon = daysPerEra * secondsPerDay

	// wholeMinutes is 1973, since when every zone's offset is in whole minutes.
	wholeMinutes = 94694400

	// maxInstant, a billion years from 1970, keeps the arithmetic from overflowing.
	maxInstant = 1 << 55

	// never is a wall time past which a match means that there is none.
	never = 2 * maxInstant
)

// Next returns the first fire time later than after, in the schedule's zone.
// It reports false if the dates have run out, daylight saving skips every match
// in the next 400 years, or after is more than a billion years from now.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	from := after.Unix()
	if from < -maxInstant || from > maxInstant {
		return time.Time{}, false
	}
	from++
	switch {
	case s.rare != nil:
		if period := s.rare.period; period != 0 {
			return after.Add(period).In(s.loc), true
		}
	case s.minutely && from >= wholeMinutes:
		// The zone cannot matter, so rotate the seconds to start at this one.
		second := uint64(from) % 60
		wait := lowest(s.seconds>>second | s.seconds<<(60-second))
		return time.Unix(from+int64(wait), 0).In(s.loc), true
	case s.loc == time.UTC:
		return time.Unix(s.nextWall(from), 0).UTC(), true
	}
	for limit := from + horizon; from < limit; {
		var found bool
		if s.fixedTime {
			from, found = s.seekFixed(from)
		} else {
			from, found = s.seekClock(from)
		}
		if found && from < never-maxShift {
			return time.Unix(from, 0).In(s.loc), true
		}
	}
	return time.Time{}, false
}

// seekClock returns the first instant at or after from whose wall time matches,
// or else a later instant from which to seek again.
func (s *Schedule) seekClock(from int64) (instant int64, found bool) {
	offset := offsetAt(s.loc, from)
	match := s.nextWall(from+offset) - offset
	if match == from {
		return from, true
	}
	end := offsetEnd(s.loc, from)
	if match < end {
		return match, true
	}
	return resume(from, end, match), false
}

// seekFixed is seekClock for a fixed-time expression, which fires when the clock
// first reaches or passes a matching wall time.
func (s *Schedule) seekFixed(from int64) (instant int64, found bool) {
	// Walk up to from, to learn how far the clock had got before it. The start
	// that ZoneBounds reports would be quicker, but with slim zone data it can
	// lie before the last listed transition.
	start := from - maxShift
	unseen := int64(math.MinInt64) // the first wall time that the clock has not reached
	offset, end := offsetAt(s.loc, start), offsetEnd(s.loc, start)
	for end <= from {
		unseen = max(unseen, end+offset)
		start = end
		offset, end = offsetAt(s.loc, start), offsetEnd(s.loc, start)
	}
	if start < from {
		unseen = max(unseen, from+offset)
	}
	match := max(s.nextWall(unseen)-offset, from)
	if match < end {
		return match, true
	}
	return resume(from, end, match), false
}

// resume returns where to seek again when the offset in force at from ends
// before the match. Transitions far from both cannot matter and are passed over.
func resume(from, end, match int64) int64 {
	if end-from < maxShift {
		return end
	}
	return max(end, match-maxShift)
}

func offsetAt(loc *time.Location, instant int64) int64 {
	_, offset := time.Unix(instant, 0).In(loc).Zone()
	return int64(offset)
}

// offsetEnd returns a later instant before which the offset does not change.
func offsetEnd(loc *time.Location, instant int64) int64 {
	_, end := time.Unix(instant, 0).In(loc).ZoneBounds()
	switch {
	case end.IsZero():
		return math.MaxInt64
	case end.Unix() <= instant:
		// Past a zone's listed transitions, ZoneBounds ends each year after 365
		// days, so on the last day of a leap year the end has already passed.
		return max(end.Unix()+secondsPerDay, instant+1)
	}
	return end.Unix()
}
