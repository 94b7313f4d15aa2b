package cronexpr

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// maxLength bounds an expression. Listing every value of every field takes 600 bytes.
const maxLength = 4096

// Parse reads an expression in the zone in. If in is nil, the zone is that of a
// CRON_TZ= or TZ= prefix, or else time.Local. With followClock, even a fixed
// time is skipped and repeated with the clock.
//
// An error names the field and the value, and leaves quoting expr to the caller.
func Parse(expr string, in *time.Location, followClock bool) (*Schedule, error) {
	if len(expr) > maxLength {
		return nil, fmt.Errorf("the expression is %d bytes long; the limit is %d", len(expr), maxLength)
	}
	text, loc, err := cutZone(collapse(expr), in)
	if err != nil {
		return nil, err
	}
	s := &Schedule{text: text, loc: loc, followClock: followClock}
	if strings.HasPrefix(text, "@") {
		err = s.parseMacro(strings.ToLower(text))
	} else {
		err = s.parseFields(text)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// collapse leaves single spaces between the fields, and copies only if it must.
func collapse(expr string) string {
	for i := range len(expr) {
		c := expr[i]
		if c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(expr)-1 || expr[i-1] == ' ') {
			return strings.Join(strings.Fields(expr), " ")
		}
	}
	return expr
}

func (s *Schedule) parseMacro(lower string) error {
	name, rest, _ := strings.Cut(lower, " ")
	var fields string
	switch name {
	case "@every":
		return s.parseEvery(rest)
	case "@yearly", "@annually":
		fields = "0 0 0 1 1 *"
	case "@monthly":
		fields = "0 0 0 1 * *"
	case "@weekly":
		fields = "0 0 0 * * 0"
	case "@daily", "@midnight":
		fields = "0 0 0 * * *"
	case "@hourly":
		fields = "0 0 * * * *"
	case "@reboot":
		return errors.New("@reboot is not a schedule; for one run at the start, use initialDelay alone, without cron")
	default:
		return fmt.Errorf("macro %q is unknown; use @yearly, @monthly, @weekly, @daily, @hourly or @every with a duration", name)
	}
	if rest != "" {
		return fmt.Errorf("%s takes nothing after it; remove %q, or write the fields out", name, rest)
	}
	s.dialect = macro
	return s.parseFields(fields)
}

func (s *Schedule) parseEvery(text string) error {
	// A blank may part 1h from 30m, or 5 from s, but "1 5s" must not become 15s.
	joined := ""
	for part := range strings.FieldsSeq(text) {
		if joined != "" && isDigit(joined[len(joined)-1]) && part[0] < 'a' {
			joined += " "
		}
		joined += part
	}
	period, err := time.ParseDuration(joined)
	switch {
	case err != nil:
		return fmt.Errorf("@every needs a duration such as 1500ms, 90s or 24h (the largest unit is h), not %q", text)
	case period <= 0:
		return fmt.Errorf("@every needs a duration above zero, not %q", text)
	}
	s.dialect, s.period = every, period
	return nil
}

func (s *Schedule) parseFields(text string) error {
	fields := [6]string{"0"}
	next := 0
	switch strings.Count(text, " ") + 1 {
	case 5:
		s.dialect, next = crontab, 1
	case 6:
	default:
		return fieldCountError(text)
	}
	for ; next < len(fields); next++ {
		fields[next], text, _ = cut(text, ' ')
	}
	for f, list := range fields {
		if err := s.parseField(field(f), list); err != nil {
			return err
		}
	}

	s.eitherDay = s.dialect == crontab && !isWild(fields[dayField]) && !isWild(fields[weekdayField])
	if s.eitherDay && (s.days == allDays || s.weekdays&allWeekdays == allWeekdays) {
		s.days, s.weekdays, s.eitherDay = allDays, allWeekdays, false
	}
	if week := s.weekdays & oneWeek; s.days == allDays && s.months == allMonths && s.weekdays == week*everyWeek {
		s.weekly = uint8(week)
	}
	s.minutely = s.weekly == oneWeek && s.hours == allHours && s.minutes == allSixty && offsetAt(s.loc, wholeMinutes)%60 == 0
	s.fixedTime = !s.followClock && s.hours != allHours &&
		!repeats(fields[secondField]) && !repeats(fields[minuteField]) && !repeats(fields[hourField])
	if !s.comes() {
		return fmt.Errorf(`no date has day of month %s, month %s and weekday %s; correct one, or write "-" to disable the task`,
			fields[dayField], fields[monthField], fields[weekdayField])
	}
	return nil
}

// isWild is cron's test for an unrestricted day field, which */2 passes too.
func isWild(list string) bool { return list[0] == '*' || list[0] == '?' }

func repeats(list string) bool { return hasAny(list, "*/") }

func fieldCountError(text string) error {
	const want = "six (second minute hour day-of-month month weekday) or five (without the second)"
	fields := strings.Fields(text)
	switch {
	case text == "":
		return errors.New("there are no fields; write " + want)
	case text == "-":
		return errors.New(`"-" disables a task and has no fire times; only a tag or the registrar takes it`)
	case strings.Contains(text, ", ") || strings.Contains(text, " ,"):
		return fmt.Errorf("there are %d fields, because a blank ends one; remove the blanks beside commas", len(fields))
	case len(fields) == 7:
		return fmt.Errorf("seven fields are Quartz's dialect, where weekday 1 is Sunday and not Monday; remove the year %q and write weekdays as names", fields[6])
	case len(fields) == 1:
		return errors.New("there is 1 field; write " + want)
	}
	return fmt.Errorf("there are %d fields; write %s", len(fields), want)
}
