package wall

import (
	"time"

	"github.com/springtime/springtime/internal/times/words"
)

// A Trigger is one that follows a Clock, and so can explain its occurrences.
type Trigger interface {
	// Moved says how a change of the clock affected an occurrence, or "" if none did.
	Moved(occurrence time.Time) string
}

// Moved says how a change of the clock affected a time at which p fires.
// It returns "" if none did.
func (c Clock) Moved(p Pattern, t time.Time) string {
	instant := t.Unix()
	offset := OffsetAt(c.Zone, instant)
	wall := instant + offset
	if before := OffsetAt(c.Zone, instant-1); c.Fixed && before < offset {
		if skipped := p.NextWall(instant + before); skipped < wall {
			note := "moved from "
			if p.NextWall(wall) == wall {
				note = "also stands for "
			}
			return note + wallText(skipped, wall) + ", which the clock skips"
		}
	}
	for start := instant - maxShift; start < instant+maxShift; start = offsetEnd(c.Zone, start) {
		other := OffsetAt(c.Zone, start)
		twin := wall - other
		switch {
		case twin == instant || OffsetAt(c.Zone, twin) != other:
		case twin < instant:
			return "repeat: the clock shows " + wallText(wall, wall) + " for the second time"
		case c.Fixed:
			return "first of two: the clock repeats " + wallText(wall, wall) + ", and only this one fires"
		default:
			return "first of two: the clock repeats " + wallText(wall, wall) + ", and both fire"
		}
	}
	return ""
}

// wallText formats a wall time, with its date if that is not the date of beside.
func wallText(wall, beside int64) string {
	t := time.Unix(wall, 0).UTC()
	text := words.Clock(t.Hour(), t.Minute(), t.Second())
	if t.Day() != time.Unix(beside, 0).UTC().Day() {
		return text + t.Format(" on 2 January")
	}
	return text
}
