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

type builder interface{ Build() }

func main() {
	c.Provide(jobs.NewReports)
	pp.Provide(func(r *jobs.Reports) builder { return r })
}
