package scheduling_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestRunNowNeverOverlapsAndMovesNothing(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := r.add("job", delay(10*second), takes(2*second))
		r.until(1)
		require.NoError(r, task.RunNow(r.Context()))
		require.NoError(r, task.RunNow(r.Context()))
		r.until(15)
		require.NoError(r, task.Pause(r.Context()))
		require.NoError(r, task.RunNow(r.Context()))
		r.until(60)
		assert.Equal(r, []float64{0, 2, 12, 15}, r.startsOf("job"))
		assert.True(r, r.runsOf("job")[1].Manual)
		assert.False(r, r.runsOf("job")[2].Manual)
	}, scheduling.WithPoolSize(4))
}

func TestReschedule(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := r.add("job", rate(time.Minute), takes(second))
		r.until(3)
		require.NoError(r, task.Reschedule(r.Context(), rate(5*second)))
		r.until(10.5)
		require.NoError(r, task.Reschedule(r.Context(), cron("*/20 * * * * *")), "during a run")
		assert.ErrorContains(r, task.Reschedule(r.Context(), nil), "no trigger")
		r.until(45)
		assert.Equal(r, []float64{0, 5, 10, 20, 40}, r.startsOf("job"))
		assert.Equal(r, "*/20 * * * * *", task.Status().Schedule.Expression)
		assert.Len(r, r.eventsOf(scheduling.EventRescheduled), 2)
	})
}

func TestHistoryIsBoundedAndOldestFirst(t *testing.T) {
	inBubble(t, func(r *rig) {
		task := r.add("job", rate(second), func(_ context.Context, n int) error {
			if n == 20 {
				time.Sleep(2500 * time.Millisecond)
				return errBroken
			}
			return nil
		})
		r.until(22)
		var got []string
		for _, record := range must(task.History(r.Context())) {
			got = append(got, record.Scheduled.Format("05 ")+string(record.Outcome)+" "+string(record.Reason)+record.Lateness.String()+" "+record.Duration.String())
		}
		assert.Equal(r, []string{"19 failed 0s 2.5s", "20 succeeded 1.5s 0s", "21 dropped misfire500ms 0s", "22 succeeded 0s 0s"}, got)
	}, scheduling.WithHistory(4))
}

func TestARunnableServesASchedulerWithItsOwnQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		runnable := must(scheduling.NewReschedulingRunnable(r.task("job", rate(5*second, trigger.InitialDelay(second)), nothing)))
		runnable.Run(t.Context())
		assert.Empty(t, r.startsOf("job"), "nothing is due")
		for range 2 {
			at, ok := runnable.Due()
			require.True(t, ok)
			time.Sleep(time.Until(at))
			runnable.Run(t.Context())
		}
		assert.Equal(t, []float64{1, 6}, r.startsOf("job"))

		<-runnable.Changed()
		require.NoError(t, runnable.Pause(t.Context()))
		<-runnable.Changed()
		_, ok := runnable.Due()
		assert.False(t, ok)
		time.AfterFunc(time.Minute, func() { runnable.Cancel() })
		assert.False(t, runnable.Wait(t.Context()))
	})
}
