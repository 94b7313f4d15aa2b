package cronexpr

import (
	"fmt"
	"strings"
)

// isRelative reports whether text uses L, W or #, whose date depends on the month.
func (f field) isRelative(text string) bool {
	switch f {
	case dayField:
		return hasAny(text, "LlWw")
	case weekdayField:
		return hasAny(text, "Ll#")
	default:
		return false
	}
}

// parseRelative adds one such term. Like Spring, it accepts one that no month
// has, such as L-31 or MON#6, since another in its list may match.
func (s *Schedule) parseRelative(f field, term string) error {
	if f == dayField {
		return s.parseRelativeDay(term)
	}
	return s.parseRelativeWeekday(term)
}

func (s *Schedule) parseRelativeDay(term string) error {
	switch upper := strings.ToUpper(term); {
	case upper == "L":
		s.fromEnd |= 1 << 31
	case upper == "LW":
		s.nearest |= 1
	case strings.HasPrefix(upper, "L-"):
		back, ok := dayField.number(upper[2:])
		if !ok || back == 0 || !isDigit(upper[2]) {
			return fmt.Errorf("day of month %q needs a whole number from 1 after L-, as in L-3; the last day is L", term)
		}
		if back < 31 {
			s.fromEnd |= 1 << (31 - back)
		}
	case strings.HasSuffix(upper, "W"):
		date, err := dayField.value(upper[:len(upper)-1], term)
		if err != nil {
			return err
		}
		s.nearest |= 1 << date
	default:
		return dayField.malformed(term)
	}
	return nil
}

func (s *Schedule) parseRelativeWeekday(term string) error {
	dayText, weekText, counted := cut(term, '#')
	if !counted {
		dayText = strings.TrimSuffix(strings.ToUpper(term), "L")
	}
	day, err := weekdayField.value(dayText, term)
	if s.syntax == quartz || s.syntax == eventBridge {
		day, err = weekdayField.quartzValue(dayText, term)
		day--
	}
	if err != nil {
		return err
	}
	day %= sunday
	if !counted {
		s.weekdays |= 1 << (lastWeek + day)
		return nil
	}
	week, ok := weekdayField.number(weekText)
	if !ok || week == 0 {
		return fmt.Errorf("weekday %q needs a number in 1-5 after #, as in FRI#2; the last Friday is FRIL", term)
	}
	if week <= 5 {
		s.weekdays |= 1 << (7*(week-1) + day)
	}
	return nil
}
