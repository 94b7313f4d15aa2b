// Healthchecks reports a task's runs to a dead man's switch, which alerts when the pings
// stop. Set NIGHTLY_PING_URL to the ping URL of a check at healthchecks.io, or at a
// service with the same API.
package main

import (
	"context"
	"log"
	"os"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// Reports has the task that must not go missing.
type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"${reports.cron:0 30 2 * * *}" retries:"2"`
}

// Nightly stands for the day's report.
func (*Reports) Nightly() { log.Print("sending the nightly report") }

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	pp := postprocessor.New(nil)
	check := &Check{Task: "Reports.Nightly", URL: os.Getenv("NIGHTLY_PING_URL")}
	if err := pp.Register(&Reports{}, check); err != nil {
		return err
	}
	return pp.Run(ctx)
}
