package main

import (
	"go.uber.org/fx"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/contrib/springfx"
)

func main() {
	fx.New(
		springfx.Enable(),
		fx.Provide(cluster.NewScheduler), // want `^\*cluster.Scheduler: it is given to fx and never included.*add springfx.Include\[\*cluster.Scheduler\]\(\)$`
	).Run()
}
