package cronexpr

import "time"

// Moved says how a change of the clock affected a time that Next returned.
// It returns "" if none did.
func (s *Schedule) Moved(t time.Time) string {
	if s.Every() != 0 {
		return ""
	}
	instant := t.Unix()
	offset := offsetAt(s.loc, instant)
	wall := instant + offset
	if before := offsetAt(s.loc, instant-1); s.fixedTime && before < offset {
		if skipped := s.nextWall(instant + before); skipped < wall {
			note := "moved from "
			if s.nextWall(wall) == wall {
				note = "also stands for "
			}
			return note + wallText(skipped, wall) + ", which the clock skips"
		}
	}
	for start := instant - maxShift; start < instant+maxShift; start = offsetEnd(s.loc, start) {
		other := offsetAt(s.loc, start)
		twin := wall - other
		switch {
		case twin == instant || offsetAt(s.loc, twin) != other:
		case twin < instant:
			return "repeat: the clock shows " + wallText(wall, wall) + " for the second time"
		case s.fixedTime:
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
	text := clockText(t.Hour(), t.Minute(), t.Second())
	if t.Day() != time.Unix(beside, 0).UTC().Day() {
		return text + t.Format(" on 2 January")
	}
	return text
}
