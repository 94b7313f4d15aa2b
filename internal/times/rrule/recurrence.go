// Package rrule reads the recurrence rules of RFC 5545, with the calendar lines around
// them, and finds the instants that they name.
//
// [Parse] gives a [Recurrence], which is the text alone. With a zone and a start that makes a
// [Schedule]. The search works out which period a time falls in, so it never walks from the start.
//
// Errors are written for the person who typed the rule, and leave quoting it to the caller.
package rrule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

const (
	// MaxLength bounds the text, which may be a whole exported event.
	MaxLength = 64 << 10
	// maxDates bounds the values of RDATE and EXDATE together.
	maxDates = 1000
)

var (
	ruleSign = regexp.MustCompile(`(?im)\b(FREQ|INTERVAL|COUNT|UNTIL|BY[A-Z]+)\s*=|^\W*(BEGIN|DTSTART|RRULE|RDATE|EXRULE|EXDATE)\s*[:;]`)
	// aboutEvent matches the lines of an event that say nothing of when it recurs.
	aboutEvent = regexp.MustCompile(`^(X-.*|DTEND|DTSTAMP|DUE|DURATION|UID|SUMMARY|DESCRIPTION|LOCATION|CREATED|LAST-MODIFIED|SEQUENCE|STATUS|TRANSP|CLASS|CALSCALE)$`)
)

// LooksLike reports whether text is meant as a rule, and not as a cron expression.
func LooksLike(text string) bool { return ruleSign.MatchString(text[:min(len(text), MaxLength)]) }

// A Recurrence is a rule with the dates that are added to it and taken from it. It is immutable.
type Recurrence struct {
	start           *stamp // nil without DTSTART
	rule            *rule  // nil if there are only added dates
	added, excluded []stamp
}

// Parse reads a bare rule, a calendar's lines, or an exported event.
func Parse(text string) (*Recurrence, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the text is %d bytes long; the limit is %d", len(text), MaxLength)
	}
	lines, err := eventLines(text)
	if err != nil {
		return nil, err
	}
	r := &Recurrence{}
	for _, l := range lines {
		if err := r.read(l); err != nil {
			return nil, err
		}
	}
	if r.rule == nil && r.added == nil {
		return nil, errors.New("there is no rule; write one such as FREQ=WEEKLY;BYDAY=MO")
	}
	return r, nil
}

func (r *Recurrence) read(l line) (err error) {
	switch {
	case l.name == "RRULE":
		return r.readRule(l.value)
	case l.name == "DTSTART":
		return r.readStart(l)
	case l.name == "RDATE":
		r.added, err = r.appendDates(r.added, l)
	case l.name == "EXDATE":
		r.excluded, err = r.appendDates(r.excluded, l)
	case l.name == "EXRULE":
		return errors.New("EXRULE is not supported; narrow the RRULE, or list the dates in EXDATE")
	case l.name == "CALSCALE" && !strings.EqualFold(l.value, "GREGORIAN"):
		return fmt.Errorf("CALSCALE %.40q is not supported; only the Gregorian calendar is", l.value)
	case l.name == "STATUS" && strings.EqualFold(l.value, "CANCELLED"):
		return errors.New("the event has STATUS:CANCELLED; remove that line if it should take place")
	case !l.enclosed && !aboutEvent.MatchString(l.name):
		return fmt.Errorf("the line %.40q is unknown; use DTSTART, RRULE, RDATE or EXDATE", l.name)
	}
	return err
}

func (r *Recurrence) readRule(text string) error {
	parts, err := splitParts(text)
	if err != nil {
		return err
	}
	// Early versions of rrule.js wrote the start and its zone among the rule's parts.
	if start, ok := parts["DTSTART"]; ok {
		if err := r.readStart(line{name: "DTSTART", zone: parts["TZID"], value: start}); err != nil {
			return err
		}
		delete(parts, "DTSTART")
		delete(parts, "TZID")
		if len(parts) == 0 {
			return nil
		}
	}
	if r.rule != nil {
		return errors.New("a second RRULE is not supported; make a schedule for each")
	}
	r.rule, err = parseRule(parts)
	return err
}

func (r *Recurrence) readStart(l line) error {
	if r.start != nil {
		return errors.New("DTSTART is given twice; remove one")
	}
	stamps, err := l.stamps()
	if err != nil {
		return err
	}
	if len(stamps) != 1 {
		return fmt.Errorf("DTSTART has %d values; give one, such as 20270112T090000", len(stamps))
	}
	r.start = &stamps[0]
	return nil
}

func (r *Recurrence) appendDates(list []stamp, l line) ([]stamp, error) {
	stamps, err := l.stamps()
	if len(r.added)+len(r.excluded)+len(stamps) > maxDates {
		return nil, fmt.Errorf("RDATE and EXDATE have more than the limit of %d dates; remove those that have passed", maxDates)
	}
	return append(list, stamps...), err
}

// HasStart reports whether the text has a DTSTART.
func (r *Recurrence) HasStart() bool { return r.start != nil }

// WithStart returns the text of a recurrence that has no start, with one at a wall time.
func (r *Recurrence) WithStart(start int64) string {
	return "DTSTART:" + stamp{wall: start}.text(time.UTC) + "\n" + r.text(time.UTC)
}

// Zone returns the zone of DTSTART, or nil if it names none.
func (r *Recurrence) Zone() *time.Location {
	if r.start == nil {
		return nil
	}
	return r.start.zone
}

// text writes the recurrence in one form for all its spellings. It leaves out the start, which
// is kept as an instant, unless the clock skips it: no instant then tells its time of day.
func (r *Recurrence) text(zone *time.Location) string {
	var lines []string
	if r.start != nil && wall.Of(r.start.in(zone)) != r.start.wall {
		lines = append(lines, "DTSTART:"+stamp{wall: r.start.wall}.text(zone))
	}
	if r.rule != nil {
		lines = append(lines, "RRULE:"+r.rule.text(zone))
	}
	lines = slices.Concat(lines, dateLines("RDATE", r.added, zone), dateLines("EXDATE", r.excluded, zone))
	if len(lines) == 1 {
		return strings.TrimPrefix(lines[0], "RRULE:")
	}
	return strings.Join(lines, "\n")
}

// dateLines writes a line for the whole days among stamps, and one for the times.
func dateLines(name string, stamps []stamp, zone *time.Location) (lines []string) {
	for _, wholeDay := range []bool{true, false} {
		var values []string
		for _, s := range stamps {
			if s.wholeDay == wholeDay {
				values = append(values, s.text(zone))
			}
		}
		slices.Sort(values)
		list := strings.Join(slices.Compact(values), ",")
		switch {
		case list == "":
		case wholeDay:
			lines = append(lines, name+";VALUE=DATE:"+list)
		default:
			lines = append(lines, name+":"+list)
		}
	}
	return lines
}
