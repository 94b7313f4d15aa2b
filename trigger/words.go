package trigger

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/words"
)

const instantLayout = "2006-01-02 15:04:05 MST"

// Words says in English when the trigger fires, as in "at 09:00 on the second Tuesday of
// every month (Europe/Berlin)". The local zone is left out. The wording may change between releases.
func (d Description) Words() string {
	text := d.timeWords()
	if d.Kind != KindCron || d.Zone == nil || d.Zone == time.Local || strings.Contains(text, d.Zone.String()) {
		return text
	}
	return words.InZone(text, d.Zone.String())
}

func (d Description) timeWords() string {
	switch d.Kind {
	case KindCron:
		if text, err := d.wallClockWords(); err == nil {
			return text
		}
	case KindFixedRate:
		return "every " + words.Duration(d.Period) + boundsWords(&d)
	case KindFixedDelay:
		if d.FromStart {
			return words.Duration(d.Period) + " after each run starts" + boundsWords(&d)
		}
		return words.Duration(d.Period) + " after each run ends" + boundsWords(&d)
	case KindOneTime:
		if !d.At.IsZero() {
			return "once, at " + d.At.Format(instantLayout)
		}
		return "once, " + words.Duration(d.InitialDelay) + " after the start"
	case KindAfterTask:
		return "after each success of " + d.Expression
	default:
		if d.Expression == "-" {
			return "never: it is disabled"
		}
	}
	return cmp.Or(d.Expression, "when its own trigger says")
}

// wallClockWords says a cron expression or a rule.
func (d *Description) wallClockWords() (string, error) {
	if !d.IsRule() {
		schedule, err := cronexpr.Dialect(d.Dialect).Parse(d.Expression, time.UTC, false)
		if err != nil {
			return "", err
		}
		return withDateOptions(schedule, d) + boundsWords(d), nil
	}
	recurrence, err := rrule.Parse(d.Expression)
	if err != nil {
		return "", err
	}
	wording, err := recurrence.Wording(d.Zone, d.At)
	if err != nil {
		return "", err
	}
	return withDateOptions(wording, d) + boundsWords(d) + wording.Limits(), nil
}

// A wording says a schedule with its own words for the dates, or with others.
type wording interface {
	DateWords() string
	WordsOn(dates string) string
}

// withDateOptions says a schedule and what chooses and moves its dates, in the order in which they apply.
func withDateOptions(s wording, d *Description) string {
	dates, plain := s.DateWords(), true
	if d.Roll != "" {
		dates, plain = workdayWords(dates, d)
	}
	text := s.WordsOn(dates)
	if d.Every.Count > 1 {
		in := map[bool]string{true: "on", false: "in"}[d.Every.Unit == Day]
		text += fmt.Sprintf(", %s every %s %s", in, words.Ordinal(d.Every.Count), d.Every.Unit)
	}
	if !plain {
		text += moveWords(d)
	}
	if d.Roll != "" {
		text += ", by " + calendarWords(d)
	}
	return text
}

// workdayWords rewrites the dates that people count in workdays, such as the third of a
// month. It reports whether it did.
func workdayWords(dates string, d *Description) (string, bool) {
	forward := d.Roll == RollFollowing || d.Roll == RollModifiedFollowing
	back := d.Roll == RollPreceding || d.Roll == RollModifiedFollowing
	if dates == "every day" && d.Every.Count <= 1 {
		return "every workday", true
	}
	if strings.Contains(dates, ", but ") || strings.Contains(dates, ", in every ") || strings.Contains(dates, ", and also ") {
		return dates, false
	}
	// A larger offset may leave the month.
	const within = 14
	if months, ok := strings.CutPrefix(dates, "on the 1st of "); ok && forward && 0 <= d.Offset && d.Offset <= within {
		return "on the " + words.Ordinal(d.Offset+1) + " workday of " + months, true
	}
	if months, ok := strings.CutPrefix(dates, "on the last day of "); ok && back && -within <= d.Offset && d.Offset <= 0 {
		if d.Offset == 0 {
			return "on the last workday of " + months, true
		}
		return "on the " + words.Ordinal(1-d.Offset) + "-to-last workday of " + months, true
	}
	return dates, false
}

func moveWords(d *Description) string {
	text := map[Roll]string{
		RollSkip:              ", unless that is a day off",
		RollFollowing:         ", or the next workday if that is a day off",
		RollPreceding:         ", or the workday before if that is a day off",
		RollModifiedFollowing: ", or the next workday of that month (else the one before) if that is a day off",
	}[d.Roll]
	count, unit, way := d.Offset, "workdays", "later"
	if count < 0 {
		count, way = -count, "earlier"
	}
	switch count {
	case 0:
		return text
	case 1:
		unit = "workday"
	}
	return fmt.Sprintf("%s, moved %d %s %s", text, count, unit, way)
}

// boundsWords says when a recurring schedule begins and ends.
func boundsWords(d *Description) (text string) {
	when := func(t time.Time, end bool) string {
		zone := cmp.Or(d.Zone, t.Location())
		if date := instant.Format(t, zone, end); len(date) == len(time.DateOnly) && d.Zone != nil {
			return date
		}
		return t.In(zone).Format(instantLayout)
	}
	if !d.At.IsZero() {
		text += ", from " + when(d.At, false)
	}
	if !d.EndAt.IsZero() {
		text += ", until " + when(d.EndAt, true)
	}
	if d.RunAtStart {
		text += ", and once at the start"
	}
	return text
}

func calendarWords(d *Description) string {
	if d.Calendar == "" {
		return "its calendar"
	}
	return "calendar " + d.Calendar
}
