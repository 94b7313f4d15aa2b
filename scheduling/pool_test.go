package scheduling_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestTiming(t *testing.T) {
	slowFirst := onlyFirst(takes(3500 * time.Millisecond))
	misfire := trigger.OnMisfire
	for name, c := range map[string]struct {
		trigger trigger.Trigger
		body    body
		until   float64
		want    []float64
		dropped int64
	}{
		"fixed delay counts from the end": {delay(30 * second), takes(35 * second), 130, []float64{0, 65, 130}, 0},
		"fixed delay from the start":      {delay(2*second, trigger.FromStart()), slowFirst, 8, []float64{0, 3.5, 5.5, 7.5}, 0},
		"fixed rate does not drift":       {rate(second, trigger.InitialDelay(second)), takes(second / 2), 3, []float64{1, 2, 3}, 0},
		"rate, once by default":           {rate(second), slowFirst, 5, []float64{0, 3.5, 4, 5}, 2},
		"rate, skip":                      {rate(second, misfire(trigger.MisfireSkip)), slowFirst, 5, []float64{0, 4, 5}, 3},
		"rate, all":                       {rate(second, misfire(trigger.MisfireAll)), slowFirst, 4, []float64{0, 3.5, 3.5, 3.5, 4}, 0},
		"cron, skip by default":           {cron("* * * * * *"), slowFirst, 6, []float64{1, 5, 6}, 3},
		"cron, once":                      {cron("* * * * * *", misfire(trigger.MisfireOnce)), slowFirst, 6, []float64{1, 4.5, 5, 6}, 2},
		"once after a delay":              {after(2 * second), nothing, 10, []float64{2}, 0},
		"once at an instant":              {must(trigger.At(time.Date(2000, 1, 1, 0, 0, 7, 0, time.UTC))), nothing, 10, []float64{7}, 0},
		"once at a past instant":          {must(trigger.At(time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC))), nothing, 10, []float64{0}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(r *rig) {
				future := r.add("task", c.trigger, c.body)
				r.until(c.until)
				assert.Equal(r, c.want, r.startsOf("task"))
				assert.Equal(r, c.dropped, future.Status().Dropped)
				future.Cancel()
				<-future.Done()
			})
		})
	}
}

func TestAFailureStopsNoSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		body    body
		outcome scheduling.Outcome
		logged  string
	}{
		"error":  {fails, scheduling.OutcomeFailed, "error=broken"},
		"panic":  {func(context.Context, int) error { panic("boom") }, scheduling.OutcomePanicked, "pool_test.go"},
		"Goexit": {func(context.Context, int) error { runtime.Goexit(); return nil }, scheduling.OutcomePanicked, "runtime.Goexit"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(r *rig) {
				future := r.add("bad", cron("* * * * * *"), onlyFirst(c.body))
				r.add("other", cron("* * * * * *"), nothing)
				r.until(1)
				assert.Equal(r, c.outcome, future.Status().Last.Outcome)
				r.until(60)
				assert.Len(r, r.startsOf("bad"), 60)
				assert.Len(r, r.startsOf("other"), 60)
				assert.Contains(r, r.logged(), c.logged)
			})
		})
	}
}

func TestEverySecondRunFailing(t *testing.T) {
	inBubble(t, func(r *rig) {
		future := r.add("flaky", delay(second), func(_ context.Context, n int) error { return []error{errBroken, nil}[n%2] })
		r.until(9)
		status := future.Status()
		assert.Equal(r, [2]int64{10, 5}, [2]int64{status.Runs, status.Failures})
		assert.WithinDuration(r, r.began.Add(8*second), status.LastSuccess, 0)
		assert.Equal(r, 5, strings.Count(r.logged(), "scheduled task failed"))
	})
}

func TestTheLogNamesAShardThatFails(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.addWith(scheduling.Policy{Shards: 2}, "close", delay(second), func(context.Context, int) error { return errBroken })
		r.until(0.5)
		assert.Regexp(r, `(?s)shard=0 .*shard=1 `, r.logged())
	})
}

func TestAFrozenRateRunsOnceAndReturnsToItsGrid(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.add("tick", rate(second), nothing)
		r.add("freeze", after(second/2), takes(80*second))
		r.until(82)
		assert.Equal(r, []float64{0, 80.5, 81, 82}, r.startsOf("tick"))
		late := r.runsOf("tick")[1]
		assert.WithinDuration(r, r.began.Add(second), late.Scheduled, 0, "a late run sees the time it was due")
		assert.Equal(r, 79500*time.Millisecond, late.Lateness)
	})
}

func TestASlowTaskPilesNothingUp(t *testing.T) {
	inBubble(t, func(r *rig) {
		must(r.pool.Schedule(scheduling.Task{Trigger: rate(10 * time.Millisecond), Run: func(context.Context) error {
			time.Sleep(second)
			return nil
		}}))
		use := func(hours float64) (goroutines int, heap uint64) {
			r.until(hours*3600 + 0.5)
			r.locked(func() { r.events = nil })
			runtime.GC()
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			return runtime.NumGoroutine(), stats.HeapAlloc
		}
		goroutines, heap := use(1)
		laterGoroutines, laterHeap := use(5)
		assert.LessOrEqual(r, laterGoroutines, goroutines)
		assert.Less(r, laterHeap, heap+200_000, "14,400 runs later")
		assert.Equal(r, 1, r.pool.ActiveCount())
	}, scheduling.WithPoolSize(8))
}

