package main

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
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
	"github.com/springtime/springtime/test/servers"
)

// configVariable holds a worker's configuration, as JSON.
const configVariable = "SPRINGTIME_CHAOS_WORKER"

type workerConfig struct {
	Self             process
	Engine           string
	Source           source
	LogDir           string
	Skew             time.Duration
	Break, Unguarded bool
}

// runIfWorker does not return in a process that was started as a worker.
func runIfWorker() {
	text, ok := os.LookupEnv(configVariable)
	if !ok {
		return
	}
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		log.Fatal("the parent is gone")
	}()
	var c workerConfig
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		log.Fatalf("%s: %v", configVariable, err)
	}
	if err := c.work(context.Background()); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func (c workerConfig) work(ctx context.Context) error {
	file, err := openLogFile(c.LogDir, c.Self.String())
	if err != nil {
		return err
	}
	r := &recorder{self: c.Self, log: file}
	db, err := openDatabase(c.Engine, c.Source.URL)
	if err != nil {
		return err
	}
	run := func(s scheduling.TaskScheduler) error {
		pp := postprocessor.New(dig.New())
		err := errors.Join(pp.Provide(func() scheduling.TaskScheduler { return s }), pp.Provide(func() *recorder { return r }))
		for _, w := range workloads(c.Engine) {
			err = errors.Join(err, w.provide(pp, r))
		}
		if db != nil {
			books := &ledger{self: c.Self, db: db, oneWriter: c.Engine == "sqlite", unguarded: c.Unguarded, transfers: new(scheduling.Instances[int64])}
			err = errors.Join(err, pp.Provide(func() *ledger { return books }))
		}
		if err != nil {
			return err
		}
		go func() {
			for !started(pp.Registrar().Tasks()) {
				time.Sleep(pollInterval)
			}
			r.note(entry{Kind: ready})
		}()
		return pp.Run(ctx)
	}
	if c.Engine == "river" {
		return c.onRiver(ctx, run)
	}
	return c.onCluster(ctx, r, run)
}

func started(tasks []registrar.ScheduledTask) bool {
	return len(tasks) > 0 &&
		!slices.ContainsFunc(tasks, func(t registrar.ScheduledTask) bool { return t.Status.State == scheduling.StateNew })
}

func (c workerConfig) onCluster(ctx context.Context, r *recorder, run func(scheduling.TaskScheduler) error) error {
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	if c.Break {
		store = unclaimable{store}
	}
	opts := []cluster.Option{cluster.WithLease(lease), cluster.WithReplica(c.Self.String())}
	if c.Skew != 0 {
		noteSkew := sync.OnceFunc(func() { r.note(entry{Kind: skewed}) })
		opts = append(opts, cluster.WithWallClock(func() time.Time {
			noteSkew()
			return time.Now().Add(c.Skew)
		}))
	}
	s, err := cluster.NewScheduler(store, opts...)
	if err != nil {
		return err
	}
	return run(s)
}

func (c workerConfig) openStore(ctx context.Context) (cluster.Store, error) {
	driver, open := "pgx", sqlstore.Postgres
	switch c.Engine {
	case "redis":
		return c.Source.openRedis(ctx)
	case "sqlite":
		driver, open = "sqlite", sqlstore.SQLite
	case "mysql", "mariadb":
		driver, open = "mysql", sqlstore.MySQL
	}
	db, err := sql.Open(driver, c.Source.URL)
	if err != nil {
		return nil, err
	}
	return open(ctx, db)
}

func (s source) openRedis(ctx context.Context) (cluster.Store, error) {
	if s.Sentinel != "" {
		return redisstore.New(ctx, redis.NewFailoverClient(&redis.FailoverOptions{
			MasterName: servers.SentinelName, SentinelAddrs: []string{s.Sentinel},
			Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, cmp.Or(s.Proxies[addr], addr))
			},
		}))
	}
	options, err := redis.ParseURL(s.URL)
	if err != nil {
		return nil, err
	}
	return redisstore.New(ctx, redis.NewClient(options))
}

func (c workerConfig) onRiver(ctx context.Context, run func(scheduling.TaskScheduler) error) error {
	pool, err := pgxpool.New(ctx, c.Source.URL)
	if err != nil {
		return err
	}
	riverWorkers := river.NewWorkers()
	s, err := springriver.NewScheduler(riverWorkers, springriver.WithLease(lease))
	if err != nil {
		return err
	}
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: c.Self.String(), Workers: riverWorkers,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 32}},
	})
	if err != nil {
		return err
	}
	if err := errors.Join(s.Connect(ctx, client, pool), client.Start(ctx)); err != nil {
		return err
	}
	return errors.Join(run(s), client.Stop(ctx))
}
