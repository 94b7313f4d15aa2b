// Ledger closes the books each night: interest is accrued in twelve shards, and then posted. At
// its start it backfills the nights of the last week that have no close. Any number of copies
// share the work, through the file ledger.db.
//
//	go run ./ledger
package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/dig"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	db, err := open("ledger.db")
	if err == nil {
		err = errors.Join(run(ctx, db), db.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func open(file string) (*sql.DB, error) {
	return sql.Open("sqlite", file+"?_pragma=busy_timeout(60000)")
}

func run(ctx context.Context, db *sql.DB) (err error) {
	store, err := sqlstore.SQLite(ctx, db)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}
	scheduler := func() (*cluster.Scheduler, error) {
		return cluster.NewScheduler(store, cluster.WithLongHistory(90*24*time.Hour))
	}
	pp := postprocessor.New(dig.New())
	defer func() { err = errors.Join(err, pp.Destroy(context.WithoutCancel(ctx))) }()
	if err := errors.Join(pp.Provide(scheduler, dig.Name("cluster")), pp.Register(&Ledger{db: db}), pp.Start(ctx)); err != nil {
		return err
	}

	now := time.Now()
	err = pp.Registrar().Backfill(ctx, "accrue", now.Add(-7*24*time.Hour), now, registrar.OnlyMissing())
	if err == nil {
		<-ctx.Done()
	}
	return err
}
