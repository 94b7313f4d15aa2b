package cronexpr

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// maxLength bounds an expression. Listing every value of every field takes 600 bytes.
const maxLength = 4096

// Parse reads an expression in the default dialect.
func Parse(expr string, in *time.Location, followClock bool) (*Schedule, error) {
	return Default.Parse(expr, in, followClock)
}

// Parse reads an expression in the zone in. If in is nil, the zone is that of a
// CRON_TZ= or TZ= prefix, or else UTC for EventBridge and time.Local for the rest.
// With followClock, even a fixed time is skipped and repeated with the clock.
//
// An error names the field and the value, and leaves quoting expr to the caller.
func (d Dialect) Parse(expr string, in *time.Location, followClock bool) (*Schedule, error) {
	if len(expr) > maxLength {
		return nil, fmt.Errorf("the expression is %d bytes long; the limit is %d", len(expr), maxLength)
	}
	text, loc, err := cutZone(Bare(collapse(expr)), in)
	if err != nil {
		return nil, err
	}
	s := &Schedule{text: text, loc: cmp.Or(loc, time.Local), followClock: followClock}
	switch {
	case isEventBridge(text):
		s.loc = cmp.Or(loc, time.UTC)
		err = s.parseEventBridge(text)
	case d == Robfig:
		err = s.parseRobfig(text)
	case strings.HasPrefix(text, "@"):
		err = s.parseMacro(strings.ToLower(text))
	case d == Quartz:
		err = s.parseQuartz(text)
	default:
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
		return advise("@reboot is not a schedule", "use @hourly, @daily, @weekly or @monthly",
			"for one run at the start, use initialDelay alone, without cron, or runAtStart beside a schedule")
	default:
		return fmt.Errorf("macro %q is unknown; use @yearly, @monthly, @weekly, @daily, @hourly or @every with a duration", name)
	}
	if rest != "" {
		return fmt.Errorf("%s takes nothing after it; remove %q, or write the fields out", name, rest)
	}
	s.syntax = macro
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
	s.syntax, s.needRare().period = every, period
	return nil
}

func (s *Schedule) parseFields(text string) error {
	fields := [6]string{"0"}
	next := 0
	switch strings.Count(text, " ") + 1 {
	case 5:
		s.syntax, next = crontab, 1
	case 6:
	case 7:
		return s.parseSeven(text)
	default:
		return fieldCountError(text, fiveOrSix)
	}
	for rest := text; next < len(fields); next++ {
		fields[next], rest, _ = cut(rest, ' ')
	}
	for f, list := range fields {
		if err := s.parseField(field(f), list); err != nil {
			return cmp.Or(bareEventBridge(strings.Fields(text)), err)
		}
	}

	s.eitherDay = s.syntax == crontab && !isWild(fields[dayField]) && !isWild(fields[weekdayField])
	return s.finish(&fields)
}

// finish works out the search's shortcuts from the sets, and refuses dates that never come.
func (s *Schedule) finish(fields *[6]string) error {
	if s.eitherDay && (s.days == allDays || s.weekdays&allWeekdays == allWeekdays) {
		s.days, s.weekdays, s.eitherDay = allDays, allWeekdays, false
	}
	if week := s.weekdays & oneWeek; s.rare == nil && s.days == allDays && s.months == allMonths && s.weekdays == week*everyWeek {
		s.weekly = uint8(week)
	}
	s.minutely = s.weekly == oneWeek && s.hours == allHours && s.minutes == allSixty && wall.OffsetAt(s.loc, wholeMinutes)%60 == 0
	s.fixedTime = !s.followClock && s.hours != allHours &&
		!repeats(fields[secondField]) && !repeats(fields[minuteField]) && !repeats(fields[hourField])
	if !s.comes() {
		return advise(fmt.Sprintf("no date has day of month %s, month %s and weekday %s", fields[dayField], fields[monthField], fields[weekdayField]),
			"correct one", `correct one, or write "-" to disable the task`)
	}
	return nil
}

// isWild is cron's test for an unrestricted day field, which */2 passes too.
func isWild(list string) bool { return list[0] == '*' || list[0] == '?' }

func repeats(list string) bool { return hasAny(list, "*/?") }
