package lease_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

const length = lease.Timing(12 * time.Second)

func TestAnAttemptLastsAsLongAsItsLease(t *testing.T) {
	errDown := errors.New("connection refused")
	for name, c := range map[string]struct {
		renew func(context.Context) error
		took  time.Duration
		stop  plan.Stop
		says  string
	}{
		"renewed":  {func(context.Context) error { return nil }, time.Hour, plan.NotStopped, ""},
		"taken":    {func(context.Context) error { return lease.ErrLost }, 4 * time.Second, plan.StoppedByLease, "the lease was lost"},
		"refused":  {func(context.Context) error { return errDown }, 10 * time.Second, plan.StoppedByLease, "could not be renewed: connection refused"},
		"no reply": {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, 10 * time.Second, plan.StoppedByLease, "did not answer a renewal"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				task := scheduling.Task{Hooks: &scheduling.Hooks{Logger: slog.New(slog.DiscardHandler)}, Run: func(ctx context.Context) error {
					lease.Sleep(ctx, time.Hour, nil)
					return ctx.Err()
				}}
				held := &lease.Lease{Timing: length, Since: time.Now(), Renew: func(ctx context.Context) (time.Time, error) { return time.Now(), c.renew(ctx) }}
				result := held.Attempt(t.Context(), task, scheduling.Run{}, 0, func() bool { return false })
				assert.Equal(t, c.took, result.Duration)
				if assert.Equal(t, c.stop, result.Stop); c.says != "" {
					assert.ErrorContains(t, result.Err, c.says)
				}
			})
		})
	}
}

func TestASlowClaimIsConfirmedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		held := &lease.Lease{Timing: length, Since: time.Now(), Renew: func(context.Context) (time.Time, error) { return time.Time{}, lease.ErrLost }}
		assert.NoError(t, held.Confirm(t.Context()))
		time.Sleep(7 * time.Second)
		assert.ErrorIs(t, held.Confirm(t.Context()), lease.ErrLost)
	})
}

func TestSilenceCountsOnlyWhileTheStoreTakesWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watch := &lease.Watch{Timing: length}
		var counts []bool
		for _, gap := range []time.Duration{0, 4, 4, 4, 8, 4, 4} {
			time.Sleep(gap * time.Second)
			watch.Wrote(time.Now())
			counts = append(counts, watch.SilenceCounts())
		}
		assert.Equal(t, []bool{false, false, true, true, false, false, true}, counts)

		sent := time.Now()
		time.Sleep(5 * time.Second)
		watch.Wrote(sent)
		time.Sleep(5 * time.Second)
		assert.False(t, watch.SilenceCounts(), "a late answer hides no outage")
	})
}
