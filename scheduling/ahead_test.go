package scheduling

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

func TestAHerdIsPreparedJustAheadAndRunsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, err := NewPoolScheduler()
		require.NoError(t, err)
		unprepared := func() int {
			synctest.Wait()
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.unprepared
		}
		var ran atomic.Int64
		work := func(ctx context.Context) error {
			run, _ := RunFrom(ctx)
			label, _ := pprof.Label(ctx, "task")
			assert.Equal(t, run.Name, label)
			assert.Zero(t, run.Lateness)
			ran.Add(1)
			return nil
		}
		// Both clocks' queues, in order and out of it; every fourth task is far off.
		var futures []Future
		for i := range 4 * herdSize {
			when, err := trigger.After([]time.Duration{time.Minute, time.Minute + time.Duration(i%7), 0, time.Hour}[i%4])
			if i%4 == 2 {
				when, err = trigger.At(time.Now().Add(time.Minute))
			}
			require.NoError(t, err)
			future, err := p.Schedule(Task{Name: strconv.Itoa(i), Run: work, Trigger: when})
			require.NoError(t, err)
			futures = append(futures, future)
		}
		futures[0].Cancel()

		time.Sleep(59 * time.Second)
		assert.Equal(t, 4*herdSize-1, unprepared())
		time.Sleep(900 * time.Millisecond)
		assert.Equal(t, herdSize, unprepared())
		assert.Zero(t, ran.Load())

		futures[1].Cancel()
		time.Sleep(time.Second)
		assert.EqualValues(t, 3*herdSize-2, ran.Load())
		require.NoError(t, p.Shutdown(t.Context()))
		assert.Zero(t, unprepared())
	})
}
