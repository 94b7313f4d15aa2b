// Package instant reads a date or a time as people write it.
package instant

import (
	"errors"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// Parse gives the first and the last instant that text stands for. They differ only
// for a bare date, which is that whole day. Text with no offset is read in zone: a time
// that the clock repeats is its first, and one that it skips is the end of the gap.
// The error does not repeat the text.
func Parse(text string, zone *time.Location) (first, last time.Time, err error) {
	tidy := strings.Join(strings.Fields(strings.ToUpper(text)), " ")
	// The first blank stands for the T, and a second may precede the offset.
	tidy = strings.ReplaceAll(strings.Replace(tidy, " ", "T", 1), " ", "")
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, offset := range []string{"", "Z07:00", "Z0700"} {
			t, err := time.ParseInLocation("2006-1-2"+clock+offset, tidy, time.UTC)
			if err != nil {
				continue
			}
			first, last = t, t.AddDate(0, 0, 1)
			if offset == "" {
				first, last = reached(first, zone), reached(last, zone)
			}
			if clock != "" {
				return first, first, nil
			}
			return first, last.Add(-1), nil
		}
	}
	return first, last, errors.New("not a time; write 2027-03-27, '2027-03-27 14:30' or 2027-03-27T14:30:00+01:00")
}

// Skipped reports whether text names a time that zone's clock skips, and gives that wall time.
func Skipped(text string, zone *time.Location) (written int64, skipped bool) {
	inUTC, _, err := Parse(text, time.UTC)
	// Text with an offset of its own is the same instant in every zone.
	elsewhere, _, _ := Parse(text, time.FixedZone("", 1))
	return inUTC.Unix(), err == nil && !inUTC.Equal(elsewhere) && wall.Of(reached(inUTC, zone)) != inUTC.Unix()
}

// reached gives the instant at which zone's clock first reaches or passes what written shows in UTC.
func reached(written time.Time, zone *time.Location) time.Time {
	t := time.Unix(wall.Reached(zone, written.Unix()), 0).In(zone)
	if wall.Of(t) != written.Unix() {
		return t
	}
	return t.Add(time.Duration(written.Nanosecond()))
}

// Format writes an instant so that Parse reads it back in zone: as a bare date if it
// is the first of its day there or, with end set, the last.
func Format(t time.Time, zone *time.Location, end bool) string {
	t = t.In(zone)
	date := t.Format(time.DateOnly)
	if first, last, _ := Parse(date, zone); end && t.Equal(last) || !end && t.Equal(first) {
		return date
	}
	return t.Format(time.RFC3339Nano)
}

// FormatWall is Format without the offset, so that the time of day stays if the text is read
// in another zone. A time that the clock shows for the second time keeps its offset.
func FormatWall(t time.Time, zone *time.Location) string {
	text := t.In(zone).Format(time.DateTime)
	if first, _, _ := Parse(text, zone); !first.Equal(t) {
		return Format(t, zone, false)
	}
	return strings.TrimSuffix(strings.TrimSuffix(text, ":00"), " 00:00")
}
