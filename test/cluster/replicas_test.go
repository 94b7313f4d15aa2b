package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestThreeReplicasShareOneSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		trigger trigger.Trigger
		want    []float64
	}{
		"rate":   {rate(60), []float64{0, 60, 120, 180, 240, 300, 360, 420, 480, 540}},
		"cron":   {cron("0 */4 * * * *"), []float64{240, 480}},
		"custom": {every(200 * second), []float64{200, 400}},
		"once":   {after(30), []float64{30}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fleet) {
				for i, name := range []string{"A", "B", "C"} {
					f.until(float64(7 * i))
					f.start(name).add(c.trigger, nothing)
				}
				f.until(599)
				assert.Equal(f, c.want, f.starts())
				assert.Equal(f, c.want, f.logical())
				assert.Equal(f, "[]", f.reported())
			})
		})
	}
}

func TestAFixedDelayHoldsAcrossReplicas(t *testing.T) {
	inBubble(t, func(f *fleet) {
		delay := must(trigger.FixedDelay(60 * second))
		a := f.start("A")
		a.add(delay, takes(5*second))
		f.until(20)
		f.start("B").add(delay, takes(5*second))
		a.stop()
		f.until(131)
		assert.Equal(f, []float64{0, 65, 130}, f.starts())
	})
}

func TestWrongClocksChangeNothingButWarn(t *testing.T) {
	inBubble(t, func(f *fleet) {
		var log strings.Builder
		hooks := &scheduling.Hooks{Logger: slog.New(slog.NewTextHandler(&log, nil))}
		for _, skew := range []time.Duration{-90 * second, 0, time.Hour} {
			r := f.start("R", cluster.WithWallClock(func() time.Time { return time.Now().Add(skew) }))
			task := r.task("job", cron("0 * * * * *"), nothing)
			task.Hooks = hooks
			must(r.Schedule(task))
		}
		f.until(150)
		assert.Equal(f, []float64{60, 120}, f.starts())
		assert.Equal(f, 2, strings.Count(log.String(), "clock differs"))
	})
}

func TestARunMayOutlastManyLeases(t *testing.T) {
	inBubble(t, func(f *fleet) {
		f.start("A").add(rate(1000), takes(300*second))
		onB := f.start("B").add(rate(1000), nothing)
		f.until(299)
		assert.Equal(f, scheduling.StateRunning, onB.Status().State)
		f.until(400)
		assert.Equal(f, []string{"0 succeeded A"}, f.history(onB))
		assert.Len(f, f.seen(), 1)
	})
}

func TestAOneTimeTaskRunsOnceAndEndsEverywhere(t *testing.T) {
	inBubble(t, func(f *fleet) {
		onA, onB := f.start("A").add(after(40), nothing), f.start("B").add(after(40), nothing)
		doneA, doneB := onA.Done(), onB.Done()
		<-doneA
		<-doneB
		assert.LessOrEqual(f, time.Since(f.began), 42*second)
		for _, delay := range []time.Duration{40, 5} {
			later := f.start("C").add(after(delay), nothing)
			<-later.Done()
			assert.Equal(f, scheduling.StateFinished, later.Status().State)
		}
		assert.Equal(f, []float64{40}, f.starts())

		again := f.start("D")
		f.ok(again.Forget(f.Context(), "job"))
		<-again.add(after(1), nothing).Done()
		assert.Len(f, f.seen(), 2)
	})
}

func TestAReplicaClaimsOnlyItsOwnTasks(t *testing.T) {
	inBubble(t, func(f *fleet) {
		gone := f.start("gone")
		for i := range 300 {
			must(gone.Schedule(gone.task(fmt.Sprint("old", i), after(5), nothing)))
		}
		f.until(1)
		gone.stop()
		f.until(10)
		f.start("A", cluster.WithPoolSize(1)).add(rate(100), nothing)
		f.start("other", cluster.WithNamespace("other")).add(rate(100), nothing)
		f.until(50)
		assert.Equal(f, []float64{10, 10}, f.starts())
		assert.ElementsMatch(f, []string{"A", "other"}, []string{f.seen()[0].replica, f.seen()[1].replica})

		back := f.start("back")
		<-must(back.Schedule(back.task("old7", after(5), nothing))).Done()
		assert.Equal(f, 5.0, f.logical()[2], "the occurrence waited for a replica that has the task")
	})
}

