package indirect // want package:"wiring"

import (
	"example.com/app/jobs"
	"example.com/app/wiring"
	"github.com/springtime/springtime/postprocessor"
	"go.uber.org/dig"
)

type Tasks struct {
	dig.In
	Mail []*jobs.Mail `group:"mail"`
}

func New(c *dig.Container) *postprocessor.PostProcessor {
	wiring.Provide(c)
	pp := postprocessor.New(c)
	postprocessor.Include[Tasks](pp)
	return pp
}
