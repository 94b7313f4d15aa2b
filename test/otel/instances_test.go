package otel_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// startMethod starts a replica whose method, of that name, fails for "bad" and otherwise hangs.
func startMethod(t *testing.T, store cluster.Store, name string) (*app, *scheduling.Instances[string]) {
	a, orders := newApp(t), &scheduling.Instances[string]{}
	scheduler, err := cluster.NewScheduler(store, cluster.WithGracePeriod(0))
	require.NoError(t, err)
	require.NoError(t, a.Register(scheduler))
	require.NoError(t, a.Registrar().SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
	require.NoError(t, a.Registrar().Add(registrar.InstancesTask[string]{
		Name: name, Instances: orders, Concurrency: 1, Policy: scheduling.Policy{Retries: 1},
		Run: func(ctx context.Context, data string) error {
			if data == "bad" {
				return errors.New("no stock")
			}
			return hangs(ctx)
		},
	}))
	require.NoError(t, a.Start(t.Context()))
	return a, orders
}

func TestInstancesAndFinalFailuresAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, orders := startMethod(t, memstore.New(), "expire")
		for key, delay := range map[string]time.Duration{"bad": 0, "a": time.Minute, "b": time.Minute, "c": time.Minute, "later": day} {
			after, _ := trigger.After(delay)
			require.NoError(t, orders.Put(t.Context(), key, after, key))
		}
		pass(2 * time.Minute)
		assert.Equal(t, map[string]float64{"state=due,task=expire": 2, "state=running,task=expire": 1, "state=failed,task=expire": 1},
			a.metric("tasks.scheduled.instances"))
		assert.Equal(t, map[string]float64{"task=expire": 1}, a.metric("tasks.scheduled.failed"), "two attempts are one occurrence")
	})
}

func TestAlertOnARenamedMethod(t *testing.T) {
	checkAlerts(t, 20*time.Minute, nil, func(r *recording) {
		store := memstore.New()
		old, orders := startMethod(r.t, store, "Orders.Expire")
		after, _ := trigger.After(30 * time.Minute)
		require.NoError(r.t, errors.Join(orders.Put(r.t.Context(), "1", after, ""), old.Destroy(r.t.Context())))
		r.app, _ = startMethod(r.t, store, "Orders.Lapse")
		r.expect(100 * time.Minute)
		r.expect(time.Hour, "Orders.Expire")
		require.NoError(r.t, r.Registrar().Forget(r.t.Context(), "Orders.Expire"))
		r.expect(time.Hour)
	})
}
