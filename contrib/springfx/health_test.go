package springfx_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"go.uber.org/fx"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/registrar"
)

func TestHealthFollowsTheApplication(t *testing.T) {
	for _, enabled := range []string{"true", "false"} {
		t.Setenv("SCHEDULING_ENABLED", enabled)
		synctest.Test(t, func(t *testing.T) {
			var r *registrar.ScheduledTaskRegistrar
			app := newApp(t, springfx.Enable(), fx.Populate(&r), fx.Supply(&journal{}, work(func(context.Context) { panic("no reason") })),
				fx.Provide(newResource[int], newJob[int]), springfx.Include[*job[int]]())
			assert.ErrorContains(t, r.Health(t.Context()), "not been started")
			app.RequireStart()
			synctest.Wait()
			assert.NoError(t, r.Health(t.Context()), "scheduling.enabled=%s", enabled)
			assert.Equal(t, enabled == "true", r.Tasks()[0].Status.Failures == 1)
			app.RequireStop()
			assert.ErrorContains(t, r.Health(t.Context()), "destroyed")
		})
	}
}
