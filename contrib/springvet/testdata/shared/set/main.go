package main

import (
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
)

func main() {
	c := dig.New()
	c.Provide(cluster.NewScheduler)
	pp := postprocessor.New(c)
	c.Invoke(func(s *cluster.Scheduler) error { return pp.Registrar().SetScheduler(s) })
}
