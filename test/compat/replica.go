package compat

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/scheduling"
)

// A Replica is a scheduler on a database.
type Replica struct {
	scheduling.TaskScheduler
	// Work starts River's client. A cluster works from the beginning.
	Work func()
	// Stop shuts it down, and cancels its runs at once.
	Stop func()
}

// NewReplica gives one that may have that many runs in flight.
func (d *Database) NewReplica(ctx context.Context, name string, workers int) Replica {
	const lease = 10 * time.Second
	ctx = context.WithoutCancel(ctx)
	if d.Engine != River {
		s := Must(cluster.NewScheduler(d.Store(ctx),
			cluster.WithReplica(name), cluster.WithLease(lease), cluster.WithPoolSize(workers), cluster.WithGracePeriod(0)))
		// The error of a shutdown names the runs that were cancelled.
		return Replica{s, func() {}, func() { _ = s.Shutdown(ctx) }}
	}
	pool := Must(pgxpool.New(ctx, d.URL+"&pool_max_conns=8"))
	quiet := slog.New(slog.DiscardHandler)
	Must(Must(rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})).Migrate(ctx, rivermigrate.DirectionUp, nil))
	riverWorkers := river.NewWorkers()
	s := Must(springriver.NewScheduler(riverWorkers, springriver.WithLease(lease), springriver.WithGracePeriod(0)))
	client := Must(river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: name, Workers: riverWorkers, Logger: quiet, FetchCooldown: 5 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
	}))
	Check(s.Connect(ctx, client, pool))
	return Replica{s, func() { Check(client.Start(ctx)) }, func() {
		_ = s.Shutdown(ctx)
		Check(client.Stop(ctx))
		pool.Close()
	}}
}
