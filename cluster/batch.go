package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// Backfill stores a request for a run for each of those past times. The registrar's Backfill
// finds them from a range, and says how they are run.
func (f future) Backfill(ctx context.Context, times []time.Time) error {
	if err := f.s.client.checkBatches("a backfill"); err != nil {
		return taskError(f.name, err)
	}
	if err := f.s.client.prepareBatches(ctx); err != nil {
		return taskError(f.name, err)
	}
	return f.control(ctx, func(e *edit) error { return e.Backfill(times) })
}

// CancelBackfill gives up what is left of a backfill. A run in flight goes on.
func (f future) CancelBackfill(ctx context.Context) error {
	return f.control(ctx, func(e *edit) error { e.CancelBackfill(); return nil })
}

// batchFeature names what a task uses that takes a BatchStore, if anything.
func (s *Scheduler) batchFeature(task *scheduling.Task) string {
	switch {
	case task.Shards > 0:
		return "shards"
	case len(task.Followers) > 0 || trigger.Describe(task.Trigger).Kind == trigger.KindAfterTask:
		return "after"
	case s.retention > 0:
		return "a long history"
	}
	return ""
}

func (c *client) checkBatches(feature string) error {
	if _, able := c.store.(BatchStore); able || feature == "" {
		return nil
	}
	return fmt.Errorf("%w: the store %T cannot keep %s; use one from package sqlstore or redisstore, or make it a cluster.BatchStore",
		errors.ErrUnsupported, c.store, feature)
}

// prepareBatches sees that the store has its tables. The store must be a BatchStore.
func (c *client) prepareBatches(ctx context.Context) error {
	if c.annexes.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.timing.CallTimeout())
	defer cancel()
	err := c.store.(BatchStore).PrepareBatches(ctx)
	if err == nil {
		c.annexes.Store(true)
	}
	return err
}

// prepareAtStart is prepareBatches for Schedule, which a store that is away must not fail.
func (c *client) prepareAtStart() error {
	if c.health.failure(reading, c.timing) != nil {
		return nil
	}
	err := c.prepareBatches(context.Background())
	if err == nil {
		return nil
	}
	if _, _, away := c.poll(context.Background(), 0, nil, Share{}); away != nil {
		return nil
	}
	return err
}
