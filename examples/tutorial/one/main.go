// One is the first step of docs/tutorial.md: a task in one process.
package main

import (
	"context"
	"log"
	"time"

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
	pp := postprocessor.New(nil)
	check(pp.Register(&Shop{}))
	check(pp.Run(context.Background()))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
