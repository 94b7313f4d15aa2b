package cluster

import (
	"sync"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A storeClock tells the store's time from this process's elapsed time. Each poll narrows
// down what the store's clock read at origin.
type storeClock struct {
	mu        sync.Mutex
	origin    time.Time
	low, high plan.Time
}

// observe takes in that the store's clock read store between sent and received. It gives
// how far that is from what was expected, which is more than a trifle only after a step.
func (c *storeClock) observe(store, sent, received time.Time) (step time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.low == 0
	if first {
		c.origin = sent
	}
	low, high := plan.TimeOf(store).Add(-received.Sub(c.origin)), plan.TimeOf(store).Add(-sent.Sub(c.origin))
	switch {
	case first:
	case low > c.high:
		step = low.Sub(c.high)
	case high.Add(time.Microsecond) < c.low: // a store may round its time down
		step = high.Sub(c.low)
	default:
		low = max(low, c.low)
		high = max(min(high, c.high), low)
	}
	c.low, c.high = low, high
	return step
}

// read gives the earliest and the latest that the store's time may be. Before the first poll
// they are this process's own time.
func (c *storeClock) read() (earliest, latest plan.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.low == 0 {
		now := plan.TimeOf(time.Now())
		return now, now
	}
	elapsed := time.Since(c.origin)
	return c.low.Add(elapsed), c.high.Add(elapsed)
}

// now is never ahead of the store, so that nothing runs early.
func (c *storeClock) now() plan.Time {
	earliest, _ := c.read()
	return earliest
}

// until gives the wait after which the store's clock has surely reached t.
func (c *storeClock) until(t time.Time) time.Duration { return plan.TimeOf(t).Sub(c.now()) }
