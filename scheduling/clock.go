package scheduling

import (
	"math"
	"time"
)

// Times are kept as Unix nanoseconds, a third of the size of a time.Time.
const (
	none  = math.MinInt64 // the zero time
	never = math.MaxInt64
	// maxSeconds (the year 2191) leaves room to add and subtract without overflow.
	maxSeconds = 7_000_000_000

	// wallPoll bounds a sleep for the wall clock, since timers ignore steps and
	// stop during a suspend.
	wallPoll = int64(time.Second)
	// minStep tells a step of the wall clock from the noise of reading two clocks.
	minStep = int64(100 * time.Millisecond)
)

// An instant is one reading of both clocks.
type instant struct {
	steady int64 // what the wall clock would say had it never been set
	wall   int64
}

type clock struct {
	wall      func() time.Time // nil for the system's
	base      time.Time
	baseNanos int64
	// single is set where time has no monotonic reading, as under testing/synctest:
	// the two clocks cannot part, so months can be slept through in one go.
	single bool
	skew   int64 // wall - steady as of the last step; guarded by the host's lock
}

func newClock(wall func() time.Time) clock {
	base := time.Now()
	c := clock{wall: wall, base: base, baseNanos: base.UnixNano()}
	c.single = wall == nil && base == base.Round(0) //nolint:staticcheck // == sees the monotonic reading; Equal does not
	c.observe(c.read())
	return c
}

func (c *clock) read() instant {
	now := time.Now()
	steady := c.baseNanos + int64(now.Sub(c.base))
	if c.wall != nil {
		now = c.wall()
	}
	return instant{steady: steady, wall: now.UnixNano()}
}

// readAfter is read, at half the cost within the same millisecond as an earlier
// reading: the wall clock is then taken to have kept pace.
func (c *clock) readAfter(earlier instant) instant {
	const millisecondBits = 20
	steady := c.baseNanos + int64(time.Since(c.base))
	if c.wall != nil || steady>>millisecondBits != earlier.steady>>millisecondBits {
		return c.read()
	}
	return instant{steady: steady, wall: earlier.wall + steady - earlier.steady}
}

// observe notes a step of the wall clock, and reports one that went back.
func (c *clock) observe(now instant) (setBack bool) {
	step := now.wall - now.steady - c.skew
	if step < minStep && step > -minStep {
		return false
	}
	c.skew += step
	return step < 0
}

// A frame converts between a task's stored times and the wall times that its
// trigger and its runs see. Tasks that measure elapsed time store steady time.
type frame struct {
	wall  bool
	shift int64
	zone  *time.Location
}

func (f frame) now(at instant) int64 {
	if f.wall {
		return at.wall
	}
	return at.steady
}

func (f frame) time(n int64) time.Time {
	if n == none {
		return time.Time{}
	}
	return time.Unix(0, n+f.shift).In(f.zone)
}

func (f frame) nanos(t time.Time) int64 {
	if t.IsZero() {
		return none
	}
	return min(max(t.Unix(), -maxSeconds), maxSeconds)*1e9 + int64(t.Nanosecond()) - f.shift
}
