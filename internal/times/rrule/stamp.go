package rrule

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/zone"
)

const (
	dateLayout = "20060102"
	timeLayout = "20060102T150405"

	// Stamps outside these years could not be written back in every zone.
	firstYear = 1000
	lastYear  = 9999
)

// A stamp is a date or a time as a calendar writes it.
type stamp struct {
	wall     int64
	wholeDay bool
	zone     *time.Location // nil if it is read in the schedule's
}

// parseStamp reads the value of the line or part name. A time without Z is in the zone given, which may be nil.
func parseStamp(name, text string, in *time.Location) (stamp, error) {
	local, utc := strings.CutSuffix(strings.ToUpper(text), "Z")
	if utc {
		in = time.UTC
	}
	// The last two had a blank between the date and the time.
	layouts := []string{
		timeLayout, dateLayout, "20060102T1504", time.DateOnly,
		"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-0215:04:05", "2006-01-0215:04",
	}
	for _, layout := range layouts {
		t, err := time.Parse(layout, local)
		switch {
		case err != nil || t.Year() < firstYear:
		case layout != dateLayout && layout != time.DateOnly:
			return stamp{wall: t.Unix(), zone: in}, nil
		default:
			return stamp{wall: t.Unix(), wholeDay: true}, nil
		}
	}
	return stamp{}, fmt.Errorf("%s %.40q is not a date or a time; write it like 20270112 or 20270112T090000, with Z at the end for UTC", name, text)
}

// stamps reads the line's list of dates or times. Of a period it takes the start.
func (l line) stamps() (stamps []stamp, err error) {
	var in *time.Location
	if l.zone != "" {
		in, err = zone.ParseTZID(l.zone)
		if err != nil {
			return nil, fmt.Errorf("TZID of %s: %w", l.name, err)
		}
	}
	for text := range strings.FieldsFuncSeq(withoutBlanks(l.value), func(r rune) bool { return r == ',' || r == ';' }) {
		if start, _, isPeriod := strings.Cut(text, "/"); isPeriod && len(start) >= len(timeLayout) {
			text = start
		}
		s, err := parseStamp(l.name, text, in)
		if err != nil {
			return nil, err
		}
		stamps = append(stamps, s)
	}
	return stamps, nil
}

// in gives the first instant that s stands for in a schedule of that zone.
func (s stamp) in(zone *time.Location) time.Time {
	return time.Unix(wall.Reached(cmp.Or(s.zone, zone), s.wall), 0).In(zone)
}

// text writes s for a schedule of that zone. A time of another zone becomes one of UTC.
func (s stamp) text(zone *time.Location) string {
	written := time.Unix(s.wall, 0).UTC()
	switch {
	case s.wholeDay:
		return written.Format(dateLayout)
	case s.zone == nil || s.zone != time.UTC && s.zone.String() == zone.String():
		return written.Format(timeLayout)
	}
	t := s.in(time.UTC)
	if t.Year() < firstYear || t.Year() > lastYear {
		t = written // so far off that the hours do not matter
	}
	return t.Format(timeLayout) + "Z"
}
