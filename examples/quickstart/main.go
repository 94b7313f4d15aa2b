// Quickstart runs a cron, a fixed-rate and a fixed-delay method for five seconds,
// or until Ctrl-C.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// Reports is a component: each marker schedules one of its methods.
type Reports struct {
	_ scheduling.Scheduled `method:"Build" cron:"${reports.cron:*/2 * * * * *}" zone:"Europe/Berlin"`
	_ scheduling.Scheduled `method:"Ping" fixedRate:"1s"`
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"1500ms" initialDelay:"500ms"`

	log *log.Logger
}

// NewReports is an ordinary dig constructor.
func NewReports(logger *log.Logger) *Reports { return &Reports{log: logger} }

// Build runs on a cron schedule, which the variable REPORTS_CRON can change.
func (r *Reports) Build(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	r.log.Println("cron: report for", run.Scheduled.Format("15:04:05 MST"))
	return nil
}

// Ping runs every second.
func (r *Reports) Ping() { r.log.Println("fixed rate: ping") }

// Poll runs 1.5 seconds after it last ended.
func (r *Reports) Poll() { r.log.Println("fixed delay: poll") }

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()

	c := dig.New()
	must(c.Provide(newLogger))
	pp := postprocessor.New(c)   // @EnableScheduling
	must(pp.Provide(NewReports)) // dig's Provide, and the result is scanned
	must(pp.Run(ctx))            // until ctx ends, SIGINT or SIGTERM; then it drains
	newLogger().Println("stopped cleanly")
}

func newLogger() *log.Logger { return log.New(os.Stdout, "", log.Ltime|log.Lmicroseconds) }

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
