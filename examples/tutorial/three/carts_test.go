package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/springtest"
)

func TestACustomerIsRemindedOnce(t *testing.T) {
	nine := time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	carts := &Carts{}
	build := func(t *testing.T) *postprocessor.PostProcessor {
		scheduler, err := cluster.NewScheduler(memstore.New())
		require.NoError(t, err)
		pp := postprocessor.New(nil)
		require.NoError(t, pp.Register(scheduler, carts))
		return pp
	}

	records := springtest.Play(t, nine, nine.Add(time.Hour), build, func(t *testing.T) {
		require.NoError(t, carts.Abandoned(t.Context(), "ada"))
	})

	require.Len(t, records, 1)
	assert.Equal(t, "ada", records[0].Key)
	assert.Equal(t, nine.Add(10*time.Second), records[0].Scheduled.UTC())
}
