package main

import (
	"go.uber.org/fx"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/scheduling"
)

func main() {
	adapt := func(s *cluster.Scheduler) scheduling.TaskScheduler { return s }
	fx.New(springfx.Enable(), fx.Provide(cluster.NewScheduler, adapt)).Run()
}
