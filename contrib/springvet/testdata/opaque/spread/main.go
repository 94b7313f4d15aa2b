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

func all(values ...any) { pp.Register(values...) }

func main() {
	c.Provide(jobs.NewReports)
	c.Invoke(func(r *jobs.Reports) { all(r) })
}
