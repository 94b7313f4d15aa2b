package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func TestThePoolHas42WorkersAndTheWaitsDouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines []string
		pp, err := newApp(func(line string) { lines = append(lines, line) })
		require.NoError(t, err)
		require.NoError(t, pp.Start(t.Context()))
		assert.Equal(t, 42, pp.Registrar().Schedulers()[""].(*scheduling.PoolScheduler).PoolSize())
		time.Sleep(3 * time.Second)
		require.NoError(t, pp.Destroy(t.Context()))
		assert.Equal(t, []string{"probe after 250ms", "probe after 500ms", "probe after 1s", "probe after 2s"}, lines)
	})
}
