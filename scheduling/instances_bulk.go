package scheduling

import (
	"cmp"
	"context"
	"errors"

	"github.com/springtime/springtime/internal/engine/instance"
)

// DeleteAll is Delete for every instance that List would give for q, on all its pages, so q.Limit plays no part.
// It gives their number, also when it fails or ctx ends part of the way. One that is put meanwhile may stay.
func (in *Instances[T]) DeleteAll(ctx context.Context, q InstanceQuery) (deleted int, err error) {
	err = in.with(ctx, func(set instance.Set, _ string) error {
		if err := cmp.Or(checkKey("prefix", q.Prefix), checkKey("key", q.After)); err != nil {
			return err
		}
		deleted, err = set.DeleteInstances(ctx, instance.Selection{Prefix: q.Prefix, From: max(q.Prefix, instance.After(q.After)), Failed: q.Failed})
		return err
	})
	return deleted, err
}

// Forget is DeleteAll for the keys that begin with prefix, and also removes every record of those keys
// from the method's history and the long history. A run in flight goes on, and leaves no record.
// After an error, call it again.
func (in *Instances[T]) Forget(ctx context.Context, prefix string) (deleted int, err error) {
	err = in.with(ctx, func(set instance.Set, _ string) error {
		if prefix == "" {
			return errors.New(`the prefix is empty, and would forget every instance; give one such as "tenant-42/", or call DeleteAll`)
		}
		if err := checkKey("prefix", prefix); err != nil {
			return err
		}
		deleted, err = set.DeleteInstances(ctx, instance.Selection{Prefix: prefix, From: prefix, Forget: true})
		return err
	})
	return deleted, err
}

// MaxCount is where each of the [InstanceCounts] stops.
const MaxCount = instance.MaxCount

// InstanceCounts says how many of a method's instances are in each state, across all replicas.
type InstanceCounts struct {
	// Due counts those whose time has come, and that wait for a worker or for the method to be resumed.
	Due     int
	Running int
	// Waiting counts those whose time has not come. One that is paused by its key has no time.
	Waiting int
	// Failed counts those that [InstanceQuery.Failed] gives.
	Failed int
}

// Counts is for gauges. Its cost does not follow the number of instances.
func (in *Instances[T]) Counts(ctx context.Context) (counts InstanceCounts, err error) {
	err = in.with(ctx, func(set instance.Set, _ string) error {
		all, err := set.CountInstances(ctx)
		counts = InstanceCounts{
			Due: min(all.Due, MaxCount), Running: min(all.Running, MaxCount),
			Waiting: min(all.Waiting, MaxCount), Failed: min(all.Failed, MaxCount),
		}
		return err
	})
	return counts, err
}
