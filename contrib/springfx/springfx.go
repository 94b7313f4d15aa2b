package springfx

import (
	"fmt"
	"reflect"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
)

// enabled is the scheduling of one application. fx's errors show the name.
type enabled struct {
	pp        *postprocessor.PostProcessor
	container *container
	hooks     int // appended so far
}

// Enable turns scheduling on; give it once. It provides the
// [*postprocessor.PostProcessor] and its [*registrar.ScheduledTaskRegistrar]. The
// post-processor's mistakes fail the application's start.
//
// A scheduling.TaskScheduler that is provided with no name, or else as
// "taskScheduler", is the default scheduler. Any other has to be included.
func Enable(opts ...postprocessor.Option) fx.Option {
	return fx.Options(
		fx.Provide(func() (*enabled, *postprocessor.PostProcessor, *registrar.ScheduledTaskRegistrar) {
			c := &container{schedulers: dig.New()}
			pp := postprocessor.New(c, opts...)
			return &enabled{pp: pp, container: c}, pp, pp.Registrar()
		}),
		findCandidates(),
		fx.Invoke(func(e *enabled, lifecycle fx.Lifecycle, s candidates) error {
			e.hookLast(lifecycle)
			return s.provideTo(e.container.schedulers)
		}),
	)
}

// Include builds the value of type T and makes it a component, as
// [postprocessor.Include] does. For named or grouped values, schedulers and calendars
// among them, let T be a struct that embeds fx.In.
//
// A trigger.Calendar that T's tags name needs no Include of its own.
func Include[T any]() fx.Option {
	include := fx.Invoke(
		func(in optionallyEnabled) error {
			if in.Enabled == nil {
				return fmt.Errorf("springfx: Include[%v]: scheduling is not enabled; add springfx.Enable() to the application", reflect.TypeFor[T]())
			}
			return nil
		},
		func(e *enabled, lifecycle fx.Lifecycle, value T) error {
			e.hookLast(lifecycle)
			hold(e.container, value)
			return postprocessor.Include[T](e.pp)
		},
	)
	return fx.Options(include, calendarsOf(reflect.TypeFor[T]()))
}

type optionallyEnabled struct {
	fx.In
	Enabled *enabled `optional:"true"`
}
