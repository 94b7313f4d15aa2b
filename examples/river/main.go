// Command river runs a tagged method as River jobs. Start it in several terminals,
// and each occurrence runs in one of them:
//
//	DATABASE_URL=postgres://localhost/app go run .
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"go.uber.org/dig"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// Reports has one method on River, and one that runs in every process.
type Reports struct {
	_ scheduling.Scheduled `method:"Export" cron:"*/2 * * * * *" retries:"3" scheduler:"river"`
	_ scheduling.Scheduled `method:"Refresh" fixedDelay:"10s"`

	out io.Writer
}

// Export runs once for the whole fleet.
func (r *Reports) Export(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	_, err := fmt.Fprintln(r.out, "export for", run.Scheduled.Format(time.TimeOnly))
	return err
}

// Refresh stays on the pool.
func (r *Reports) Refresh() { fmt.Fprintln(r.out, "refresh") }

func main() {
	url := os.Getenv("DATABASE_URL")
	if url == "" {
		log.Fatal("set DATABASE_URL to a PostgreSQL database, such as postgres://localhost/app")
	}
	if err := run(context.Background(), url, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string, out io.Writer) error {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := migrate(ctx, pool); err != nil {
		return err
	}
	scheduler, client, err := newRiver(ctx, pool)
	if err != nil {
		return err
	}

	pp := postprocessor.New(dig.New())
	err = errors.Join(
		pp.Provide(func() scheduling.TaskScheduler { return scheduler }, dig.Name("river")),
		pp.Provide(func() *Reports { return &Reports{out: out} }),
	)
	if err != nil {
		return err
	}
	// The client outlives ctx, so that runs in flight get their grace period.
	lasting := context.WithoutCancel(ctx)
	if err := client.Start(lasting); err != nil {
		return err
	}
	return errors.Join(pp.Run(ctx), client.Stop(lasting))
}

func newRiver(ctx context.Context, pool *pgxpool.Pool) (*springriver.Scheduler, *river.Client[pgx.Tx], error) {
	workers := river.NewWorkers() // the application's own workers go here too
	scheduler, err := springriver.NewScheduler(workers)
	if err != nil {
		return nil, nil, err
	}
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 10}},
	})
	if err != nil {
		return nil, nil, err
	}
	return scheduler, client, scheduler.Connect(ctx, client, pool)
}

// migrate makes River's tables, which a deploy would do once with `river migrate-up`.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), nil)
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
