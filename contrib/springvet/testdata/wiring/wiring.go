package wiring // want package:"wiring"

import (
	"example.com/app/jobs"
	"go.uber.org/dig"
)

func Provide(c *dig.Container) {
	for _, constructor := range []any{jobs.NewReports, jobs.NewMail} {
		c.Provide(constructor)
	}
}
