package conformance

import (
	"context"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// The files named cluster_… have the cases for the cluster scheduler alone. Most are exact to the
// instant, and so run in virtual time.

func (r *replica) cluster() *cluster.Scheduler { return r.scheduler.(*cluster.Scheduler) }

// declare is schedule without the wait for the store.
func (r *replica) declare(t task) *job {
	return &job{Future: must(r.Schedule(r.define(t))), fleet: r.fleet, replica: r}
}

func (r *replica) row(name, key string) store.Row {
	f := r.fleet
	f.Helper()
	_, rows, err := r.store.Get(f.Context(), f.namespace, nil, []store.ID{{Name: name, Key: key}})
	require.NoError(f, err)
	require.Len(f, rows, 1)
	return rows[0]
}

// damage changes a row's state behind the schedulers' backs.
func (r *replica) damage(name, key string, change func(state string) string) {
	f := r.fleet
	f.Helper()
	swap := store.Swap{Row: r.row(name, key)}
	swap.Replaces, swap.Version, swap.State = swap.Version, swap.Version+1, change(swap.State)
	require.True(f, must(r.store.Put(f.Context(), f.namespace, nil, []store.Swap{swap}))[0])
}

// lines gives the history as the second, outcome and replica of each record.
func (j *job) lines() []string {
	return each(j.history(), func(r scheduling.Record) string {
		return fmt.Sprint(r.Scheduled.Sub(j.fleet.began).Seconds(), " ", r.Outcome, " ", r.Replica, r.Reason)
	})
}

func inSeconds(counts ...time.Duration) []time.Duration {
	return each(counts, func(n time.Duration) time.Duration { return n * second })
}

// lasts is a body that succeeds after d, unless it is cancelled first.
func lasts(d time.Duration) body {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
}

// nextWhole is a custom trigger that fires at the next multiple of itself, and misses what has passed.
type nextWhole time.Duration

func (n nextWhole) Next(c trigger.Context) (time.Time, bool) {
	return c.Now.Truncate(time.Duration(n)).Add(time.Duration(n)), true
}

func (n nextWhole) String() string { return "each whole " + time.Duration(n).String() }
