package cronexpr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// saturday is Quartz's highest weekday. Its Sunday is 1.
const saturday = 7

// parseSeven reads seven fields for which no dialect was named. Only Quartz has a
// year, but whoever added one to Spring's six would count weekdays Spring's way.
func (s *Schedule) parseSeven(text string) error {
	weekdays := strings.Fields(text)[weekdayField]
	if err := s.parseQuartz(text); err != nil {
		return err
	}
	for term := range strings.SplitSeq(weekdays, ",") {
		if day, _, _ := cut(term, '#'); hasAny(day, "0123456789") {
			return advise("seven fields are Quartz's, where weekday 1 is Sunday and not Monday", "write weekdays as names",
				fmt.Sprintf("set dialect to quartz to read weekday %q that way, or write weekdays as names", weekdays))
		}
	}
	return nil
}

func (s *Schedule) parseQuartz(text string) error {
	fields := strings.Fields(text)
	if len(fields) != 6 && len(fields) != 7 || strings.Contains(text, " #") || strings.Contains(text, ", ") {
		return fieldCountError(text, sixOrSeven)
	}
	s.syntax = quartz
	if err := s.parseQuartzFields(fields); err != nil {
		return cmp.Or(bareEventBridge(fields), err)
	}
	return nil
}

// parseQuartzFields reads six fields from the second on, and perhaps a year.
func (s *Schedule) parseQuartzFields(fields []string) error {
	for f, list := range fields {
		if err := s.parseQuartzField(field(f), list); err != nil {
			return err
		}
	}
	// Quartz wants a ? in one of the two. A * there can only mean the same.
	if day, weekday := fields[dayField], fields[weekdayField]; day != "?" && day != "*" && weekday != "?" && weekday != "*" {
		return fmt.Errorf("%s takes a day of month (%s) or a weekday (%s), not both; write ? for one", s.Dialect(), day, weekday)
	}
	if err := s.finish((*[6]string)(fields)); err != nil {
		return err
	}
	if _, ok := s.NextDate(0); !ok {
		return advise("year "+fields[yearField]+" has no such date", "correct it", `correct it, or write "-" to disable the task`)
	}
	return nil
}

func (s *Schedule) parseQuartzField(f field, list string) error {
	switch {
	case f == yearField && list == "*":
		return nil
	case list == "?" && (f == dayField || f == weekdayField):
		list = "*"
	case f == weekdayField && strings.EqualFold(list, "L"):
		list = "SAT"
	}
	var values []int
	for term := range strings.SplitSeq(list, ",") {
		var more []int
		var err error
		switch {
		case term == "":
			err = f.emptyItem(list)
		case !f.isRelative(term):
			more, err = f.quartzRange(term)
		case f == dayField:
			err = s.parseQuartzDay(term)
		default:
			err = s.parseRelativeWeekday(term)
		}
		if err != nil {
			return err
		}
		values = append(values, more...)
	}
	if f == yearField {
		slices.Sort(values)
		s.needRare().years = slices.Clone(slices.Compact(values))
		return nil
	}
	var set uint64
	for _, n := range values {
		set |= 1 << n
	}
	if f == weekdayField {
		set >>= 1
	}
	s.add(f, set)
	return nil
}

// parseQuartzDay adds L-0 and L-3W to the relative days that Spring knows.
func (s *Schedule) parseQuartzDay(term string) error {
	rest, fromEnd := strings.CutPrefix(strings.ToUpper(term), "L-")
	digits, nearest := strings.CutSuffix(rest, "W")
	switch back, ok := dayField.number(digits); {
	case fromEnd && ok && back == 0:
		return s.parseRelativeDay("L" + rest[len(digits):])
	case fromEnd && ok && nearest && back < 31:
		s.needRare().nearestFromEnd |= 1 << (31 - back)
		return nil
	}
	return s.parseRelativeDay(term)
}

// quartzRange lists the values of *, a or a-b, with an optional /step.
func (f field) quartzRange(term string) ([]int, error) {
	span, stepText, stepped := cut(term, '/')
	low, high := f.bounds()
	if f == weekdayField {
		low = 1
	}
	step, ok := f.number(stepText)
	if stepped && !ok {
		return nil, fmt.Errorf("%s %q needs a whole number after the slash, as in */2", f, term)
	}
	if span == "*" || span == "" {
		return wrap(low, high, max(step, 1), low, high), nil
	}
	firstText, lastText, ranged := cut(span, '-')
	first, err := f.quartzValue(firstText, term)
	last := high
	if ranged && err == nil {
		last, err = f.quartzValue(lastText, term)
	}
	switch {
	case err != nil:
		return nil, err
	case step > 1 && isName(firstText):
		return nil, fmt.Errorf("%s %q has a step after a name, which Quartz ignores; write %s to run as Quartz did, or list the names", f, term, span)
	case step == 1 && !ranged && isName(firstText), step == 0 && (stepped || !ranged):
		// Quartz takes 5/0 for 5, and MON/1 for MON.
		return []int{first}, nil
	case f == yearField && first > last:
		return nil, errors.New("year range " + span + " runs backwards; write the earlier year first")
	}
	return wrap(first, last, max(step, 1), low, high), nil
}

// quartzValue is value with Quartz's numbers for weekdays.
func (f field) quartzValue(text, term string) (int, error) {
	n, ok := f.number(text)
	switch {
	case f != weekdayField || !ok:
		return f.value(text, term)
	case isName(text):
		return n%sunday + 1, nil
	case n < 1 || n > saturday:
		return 0, fmt.Errorf("weekday %s is outside 1-7, which are Sunday to Saturday here; write a name such as SUN", text)
	}
	return n, nil
}

func isName(text string) bool { return text != "" && text[0] >= 'A' }

// wrap counts from first to last in steps, going round from high to low if it must.
func wrap(first, last, step, low, high int) []int {
	size := high - low + 1
	if last < first {
		last += size
	}
	var values []int
	for n := first; n <= last; n += min(step, size) {
		values = append(values, low+(n-low)%size)
	}
	return values
}
