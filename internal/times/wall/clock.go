package wall

import (
	"math"
	"time"
)

// maxShift exceeds the difference between any two offsets of one zone.
const maxShift = 2 * Day

// A Clock says at which instants a pattern fires. It searches one span of constant UTC offset at a time.
type Clock struct {
	Zone *time.Location
	// Fixed makes a skipped time fire after the gap, and a repeated one once. Otherwise
	// a time fires whenever the clock shows it.
	Fixed bool
}

// Next returns the first instant at or after from, in Unix seconds, at which p fires. It reports
// false if p has run out, or daylight saving skips every match within the Horizon.
func (c Clock) Next(p Pattern, from int64) (int64, bool) {
	for limit := from + Horizon; from < limit; {
		var found bool
		if c.Fixed {
			from, found = c.seekFixed(p, from)
		} else {
			from, found = c.seekClock(p, from)
		}
		if found && from < Never-maxShift {
			return from, true
		}
	}
	return 0, false
}

// seekClock returns the first instant at or after from whose wall time matches,
// or else a later instant from which to seek again.
func (c Clock) seekClock(p Pattern, from int64) (instant int64, found bool) {
	offset := OffsetAt(c.Zone, from)
	match := p.NextWall(from+offset) - offset
	if match == from {
		return from, true
	}
	end := offsetEnd(c.Zone, from)
	if match < end {
		return match, true
	}
	return resume(from, end, match), false
}

// seekFixed is seekClock for fixed times, which fire when the clock
// first reaches or passes a matching wall time.
func (c Clock) seekFixed(p Pattern, from int64) (instant int64, found bool) {
	// Walk up to from, to learn how far the clock had got before it. The start
	// that ZoneBounds reports would be quicker, but with slim zone data it can
	// lie before the last listed transition.
	start := from - maxShift
	unseen := int64(math.MinInt64) // the first wall time that the clock has not reached
	offset, end := OffsetAt(c.Zone, start), offsetEnd(c.Zone, start)
	for end <= from {
		unseen = max(unseen, end+offset)
		start = end
		offset, end = OffsetAt(c.Zone, start), offsetEnd(c.Zone, start)
	}
	if start < from {
		unseen = max(unseen, from+offset)
	}
	match := max(p.NextWall(unseen)-offset, from)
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

// OffsetAt returns how many seconds a zone is ahead of UTC at an instant.
func OffsetAt(loc *time.Location, instant int64) int64 {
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
		return max(end.Unix()+Day, instant+1)
	}
	return end.Unix()
}

// Reached returns the instant, in Unix seconds, at which a zone's clock first reaches or passes
// a wall time. time.Date makes no promise about either kind of transition.
func Reached(zone *time.Location, wall int64) int64 {
	before, after := OffsetAt(zone, wall-Day), OffsetAt(zone, wall+Day)
	for _, offset := range []int64{before, after} {
		if OffsetAt(zone, wall-offset) == offset {
			return wall - offset
		}
	}
	return offsetEnd(zone, wall-after)
}

// SameZone reports whether two zones keep the same time from 1970 to 2100, as
// UTC and Etc/UTC do, or Asia/Kolkata and Asia/Calcutta.
func SameZone(a, b *time.Location) bool {
	const year2100 = 4102444800
	for t := int64(0); a != b && t < year2100; t = min(offsetEnd(a, t), offsetEnd(b, t)) {
		if OffsetAt(a, t) != OffsetAt(b, t) {
			return false
		}
	}
	return true
}
