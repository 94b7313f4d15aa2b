package main

import (
	"context"

	"example.com/app/base"
	"example.com/app/jobs"
	"github.com/springtime/springtime/postprocessor"
)

type pool struct{}

func (*pool) Destroy(context.Context) error { return nil }

type config struct{}

func (config) ConfigureTasks() {} // want `it would never be called`

type tree []*tree

func main() {
	pp := postprocessor.New(nil)
	reports := &jobs.Reports{}
	pp.Register(reports, 42, &pool{}, config{}, tree{})
	pp.Register(*reports)                     // want `^jobs.Reports is given by value`
	pp.Register(&reports)                     // want `^\*\*jobs.Reports is a pointer to a pointer`
	pp.Register([]jobs.Mail{})                // want `^jobs.Mail is given by value`
	pp.Register(jobs.NewMail)                 // want `is a function; give constructors to Provide`
	pp.Register(nil)                          // want `the component is nil`
	pp.Provide(reports)                       // want `is not a constructor`
	pp.Provide(func() pool { return pool{} }) // want `^main.pool is given by value`
	postprocessor.Include[jobs.Cache](pp)     // want `^jobs.Cache is given by value`

	constructors := []any{
		jobs.NewAudit,
		base.NewPoller, // want `^Poller.Poll: .*no such method.*base.go:6`
	}
	for _, constructor := range constructors {
		pp.Provide(constructor)
	}
}
