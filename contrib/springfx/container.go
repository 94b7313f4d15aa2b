package springfx

import (
	"errors"
	"slices"

	"go.uber.org/dig"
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
