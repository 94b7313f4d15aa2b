// Package springfx runs scheduled tasks in an fx application: [Enable] turns
// scheduling on, and [Include] makes a provided value a component.
//
// Tasks start after the OnStart hooks of the components and all they depend on,
// and drain before the OnStop hooks, whatever the order of the options and
// whichever fx.Module they are in.
//
// Once its stop timeout has passed, fx skips the hooks that remain. So runs get
// their grace period or two thirds of the time that is left, whichever is less:
// 10 seconds by default, and the full 20 with an fx.StopTimeout of over 30.
package springfx
