package scheduling

import (
	"time"

	"github.com/springtime/springtime/internal/plan"
)

const (
	// wallPoll bounds a sleep for the wall clock, since timers ignore steps and
	// stop during a suspend.
	wallPoll = time.Second
	// minStep tells a step of the wall clock from the noise of reading two clocks.
	minStep = 100 * time.Millisecond
)

// An instant is one reading of both clocks.
type instant struct {
	steady plan.Time // what the wall clock would say had it never been set
	wall   plan.Time
}

// in gives the time for a task. Every task's state is in wall time, but one that measures
// elapsed time sees only the steps of the clock that its state was shifted by: the skew.
func (now instant) in(onWall bool, skew time.Duration) plan.Time {
	if onWall {
		return now.wall
	}
	return now.steady.Add(skew)
}

type clock struct {
	wall       func() time.Time // nil for the system's
	origin     time.Time
	originTime plan.Time
	// virtual is set where time has no monotonic reading, as under testing/synctest.
	virtual bool

	// The rest is guarded by the runner's lock.
	latest  instant       // the latest full reading
	skew    time.Duration // wall - steady, as of the latest step
	setBack plan.Time     // the wall time just after the latest step back
}

func newClock(wall func() time.Time) clock {
	origin := time.Now()
	c := clock{wall: wall, origin: origin, originTime: plan.TimeOf(origin)}
	c.virtual = origin == origin.Round(0) //nolint:staticcheck // == sees the monotonic reading; Equal does not
	c.observe(c.read())
	return c
}

// single reports that the two clocks cannot part, so that months can be slept through in one go.
func (c *clock) single() bool { return c.virtual && c.wall == nil }

func (c *clock) read() instant {
	now := time.Now()
	steady := c.originTime.Add(now.Sub(c.origin))
	if c.wall != nil {
		now = c.wall()
	}
	return instant{steady: steady, wall: plan.TimeOf(now)}
}

// extrapolate is read at half the cost. Within a millisecond of the latest reading, the system's
// wall clock is taken to have kept pace.
func (c *clock) extrapolate() (now instant, ok bool) {
	now.steady = c.originTime + plan.Time(time.Since(c.origin))
	passed := now.steady - c.latest.steady
	now.wall = c.latest.wall + passed
	return now, c.wall == nil && passed < plan.Time(time.Millisecond)
}

// observe gives how far the wall clock has been set since the last reading, or zero.
func (c *clock) observe(now instant) (step time.Duration) {
	c.latest = now
	step = now.wall.Sub(now.steady) - c.skew
	if step.Abs() < minStep {
		return 0
	}
	c.skew += step
	if step < 0 {
		c.setBack = now.wall
	}
	return step
}
