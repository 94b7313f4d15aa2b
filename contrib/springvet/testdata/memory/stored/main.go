package main

import (
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Orders struct {
	Expiry scheduling.Instances[int] `method:"Expire"`
	Stored scheduling.Instances[int] `method:"Expire" name:"stored" scheduler:"cluster"`
	Memory scheduling.Instances[int] `method:"Expire" name:"memory" scheduler:"default"`
	Either scheduling.Instances[int] `method:"Expire" name:"either" scheduler:"${orders.scheduler}"`
}

func (*Orders) Expire(int) {}

func main() {
	pp := postprocessor.New(dig.New())
	pp.Provide(cluster.NewScheduler, dig.Name("cluster"))
	pp.Provide(cluster.NewScheduler)
	pp.Register(&Orders{})
}
