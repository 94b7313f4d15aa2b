package springfx

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/springtime/springtime/scheduling"
)

// A container stands in for fx's, which is private, and answers the post-processor
// with what fx has built.
type container struct {
	// included is a queue and not a dig container, since modules may each have a
	// private value of one type.
	included   []func(receiver any) (taken bool)
	schedulers *dig.Container
}

func hold[T any](c *container, value T) {
	c.included = append(c.included, func(receiver any) bool {
		receive, ok := receiver.(func(T))
		if ok {
			receive(value)
		}
		return ok
	})
}

func (c *container) Invoke(function any, opts ...dig.InvokeOption) error {
	for i, offer := range c.included {
		if offer(function) {
			c.included = slices.Delete(c.included, i, i+1)
			return nil
		}
	}
	return c.schedulers.Invoke(function, opts...)
}

func (*container) Provide(any, ...dig.ProvideOption) error {
	return errors.New("springfx: the container is fx's; use fx.Provide and springfx.Include")
}

// schedulers are those that are the default without being included.
type schedulers struct {
	fx.In
	Unnamed      scheduling.TaskScheduler `optional:"true"`
	Conventional scheduling.TaskScheduler `optional:"true" name:"taskScheduler"`
	Graph        fx.DotGraph
}

func (s schedulers) provideTo(c *dig.Container) error {
	provide := func(scheduler scheduling.TaskScheduler, name, node string) error {
		if scheduler != nil {
			return c.Provide(func() scheduling.TaskScheduler { return scheduler }, dig.Name(name))
		}
		// fx passes off an optional value that lacks a dependency as absent. Falling back
		// to the pool would then run a cluster's tasks on every replica.
		if regexp.MustCompile(`(?m)^\s*` + regexp.QuoteMeta(strconv.Quote(node)) + ` \[label=`).MatchString(string(s.Graph)) {
			return fmt.Errorf("springfx: %s is provided, but is nil or lacks a dependency; ask for it in an fx.Invoke before Enable to see which", node)
		}
		return nil
	}
	return errors.Join(
		provide(s.Unnamed, "", "scheduling.TaskScheduler"),
		provide(s.Conventional, "taskScheduler", "scheduling.TaskScheduler[name=taskScheduler]"),
	)
}
