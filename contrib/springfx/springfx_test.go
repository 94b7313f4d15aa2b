package springfx_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"

	"github.com/springtime/springtime/contrib/springfx"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
)

func poolOf(n int) postprocessor.Option {
	return postprocessor.WithPoolOptions(scheduling.WithPoolSize(n))
}

type yearly struct {
	_ scheduling.Scheduled `method:"Run" cron:"@yearly" scheduler:"${on:}"`

	id int
}

func (*yearly) Run() {}

func on(scheduler string) postprocessor.Option {
	return postprocessor.WithProperties(func(key string) (string, bool) { return scheduler, key == "on" })
}

func started(t *testing.T, opts ...fx.Option) (app *fxtest.App, r *registrar.ScheduledTaskRegistrar) {
	app = fxtest.New(t, fx.NopLogger, fx.Options(opts...), fx.Populate(&r)).RequireStart()
	t.Cleanup(app.RequireStop)
	return app, r
}

func TestSchedulers(t *testing.T) {
	type slow struct {
		fx.In
		Pool *scheduling.PoolScheduler `name:"slow"`
	}
	for name, c := range map[string]struct {
		tag         string
		annotations []fx.Annotation
		include     fx.Option
	}{
		"unnamed":            {annotations: []fx.Annotation{fx.As(new(scheduling.TaskScheduler))}},
		"taskScheduler":      {annotations: []fx.Annotation{fx.As(new(scheduling.TaskScheduler)), fx.ResultTags(`name:"taskScheduler"`)}},
		"concrete, included": {include: springfx.Include[*scheduling.PoolScheduler]()},
		"named, included":    {tag: "slow", annotations: []fx.Annotation{fx.ResultTags(`name:"slow"`)}, include: springfx.Include[slow]()},
	} {
		t.Run(name, func(t *testing.T) {
			pool, err := NewSlowPool()
			require.NoError(t, err)
			opts := []fx.Option{
				springfx.Enable(on(c.tag)), fx.Supply(&yearly{}), springfx.Include[*yearly](),
				fx.Module("pool", fx.Provide(fx.Annotate(func() *scheduling.PoolScheduler { return pool }, c.annotations...))),
			}
			if c.include != nil {
				opts = append(opts, c.include)
			}
			app, r := started(t, opts...)
			assert.Equal(t, 1, pool.PendingCount())
			app.RequireStop()
			assert.Zero(t, pool.PendingCount())

			_, err = pool.Schedule(r.Tasks()[0].Task)
			if c.include != nil {
				assert.ErrorIs(t, err, scheduling.ErrShutdown)
			} else {
				assert.NoError(t, err, "it is its provider's to shut down")
				assert.NoError(t, pool.Shutdown(t.Context()))
			}
		})
	}
}

func TestWhatIsIncluded(t *testing.T) {
	type group struct {
		fx.In
		All     []*yearly `group:"jobs"`
		Missing *Reports  `optional:"true"`
	}
	build := func() *yearly { return &yearly{id: 1} }
	member := fx.Provide(fx.Annotate(build, fx.ResultTags(`group:"jobs"`)))
	private := fx.Module("m", fx.Provide(build, fx.Private), springfx.Include[*yearly]())
	for name, c := range map[string]struct {
		option fx.Option
		tasks  int
	}{
		"nothing":            {fx.Provide(build), 0},
		"twice":              {fx.Options(fx.Provide(build), springfx.Include[*yearly](), springfx.Include[*yearly]()), 1},
		"a group":            {fx.Options(member, member, member, springfx.Include[group]()), 3},
		"private to modules": {fx.Options(private, private), 2},
	} {
		t.Run(name, func(t *testing.T) {
			_, r := started(t, c.option, springfx.Enable())
			assert.Len(t, r.Tasks(), c.tasks)
		})
	}
}

type mistyped struct {
	_ scheduling.Scheduled `method:"Run" cron:"0 30 25 * * *"`

	destroyed bool
}

func (*mistyped) Run() {}

func (m *mistyped) Destroy(context.Context) error { m.destroyed = true; return nil }

func TestAMistakeFailsTheStartAndCleansUp(t *testing.T) {
	m := &mistyped{}
	app := fx.New(fx.NopLogger, springfx.Enable(on("slow")), fx.Supply(m, &yearly{}), springfx.Include[*mistyped](), springfx.Include[*yearly]())
	err := app.Start(t.Context())
	assert.ErrorContains(t, err, "mistyped.Run")
	assert.ErrorContains(t, err, `scheduler "slow"`)
	assert.True(t, m.destroyed)
}

