package scheduling

import (
	"context"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// A Batch lists what [ShardProgress] and [BackfillProgress] count.
type Batch struct {
	// Shards has the state of each shard of the occurrence at Scheduled. That is the one which is
	// being run or, if none is, the one that Retry would make again.
	Scheduled time.Time
	Shards    []ShardState
	// Of the latest backfill's occurrences, Ran are over and Open is being run. Left have not begun,
	// and never will if it was cancelled. Of a long and irregular one, Ran has only the latest.
	Ran, Left []time.Time
	Open      time.Time
}

// ShardState is how far a shard has come.
type ShardState string

// The states of a shard.
const (
	ShardWaiting   ShardState = "waiting"
	ShardRunning   ShardState = "running"
	ShardRetrying  ShardState = "retrying"
	ShardSucceeded ShardState = "succeeded"
	ShardFailed    ShardState = "failed"
)

// BatchOf gives what a state has. It is for the schedulers of this module.
func BatchOf(state *plan.State) Batch {
	scheduled, shards := state.ShardStates()
	b := Batch{Scheduled: scheduled.In(state.Zone)}
	for _, shard := range shards {
		b.Shards = append(b.Shards, ShardState(shard))
	}
	b.Ran, b.Open, b.Left = state.BackfillTimes()
	return b
}

// Batch implements [BatchReader].
func (r *ReschedulingRunnable) Batch(context.Context) (Batch, error) {
	r.runner.mu.Lock()
	state := r.ensureProgress().Clone()
	r.runner.mu.Unlock()
	return BatchOf(&state), nil
}
