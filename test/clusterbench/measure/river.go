package main

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

func (order) Kind() string { return "order" }

type riverWork func(context.Context, *pgxpool.Pool, *river.Job[order]) error

func noWork(context.Context, *pgxpool.Pool, *river.Job[order]) error { return nil }

// openRiver gives a client that has not been started.
func (m *measurement) openRiver(id int, work riverWork) *river.Client[pgx.Tx] {
	quiet := slog.New(slog.DiscardHandler)
	pool := must(pgxpool.New(m.ctx, fmt.Sprintf("%s&pool_max_conns=%d", m.URL, manyConnections)))
	driver := riverpgxv5.New(pool)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})).Migrate(m.ctx, rivermigrate.DirectionUp, nil))

	kinds := river.NewWorkers()
	river.AddWorker(kinds, river.WorkFunc(func(ctx context.Context, job *river.Job[order]) error {
		defer m.countRun(job.ScheduledAt)
		return work(ctx, pool, job)
	}))
	return must(river.NewClient(driver, &river.Config{
		ID: fmt.Sprint(id), Workers: kinds, Logger: quiet, FetchCooldown: time.Millisecond, FetchPollInterval: 10 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
	}))
}

func (m *measurement) riverJobs() { m.drainRiver(noWork) }

func (m *measurement) drainRiver(work riverWork) {
	var starts []func(context.Context) error
	var client *river.Client[pgx.Tx]
	for id := range m.Replicas {
		client = m.openRiver(id, work)
		starts = append(starts, client.Start)
	}
	jobs := make([]river.InsertManyParams, m.Size)
	for id := range jobs {
		jobs[id].Args = order{id}
	}
	must(client.InsertManyFast(m.ctx, jobs))
	m.drain(starts, func() bool {
		return m.number(`SELECT (EXISTS (SELECT FROM river_job WHERE state IN ('available', 'running')))::int::float8`) == 0
	})
}

func (m *measurement) riverInserts() {
	client := m.openRiver(0, noWork)
	m.reportPutRate(func(id int) { must(client.Insert(m.ctx, order{id}, nil)) })
}
