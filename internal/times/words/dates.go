package words

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/instant"
	"github.com/springtime/springtime/trigger"
)

// cron says an expression and what chooses and moves its dates, in the order in which they apply.
func cron(s *cronexpr.Schedule, d *trigger.Description) string {
	dates, plain := s.DateWords(), true
	if d.Roll != "" {
		dates, plain = workdays(dates, d)
	}
	text := s.WordsOn(dates)
	if d.Every.Count > 1 {
		in := map[bool]string{true: "on", false: "in"}[d.Every.Unit == trigger.Day]
		text += fmt.Sprintf(", %s every %s %s", in, cronexpr.Ordinal(d.Every.Count), d.Every.Unit)
	}
	if !plain {
		text += moves(d)
	}
	if d.Roll != "" {
		text += ", by " + calendarOf(d)
	}
	return text
}

// workdays rewrites the dates that people count in workdays, such as the third of a
// month. It reports whether it did.
func workdays(dates string, d *trigger.Description) (string, bool) {
	forward := d.Roll == trigger.RollFollowing || d.Roll == trigger.RollModifiedFollowing
	back := d.Roll == trigger.RollPreceding || d.Roll == trigger.RollModifiedFollowing
	if dates == "every day" && d.Every.Count <= 1 {
		return "every workday", true
	}
	if strings.Contains(dates, ", but ") || strings.Contains(dates, ", and also ") {
		return dates, false
	}
	// A larger offset may leave the month.
	const within = 14
	if months, ok := strings.CutPrefix(dates, "on the 1st of "); ok && forward && 0 <= d.Offset && d.Offset <= within {
		return "on the " + cronexpr.Ordinal(d.Offset+1) + " workday of " + months, true
	}
	if months, ok := strings.CutPrefix(dates, "on the last day of "); ok && back && -within <= d.Offset && d.Offset <= 0 {
		if d.Offset == 0 {
			return "on the last workday of " + months, true
		}
		return "on the " + cronexpr.Ordinal(1-d.Offset) + "-to-last workday of " + months, true
	}
	return dates, false
}

func moves(d *trigger.Description) string {
	text := map[trigger.Roll]string{
		trigger.RollSkip:              ", unless that is a day off",
		trigger.RollFollowing:         ", or the next workday if that is a day off",
		trigger.RollPreceding:         ", or the workday before if that is a day off",
		trigger.RollModifiedFollowing: ", or the next workday of that month (else the one before) if that is a day off",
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

// bounds says when a recurring schedule begins and ends.
func bounds(d *trigger.Description) (text string) {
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

func calendarOf(d *trigger.Description) string {
	if d.Calendar == "" {
		return "its calendar"
	}
	return "calendar " + d.Calendar
}
