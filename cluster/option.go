package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/springtime/springtime/internal/engine/drain"
)

const (
	minLease = 100 * time.Millisecond
	maxName  = 255
)

// An Option adjusts a [Scheduler].
type Option func(*config)

type config struct {
	lease, grace       time.Duration
	retention          time.Duration // of the long history
	longHistory        bool
	size               int
	namespace, replica string
	wall               func() time.Time
}

// WithLease sets how long a claim outlives its holder, and so how soon a run that
// crashed is taken over. Runs may take any time. The default is 15 seconds.
func WithLease(lease time.Duration) Option { return func(c *config) { c.lease = lease } }

// WithNamespace keeps this service's tasks apart from others in the same store.
// The default is "default".
func WithNamespace(name string) Option { return func(c *config) { c.namespace = name } }

// WithReplica names this process in the history. The default is the host's name and
// the process id. It need not be unique.
func WithReplica(name string) Option { return func(c *config) { c.replica = name } }

// WithPoolSize sets how many runs this replica may have in flight. The default is 32.
func WithPoolSize(n int) Option { return func(c *config) { c.size = n } }

// WithGracePeriod sets how long runs may go on at a shutdown before their contexts
// are cancelled. The default is 20 seconds; 0 cancels them at once.
func WithGracePeriod(grace time.Duration) Option { return func(c *config) { c.grace = grace } }

// WithWallClock replaces this replica's wall time, to test a clock that is wrong.
// It dates events, and is compared with the store's clock, which alone says what is due.
func WithWallClock(now func() time.Time) Option { return func(c *config) { c.wall = now } }

func newConfig(opts []Option) (config, error) {
	host, _ := os.Hostname()
	c := config{
		lease: 15 * time.Second, grace: drain.DefaultGrace, size: 32,
		namespace: "default", replica: fmt.Sprintf("%s:%d", cmp.Or(host, "localhost"), os.Getpid()),
	}
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	if c.wall == nil {
		c.wall = time.Now
	}
	switch {
	case c.lease < minLease:
		return c, fmt.Errorf("lease %v is too short to renew; use %v or more", c.lease, minLease)
	case c.longHistory && c.retention < minRetention:
		return c, fmt.Errorf("a long history of %v would be pruned before anyone read it; use %v or more", c.retention, minRetention)
	case c.size < 1:
		return c, fmt.Errorf("pool size %d would run nothing; use 1 or more", c.size)
	case c.grace < 0:
		return c, fmt.Errorf("grace period %v is negative; use 0 or more", c.grace)
	}
	return c, errors.Join(checkName("namespace", c.namespace), checkName("replica", c.replica))
}

func checkName(what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return fmt.Errorf("the %s is empty; give one", what)
	case len(name) > maxName:
		return fmt.Errorf("%s %.40q… is longer than the limit of %d bytes; shorten it", what, name, maxName)
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		return fmt.Errorf("%s %q is not text; use UTF-8 without NUL", what, name)
	}
	return nil
}
