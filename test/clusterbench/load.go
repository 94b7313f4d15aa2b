package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A load is replicas that all have the same tasks.
type load struct {
	replicas, workers, connections, tasks int
	trigger                               func(task int) (trigger.Trigger, error)
	run                                   func(context.Context) error
	queries                               atomic.Int64
}

func (l *load) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	l.queries.Add(1)
	return ctx
}

func (l *load) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// during calls measure once every task is in the store.
func (b *bench) during(l *load, measure func()) (err error) {
	ctx := context.Background()
	config, err := pgx.ParseConfig(b.url)
	if err = errors.Join(err, b.exec(`DROP TABLE IF EXISTS springtime_tasks, springtime_format`)); err != nil {
		return err
	}
	config.Tracer = l
	for range l.replicas {
		db := stdlib.OpenDB(*config)
		defer db.Close()
		s, startErr := l.start(ctx, db)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, s.Shutdown(ctx)) }()
	}
	measure()
	return nil
}

func (l *load) start(ctx context.Context, db *sql.DB) (*cluster.Scheduler, error) {
	db.SetMaxOpenConns(l.connections)
	store, err := sqlstore.Postgres(ctx, db)
	if err != nil {
		return nil, err
	}
	s, err := cluster.NewScheduler(store, cluster.WithPoolSize(l.workers))
	var last scheduling.Future
	for i := 0; i < l.tasks && err == nil; i++ {
		task := scheduling.Task{Name: fmt.Sprint("tenant-", i), Run: l.run}
		if task.Trigger, err = l.trigger(i); err == nil {
			last, err = s.Schedule(task)
		}
	}
	if err != nil {
		return nil, err
	}
	return s, last.(scheduling.Controller).Resume(ctx) // which waits for the store
}

// throughput gives runs a second while every task is always due.
func (b *bench) throughput(replicas, workers, connections int) (rate float64, err error) {
	var runs atomic.Int64
	err = b.during(&load{
		replicas: replicas, workers: workers, connections: connections, tasks: tasks,
		trigger: func(int) (trigger.Trigger, error) { return trigger.FixedDelay(time.Millisecond) },
		run:     func(context.Context) error { runs.Add(1); return nil },
	}, func() {
		time.Sleep(b.span) // histories fill, and rows reach their full size
		before, start := runs.Load(), time.Now()
		time.Sleep(b.span)
		rate = float64(runs.Load()-before) / time.Since(start).Seconds()
	})
	return rate, err
}

// lags gives the milliseconds from due to begun, when three replicas have 10,000 tasks
// of which 20 run each second.
func (b *bench) lags() (lags []float64, err error) {
	var mu sync.Mutex
	var measuring atomic.Bool
	err = b.during(&load{
		replicas: 3, workers: 32, connections: 2, tasks: tasks,
		trigger: func(i int) (trigger.Trigger, error) {
			return trigger.FixedRate(tasks*50*time.Millisecond, trigger.InitialDelay(time.Duration(i)*50*time.Millisecond))
		},
		run: func(ctx context.Context) error {
			if run, _ := scheduling.RunFrom(ctx); measuring.Load() {
				mu.Lock()
				defer mu.Unlock()
				lags = append(lags, time.Since(run.Scheduled).Seconds()*1000)
			}
			return nil
		},
	}, func() {
		time.Sleep(settling)
		measuring.Store(true)
		time.Sleep(2 * b.span)
		measuring.Store(false)
	})
	return lags, err
}

// settling covers the heartbeat at which replicas notice each other.
const settling = 8 * time.Second

func (b *bench) idleQueries(n int) (rate float64, err error) {
	l := &load{
		replicas: 1, workers: 32, connections: 2, tasks: n,
		trigger: func(int) (trigger.Trigger, error) { return trigger.Cron("0 0 0 29 2 *") },
		run:     func(context.Context) error { return nil },
	}
	err = b.during(l, func() {
		time.Sleep(settling)
		before := l.queries.Load()
		time.Sleep(b.span)
		rate = float64(l.queries.Load()-before) / b.span.Seconds()
	})
	return rate, err
}
