package scheduling

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
)

const (
	defaultHistory = 10
	maxHistory     = 10_000
)

// An Option adjusts a [PoolScheduler] or a [ReschedulingRunnable].
type Option func(*config)

type config struct {
	size    int
	grace   time.Duration
	history int
	wall    func() time.Time
	hooks   Hooks
}

// WithPoolSize sets how many runs may be in flight at once. The default is 1.
func WithPoolSize(n int) Option { return func(c *config) { c.size = n } }

// WithGracePeriod sets how long runs may go on at a shutdown before their contexts
// are cancelled. The default is 20 seconds; 0 cancels them at once.
func WithGracePeriod(grace time.Duration) Option { return func(c *config) { c.grace = grace } }

// WithHistory sets how many records every task keeps, from 0 to 10,000. The default is 10.
func WithHistory(records int) Option { return func(c *config) { c.history = records } }

// WithWallClock replaces the wall time, to test steps of the clock. Elapsed time
// still comes from package time.
func WithWallClock(now func() time.Time) Option { return func(c *config) { c.wall = now } }

// WithErrorHandler replaces the default handler, which logs.
func WithErrorHandler(handler ErrorHandler) Option {
	return func(c *config) { c.hooks.ErrorHandler = handler }
}

// WithMiddleware wraps every attempt, outside the task's own middleware.
func WithMiddleware(middleware ...Middleware) Option {
	return func(c *config) { c.hooks.Middleware = append(c.hooks.Middleware, middleware...) }
}

// WithObserver adds an observer of every task's events.
func WithObserver(observer Observer) Option {
	return func(c *config) { c.hooks.Observers = append(c.hooks.Observers, observer) }
}

// WithLogger replaces [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.hooks.Logger = logger } }

func newConfig(opts []Option) (config, error) {
	c := config{size: 1, grace: drain.DefaultGrace, history: defaultHistory}
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	switch {
	case c.grace < 0:
		return c, fmt.Errorf("scheduling: grace period %v is negative; use 0 or more", c.grace)
	case c.history < 0 || c.history > maxHistory:
		return c, fmt.Errorf("scheduling: history %d is outside 0-%d", c.history, maxHistory)
	case slices.ContainsFunc(c.hooks.Middleware, func(m Middleware) bool { return m == nil }):
		return c, errors.New("scheduling: WithMiddleware was given nil; pass a function")
	case slices.ContainsFunc(c.hooks.Observers, func(o Observer) bool { return o == nil }):
		return c, errors.New("scheduling: WithObserver was given nil; pass a function")
	}
	return c, checkPoolSize(c.size)
}

func checkPoolSize(n int) error {
	if n < 1 {
		return fmt.Errorf("scheduling: pool size %d would run nothing; use 1 or more", n)
	}
	return nil
}
