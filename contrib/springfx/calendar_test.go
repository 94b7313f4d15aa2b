package springfx_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/fx"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type mondays struct{}

func (mondays) IsWorkday(t time.Time) bool { return t.Weekday() == time.Monday }

type onWorkdays struct {
	_ scheduling.Scheduled `method:"Run" cron:"@daily" calendar:"bank"`
}

func (*onWorkdays) Run() {}

func TestAnIncludedCalendar(t *testing.T) {
	type calendars struct {
		fx.In
		Bank trigger.Calendar `name:"bank"`
	}
	_, r := started(t, springfx.Enable(), fx.Supply(&onWorkdays{}), springfx.Include[*onWorkdays](), springfx.Include[calendars](),
		fx.Provide(fx.Annotate(func() trigger.Calendar { return mondays{} }, fx.ResultTags(`name:"bank"`))))
	assert.Equal(t, time.Monday, r.Tasks()[0].Status.Next.Weekday())
}
