package link

import (
	"sync"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A Clock tells the store's time from this process's elapsed time. Each reading narrows
// down what the store's clock read at origin.
type Clock struct {
	mu        sync.Mutex
	origin    time.Time
	low, high plan.Time
	// readAt is when the store last told its time, and setBackAt when that had gone back.
	readAt, setBackAt time.Time
}

// observe takes in that the store's clock read store between sent and received. It gives
// how far that is from what was expected, which is more than a trifle only after a step.
func (c *Clock) observe(store, sent, received time.Time) (step time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.low == 0
	if first {
		c.origin = sent
	}
	low, high := plan.TimeOf(store).Add(-received.Sub(c.origin)), plan.TimeOf(store).Add(-sent.Sub(c.origin))
	switch {
	case first:
	case sent.Before(c.readAt) && (low > c.high || high < c.low):
		return 0 // A slow answer may be from before a step that a later one has shown.
	case low > c.high:
		step = low.Sub(c.high)
	case high.Add(time.Microsecond) < c.low: // a store may round its time down
		step = high.Sub(c.low)
	default:
		low = max(low, c.low)
		high = max(min(high, c.high), low)
	}
	c.low, c.high, c.readAt = low, high, sent
	if step <= -time.Second {
		c.setBackAt = received
	}
	return step
}

// read gives the earliest and the latest that the store's time may be. Before the first reading
// they are this process's own time.
func (c *Clock) read() (earliest, latest plan.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.low == 0 {
		now := plan.TimeOf(time.Now())
		return now, now
	}
	elapsed := time.Since(c.origin)
	return c.low.Add(elapsed), c.high.Add(elapsed)
}

// Now is never ahead of the store, so that nothing runs early.
func (c *Clock) Now() plan.Time {
	earliest, _ := c.read()
	return earliest
}

// Latest is never behind the store, so that no lease ends early.
func (c *Clock) Latest() plan.Time {
	_, latest := c.read()
	return latest
}

// Vague reports that the store has not told its time for that long, or only in slow answers.
func (c *Clock) Vague(age time.Duration) bool {
	const precision = 5 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.readAt) > age || c.high.Sub(c.low) > precision
}

// SetBackWithin reports that the store's clock was seen to go back no longer ago than that.
func (c *Clock) SetBackWithin(age time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.setBackAt) < age
}

// Until gives the wait after which the store's clock has surely reached t.
func (c *Clock) Until(t time.Time) time.Duration { return plan.TimeOf(t).Sub(c.Now()) }
