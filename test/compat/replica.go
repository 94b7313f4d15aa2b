package compat

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// Lease is short, since opening a dump waits for its dead replicas, but outlasts a stall of three seconds.
const Lease = 6 * time.Second

// A Config describes a replica.
type Config struct {
	// Namespace is ignored by River, which has none.
	Name, Namespace string
	Workers         int
	Grace           time.Duration
}

// A Replica is a scheduler on a database, with a registrar that has yet to be started.
type Replica struct {
	*registrar.ScheduledTaskRegistrar
	Scheduler scheduling.TaskScheduler
	// Work starts River's client. A cluster works from the beginning.
	Work func()
	// Stop shuts it down. It may be called twice.
	Stop func()

	namespace string
}

// NewReplica opens the database as a user's program would.
func (d *Database) NewReplica(ctx context.Context, c Config) Replica {
	ctx = context.WithoutCancel(ctx)
	open := d.onCluster
	if d.Engine == River {
		open = d.onRiver
	}
	r := open(ctx, c)
	r.namespace = c.Namespace
	r.ScheduledTaskRegistrar = registrar.New()
	Check(r.SetScheduler(r.Scheduler))
	Check(r.SetCalendar(CalendarName, calendar()))
	stopScheduler := r.Stop
	// The errors of a shutdown only name the runs that it cancelled.
	r.Stop = sync.OnceFunc(func() {
		stopScheduler()
		_ = r.Destroy(ctx)
	})
	return r
}

func (d *Database) onCluster(ctx context.Context, c Config) Replica {
	options := []cluster.Option{
		cluster.WithReplica(c.Name), cluster.WithNamespace(c.Namespace), cluster.WithLease(Lease),
		cluster.WithPoolSize(c.Workers), cluster.WithGracePeriod(c.Grace),
	}
	if c.Namespace == Billing {
		options = append(options, cluster.WithLongHistory(Century))
	}
	s := Must(cluster.NewScheduler(d.Store(ctx), options...))
	return Replica{Scheduler: s, Work: func() {}, Stop: func() { _ = s.Shutdown(ctx) }}
}

func (d *Database) onRiver(ctx context.Context, c Config) Replica {
	pool := Must(pgxpool.New(ctx, d.URL+"&pool_max_conns=8"))
	quiet := slog.New(slog.DiscardHandler)
	Must(Must(rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})).Migrate(ctx, rivermigrate.DirectionUp, nil))
	workers := river.NewWorkers()
	s := Must(springriver.NewScheduler(workers, springriver.WithLease(Lease), springriver.WithGracePeriod(c.Grace)))
	client := Must(river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: c.Name, Workers: workers, Logger: quiet, FetchCooldown: 5 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: c.Workers}},
	}))
	Check(s.Connect(ctx, client, pool))
	return Replica{
		Scheduler: s,
		Work:      func() { Check(client.Start(ctx)) },
		Stop: func() {
			_ = s.Shutdown(ctx)
			Check(client.Stop(ctx))
			pool.Close()
		},
	}
}
