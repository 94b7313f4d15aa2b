package scheduling

import (
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
)

// An occurrence and a past are a plan.Cursor, packed, in the task's frame.
type occurrence struct {
	due, scheduled int64
	zone           *time.Location
	attempt        int32
}

type past struct{ lastScheduled, lastStart, lastCompletion int64 }

func (o occurrence) cursor(p past, f frame) plan.Cursor {
	return plan.Cursor{
		Due: f.time(o.due), Scheduled: f.time(o.scheduled), Attempt: int(o.attempt),
		LastScheduled: f.time(p.lastScheduled), LastStart: f.time(p.lastStart), LastCompletion: f.time(p.lastCompletion),
	}
}

func pendingOf(c *plan.Cursor, f frame) occurrence {
	o := occurrence{due: f.nanos(c.Due), scheduled: f.nanos(c.Scheduled), zone: f.zone, attempt: int32(c.Attempt)}
	if !c.Scheduled.IsZero() {
		o.zone = c.Scheduled.Location()
	}
	return o
}
