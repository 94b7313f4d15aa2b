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

	records := springtest.Play(t, nine, nine.Add(time.Hour), func(t *testing.T) *postprocessor.PostProcessor {
		scheduler, err := cluster.NewScheduler(memstore.New())
		require.NoError(t, err)
		carts, pp := &Carts{}, postprocessor.New(nil)
		require.NoError(t, pp.Register(scheduler, carts))
		time.AfterFunc(time.Second, func() { assert.NoError(t, carts.Abandoned(t.Context(), "ada")) })
		return pp
	})

	require.Len(t, records, 1)
	assert.Equal(t, "ada", records[0].Key)
	assert.Equal(t, nine.Add(11*time.Second), records[0].Scheduled.UTC())
}
