package main

import (
	"example.com/app/jobs"
	"example.com/app/wiring/indirect"
	"go.uber.org/dig"
)

type Outer struct{ *jobs.Audit }

type Results struct {
	dig.Out
	Push *jobs.Push
}

type Closer interface{ Close() error }

func main() { // want `^Reports: it is given to dig's own Provide \(at example.com/app/wiring/wiring.go:9\) and never included`
	c := dig.New()
	pp := indirect.New(c)

	c.Provide(jobs.NewCache, dig.Name("cache")) // want `^Cache: .*add postprocessor.Include\[\*jobs.Cache\]$`
	pp.Provide(func(*jobs.Cache) Closer { return nil })

	c.Scope("child").Provide(func() Results { return Results{} }) // want `^Push: it is given`

	c.Provide(jobs.NewAudit)
	pp.Provide(func(a *jobs.Audit) *Outer { return &Outer{a} })

	c.Provide(jobs.NewPull)
	c.Invoke(func(p *jobs.Pull) error { return pp.Register(p) })
}
