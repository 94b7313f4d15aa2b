package otel_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func TestLastSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = "tasks.scheduled.last_success"
		began := float64(time.Now().Unix())
		a := newApp(t)
		require.NoError(t, a.Registrar().Add(
			registrar.FixedRateTask{Name: "good", Period: time.Minute, Run: takes(1500 * time.Millisecond)},
			registrar.FixedRateTask{Name: "bad", Period: time.Minute, Run: func(context.Context) error { return errors.New("no") }},
			registrar.CronTask{Name: "off", Expression: "-", Run: takes(0)},
		))
		require.NoError(t, a.Validate(t.Context()))
		assert.Empty(t, a.metric(name), "nothing is scheduled yet")

		require.NoError(t, a.Start(t.Context()))
		assert.Equal(t, map[string]float64{"task=good": 0, "task=bad": 0}, a.metric(name))
		pass(time.Minute)
		assert.Equal(t, map[string]float64{"task=good": began + 1.5, "task=bad": 0}, a.metric(name))

		require.NoError(t, a.Destroy(t.Context()))
		assert.Equal(t, began+61.5, a.metric(name)["task=good"], "the run that drained is in the last export")
	})
}

func TestPoolUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t,
			registrar.OneTimeTask{Name: "busy", Run: takes(10 * time.Second)},
			registrar.OneTimeTask{Name: "next", Run: takes(0)},
			registrar.OneTimeTask{Name: "later", Delay: time.Hour, Run: takes(0)},
		)
		reports, err := scheduling.NewPoolScheduler(scheduling.WithPoolSize(4))
		require.NoError(t, err)
		require.NoError(t, a.Registrar().SetNamedScheduler("reports", reports))
		require.NoError(t, a.Registrar().SetNamedScheduler("silent", struct{ scheduling.TaskScheduler }{reports}))
		pass(time.Second)

		assert.Equal(t, map[string]float64{"scheduler=default": 1, "scheduler=reports": 4}, a.metric("tasks.scheduler.size"))
		assert.Equal(t, map[string]float64{"scheduler=default": 1, "scheduler=reports": 0}, a.metric("tasks.scheduler.active"))
		assert.Equal(t, map[string]float64{"scheduler=default": 2, "scheduler=reports": 0}, a.metric("tasks.scheduler.pending"))
	})
}

func TestANamedDefaultSchedulerCountsOnce(t *testing.T) {
	pool, err := scheduling.NewPoolScheduler(scheduling.WithPoolSize(3))
	require.NoError(t, err)
	a := newApp(t)
	require.NoError(t, a.Registrar().SetNamedScheduler("taskScheduler", pool))
	require.NoError(t, a.Start(t.Context()))
	require.Len(t, a.Registrar().Schedulers(), 2)
	assert.Equal(t, map[string]float64{"scheduler=taskScheduler": 3}, a.metric("tasks.scheduler.size"))
}

// stored stands for any scheduler that has a Health method.
type stored struct {
	scheduling.TaskScheduler
	health func(context.Context) error
}

func (s stored) Health(ctx context.Context) error { return s.health(ctx) }

func TestStoreHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t)
		pool := a.Registrar().Schedulers()[""]
		require.NoError(t, a.Registrar().SetNamedScheduler("up", stored{pool, func(ctx context.Context) error { return ctx.Err() }}))
		require.NoError(t, a.Registrar().SetNamedScheduler("hung", stored{pool, hangs}))
		assert.Equal(t, map[string]float64{"scheduler=up": 1, "scheduler=hung": 0}, a.metric("tasks.scheduler.healthy"))
		assert.Empty(t, a.metric("tasks.scheduled.alerting"), "it schedules nothing")
	})
}
