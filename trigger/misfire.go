package trigger

import "time"

// Misfire says which instant the next occurrence is counted from, and so what
// becomes of occurrences that pass while a run is slow or late. Under every
// policy the occurrence that was already pending runs, however late.
type Misfire string

const (
	// MisfireSkip counts from the end of the last run: what passed is dropped.
	// It is the default for cron.
	MisfireSkip Misfire = "skip"
	// MisfireOnce counts from the start of the last run: one run at once, then
	// back on the grid. It is the default for a fixed rate.
	MisfireOnce Misfire = "once"
	// MisfireAll counts from the last occurrence: every one runs, in order.
	MisfireAll Misfire = "all"
)

// countFrom never answers before LastScheduled, so nothing fires twice when
// the clock is set back.
func (m misfireCode) countFrom(c *Context) time.Time {
	if c.LastScheduled.IsZero() && c.LastStart.IsZero() && c.LastCompletion.IsZero() {
		return c.Now
	}
	from := c.LastScheduled
	if m != codeAll && c.LastStart.After(from) {
		from = c.LastStart
	}
	if m == codeSkip && c.LastCompletion.After(from) {
		from = c.LastCompletion
	}
	if from.IsZero() {
		return c.Now
	}
	return from
}

// misfireCode is a Misfire in one byte, since a trigger may exist a million times.
type misfireCode uint8

const (
	codeSkip misfireCode = iota
	codeOnce
	codeAll
)

func (m Misfire) code() (misfireCode, bool) {
	switch m {
	case MisfireSkip:
		return codeSkip, true
	case MisfireOnce:
		return codeOnce, true
	case MisfireAll:
		return codeAll, true
	}
	return 0, false
}

func (m misfireCode) policy() Misfire {
	switch m {
	case codeOnce:
		return MisfireOnce
	case codeAll:
		return MisfireAll
	default:
		return MisfireSkip
	}
}
