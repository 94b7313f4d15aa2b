package springfx_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/fx"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type mondays struct{}

func (mondays) IsWorkday(t time.Time) bool { return t.Weekday() == time.Monday }

type onWorkdays struct {
	_ scheduling.Scheduled `method:"Run" cron:"@daily" calendar:"${calendar:bank}"`
}

func (*onWorkdays) Run() {}

func TestNamedCalendars(t *testing.T) {
	type calendars struct {
		fx.In
		Other trigger.Calendar `name:"other"`
	}
	for name, include := range map[string]fx.Option{"bank": fx.Options(), "other": springfx.Include[calendars]()} {
		_, r := started(t, include, fx.Supply(&onWorkdays{}), springfx.Include[*onWorkdays](),
			springfx.Enable(postprocessor.WithProperties(func(key string) (string, bool) { return name, key == "calendar" })),
			fx.Provide(fx.Annotate(func() trigger.Calendar { return mondays{} }, fx.ResultTags(`name:"`+name+`"`))))
		assert.Equal(t, time.Monday, r.Tasks()[0].Status.Next.Weekday(), name)
	}
}
