package main

import (
	"example.com/app/jobs"
	"github.com/springtime/springtime/postprocessor"
	"go.uber.org/dig"
)

var (
	c  = dig.New()
	pp = postprocessor.New(c)
)

var r interface{ Register(...any) error } = pp

func main() {
	c.Provide(jobs.NewReports)
	c.Invoke(func(v *jobs.Reports) { r.Register(v) })
}
