// Package words says a schedule in English, for the command line and the admin page.
package words

import (
	"cmp"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/trigger"
)

const instantLayout = "2006-01-02 15:04:05 MST"

// Schedule says when a trigger fires. It leaves out a cron expression's zone.
func Schedule(d trigger.Description) string {
	switch d.Kind {
	case trigger.KindCron:
		if s, err := cronexpr.Dialect(d.Dialect).Parse(d.Expression, time.UTC, false); err == nil {
			return cron(s, &d) + bounds(&d)
		}
	case trigger.KindFixedRate:
		return "every " + Duration(d.Period) + bounds(&d)
	case trigger.KindFixedDelay:
		if d.FromStart {
			return Duration(d.Period) + " after each run starts" + bounds(&d)
		}
		return Duration(d.Period) + " after each run ends" + bounds(&d)
	case trigger.KindOneTime:
		if !d.At.IsZero() {
			return "once, at " + d.At.Format(instantLayout)
		}
		return "once, " + Duration(d.InitialDelay) + " after the start"
	case trigger.KindAfterTask:
		return "after each success of " + d.Expression
	default:
		if d.Expression == "-" {
			return "never: it is disabled"
		}
	}
	return cmp.Or(d.Expression, "when its own trigger says")
}

// Duration is Go's form without the zero units at its end: 1h, not 1h0m0s.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Instances stands in place of a schedule for a method of instances.
const Instances = "when each of its instances says"
