// Three is the last step of docs/tutorial.md: it also reminds each customer that its arguments name.
package main

import (
	"context"
	"database/sql"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Shop struct {
	_ scheduling.Scheduled `method:"Report" cron:"${report.cron:*/5 * * * * *}" zone:"UTC" retries:"3"`
}

func (*Shop) Report(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	log.Println("report for", run.Scheduled.Format(time.TimeOnly))
	return nil
}

func main() {
	ctx := context.Background()
	pp := postprocessor.New(nil)
	carts := &Carts{}
	check(pp.Register(newScheduler(ctx), &Shop{}, carts))

	check(pp.Start(ctx))
	for _, customer := range os.Args[1:] {
		check(carts.Abandoned(ctx, customer))
	}
	stopped, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	<-stopped.Done()
	check(pp.Destroy(ctx))
}

func newScheduler(ctx context.Context) *cluster.Scheduler {
	db, err := sql.Open("sqlite", "shop.db")
	check(err)
	store, err := sqlstore.SQLite(ctx, db)
	check(err)
	scheduler, err := cluster.NewScheduler(store)
	check(err)
	return scheduler
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