func TestWorkGoesToAReplicaWithAFreeWorker(t *testing.T) {
	inBubble(t, func(f *fleet) {
		for _, name := range []string{"A", "B"} {
			r := f.start(name, cluster.WithPoolSize(2))
			for i := range 5 {
				must(r.Schedule(r.task(fmt.Sprint(i), after(3), takes(10*second))))
			}
		}
		f.until(30)
		assert.Equal(f, []float64{3, 3, 3, 3, 13}, f.starts())
	})
}

func TestIdleCallsDoNotGrowWithTheTasks(t *testing.T) {
	var calls []int64
	for _, n := range []int{1, 600} {
		inBubble(t, func(f *fleet) {
			r := f.start("A")
			for i := range n {
				must(r.Schedule(r.task(fmt.Sprint(i), cron("@daily"), nothing)))
			}
			f.until(10.5)
			r.calls.Store(0)
			f.until(70.5)
			calls = append(calls, r.calls.Load())
		})
	}
	assert.Equal(t, []int64{84, 84}, calls, "a poll each second, and a heartbeat of two calls every five")
}

func TestPoliciesHoldAcrossReplicas(t *testing.T) {
	inBubble(t, func(f *fleet) {
		policy := scheduling.Policy{Retries: 2, Backoff: 10 * second, Timeout: 2 * second}
		a := f.start("A")
		a.addWith(policy, rate(100), takes(time.Hour))
		f.until(5)
		a.stop()
		onB := f.start("B").addWith(policy, rate(100), func(context.Context) error { panic("boom") })
		assert.Equal(f, scheduling.StateRetrying, onB.Status().State)
		f.until(100)
		assert.Equal(f, []float64{0, 12, 32, 100}, f.starts())
		assert.Equal(f, []string{"0 timedOut A", "0 panicked B", "0 panicked B", "100 panicked B"}, f.history(onB))
		assert.Equal(f, 3, f.seen()[2].Attempt)
		assert.EqualError(f, onB.Status().Last.Err, "panic: boom")
	})
	inBubble(t, func(f *fleet) {
		policy := scheduling.Policy{MaxLateness: 10 * second, Jitter: 5 * second, Retries: 1}
		doomed := func(context.Context) error { return scheduling.Permanent(errors.New("no")) }
		a := f.start("A")
		a.addWith(policy, cron("0 * * * * *"), doomed)
		a.stop()
		f.until(100)
		onB := f.start("B").addWith(policy, cron("0 * * * * *"), doomed)
		f.until(150)
		assert.Equal(f, []string{"60 dropped BmaxLateness", "120 failed B"}, f.history(onB))
		assert.InDelta(f, 122.5, f.starts()[0], 2.5)
	})
}

func TestRefusals(t *testing.T) {
	inBubble(t, func(f *fleet) {
		r := f.start("A")
		r.add(rate(10), nothing)
		overlapping := r.task("wide", rate(1), nothing)
		overlapping.AllowOverlap = true
		for want, task := range map[string]scheduling.Task{
			`cluster: task "wide": overlap cannot be allowed`: overlapping,
			"the name is empty":  r.task(" ", rate(1), nothing),
			"limit of 255 bytes": r.task(strings.Repeat("n", 256), rate(1), nothing),
			"is not text":        r.task("a\x00", rate(1), nothing),
			"used twice":         r.task("job", rate(1), nothing),
			"no trigger":         r.task("new", nil, nothing),
		} {
			_, err := r.Schedule(task)
			assert.ErrorContains(f, err, want)
		}
		assert.ErrorContains(f, r.Forget(f.Context(), "job"), "it is scheduled here")
		r.stop()
		_, err := r.Schedule(r.task("late", rate(1), nothing))
		assert.ErrorIs(f, err, scheduling.ErrShutdown)

		for want, opt := range map[string]cluster.Option{
			"lease 15ns": cluster.WithLease(15), "pool size 0": cluster.WithPoolSize(0),
			"grace period -1s": cluster.WithGracePeriod(-second), "namespace is empty": cluster.WithNamespace(""),
		} {
			_, err := cluster.NewScheduler(f.store, opt)
			require.ErrorContains(f, err, want)
		}
	})
}

func TestARateMayBeAnchoredAtTheEpoch(t *testing.T) {
	inBubble(t, func(f *fleet) {
		f.until(1)
		on := f.start("A").add(rate(60, trigger.StartAt(time.Unix(0, 0))), nothing)
		f.until(130)
		assert.Len(f, f.starts(), 3, "%v %v", on.Status().State, f.reported())
	})
}
