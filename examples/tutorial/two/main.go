// Two is the second step of docs/tutorial.md: a task that runs once among all copies of the program.
package main

import (
	"context"
	"database/sql"
	"log"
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
	check(pp.Register(newScheduler(ctx), &Shop{}))
	check(pp.Run(ctx))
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
