package stored

import (
	"cmp"

	"github.com/springtime/springtime/internal/plan"
)

// A Stamp is a time in Unix nanoseconds. 0 is no time, and so 1 stands for the epoch.
type Stamp int64

// StampOf converts t.
func StampOf(t plan.Time) Stamp {
	if t == 0 {
		return 0
	}
	return cmp.Or(Stamp(t.UnixNano()), 1)
}

// Time converts s back.
func (s Stamp) Time() plan.Time {
	switch s {
	case 0:
		return 0
	case 1:
		return plan.UnixNano(0)
	default:
		return plan.UnixNano(int64(s))
	}
}
