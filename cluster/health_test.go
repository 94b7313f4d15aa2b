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
)

var errAway = errors.New("connection refused")

type awayStore struct{ cluster.BatchStore }

func (awayStore) PrepareBatches(context.Context) error { return errAway }

func (awayStore) Poll(context.Context, string, int, []string) (cluster.Poll, error) {
	return cluster.Poll{}, errAway
}

func TestAnOutageFromBeforeAShardedTaskIsScheduledIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scheduler, err := cluster.NewScheduler(awayStore{memstore.New(time.Now)})
		require.NoError(t, err)
		var told atomic.Bool
		tasks := registrar.New()
		require.NoError(t, errors.Join(tasks.SetScheduler(scheduler), tasks.Observe(func(e scheduling.Event) {
			if errors.Is(e.Err, errAway) {
				told.Store(true)
			}
		}), tasks.Add(registrar.CronTask{
			Name: "close", Expression: "@daily", Policy: scheduling.Policy{Shards: 2}, Run: func(context.Context) error { return nil },
		}), tasks.Start(t.Context())))
		time.Sleep(5 * time.Second)
		assert.True(t, told.Load())
		assert.NoError(t, errors.Join(tasks.Destroy(t.Context()), scheduler.Shutdown(t.Context())))
		time.Sleep(time.Minute)
	})
}
