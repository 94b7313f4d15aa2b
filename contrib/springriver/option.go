package springriver

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/stored"
)

const (
	defaultLease = 15 * time.Second
	minLease     = time.Second
	maxLease     = 24 * time.Hour
	maxQueueName = 64
)

// queueName is River's rule, which River applies only when a job is inserted.
var queueName = regexp.MustCompile(`^[a-z0-9]+([_|-][a-z0-9]+)*$`)

// An Option adjusts a [Scheduler].
type Option func(*config)

type config struct {
	queue        string
	taskQueues   map[string]string
	lease, grace time.Duration
	hostZone     stored.Zone
}

// WithQueue sets the River queue of the scheduler's jobs. The default is
// [river.QueueDefault].
func WithQueue(queue string) Option { return func(c *config) { c.queue = queue } }

// WithTaskQueue gives the task of that name a queue other than the scheduler's.
func WithTaskQueue(task, queue string) Option {
	return func(c *config) { c.taskQueues[task] = queue }
}

// WithLease sets how long a process may be silent before its runs count as
// crashed, from one second to a day. The default is 15 seconds. It does not limit
// the length of a run.
func WithLease(lease time.Duration) Option { return func(c *config) { c.lease = lease } }

// WithGracePeriod sets how long runs may go on at a shutdown before their contexts
// are cancelled. The default is 20 seconds; 0 cancels them at once.
func WithGracePeriod(grace time.Duration) Option { return func(c *config) { c.grace = grace } }

func newConfig(opts []Option) (config, error) {
	c := config{queue: river.QueueDefault, taskQueues: map[string]string{}, lease: defaultLease, grace: drain.DefaultGrace, hostZone: stored.HostZone()}
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	errs := []error{checkQueue("WithQueue", c.queue)}
	for _, task := range slices.Sorted(maps.Keys(c.taskQueues)) {
		errs = append(errs, checkQueue(fmt.Sprintf("task %q", task), c.taskQueues[task]))
	}
	if c.lease < minLease || c.lease > maxLease {
		errs = append(errs, fmt.Errorf("springriver: lease %v is outside %v-%v", c.lease, minLease, maxLease))
	}
	if c.grace < 0 {
		errs = append(errs, fmt.Errorf("springriver: grace period %v is negative; use 0 or more", c.grace))
	}
	return c, errors.Join(errs...)
}

func checkQueue(place, queue string) error {
	if len(queue) > maxQueueName || !queueName.MatchString(queue) {
		return fmt.Errorf("springriver: %s: River has no queue %q; use up to %d lower-case letters and digits, joined by _ or -",
			place, queue, maxQueueName)
	}
	return nil
}
