package cluster_test

import (
	"context"
	"errors"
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

// startMethod gives a replica whose runs send their fencing tokens, and then take ten seconds.
func startMethod(t *testing.T, store cluster.Store, policy scheduling.Policy, tokens chan<- int64) *scheduling.Instances[int] {
	scheduler, err := cluster.NewScheduler(store)
	require.NoError(t, err)
	tasks, field := registrar.New(), new(scheduling.Instances[int])
	require.NoError(t, errors.Join(tasks.SetScheduler(scheduler), tasks.Add(registrar.InstancesTask[int]{
		Name: "orders", Instances: field, Policy: policy,
		Run: func(ctx context.Context, _ int) error {
			token, _ := cluster.TokenFrom(ctx)
			tokens <- token
			time.Sleep(10 * time.Second)
			return nil
		},
	}), tasks.Start(t.Context())))
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(tasks.Destroy(context.Background()), scheduler.Shutdown(context.Background())))
		time.Sleep(time.Minute)
	})
	return field
}

func TestAReplicaWithMoreJitterSeesAnInstanceThatIsRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, tokens := memstore.New(time.Now), make(chan int64, 10)
		now, err := trigger.After(0)
		require.NoError(t, err)
		require.NoError(t, startMethod(t, store, scheduling.Policy{}, tokens).Put(t.Context(), "a", now, 0))
		<-tokens

		deployed := startMethod(t, store, scheduling.Policy{Jitter: 10 * time.Minute}, tokens)
		require.NoError(t, errors.Join(deployed.Pause(t.Context(), "a"), deployed.Resume(t.Context(), "a")))
		time.Sleep(11 * time.Minute)
		assert.Empty(t, tokens, "it ran again")
	})
}

func TestAnInstancesTokensRiseWhenTheClockIsSetBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var behind atomic.Int64
		store, tokens := memstore.New(func() time.Time { return time.Now().Add(-time.Duration(behind.Load())) }), make(chan int64, 10)
		yearly, err := trigger.Cron("0 0 0 1 6 *")
		require.NoError(t, err)
		orders := startMethod(t, store, scheduling.Policy{}, tokens)
		require.NoError(t, orders.Put(t.Context(), "a", yearly, 0))
		time.Sleep(10 * time.Minute)
		require.NoError(t, orders.RunNow(t.Context(), "a"))
		first := <-tokens

		behind.Store(int64(5 * time.Minute))
		time.Sleep(time.Minute)
		require.NoError(t, orders.RunNow(t.Context(), "a"))
		assert.Greater(t, <-tokens, first)
	})
}
