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

func include[T any]() { postprocessor.Include[*T](pp) }

func main() {
	c.Provide(jobs.NewReports)
	include[jobs.Reports]()
}
