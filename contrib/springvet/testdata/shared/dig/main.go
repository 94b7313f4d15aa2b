package main

import (
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

func main() {
	c := dig.New()
	c.Provide(cluster.NewScheduler) // want `^\*cluster.Scheduler: it is given to dig's own Provide and never included, so no task runs on it.*add postprocessor.Include\[\*cluster.Scheduler\]$`
	postprocessor.New(c).Provide(scheduling.NewPoolScheduler, dig.Name("slow"))
}
