package lease

import (
	"context"
	"errors"
	"fmt"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// Attempt makes one attempt of a task while it keeps the lease. The attempt starts at
// start by the store's clock.
//
// The end of ctx or of the task's context interrupts it. That cuts it off, to be made again,
// if leaving then reports that this process is giving the task up, unless the cause is
// [scheduling.ErrInterrupted].
func (l *Lease) Attempt(ctx context.Context, task scheduling.Task, run scheduling.Run, start plan.Time, leaving func() bool) plan.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer l.keep(func() {
		l.lapsed.Store(true)
		cancel(ErrLost)
	})()

	call := task.Run
	task.Run = func(ctx context.Context) error {
		err := call(ctx)
		if err != nil && errors.Is(context.Cause(ctx), ErrLost) {
			return l.explain(err)
		}
		return err
	}
	record := task.Execute(ctx, run)
	result := plan.Result{
		Start: start, Duration: record.Duration, Lateness: run.Lateness,
		Outcome: plan.Outcome(record.Outcome), Err: record.Err, Retryable: record.Retryable(),
	}
	if record.Outcome == scheduling.OutcomeSnoozed {
		result.Snooze, _ = scheduling.Snoozed(record.Err)
		result.Err = nil
	}
	cancelled := ctx.Err() != nil || task.Context != nil && task.Context.Err() != nil
	switch cause := context.Cause(ctx); {
	case !cancelled || record.Outcome != scheduling.OutcomeInterrupted && record.Outcome != scheduling.OutcomePanicked:
	case errors.Is(cause, ErrLost):
		result.Stop = plan.StoppedByLease
	case !errors.Is(cause, scheduling.ErrInterrupted) && leaving():
		result.Stop = plan.StoppedByShutdown
	default:
		result.Stop = plan.StoppedByUser
	}
	return result
}

// explain adds why the lease was lost to the error of an attempt that was cancelled for it,
// which would otherwise say only "context canceled".
func (l *Lease) explain(err error) error {
	l.mu.Lock()
	failure := l.failure
	l.mu.Unlock()
	if !errors.Is(err, ErrLost) {
		err = fmt.Errorf("%w: %w", err, ErrLost)
	}
	switch {
	case errors.Is(failure, ErrLost):
		return err
	case failure != nil:
		return fmt.Errorf("%w, as it could not be renewed: %w", err, failure)
	default:
		return fmt.Errorf("%w, as the store did not answer a renewal in time; if this run holds a lock or connection that the store needs "+
			"(on SQLite, any write transaction on its file), commit sooner, or give the store a file or pool of its own", err)
	}
}
