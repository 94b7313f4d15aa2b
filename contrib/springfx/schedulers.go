package springfx

import (
	"errors"
	"fmt"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/springtime/springtime/scheduling"
)

// unnamed and conventional ask for the schedulers that are the default without being included.
type (
	unnamed struct {
		fx.In
		Scheduler scheduling.TaskScheduler
	}
	conventional struct {
		fx.In
		Scheduler scheduling.TaskScheduler `name:"taskScheduler"`
	}
)

// A candidate is what fx has for the request R.
//
// fx passes off an optional value that lacks a dependency as absent, and falling back to the pool would
// then run a cluster's tasks on every replica. But it builds a constructor's arguments in order, and only
// if each has a provider in sight. So an argument ahead of R is built exactly if R is provided.
type candidate[R any] struct {
	provided  bool
	scheduler scheduling.TaskScheduler
}

type (
	witness[R any] struct{}
	attempt[R any] struct{}
)

// findCandidate provides the *candidate[R], which is filled in when its attempt is asked for.
func findCandidate[R any](schedulerOf func(R) scheduling.TaskScheduler) fx.Option {
	return fx.Provide(
		func() *candidate[R] { return &candidate[R]{} },
		func(c *candidate[R]) witness[R] {
			c.provided = true
			return witness[R]{}
		},
		func(c *candidate[R], _ witness[R], request R) attempt[R] {
			c.scheduler = schedulerOf(request)
			return attempt[R]{}
		},
	)
}

func findCandidates() fx.Option {
	return fx.Options(
		findCandidate(func(in unnamed) scheduling.TaskScheduler { return in.Scheduler }),
		findCandidate(func(in conventional) scheduling.TaskScheduler { return in.Scheduler }),
	)
}

type candidates struct {
	fx.In
	Unnamed             *candidate[unnamed]
	Conventional        *candidate[conventional]
	UnnamedAttempt      attempt[unnamed]      `optional:"true"`
	ConventionalAttempt attempt[conventional] `optional:"true"`
}

func (c candidates) provideTo(container *dig.Container) error {
	return errors.Join(
		c.Unnamed.provideTo(container, "", "scheduling.TaskScheduler"),
		c.Conventional.provideTo(container, "taskScheduler", "scheduling.TaskScheduler[name=taskScheduler]"),
	)
}

func (c *candidate[R]) provideTo(container *dig.Container, name, label string) error {
	switch {
	case c.scheduler != nil:
		return container.Provide(func() scheduling.TaskScheduler { return c.scheduler }, dig.Name(name))
	case c.provided:
		return fmt.Errorf("springfx: %s is provided, but is nil or lacks a dependency; ask for it in an fx.Invoke before Enable to see which", label)
	}
	return nil
}
