package scheduling_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func TestShutdownWhenIdleReturnsAtOnce(t *testing.T) {
	inBubble(t, func(r *rig) {
		idle, paused := r.add("idle", cron("@daily"), nothing), r.add("paused", cron("@daily"), nothing)
		require.NoError(r, paused.Pause(r.Context()))
		require.NoError(r, r.pool.Shutdown(r.Context()))
		require.NoError(r, r.pool.Shutdown(r.Context()))
		assert.Zero(r, time.Since(r.began))
		assert.True(r, closed(idle.Done()) && closed(paused.Done()))

		_, err := r.pool.Schedule(r.task("late", after(0), nothing))
		assert.ErrorIs(r, err, scheduling.ErrShutdown)
		assert.ErrorContains(r, err, `"late"`)
	})
}

func TestShutdownCancelsAndNamesWhatOutlastsTheGrace(t *testing.T) {
	for name, c := range map[string]struct {
		opt           scheduling.Option
		limit, spends time.Duration
	}{
		"default":   {nil, time.Hour, 21 * second},
		"no grace":  {scheduling.WithGracePeriod(0), time.Hour, second},
		"a context": {nil, 3 * second, 4 * second},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(r *rig) {
				polite, deaf := r.add("polite", after(0), untilCancelled), r.add("deaf", after(0), takes(time.Minute))
				r.until(0)
				ctx, cancel := context.WithTimeout(r.Context(), c.limit)
				defer cancel()
				err := r.pool.Shutdown(ctx)
				assert.Equal(r, c.spends, time.Since(r.began))
				assert.ErrorContains(r, err, `task "polite" had to be cancelled`)
				assert.ErrorContains(r, err, `task "deaf" was cancelled and still runs`)
				assert.Equal(r, scheduling.OutcomeInterrupted, polite.Status().Last.Outcome)
				<-deaf.Done()
			}, scheduling.WithPoolSize(2), c.opt)
		})
	}
}
