package registrar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A SchedulingConfigurer customises the registrar before it starts: it sets
// schedulers and hooks, and adds tasks. The post-processor calls each one that it
// finds, lowest first by its optional method Order() int, which is 0 by default.
type SchedulingConfigurer interface {
	ConfigureTasks(*ScheduledTaskRegistrar) error
}

type settingsField = hidden.Field[native.Settings] //nolint:unused // Package hidden reaches it.

// A ScheduledTaskRegistrar holds named tasks and their schedulers.
// The zero value is ready to use.
type ScheduledTaskRegistrar struct {
	settingsField //nolint:unused // Package hidden reaches it.
	poolOptions   []scheduling.Option
	calendars     calendars

	// No scheduler, future or hook is called under mu: any of them may call back.
	mu         sync.Mutex
	schedulers map[string]scheduling.TaskScheduler // the default is under ""
	pool       *scheduling.PoolScheduler           // its own
	grace      *time.Duration
	dialect    trigger.Dialect
	hooks      *scheduling.Hooks // replaced, never changed
	misuse     []error           // so that Start fails even if a setter's result was ignored

	entries map[string]*entry
	chains  chains
	added   int
	sweepAt int
	// formerNames has all that any task has claimed, so that adding another task needs no search.
	formerNames map[string]bool
	// limitUses has each way in which a named limit has been stated, for the same reason.
	limitUses map[string][]limitUse

	values    context.Context // Start's; nil until then
	standby   context.Context // StartStandby's, in place of values
	started   bool            // Start has succeeded
	destroyed chan struct{}   // made when Destroy begins, closed when it ends
}

// New makes a registrar. The options are for the pool that it makes when no
// default scheduler is set.
func New(poolOptions ...scheduling.Option) *ScheduledTaskRegistrar {
	return &ScheduledTaskRegistrar{poolOptions: poolOptions}
}

// configure makes a change that only makes sense before Start.
func (r *ScheduledTaskRegistrar) configure(method string, isNil bool, change func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.values != nil:
		return fmt.Errorf("registrar: %s after Start would miss the tasks already scheduled; call it before", method)
	case isNil:
		return r.misused(fmt.Errorf("registrar: %s was given nil; pass a value, or leave the call out", method))
	}
	change()
	return nil
}

func (r *ScheduledTaskRegistrar) misused(err error) error {
	r.misuse = append(r.misuse, err)
	return err
}

// SetScheduler sets the default scheduler, before Start. It stays the caller's to
// shut down. A mistake is returned, and also fails Start.
func (r *ScheduledTaskRegistrar) SetScheduler(s scheduling.TaskScheduler) error {
	return r.configure("SetScheduler", s == nil, func() { r.setScheduler("", s) })
}

// SetNamedScheduler sets the scheduler of the tasks that ask for it by name. After
// Start, new names can still be added.
func (r *ScheduledTaskRegistrar) SetNamedScheduler(name string, s scheduling.TaskScheduler) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case s == nil:
		return r.misused(fmt.Errorf("registrar: scheduler %q is nil; pass a scheduler", name))
	case strings.TrimSpace(name) == "":
		return r.misused(errors.New("registrar: SetNamedScheduler was given no name; use SetScheduler for the default"))
	case r.values != nil && r.schedulers[name] != nil:
		return fmt.Errorf("registrar: scheduler %q is in use and cannot be replaced after Start; choose another name", name)
	}
	r.setScheduler(name, s)
	return nil
}

func (r *ScheduledTaskRegistrar) setScheduler(name string, s scheduling.TaskScheduler) {
	if r.schedulers == nil {
		r.schedulers = map[string]scheduling.TaskScheduler{}
	}
	r.schedulers[name] = s
}

// Schedulers gives the schedulers by name. The default is under "", once it has
// been set or Start has made it.
func (r *ScheduledTaskRegistrar) Schedulers() map[string]scheduling.TaskScheduler {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.schedulers)
}

// SetPoolSize sizes the registrar's own pool, at any time. It does not touch a
// scheduler that was set.
func (r *ScheduledTaskRegistrar) SetPoolSize(n int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	pool, err := r.ownPool()
	if err != nil {
		return err
	}
	return pool.SetPoolSize(n)
}

func (r *ScheduledTaskRegistrar) ownPool() (pool *scheduling.PoolScheduler, err error) {
	if r.pool == nil {
		r.pool, err = scheduling.NewPoolScheduler(r.poolOptions...)
	}
	return r.pool, err
}

// SetGracePeriod sets how long Destroy and Remove let runs go on. The default is
// each scheduler's own GracePeriod, or else 20 seconds.
func (r *ScheduledTaskRegistrar) SetGracePeriod(grace time.Duration) error {
	if grace < 0 {
		return fmt.Errorf("registrar: grace period %v is negative; use 0 or more", grace)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.grace = &grace
	return nil
}

// SetDialect sets the dialect of each [CronTask] that is added or updated from now on,
// unless its options name one.
func (r *ScheduledTaskRegistrar) SetDialect(dialect trigger.Dialect) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := trigger.Cron("@daily", trigger.InDialect(dialect)); err != nil {
		return r.misused(fmt.Errorf("registrar: %w", errors.Unwrap(err)))
	}
	r.dialect = dialect
	return nil
}

// Use wraps every task's attempts, on every scheduler. Call it before Start.
func (r *ScheduledTaskRegistrar) Use(middleware scheduling.Middleware) error {
	return r.hook("Use", middleware == nil, func(h *scheduling.Hooks) {
		h.Middleware = append(slices.Clip(h.Middleware), middleware)
	})
}

// Observe adds an observer of every task's events. Call it before Start.
func (r *ScheduledTaskRegistrar) Observe(observer scheduling.Observer) error {
	return r.hook("Observe", observer == nil, func(h *scheduling.Hooks) {
		h.Observers = append(slices.Clip(h.Observers), observer)
	})
}

// SetErrorHandler replaces the logging of every task's failures. Call it before Start.
func (r *ScheduledTaskRegistrar) SetErrorHandler(handler scheduling.ErrorHandler) error {
	return r.hook("SetErrorHandler", handler == nil, func(h *scheduling.Hooks) { h.ErrorHandler = handler })
}

func (r *ScheduledTaskRegistrar) hook(method string, isNil bool, change func(*scheduling.Hooks)) error {
	return r.configure(method, isNil, func() {
		var hooks scheduling.Hooks
		if r.hooks != nil {
			hooks = *r.hooks
		}
		change(&hooks)
		r.hooks = &hooks
	})
}
