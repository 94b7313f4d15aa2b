package main

import (
	"example.com/app/jobs"
	"github.com/springtime/springtime/contrib/springfx"
	"go.uber.org/fx"
)

func main() {
	fx.New(
		springfx.Enable(),
		springfx.Include[*jobs.Reports](),
		fx.Provide(
			jobs.NewReports,
			jobs.NewMail, // want `^Mail: it is given to fx and never included.*add springfx.Include\[\*jobs.Mail\]\(\)$`
			fx.Annotate(jobs.NewCache, fx.ResultTags(`name:"cache"`)), // want `^Cache: it is given to fx`
			fx.Annotated{Name: "audit", Target: jobs.NewAudit},        // want `^Audit: it is given to fx`
			fx.Private,
		),
		fx.Supply(&jobs.Push{}), // want `^Push: it is given to fx`
	).Run()
}
