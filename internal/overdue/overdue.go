// Package overdue says how long a task may be overdue before it deserves an alert, so
// that the admin page and the metrics agree.
package overdue

import (
	"cmp"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// Limit is the policy's OverdueAfter, or its default.
func Limit(p scheduling.Policy) time.Duration { return cmp.Or(p.OverdueAfter, time.Hour) }
