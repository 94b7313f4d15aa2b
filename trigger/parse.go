package trigger

import (
	"errors"
	"strings"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/rrule"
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
