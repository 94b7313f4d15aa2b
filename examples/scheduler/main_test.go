package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlowTaskHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(chan string, 10)
		pp, err := newApp(func(line string) { lines <- line })
		require.NoError(t, err)
		require.NoError(t, pp.Start(t.Context()))
		assert.IsType(t, &GoroutinePerTask{}, pp.Registrar().Schedulers()[""])
		time.Sleep(3500 * time.Millisecond)
		require.NoError(t, pp.Destroy(t.Context()))

		close(lines)
		var got []string
		for line := range lines {
			got = append(got, line)
		}
		assert.Equal(t, []string{"quick", "quick", "quick", "slow", "quick"}, got)
	})
}
