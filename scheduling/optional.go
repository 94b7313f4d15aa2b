package scheduling

import (
	"context"
	"time"
)

// A [TaskScheduler] may also be any of these. They are for authors of schedulers.
type (
	// A Validator refuses a task before any is scheduled.
	Validator interface{ Validate(Task) error }
	// A GraceGiver says how long its runs may go on at Destroy.
	GraceGiver interface{ GracePeriod() time.Duration }
	// A Shutdowner is shut down at Destroy, if it is a component.
	Shutdowner interface{ Shutdown(context.Context) error }
	// A HealthChecker fails while its store is out of reach.
	HealthChecker interface{ Health(context.Context) error }
	// A PoolSizer gives how many runs may be in flight at once.
	PoolSizer interface{ PoolSize() int }
	// An ActiveCounter gives the number of runs in flight.
	ActiveCounter interface{ ActiveCount() int }
	// A PendingCounter gives the number of tasks that wait for their time or for a worker.
	PendingCounter interface{ PendingCount() int }
)
