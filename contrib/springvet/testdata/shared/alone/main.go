package main

import (
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
)

func main() {
	dig.New().Provide(cluster.NewScheduler)
}
