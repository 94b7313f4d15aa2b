package springfx

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.uber.org/fx"

	"github.com/springtime/springtime/internal/engine/drain"
)

// hookLast moves the start and stop of the tasks behind all the hooks so far. fx
// can neither move a hook nor say which Invoke is the last, so each appends one,
// and all but the latest do nothing.
func (e *enabled) hookLast(lifecycle fx.Lifecycle) {
	e.hooks++
	h := hook{e, e.hooks}
	lifecycle.Append(fx.Hook{OnStart: h.start, OnStop: h.stop})
}

type hook struct {
	*enabled
	position int
}

func (h hook) start(ctx context.Context) error {
	if h.position != h.hooks {
		return nil
	}
	if err := h.pp.Start(ctx); err != nil {
		// fx does not stop a hook that failed to start.
		return errors.Join(err, h.stop(ctx))
	}
	return nil
}

// stop leaves time for the dependencies' hooks. It drains as a step of its own, so
// that the components' Destroy gets a live context even after a run overstayed.
func (h hook) stop(ctx context.Context) error {
	if h.position != h.hooks {
		return nil
	}
	return drain.Failure(ctx, errors.Join(
		within(ctx, 2.0/3, h.drainRuns),
		within(ctx, 1.0/2, h.pp.Destroy),
	))
}

// drainRuns says so if it was fx's timeout, and not the grace period, that cut runs short.
func (h hook) drainRuns(ctx context.Context) error {
	err := h.pp.Registrar().Destroy(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		slog.WarnContext(ctx, "fx's stop timeout ended the grace period of the runs early; set fx.StopTimeout to one and a half times that period")
	}
	return err
}

// within gives f a share of the time that ctx has left.
func within(ctx context.Context, share float64, f func(context.Context) error) error {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
		defer cancel()
	}
	return f(ctx)
}
