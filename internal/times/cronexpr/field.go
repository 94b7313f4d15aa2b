package cronexpr

import (
	"fmt"
	"math"
	"strings"
	"time"
)

type field uint8

const (
	secondField field = iota
	minuteField
	hourField
	dayField
	monthField
	weekdayField
	yearField
)

// sunday is the higher of Sunday's two numbers, and the one that its name has in Spring.
const sunday = 7

func (f field) String() string {
	return [...]string{"second", "minute", "hour", "day of month", "month", "weekday", "year"}[f]
}

func (f field) bounds() (low, high int) {
	switch f {
	case hourField:
		return 0, 23
	case dayField:
		return 1, 31
	case monthField:
		return 1, 12
	case weekdayField:
		return 0, sunday
	case yearField:
		return 1970, 2199
	default:
		return 0, 59
	}
}

// parseField adds a comma-separated list of terms to the sets of one field.
func (s *Schedule) parseField(f field, list string) error {
	var set uint64
	for rest, more := list, true; more; {
		var term string
		term, rest, more = cut(rest, ',')
		var values uint64
		var err error
		switch {
		case term == "":
			err = f.emptyItem(list)
		case f.isRelative(term):
			err = s.parseRelative(f, term)
		case term == "?" && (f == dayField || f == weekdayField) && (list == "?" || f.isRelative(list)):
			// Spring takes ? in a list only beside L, W or #.
			values, err = f.parseRange("*", s.syntax)
		default:
			values, err = f.parseRange(term, s.syntax)
		}
		if err != nil {
			return err
		}
		set |= values
	}
	s.add(f, set)
	return nil
}

// add stores the plain values of a field.
func (s *Schedule) add(f field, set uint64) {
	switch f {
	case secondField:
		s.seconds = set
	case minuteField:
		s.minutes = set
	case hourField:
		s.hours = uint32(set)
	case dayField:
		s.days = uint32(set)
	case monthField:
		s.months = uint16(set)
	case weekdayField:
		s.weekdays |= (set | set>>sunday) & oneWeek * everyWeek
	case yearField: // Years do not fit a set.
	}
}

// parseRange returns the set of a term: *, a or a-b, with an optional /step.
func (f field) parseRange(term string, d syntax) (uint64, error) {
	span, stepText, stepped := cut(term, '/')
	low, high := f.bounds()
	if f == weekdayField {
		// An open-ended step runs Monday to Sunday in Spring, Sunday to Saturday in crontab.
		if d == crontab {
			high--
		} else {
			low++
		}
	}
	if span != "*" {
		first, last, ranged, err := f.parseSpan(span, term, d)
		if err != nil {
			return 0, err
		}
		if low = first; ranged || !stepped {
			high = last
		}
	}
	if !stepped {
		return uint64(2)<<high - uint64(1)<<low, nil
	}
	step, ok := f.number(stepText)
	if !ok || step == 0 {
		return 0, fmt.Errorf("%s %q needs a whole number from 1 after the slash, as in */2", f, term)
	}
	var set uint64
	for n := low; n <= high; n += min(step, 64) {
		set |= 1 << n
	}
	return set, nil
}

// parseSpan reads a or a-b.
func (f field) parseSpan(span, term string, d syntax) (first, last int, ranged bool, err error) {
	firstText, lastText, ranged := cut(span, '-')
	if first, err = f.value(firstText, term); err != nil {
		return 0, 0, false, err
	}
	last = first
	if ranged {
		if last, err = f.value(lastText, term); err != nil {
			return 0, 0, false, err
		}
	}
	if f == weekdayField {
		var ok bool
		if first, last, ok = placeSunday(first, last, firstText, lastText, d); !ok {
			return 0, 0, false, fmt.Errorf("weekday %s is every day to Spring and one day to crontab; write * or SUN", span)
		}
	}
	if first > last {
		return 0, 0, false, f.backwards(term, first, last)
	}
	return first, last, ranged, nil
}

// placeSunday decides whether a Sunday in a span of weekdays is 0 or 7, and
// refuses a span from Sunday to Sunday, on which the dialects disagree.
// lastText is empty for a single day.
func placeSunday(first, last int, firstText, lastText string, d syntax) (from, to int, ok bool) {
	switch {
	case lastText == "" && d == crontab:
		return first % sunday, last % sunday, true
	case lastText == "":
		return first, last, true
	case last != sunday || first%sunday != 0:
		return first % sunday, last, true
	case d != crontab:
		return first, last, first == 0
	}
	// To crontab the name is 0 and the digit is 7: SUN-7 is a week, 0-SUN and 7-7 a day.
	switch firstNamed, lastNamed := !isDigit(firstText[0]), !isDigit(lastText[0]); {
	case lastNamed:
		return 0, 0, first == 0
	case firstNamed:
		return 0, last, true
	}
	return first, last, true
}

// value reads one number or name of a term, and checks its bounds.
func (f field) value(text, term string) (int, error) {
	n, ok := f.number(text)
	if !ok {
		return 0, f.malformed(term)
	}
	if low, high := f.bounds(); n < low || n > high {
		return 0, fmt.Errorf("%s %s is outside %d-%d", f, text, low, high)
	}
	return n, nil
}

// number reads a name, or digits after an optional plus sign as Java does.
// It saturates instead of overflowing.
func (f field) number(text string) (int, bool) {
	text = strings.TrimPrefix(text, "+")
	var n int64
	for i := range len(text) {
		if !isDigit(text[i]) {
			return f.named(text)
		}
		n = min(n*10+int64(text[i]-'0'), math.MaxInt32)
	}
	return int(n), text != ""
}

// named reads the English name of a month or weekday, whole or as three letters.
func (f field) named(text string) (int, bool) {
	if f != monthField && f != weekdayField {
		return 0, false
	}
	_, high := f.bounds()
	for n := 1; n <= high; n++ {
		name := f.name(n)
		if name[0] != text[0]&^('a'-'A') {
			continue
		}
		if len(text) == 3 {
			name = name[:3]
		}
		if strings.EqualFold(text, name) {
			return n, true
		}
	}
	return 0, false
}

func (f field) name(n int) string {
	if f == monthField {
		return time.Month(n).String()
	}
	return time.Weekday(n % 7).String()
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cut is strings.Cut for a text of a few bytes, where a plain loop is quicker.
func cut(text string, sep byte) (before, after string, found bool) {
	for i := range len(text) {
		if text[i] == sep {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

// hasAny is strings.ContainsAny for a text of a few bytes.
func hasAny(text, chars string) bool {
	for i := range len(text) {
		for j := range len(chars) {
			if text[i] == chars[j] {
				return true
			}
		}
	}
	return false
}
