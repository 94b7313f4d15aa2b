// Package native declares what this module's schedulers, registrar and tools offer each other
// beyond the public API.
package native

import (
	"context"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// A Controller is a future of the pool, the cluster or River. The registrar has a method for each control,
// and says there what it does. A control that the task or its scheduler lacks fails with [errors.ErrUnsupported].
type Controller interface {
	scheduling.Controller
	PauseWithReason(ctx context.Context, reason string) error
	ResumeAndCatchUp(context.Context) error
	Reset(context.Context) error
	Retry(context.Context) error
	Running(context.Context) ([]scheduling.Record, error)
	Backfill(context.Context, []time.Time) error
	CancelBackfill(context.Context) error
	// BatchState gives a copy of the state, for its shards, its backfill and its successes. It is
	// refused where Backfill is.
	BatchState(context.Context) (*plan.State, error)
}

// A SharedController has a task that other replicas run too.
type SharedController interface {
	Controller
	// Shared controls the stored task, also after Cancel has withdrawn this replica.
	Shared() Controller
	// Disable is Cancel for a task that was set to "-", so that the gap is not taken for downtime.
	Disable()
	// SearchHistory reads the long history.
	SearchHistory(context.Context, scheduling.HistoryQuery) (scheduling.HistoryPage, error)
}

// Settings are a registrar's hidden field. Set them before its Start.
type Settings struct {
	// IgnoreTx has a pool make a write that names a transaction at once, where it would refuse it.
	IgnoreTx bool
	// TracePut is that of every method of instances.
	TracePut func(context.Context) string
}

// A StateReader is the hidden field of a task that the registrar lists. It is BatchState, but
// gives nil where that is refused.
type StateReader func(context.Context) (*plan.State, error)

// A PageError is a page of a history query that no search gave.
type PageError string

func (e PageError) Error() string {
	return fmt.Sprintf("history: page %.40q is not one that a search gave; pass the Next of the page before, or nothing", string(e))
}
