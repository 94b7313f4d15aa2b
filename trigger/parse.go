package trigger

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/zone"
)

// Parse reads whatever a person typed or pasted: anything that [Cron] or [RRule] takes, with their
// options. [InDialect] has no effect on a rule. Give it [MinInterval], or it accepts "@every 1ms".
//
// An error in the text is worded for that person, and has no prefix. It may quote the text,
// so escape it as you would the text. [Description.Words] says what was understood.
func Parse(text string, opts ...Option) (Trigger, error) {
	if rrule.LooksLike(text) {
		return newRule(text, opts, ruleOptions|optDialect)
	}
	if !cronexpr.LooksLike(text) {
		return nil, errors.New(`this is not a schedule; write a cron expression such as "0 9 * * MON", or a recurrence rule such as "FREQ=WEEKLY;BYDAY=MO;BYHOUR=9"`)
	}
	t, err := newCron(strings.TrimPrefix(text, "\ufeff"), opts)
	if advice := (*cronexpr.Advice)(nil); errors.As(err, &advice) {
		return nil, errors.New(advice.ForAnyone)
	}
	return t, err
}

// ParseZone reads a zone that a person typed, for [In], as the tag key zone does: an IANA name in any
// letter case, or an offset such as +08:00. It refuses "Local", which would be the server's and not theirs.
// Its errors are worded as those of [Parse] are.
func ParseZone(name string) (*time.Location, error) {
	location, err := zone.Parse(name)
	if location == time.Local {
		return nil, fmt.Errorf("zone %q depends on the machine; write an IANA name such as Europe/Berlin", name)
	}
	return location, err
}
