package main

import (
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

func main() {
	c := dig.New()
	c.Provide(cluster.NewScheduler, dig.As(new(scheduling.TaskScheduler)))
	postprocessor.New(c)
}
