package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"go.uber.org/dig"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// ordersVariable holds a worker's orders, as JSON.
const ordersVariable = "SPRINGTIME_CHAOS_WORKER"

type orders struct {
	Self           process
	Engine, Source string
	Ledger         string
	Skew           time.Duration
	Break          bool
}

// workIfOrdered does not return in a process that was started as a worker.
func workIfOrdered() {
	text, ok := os.LookupEnv(ordersVariable)
	if !ok {
		return
	}
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		log.Fatal("the parent is gone")
	}()
	var o orders
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		log.Fatalf("%s: %v", ordersVariable, err)
	}
	if err := o.work(context.Background()); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func (o orders) work(ctx context.Context) error {
	j, err := openJournal(o.Ledger, o.Self.String())
	if err != nil {
		return err
	}
	run := func(s scheduling.TaskScheduler) error {
		pp := postprocessor.New(dig.New())
		if err := errors.Join(
			pp.Provide(func() scheduling.TaskScheduler { return s }),
			pp.Provide(func() *Tasks { return &Tasks{self: o.Self, journal: j} }),
		); err != nil {
			return err
		}
		go func() {
			for !started(pp.Registrar().Tasks()) {
				time.Sleep(glance)
			}
			j.note(entry{Kind: ready, Process: o.Self})
		}()
		return pp.Run(ctx)
	}
	if o.Engine == "river" {
		return o.onRiver(ctx, run)
	}
	return o.onCluster(ctx, j, run)
}

func started(tasks []registrar.ScheduledTask) bool {
	return len(tasks) == len(specs) &&
		!slices.ContainsFunc(tasks, func(t registrar.ScheduledTask) bool { return t.Status.State == scheduling.StateNew })
}

func (o orders) onCluster(ctx context.Context, j journal, run func(scheduling.TaskScheduler) error) error {
	store, err := o.openStore(ctx)
	if err != nil {
		return err
	}
	if o.Break {
		store = careless{store}
	}
	opts := []cluster.Option{cluster.WithLease(lease), cluster.WithReplica(o.Self.String())}
	if o.Skew != 0 {
		noteSkew := sync.OnceFunc(func() { j.note(entry{Kind: skewed, Process: o.Self}) })
		opts = append(opts, cluster.WithWallClock(func() time.Time {
			noteSkew()
			return time.Now().Add(o.Skew)
		}))
	}
	s, err := cluster.NewScheduler(store, opts...)
	if err != nil {
		return err
	}
	return run(s)
}

func (o orders) openStore(ctx context.Context) (cluster.Store, error) {
	if o.Engine == "redis" {
		options, err := redis.ParseURL(o.Source)
		if err != nil {
			return nil, err
		}
		return redisstore.New(ctx, redis.NewClient(options))
	}
	driver, open := "pgx", sqlstore.Postgres
	if o.Engine == "sqlite" {
		driver, open = "sqlite", sqlstore.SQLite
	}
	db, err := sql.Open(driver, o.Source)
	if err != nil {
		return nil, err
	}
	return open(ctx, db)
}

func (o orders) onRiver(ctx context.Context, run func(scheduling.TaskScheduler) error) error {
	pool, err := pgxpool.New(ctx, o.Source)
	if err != nil {
		return err
	}
	riverWorkers := river.NewWorkers()
	s, err := springriver.NewScheduler(riverWorkers, springriver.WithLease(lease))
	if err != nil {
		return err
	}
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: o.Self.String(), Workers: riverWorkers,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 10}},
	})
	if err != nil {
		return err
	}
	if err := errors.Join(s.Connect(ctx, client, pool), client.Start(ctx)); err != nil {
		return err
	}
	return errors.Join(run(s), client.Stop(ctx))
}

// A careless store ignores versions, so that every claim wins.
type careless struct{ cluster.Store }

func (c careless) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	written, err := c.Store.Swap(ctx, namespace, swaps)
	if err != nil {
		return nil, err
	}
	for i, swap := range swaps {
		for !written[i] {
			rows, err := c.Load(ctx, namespace, []string{swap.Name})
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				swap.Replaces = row.Version
			}
			again, err := c.Store.Swap(ctx, namespace, []cluster.Swap{swap})
			if err != nil {
				return nil, err
			}
			written[i] = again[0]
		}
	}
	return written, nil
}
