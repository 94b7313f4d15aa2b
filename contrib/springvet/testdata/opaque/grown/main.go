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

func main() {
	c.Provide(jobs.NewReports)
	list := []any{}
	c.Invoke(func(r *jobs.Reports) { list = append(list, r) })
	pp.Register(list...)
}
