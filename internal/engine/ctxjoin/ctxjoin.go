// Package ctxjoin gives a run two parents: the scheduler's context and the task's.
package ctxjoin

import "context"

// Join returns a context that ends with either parent and has the values of both,
// those of ctx first. Call release when the work is over.
func Join(ctx, other context.Context) (joined context.Context, release func()) {
	joined, cancel := context.WithCancelCause(values{ctx, context.WithoutCancel(other)})
	if other.Err() != nil {
		cancel(context.Cause(other))
	}
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return joined, func() {
		stop()
		cancel(nil)
	}
}

type values struct {
	context.Context
	fallback context.Context
}

func (v values) Value(key any) any {
	if value := v.Context.Value(key); value != nil {
		return value
	}
	return v.fallback.Value(key)
}
