package cluster_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
)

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