func TestMisuse(t *testing.T) {
	for message, opts := range map[string][]fx.Option{
		"Include[*springfx_test.yearly]: scheduling is not enabled; add springfx.Enable()": {fx.Supply(&yearly{}), springfx.Include[*yearly]()},

		"already provided":                    {springfx.Enable(), springfx.Enable()},
		"missing type: *springfx_test.yearly": {springfx.Enable(), springfx.Include[*yearly]()},
		"NewReports":                          {springfx.Enable(), fx.Provide(NewReports), springfx.Include[*Reports]()},
		"Include[*springfx_test.yearly]: *springfx_test.yearly is nil": {
			springfx.Enable(), fx.Supply((*yearly)(nil)), springfx.Include[*yearly](),
		},
		"TaskScheduler is provided, but is nil": {springfx.Enable(), fx.Provide(func() scheduling.TaskScheduler { return nil })},
		"use fx.Provide and springfx.Include": {
			springfx.Enable(), fx.Invoke(func(pp *postprocessor.PostProcessor) error { return pp.Provide(NewDB) }),
		},
	} {
		assert.ErrorContains(t, fx.New(fx.NopLogger, fx.Options(opts...)).Start(t.Context()), message)
	}
}

func TestAskingForASchedulerIsNotProvidingOne(t *testing.T) {
	_, r := started(t, springfx.Enable(poolOf(3)), fx.Provide(func(scheduling.TaskScheduler) *DB { return nil }))
	assert.Equal(t, 3, r.Schedulers()[""].(*scheduling.PoolScheduler).PoolSize())
}

func TestAPrivateSchedulerCountsOnlyWhereEnableCanSeeIt(t *testing.T) {
	sound := fx.Provide(func() (scheduling.TaskScheduler, error) { return NewSlowPool() }, fx.Private)
	broken := fx.Provide(func(*DB) (scheduling.TaskScheduler, error) { return NewSlowPool() }, fx.Private)
	sizeOfDefault := func(opts ...fx.Option) int {
		_, r := started(t, opts...)
		return r.Schedulers()[""].(*scheduling.PoolScheduler).PoolSize()
	}
	assert.Equal(t, 3, sizeOfDefault(springfx.Enable(poolOf(3)), fx.Module("unrelated", sound)))
	assert.Equal(t, 3, sizeOfDefault(springfx.Enable(poolOf(3)), fx.Module("unrelated", broken)))
	assert.Equal(t, 4, sizeOfDefault(fx.Module("jobs", sound, springfx.Enable(poolOf(3)))))
}

func TestASchedulerThatLacksADependencyIsNotTakenForNone(t *testing.T) {
	needsDB := func(*DB) (scheduling.TaskScheduler, error) { return NewSlowPool() }
	for _, app := range []fx.Option{
		fx.Options(springfx.Enable(), fx.Module("m", fx.Provide(needsDB))),
		fx.Options(springfx.Enable(), fx.Provide(fx.Annotate(needsDB, fx.ResultTags(`name:"taskScheduler"`)))),
		fx.Module("jobs", fx.Provide(needsDB, fx.Private), springfx.Enable()),
	} {
		// Older versions of dig report it themselves.
		assert.Regexp(t, `TaskScheduler\S* (is provided, but is nil or lacks a dependency|missing dependencies)`, fx.New(fx.NopLogger, app).Err())
	}
}

func TestValidateApp(t *testing.T) {
	include := fx.Options(fx.NopLogger, fx.Supply(&yearly{}), springfx.Include[*yearly]())
	assert.NoError(t, fx.ValidateApp(include, springfx.Enable()))
	assert.ErrorContains(t, fx.ValidateApp(include), "springfx.enabled")
}

func TestWithSpringtest(t *testing.T) {
	application := fx.Options(springfx.Enable(), fx.Provide(NewDB, NewReports), springfx.Include[*Reports]())

	var pp *postprocessor.PostProcessor
	fxtest.New(t, application, fx.Populate(&pp))
	tasks := springtest.Validate(t, pp)

	assert.Equal(t, []string{"Reports.Poll"}, tasks.Names())
}
