// Cluster runs a task once across however many copies of it you start. With no
// argument they share the file cluster.db; otherwise give a postgres://, mysql:// or
// redis:// URL.
package main

import (
	"context"
	"log"
	"os"

	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// Billing has one task for the whole cluster, and one for each replica.
type Billing struct {
	_ scheduling.Scheduled `method:"Charge" cron:"*/2 * * * * *" scheduler:"cluster"`
	_ scheduling.Scheduled `method:"RefreshCache" fixedDelay:"10s"`
}

// Charge runs on one replica.
func (*Billing) Charge(ctx context.Context) {
	run, _ := scheduling.RunFrom(ctx)
	token, _ := cluster.TokenFrom(ctx)
	log.Printf("charged for %s with token %d", run.Scheduled.Format("15:04:05"), token)
}

// RefreshCache runs on every replica.
func (*Billing) RefreshCache() { log.Print("refreshed this replica's cache") }

func main() {
	source := "cluster.db"
	if len(os.Args) > 1 {
		source = os.Args[1]
	}
	ctx, c := context.Background(), dig.New()
	must(c.Provide(func() (cluster.Store, error) { return openStore(ctx, source) }))

	pp := postprocessor.New(c)
	must(pp.Provide(cluster.NewScheduler, dig.Name("cluster")))
	must(pp.Register(&Billing{}))
	must(pp.Run(ctx))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
