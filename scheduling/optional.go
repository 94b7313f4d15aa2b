package scheduling

import (
	"context"
	"time"
)

// A [TaskScheduler] may also be any of these. The pool and the cluster are all that apply to them.
type (
	// A Validator refuses a task before any is scheduled.
	Validator interface{ Validate(Task) error }
	// A GraceGiver says how long its runs may go on at Destroy.
	GraceGiver interface{ GracePeriod() time.Duration }
	// A Shutdowner is shut down at Destroy, if it is a component.
	Shutdowner interface{ Shutdown(context.Context) error }
	// A HealthChecker fails while its store is out of reach.
	HealthChecker interface{ Health(context.Context) error }
	// An InstanceChecker gives nil if it can run [Instances], and otherwise the reason.
	InstanceChecker interface{ CheckInstances() error }
	// A StandbySupporter reports that it honours [Task.Standby], and so has a store.
	StandbySupporter interface{ SupportsStandby() bool }
	// A PoolSizer gives how many runs may be in flight at once.
	PoolSizer interface{ PoolSize() int }
	// An ActiveCounter gives the number of runs in flight.
	ActiveCounter interface{ ActiveCount() int }
	// A PendingCounter gives the number of tasks that wait for their time or for a worker.
	PendingCounter interface{ PendingCount() int }
)

// A [Controller] may also be any of these. Where it is not, the registrar's call fails with
// [errors.ErrUnsupported], unless said otherwise.
type (
	// A Resetter undoes a Reschedule.
	Resetter interface{ Reset(context.Context) error }
	// A ReasonPauser pauses, and keeps the reason for [Status].
	ReasonPauser interface {
		PauseWithReason(ctx context.Context, reason string) error
	}
	// A CatchUpResumer ends a pause as if it had been downtime.
	CatchUpResumer interface{ ResumeAndCatchUp(context.Context) error }
	// A Retrier makes the latest occurrence that failed for good again.
	Retrier interface{ Retry(context.Context) error }
	// A SuccessKeeper knows which occurrences have succeeded. Without one, the registrar goes by the history.
	SuccessKeeper interface {
		Successes(context.Context) (*Successes, error)
	}
	// A RunLister gives the runs in flight, oldest first.
	RunLister interface {
		Running(context.Context) ([]Record, error)
	}
	// A Backfiller runs past occurrences. Only its task may have shards, or follow another.
	Backfiller interface {
		Backfill(context.Context, []time.Time) error
		CancelBackfill(context.Context) error
	}
	// A BatchReader gives a task's shards and its backfill one by one.
	BatchReader interface {
		Batch(context.Context) (Batch, error)
	}
	// A HistorySearcher keeps a long history. Without one, the registrar searches what History gives.
	HistorySearcher interface {
		SearchHistory(context.Context, HistoryQuery) (HistoryPage, error)
	}
	// A Sharer has a task that other replicas run too. Shared controls the stored task, also after
	// Cancel has withdrawn this replica.
	Sharer interface{ Shared() Controller }
	// A Disabler is told when its task is disabled, so that the gap is not taken for downtime.
	// Any other future is cancelled.
	Disabler interface{ Disable() }
)
