package cronexpr

import (
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// wholeMinutes is 1973, since when every zone's offset is in whole minutes.
const wholeMinutes = 94694400

// Next returns the first fire time later than after, in the schedule's zone.
// It reports false if the dates have run out, daylight saving skips every match
// in the next 400 years, or after is more than a billion years from now.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	from := after.Unix()
	if from < -wall.MaxInstant || from > wall.MaxInstant {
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
		return time.Unix(s.NextWall(from), 0).UTC(), true
	}
	next, ok := s.clock().Next(s, from)
	if !ok {
		return time.Time{}, false
	}
	return time.Unix(next, 0).In(s.loc), true
}

// Moved says how a change of the clock affected a time that Next returned.
// It returns "" if none did.
func (s *Schedule) Moved(t time.Time) string {
	if s.Every() != 0 {
		return ""
	}
	return s.clock().Moved(s, t)
}

func (s *Schedule) clock() wall.Clock { return wall.Clock{Zone: s.loc, Fixed: s.fixedTime} }