func TestEqualDeadlinesRunInTheOrderScheduled(t *testing.T) {
	inBubble(t, func(r *rig) {
		var got, want []int
		for i := range 50 {
			want = append(want, i)
			r.add(fmt.Sprint(i), []trigger.Trigger{after(second), cron("1 * * * * *")}[i%2], func(context.Context, int) error {
				got = append(got, i)
				return nil
			})
		}
		r.until(1)
		assert.Equal(r, want, got)
	})
}

func TestResizingWhileRunning(t *testing.T) {
	inBubble(t, func(r *rig) {
		for range 6 {
			r.add("slow", after(0), takes(10*second))
		}
		counts := func() [3]int { return [3]int{r.pool.PoolSize(), r.pool.ActiveCount(), r.pool.PendingCount()} }
		r.until(1)
		assert.Equal(r, [3]int{1, 1, 5}, counts())
		require.NoError(r, r.pool.SetPoolSize(4))
		r.until(2)
		assert.Equal(r, [3]int{4, 4, 2}, counts())
		require.NoError(r, r.pool.SetPoolSize(1))
		r.until(40)
		assert.Equal(r, []float64{0, 1, 1, 1, 11, 21}, r.startsOf("slow"))
		assert.ErrorContains(r, r.pool.SetPoolSize(0), "use 1 or more")
	})
}

func TestStarvationNamesBothTasksAndTheCure(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.add("report", delay(second), takes(10*second))
		r.add("heartbeat", rate(second), nothing)
		r.until(59)
		assert.Equal(r, 1, strings.Count(r.logged(), "kept waiting"), "once a minute")
		for _, want := range []string{"task=heartbeat", "blocker=report", "poolSize=1", "scheduling.pool.size"} {
			assert.Contains(r, r.logged(), want)
		}
		r.until(110)
		assert.Len(r, r.eventsOf(scheduling.EventStarved), 2)
	})
	inBubble(t, func(r *rig) {
		r.add("alone", rate(second), takes(10*second))
		r.until(100)
		assert.Empty(r, r.logged(), "a task does not starve itself")
	})
}

func TestCancelAndStateAsOnATimer(t *testing.T) {
	inBubble(t, func(r *rig) {
		never, once := r.add("never", after(5*second), nothing), r.add("once", after(second), takes(second))
		periodic := r.add("periodic", rate(10*second, trigger.InitialDelay(second)), takes(second))
		assert.Equal(r, scheduling.StateScheduled, never.Status().State)
		assert.WithinDuration(r, r.began.Add(5*second), never.Status().Next, 0)
		assert.True(r, never.Cancel())
		assert.False(r, never.Cancel())
		assert.True(r, closed(never.Done()))
		assert.Equal(r, 2, r.pool.PendingCount(), "cancel removes at once")

		r.until(1.5)
		assert.Equal(r, scheduling.StateRunning, once.Status().State)
		assert.False(r, once.Cancel(), "its only run has begun")
		assert.True(r, periodic.Cancel())
		assert.False(r, closed(periodic.Done()))
		r.until(30)
		assert.True(r, closed(periodic.Done()))
		assert.Equal(r, scheduling.StateCancelled, periodic.Status().State)
		assert.Equal(r, scheduling.OutcomeSucceeded, periodic.Status().Last.Outcome, "cancel does not interrupt")
		assert.Empty(r, r.startsOf("never"))

		done := r.add("done", after(0), nothing)
		<-done.Done()
		assert.Equal(r, scheduling.StateFinished, done.Status().State)
		assert.False(r, done.Cancel())
	}, scheduling.WithPoolSize(2))
}

func TestRefusals(t *testing.T) {
	run := func(context.Context) error { return nil }
	inBubble(t, func(r *rig) {
		for want, task := range map[string]scheduling.Task{
			"set Run":             {Trigger: after(0)},
			"set Trigger":         {Run: run},
			"timeout -1s":         {Run: run, Trigger: after(0), Policy: scheduling.Policy{Timeout: -second}},
			"retries -1":          {Run: run, Trigger: after(0), Policy: scheduling.Policy{Retries: -1}},
			"overlap contradicts": {Run: run, Trigger: delay(second), Policy: scheduling.Policy{AllowOverlap: true}},
			"longer than the":     {Run: run, Trigger: rate(second), Policy: scheduling.Policy{Jitter: time.Minute}},
			"the 1m0s between":    {Run: run, Trigger: must(trigger.Cron("0 0,1 9 * * *")), Policy: scheduling.Policy{Jitter: time.Hour}},
			"trigger panicked":    {Run: run, Trigger: trigger.Func(nil)},
		} {
			task.Name = "job"
			_, err := r.pool.Schedule(task)
			assert.ErrorContains(r, err, `task "job"`)
			assert.ErrorContains(r, err, want)
		}
	})
	for want, opt := range map[string]scheduling.Option{
		"pool size 0":      scheduling.WithPoolSize(0),
		"grace period -1s": scheduling.WithGracePeriod(-second),
		"history -1":       scheduling.WithHistory(-1),
		"WithMiddleware":   scheduling.WithMiddleware(nil),
		"WithObserver":     scheduling.WithObserver(nil),
	} {
		_, err := scheduling.NewPoolScheduler(opt)
		assert.ErrorContains(t, err, want)
	}
}
