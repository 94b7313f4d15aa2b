package cluster_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/memstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestABackfillOfShortShardsWaitsForNoPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const days, shards = 30, 12
		daily, err := trigger.Cron("0 0 12 * * *")
		require.NoError(t, err)
		store := memstore.New(time.Now)
		var ran atomic.Int64
		var tasks *registrar.ScheduledTaskRegistrar
		for range 3 {
			scheduler, err := cluster.NewScheduler(store)
			require.NoError(t, err)
			defer func() { assert.NoError(t, scheduler.Shutdown(t.Context())) }()
			tasks = registrar.New()
			require.NoError(t, tasks.SetScheduler(scheduler))
			require.NoError(t, tasks.Add(registrar.TriggerTask{
				Name: "close", Trigger: daily, Policy: scheduling.Policy{Shards: shards},
				Run: func(context.Context) error { ran.Add(1); return nil },
			}))
			require.NoError(t, tasks.Start(t.Context()))
			time.Sleep(300 * time.Millisecond)
		}
		time.Sleep(time.Minute)

		require.NoError(t, tasks.Backfill(t.Context(), "close", time.Now().Add(-days*24*time.Hour), time.Now()))
		time.Sleep(6 * time.Second)
		assert.EqualValues(t, days*shards, ran.Load())
	})
}
