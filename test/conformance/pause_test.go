package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestResumeDropsWhatPassedWhateverTheTaskWasDoing(t *testing.T) {
	type row struct {
		doing   scheduling.State
		misfire trigger.Option
	}
	conformEach(t, map[string]row{
		"waiting all":   {scheduling.StateScheduled, misfireAll},
		"waiting skip":  {scheduling.StateScheduled, misfireSkip},
		"running all":   {scheduling.StateRunning, misfireAll},
		"running once":  {scheduling.StateRunning, misfireOnce},
		"retrying all":  {scheduling.StateRetrying, misfireAll},
		"retrying once": {scheduling.StateRetrying, misfireOnce},
	}, func(f *fleet, c row) {
		g := f.gate()
		first := map[scheduling.State]body{scheduling.StateScheduled: succeed, scheduling.StateRunning: g.wait, scheduling.StateRetrying: fail}
		j := f.start().schedule(task{Trigger: rate(tick, c.misfire), Run: onlyFirst(first[c.doing]), Policy: policy{Retries: 1}})
		if f.awaitRuns(1); c.doing == scheduling.StateRetrying {
			f.awaitEvents(1, scheduling.EventRetrying)
		}
		j.pause()
		paused := time.Now()
		f.sleep(13 * tick / 2)
		resumed := time.Now()
		j.resume()
		g.open()
		f.awaitRunsWhere(1, scheduledAfter(resumed))
		f.assertNoneScheduledIn(paused, resumed)
		f.awaitAccounted(tick)
		assert.GreaterOrEqual(f, f.dropped(scheduling.DropPaused), 5)
	})
}

func TestResumeDropsTheOccurrencesOfCronAndOfACustomTrigger(t *testing.T) {
	conformEach(t, map[string]trigger.Trigger{"cron": cron("* * * * * *", misfireAll), "custom": everyWhole(second)},
		func(f *fleet, when trigger.Trigger) {
			j := f.start().schedule(task{Trigger: when})
			j.pause()
			f.until(3*second + tick)
			j.resume()
			f.until(5 * second)
			assert.Equal(f, []time.Duration{4 * second, 5 * second}, f.starts())
			assert.WithinDuration(f, f.at(second), f.awaitEvents(1, scheduling.EventDropped)[0].Scheduled, 0)
		}, virtual)
}

func TestResumeStartsASingleOverdueRunAtOnce(t *testing.T) {
	type row struct {
		task    task
		attempt int
	}
	conformEach(t, map[string]row{
		"delay":    {task{Trigger: delay(hour, trigger.InitialDelay(second))}, 1},
		"one time": {task{Trigger: after(second)}, 1},
		"retry":    {task{Trigger: rate(hour), Run: fail, Policy: policy{Retries: 1}}, 2},
	}, func(f *fleet, c row) {
		j := f.start().schedule(c.task)
		j.pause()
		f.until(5 * second)
		require.Len(f, f.runs(), c.attempt-1)
		j.resume()
		last := f.awaitRuns(c.attempt)[c.attempt-1]
		assert.Equal(f, c.attempt, last.Attempt)
		f.assertAt(f.at(5*second), last.Start, "the start")
		assert.Zero(f, j.Status().Dropped)
	}, virtual)
}

func TestAPauseLetsARunEndAndHoldsBackItsRetry(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: after(0), Run: onlyFirst(g.then(fail)), Policy: policy{Retries: 1, Backoff: tick}})
		f.awaitRuns(1)
		j.pause()
		assert.Equal(f, 1, j.awaitState(scheduling.StatePaused).Active)
		g.open()
		status := j.awaitEnded(1)
		assert.Equal(f, scheduling.OutcomeFailed, status.Last.Outcome)
		assert.Zero(f, status.Next)
		f.linger()
		require.Len(f, f.runs(), 1)
		j.resume()
		j.awaitFinished()
		assert.Equal(f, []int{1, 2}, f.attempts())
	})
}

func TestPausingOrResumingTwiceDoesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(hour)})
		j.resume()
		j.pause()
		j.pause()
		assert.Zero(f, j.awaitState(scheduling.StatePaused).Next)
		j.resume()
		j.resume()
		j.awaitNext(f.at(hour))
		assert.Len(f, f.awaitEvents(1, scheduling.EventPaused), 1)
		assert.Len(f, f.awaitEvents(1, scheduling.EventResumed), 1)
	})
}

func TestAPauseHasATimeAndAReason(t *testing.T) {
	conform(t, func(f *fleet) {
		const reason = `the "ledger" is <down> & out`
		hourly := task{Trigger: f.hourlyFrom(hour)}
		j := f.start().schedule(hourly)
		f.until(second)
		f.ok(as[native.Controller](f, j.Future).PauseWithReason(f.Context(), reason))
		if f.Shared {
			j = f.start().schedule(hourly)
		}
		status := j.awaitState(scheduling.StatePaused)
		assert.Equal(f, reason, status.PauseReason)
		assert.WithinRange(f, status.PausedAt, f.at(second-tick), time.Now().Add(tick))

		f.sleep(tick)
		j.pause()
		assert.WithinDuration(f, status.PausedAt, j.Status().PausedAt, 0, "a second pause changes nothing")
		j.resume()
		status = j.awaitState(scheduling.StateScheduled)
		assert.Zero(f, status.PausedAt)
		assert.Empty(f, status.PauseReason)
	})
}
