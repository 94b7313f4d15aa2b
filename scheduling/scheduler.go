package scheduling

import (
	"context"
	"errors"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// A TaskScheduler decides when and where tasks run. To write one, see
// [ReschedulingRunnable].
//
// It may also be a [Validator], [GraceGiver], [Shutdowner], [HealthChecker], [PoolSizer],
// [ActiveCounter] or [PendingCounter].
type TaskScheduler interface{ Schedule(Task) (Future, error) }

// A Future is a task that has been scheduled.
type Future interface {
	// Cancel sees that no further run is begun. It never interrupts one, and
	// reports whether this call stopped a pending run.
	Cancel() bool
	// Done is closed once no run is in flight and none will start.
	Done() <-chan struct{}
	// Status gives the state, next time, last outcome and counts.
	Status() Status
}

// A Controller is a [Future] that can be operated while it is live, as those of the
// pool, the cluster and River can. The contexts bound the calls, not any run.
//
// The registrar has these controls by name, and more.
type Controller interface {
	Future
	// Pause holds back scheduled runs and retries. A run in flight goes on.
	Pause(context.Context) error
	// Resume ends a pause without a burst: the occurrences that passed are
	// dropped, but an overdue fixed delay, one-time run or retry starts at once.
	Resume(context.Context) error
	// RunNow asks for one attempt outside the schedule, also while paused. It
	// waits its turn behind a run in flight; requests that wait merge into one.
	RunNow(context.Context) error
	// Reschedule replaces the trigger and abandons a pending retry. A rate or
	// delay carries on from the last run; any other trigger starts afresh.
	Reschedule(context.Context, trigger.Trigger) error
	// Update takes Run, Trigger and Policy from a new definition of the task. It
	// reschedules, and so undoes a Reschedule, only if the trigger differs from the
	// last definition's or is a custom one.
	Update(context.Context, Task) error
	// Interrupt cancels the context of the run in flight, which is not retried.
	Interrupt(context.Context) error
	// History gives the recent attempts and dropped occurrences, oldest first.
	History(context.Context) ([]Record, error)
}

var (
	// ErrShutdown is the error for a task given to a scheduler that has stopped.
	ErrShutdown = errors.New("the scheduler is shut down")
	// ErrEnded is the error for controlling a task that was cancelled or has finished.
	ErrEnded = errors.New("the task has ended")
	// ErrNotRunning is the error for interrupting a task with no run in flight.
	ErrNotRunning = errors.New("no run is in flight")
	// ErrNotFailed is the error for a Retry that finds no occurrence which has failed for good.
	ErrNotFailed = plan.ErrNotFailed
	// ErrInterrupted is the [context.Cause] of a run ended by [Controller.Interrupt].
	ErrInterrupted = errors.New("the run was interrupted")
)
