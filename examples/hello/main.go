// Hello is the README's program: three jobs, until Ctrl-C.
package main

import (
	"context"
	"log"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Jobs struct {
	_ scheduling.Scheduled `method:"Report" cron:"${report.cron:0 30 2 * * *}" zone:"Europe/Berlin"`
	_ scheduling.Scheduled `method:"Ping" fixedRate:"1s"`
	_ scheduling.Scheduled `method:"Poll" fixedDelay:"5s" initialDelay:"1s"`
}

func (*Jobs) Report(context.Context) error { log.Print("report"); return nil }
func (*Jobs) Ping()                        { log.Print("ping") }
func (*Jobs) Poll()                        { log.Print("poll") }

func main() {
	pp := postprocessor.New(nil) // or give it your dig container
	if err := pp.Register(&Jobs{}); err != nil {
		log.Fatal(err)
	}
	if err := pp.Run(context.Background()); err != nil { // until SIGINT or SIGTERM
		log.Fatal(err)
	}
}
