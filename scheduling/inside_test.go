package scheduling_test

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func TestOutsideARunNothingIsKeptAndNoHarmDone(t *testing.T) {
	ctx := t.Context()
	require.NoError(t, scheduling.Checkpoint(ctx, 1))
	require.NoError(t, scheduling.Complete(ctx))
	_, found, err := scheduling.LastCheckpoint[int](ctx)
	require.NoError(t, err)
	assert.False(t, found)
	scheduling.Progress(ctx, 1, 2)
	assert.Same(t, slog.Default(), scheduling.Logger(ctx))
	assert.Nil(t, scheduling.Stopping(ctx))
}

func TestABadCheckpointIsRefusedEvenInAUnitTest(t *testing.T) {
	require.NoError(t, scheduling.Checkpoint(t.Context(), strings.Repeat("x", scheduling.MaxCheckpoint-2)))
	require.ErrorContains(t, scheduling.Checkpoint(t.Context(), strings.Repeat("x", scheduling.MaxCheckpoint)), "65538 bytes of JSON, and the limit is 65536")
	require.ErrorContains(t, scheduling.Checkpoint(t.Context(), func() {}), "cannot be encoded as JSON")
}

func TestASnoozeHasBounds(t *testing.T) {
	wait, ok := scheduling.Snoozed(errors.Join(errBroken, scheduling.Snooze(-second)))
	assert.True(t, ok)
	assert.Zero(t, wait)
	_, ok = scheduling.Snoozed(errBroken)
	assert.False(t, ok)
	inBubble(t, func(r *rig) {
		task := r.add("job", after(0), func(context.Context, int) error { return scheduling.Snooze(1<<63 - 1) })
		r.until(1)
		assert.Equal(r, 2099, task.Status().Next.UTC().Year())
	})
}

func TestTheLoggerFeedsTheApplicationAndTheReport(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := r.add("job", after(0), func(ctx context.Context, _ int) error {
			logger := scheduling.Logger(ctx)
			logger.With("level", "mine").WithGroup("g").Warn("two\nlines", "msg", "a b")
			logger.Info(strings.Repeat("€", 1000))
			return errBroken
		})
		r.until(1)
		assert.Regexp(r, `level=WARN msg="two\\nlines" task=job scheduled=\S+ attempt=1 level=mine g.msg="a b"`, r.logged())
		lines := task.Status().Last.Report.Lines
		assert.Equal(r, "two\nlines level=mine g.msg=\"a b\"", lines[0].Text)
		assert.Equal(r, strings.Repeat("€", 166)+"…", lines[1].Text)
	})
}

// talkative logs as it is formatted.
type talkative struct{ logger *slog.Logger }

func (v talkative) LogValue() slog.Value {
	v.logger.Info("asked")
	return slog.StringValue("told")
}

func TestAValueMayLogAsItIsLogged(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := r.add("job", after(0), func(ctx context.Context, _ int) error {
			logger := scheduling.Logger(ctx)
			logger.Info("outer", "value", talkative{logger})
			return errBroken
		})
		r.until(1)
		lines := task.Status().Last.Report.Lines
		assert.Equal(r, []string{"asked", "outer value=told"}, []string{lines[0].Text, lines[1].Text})
	})
}

func TestAWriteAfterTheRunIsRefused(t *testing.T) {
	inBubble(t, func(r *rig) {
		var contexts []context.Context
		r.add("job", rate(second), func(ctx context.Context, n int) error {
			contexts = append(contexts, context.WithoutCancel(ctx))
			if n == 1 {
				return scheduling.Checkpoint(ctx, n)
			}
			return nil
		})
		r.until(1)
		require.Len(r, contexts, 2)
		for _, ctx := range contexts {
			require.ErrorContains(r, scheduling.Checkpoint(ctx, 0), "has ended")
			require.ErrorContains(r, scheduling.Complete(ctx), "has ended")
		}
	})
}

func TestExecuteKeepsNoCheckpointEvenWithinARun(t *testing.T) {
	inner := scheduling.Task{Run: func(ctx context.Context) error { return scheduling.Complete(ctx) }, Hooks: &scheduling.Hooks{Logger: slog.New(slog.DiscardHandler)}}
	inBubble(t, func(r *rig) {
		outer := r.add("outer", after(0), func(ctx context.Context, _ int) error { return inner.Execute(ctx, scheduling.Run{}).Err })
		r.until(1)
		assert.ErrorIs(r, outer.Status().Last.Err, errors.ErrUnsupported)
	})
}

func TestACheckpointOutlastsAStepOfTheClock(t *testing.T) {
	var step atomic.Int64
	inBubble(t, func(r *rig) {
		var found bool
		r.add("job", after(0), func(ctx context.Context, n int) (err error) {
			if n == 1 {
				return errors.Join(scheduling.Checkpoint(ctx, n), scheduling.Snooze(5*second))
			}
			_, found, err = scheduling.LastCheckpoint[int](ctx)
			return err
		})
		r.until(1)
		step.Store(int64(time.Hour))
		r.until(5)
		assert.True(r, found)
	}, scheduling.WithWallClock(func() time.Time { return time.Now().Add(time.Duration(step.Load())) }))
}

func TestCancelFreesATaskThatHasACheckpoint(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := weak.Make(r.add("job", rate(time.Hour), func(ctx context.Context, n int) error {
			return errors.Join(scheduling.Checkpoint(ctx, n), errBroken)
		}).(*scheduling.ReschedulingRunnable))
		r.until(1)
		task.Value().Cancel()
		runtime.GC()
		assert.Nil(r, task.Value())
	})
}
