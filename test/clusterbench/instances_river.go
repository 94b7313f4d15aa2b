package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// drainers is the number of replicas, and of River clients, that drain a backlog.
const drainers = 3

func (order) Kind() string { return "order" }

// A drained backlog tells how fast it went, and how many bytes of WAL a run took.
type drained struct{ rate, wal float64 }

// printInstances measures one-time instances beside River's jobs.
func (b *bench) printInstances() error {
	backlog := 5 * b.tasks
	var ours, theirs [4][]float64
	for range b.rounds {
		for _, side := range []struct {
			figures *[4][]float64
			drain   func(int) (drained, error)
			put     func(func(func(int) error) error) error
		}{{&ours, b.drainInstances, b.withPut}, {&theirs, b.drainRiver, b.withInsert}} {
			d, err := side.drain(backlog)
			if err != nil {
				return err
			}
			side.figures[0], side.figures[1] = append(side.figures[0], d.rate), append(side.figures[1], d.wal)
			for i, callers := range []int{1, instanceConnections} {
				if err := side.put(func(put func(int) error) error {
					rate, err := callRate(callers, b.span/5, put)
					side.figures[2+i] = append(side.figures[2+i], rate)
					return err
				}); err != nil {
					return err
				}
			}
		}
	}
	fmt.Println("| | Instances | River | Ratio |\n|---|--:|--:|--:|")
	for i, name := range []string{"Runs a second", "Bytes of WAL a run", "Puts a second, 1 caller", fmt.Sprintf("Puts a second, %d callers", instanceConnections)} {
		fmt.Printf("| %s | %.0f | %.0f | %.2f |\n", name, median(ours[i]), median(theirs[i]), median(ours[i])/median(theirs[i]))
	}
	return nil
}

func callRate(callers int, span time.Duration, call func(id int) error) (float64, error) {
	var calls atomic.Int64
	var all sync.WaitGroup
	errs, began := make([]error, callers), time.Now()
	for i := range callers {
		all.Go(func() {
			for errs[i] == nil && time.Since(began) < span {
				errs[i] = call(int(calls.Add(1)))
			}
		})
	}
	all.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds(), errors.Join(errs...)
}

// timeDrain starts the workers, and waits until n runs have been made and the query finds no work left.
func (b *bench) timeDrain(n int, runs *atomic.Int64, left string, starts []func() error) (d drained, _ error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, b.url)
	if err != nil {
		return d, err
	}
	defer conn.Close(ctx)
	var from string
	err = conn.QueryRow(ctx, `SELECT pg_current_wal_insert_lsn()::text`).Scan(&from)
	began := time.Now()
	for _, start := range starts {
		err = errors.Join(err, start())
	}
	for more := true; more && err == nil; err = errors.Join(err, ctx.Err()) {
		if time.Sleep(5 * time.Millisecond); runs.Load() >= int64(n) {
			err = conn.QueryRow(ctx, `SELECT EXISTS (`+left+`)`).Scan(&more)
		}
	}
	d.rate = float64(n) / time.Since(began).Seconds()
	if err == nil && runs.Load() != int64(n) {
		err = fmt.Errorf("%d runs were made for a backlog of %d", runs.Load(), n)
	}
	return d, errors.Join(err, conn.QueryRow(ctx, `SELECT (pg_current_wal_insert_lsn() - $1::text::pg_lsn)::float8 / $2`, from, n).Scan(&d.wal))
}

func (b *bench) drainInstances(n int) (d drained, err error) {
	if err := b.store(n, 0); err != nil {
		return d, err
	}
	var runs atomic.Int64
	var starts []func() error
	for range drainers {
		s, failed := b.openService(nil, 1, func(context.Context) error { runs.Add(1); return nil })
		if failed != nil {
			return d, failed
		}
		defer func() { err = errors.Join(err, s.stop()) }()
		starts = append(starts, s.start)
	}
	return b.timeDrain(n, &runs, `SELECT FROM springtime_instances`, starts)
}

func (b *bench) withPut(f func(put func(int) error) error) error {
	return b.withPutter(func(s *orderService) error { return f(func(id int) error { return s.put(id, 0) }) })
}

// withRiver empties the database, and calls f with clients that have not been started.
func (b *bench) withRiver(n int, runs *atomic.Int64, f func([]*river.Client[pgx.Tx]) error) (err error) {
	if err := b.empty(); err != nil {
		return err
	}
	ctx, quiet, workers := context.Background(), slog.New(slog.DiscardHandler), river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[order]) error { runs.Add(1); return nil }))
	clients := make([]*river.Client[pgx.Tx], n)
	for i := range clients {
		pool, err := pgxpool.New(ctx, fmt.Sprintf("%s&pool_max_conns=%d", b.url, instanceConnections))
		if err != nil {
			return err
		}
		defer pool.Close()
		migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		if err == nil {
			clients[i], err = river.NewClient(riverpgxv5.New(pool), &river.Config{
				ID: fmt.Sprint(i), Workers: workers, Logger: quiet, FetchCooldown: time.Millisecond, FetchPollInterval: 10 * time.Millisecond,
				Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: instanceWorkers}},
			})
		}
		if err != nil {
			return err
		}
	}
	err = f(clients)
	for _, client := range clients {
		err = errors.Join(err, client.Stop(ctx))
	}
	return err
}

func (b *bench) drainRiver(n int) (d drained, err error) {
	var runs atomic.Int64
	err = b.withRiver(drainers, &runs, func(clients []*river.Client[pgx.Tx]) error {
		jobs := make([]river.InsertManyParams, n)
		for id := range jobs {
			jobs[id].Args = order{id}
		}
		_, err := clients[0].InsertManyFast(context.Background(), jobs)
		if err = errors.Join(err, b.exec(`ANALYZE`)); err != nil {
			return err
		}
		var starts []func() error
		for _, client := range clients {
			starts = append(starts, func() error { return client.Start(context.Background()) })
		}
		d, err = b.timeDrain(n, &runs, `SELECT FROM river_job WHERE state IN ('available', 'running')`, starts)
		return err
	})
	return d, err
}

func (b *bench) withInsert(f func(insert func(int) error) error) error {
	return b.withRiver(1, new(atomic.Int64), func(clients []*river.Client[pgx.Tx]) error {
		return f(func(id int) error {
			_, err := clients[0].Insert(context.Background(), order{id}, nil)
			return err
		})
	})
}
