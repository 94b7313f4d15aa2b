package schedule

import "github.com/springtime/springtime/trigger"

// HasFixedTimes reports whether a schedule's occurrences are known without knowing its runs.
func HasFixedTimes(d trigger.Description) bool {
	return d.Kind == trigger.KindCron || d.Kind == trigger.KindFixedRate && !d.At.IsZero()
}
