package springtest_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/dig"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
)

type Billing struct {
	_ scheduling.Scheduled `method:"Charge" cron:"@hourly" zone:"UTC" scheduler:"cluster"`
}

// Charge takes ten seconds.
func (*Billing) Charge(context.Context) error {
	time.Sleep(10 * time.Second)
	return nil
}

// WireBilling is shared with main, which gives it a store on the real database.
func WireBilling(store cluster.Store) (*postprocessor.PostProcessor, error) {
	pp := postprocessor.New(dig.New())
	scheduler := func() (*cluster.Scheduler, error) { return cluster.NewScheduler(store) }
	return pp, errors.Join(pp.Provide(scheduler, dig.Name("cluster")), pp.Register(&Billing{}))
}

func TestAChargeOutlastsACrash(t *testing.T) {
	nine := time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	var afterCrash *memstore.Store

	springtest.Play(t, nine.Add(-time.Minute), nine.Add(time.Minute), func(t *testing.T) *postprocessor.PostProcessor {
		store := memstore.New()
		time.AfterFunc(time.Until(nine)+5*time.Second, func() { afterCrash = store.Clone() }) // in the middle of a run
		pp, err := WireBilling(store)
		require.NoError(t, err)
		return pp
	})
	records := springtest.Play(t, nine.Add(time.Minute), nine.Add(10*time.Minute), func(t *testing.T) *postprocessor.PostProcessor {
		pp, err := WireBilling(afterCrash)
		require.NoError(t, err)
		return pp
	})

	require.Len(t, records, 1)
	assert.Equal(t, nine, records[0].Scheduled.UTC())
	assert.Equal(t, 2, records[0].Attempt)
	assert.Equal(t, scheduling.OutcomeSucceeded, records[0].Outcome)
}

func TestThreeReplicasChargeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memstore.New()
		var replica *postprocessor.PostProcessor
		for range 3 {
			pp, err := WireBilling(store)
			require.NoError(t, err)
			require.NoError(t, pp.Start(t.Context()))
			t.Cleanup(func() { assert.NoError(t, pp.Destroy(context.Background())) })
			replica = pp
		}
		time.Sleep(90 * time.Minute)

		history, err := replica.Registrar().History(t.Context(), "Billing.Charge")
		require.NoError(t, err)
		assert.Len(t, history, 1)
	})
}
