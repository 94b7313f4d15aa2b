package postprocessor

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"go.uber.org/dig"

	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Container is a *dig.Container or a *dig.Scope.
type Container interface {
	Provide(constructor any, opts ...dig.ProvideOption) error
	Invoke(function any, opts ...dig.InvokeOption) error
}

// A TaskLister is a component that declares tasks in code. They start and end with
// it, like tagged ones.
type TaskLister interface {
	ScheduledTasks() []registrar.Task
}

// A PostProcessor schedules the tasks of its components. It is safe for concurrent
// use, except that Provide and Include, like dig itself, are not.
type PostProcessor struct {
	container  Container
	properties *properties
	registrar  *registrar.ScheduledTaskRegistrar

	// turn is held by Validate, Start, Reload and Destroy. It is a channel so that a
	// context can end the wait.
	turn       chan struct{}
	mistakes   []error      // found so far by Validate or Start
	unresolved []*component // whose schedulers are yet to be found
	settings   settings

	lookupMu sync.Mutex // dig is asked for one scheduler or calendar at a time

	// No constructor, configurer or lookup is called under mu.
	mu         sync.Mutex
	phase      phase
	dialect    trigger.Dialect // of cron expressions that name none
	pending    []source
	types      map[reflect.Type]*blueprint
	components map[any]*component // by identity
	seen       map[any]int        // when a value was first passed to a constructor
	clock      int                // orders builds
	names      names
	unbuilt    map[string]bool // the dig names of constructors that failed
	destroyed  chan struct{}   // closed when Destroy ends
}

type phase int

const (
	collecting phase = iota
	started
	failed
	destroying
)

// An Option adjusts a [PostProcessor].
type Option func(*options)

type options struct {
	fixed  map[string]string
	lookup placeholder.Lookup
	keys   func() []string
	pool   []scheduling.Option
}

// WithProperties replaces the environment as the source of properties.
func WithProperties(lookup func(key string) (string, bool)) Option {
	return func(o *options) { o.lookup = lookup }
}

// WithProperty sets one property, whatever the environment or [WithProperties] has for it. A process that
// is to run nothing passes WithProperty("scheduling.enabled", "false").
func WithProperty(key, value string) Option {
	return func(o *options) { o.fixed[key] = value }
}

// WithPropertyKeys lists the keys that the lookup of [WithProperties] has, so that Start and Reload
// can warn of one that is mistyped. The environment is listed without it.
func WithPropertyKeys(keys func() []string) Option {
	return func(o *options) { o.keys = keys }
}

// WithPoolOptions configures the pool that is made when there is no other default
// scheduler. The scheduling.* properties take precedence.
func WithPoolOptions(opts ...scheduling.Option) Option {
	return func(o *options) { o.pool = append(o.pool, opts...) }
}

// New makes a post-processor over c, which may be nil if only Register is used.
func New(c Container, opts ...Option) *PostProcessor {
	o := options{fixed: map[string]string{}}
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if isNil(reflect.ValueOf(c)) {
		c = nil
	}
	return &PostProcessor{
		container: c, properties: newProperties(o), registrar: registrar.New(o.pool...),
		turn: make(chan struct{}, 1), destroyed: make(chan struct{}),
		types: map[reflect.Type]*blueprint{}, components: map[any]*component{}, seen: map[any]int{}, unbuilt: map[string]bool{},
		names: names{taken: map[string]bool{}, repeats: map[string]int{}},
	}
}

// Registrar gives the registrar that holds the tasks, to list and control them.
func (p *PostProcessor) Registrar() *registrar.ScheduledTaskRegistrar { return p.registrar }

func (p *PostProcessor) takeTurn(ctx context.Context) (release func(), err error) {
	release = func() { <-p.turn }
	select {
	case p.turn <- struct{}{}:
		return release, nil
	default:
	}
	select {
	case p.turn <- struct{}{}:
		return release, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("postprocessor: waiting for a start or reload: %w", context.Cause(ctx))
	}
}

// refusal says why nothing more can be added in this phase, if that is so.
func (ph phase) refusal() error {
	switch ph {
	case failed:
		return errors.New("postprocessor: its start failed; mend the mistakes and make a new one")
	case destroying:
		return fmt.Errorf("postprocessor: it is destroyed (%w); make a new one", scheduling.ErrShutdown)
	default:
		return nil
	}
}

// guard turns a panic in a user's code into an error.
func guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}

// mistake places an error at a type, a method or a property.
func mistake(place string, err error) error {
	return fmt.Errorf("postprocessor: %s: %w", place, err)
}

// join lists errors, each text once: many components can share one mistake.
func join(errs []error) error {
	seen := map[string]bool{}
	var distinct []error
	for _, err := range errs {
		if err != nil && !seen[err.Error()] {
			seen[err.Error()] = true
			distinct = append(distinct, err)
		}
	}
	return errors.Join(distinct...)
}
