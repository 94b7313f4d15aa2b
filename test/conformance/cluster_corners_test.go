package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestMaxLatenessHoldsAfterTheWaitThatFollowsCrashes(t *testing.T) {
	conform(t, func(f *fleet) {
		var lateness []time.Duration
		f.supervise(3*time.Minute, func(r *replica, die body) {
			r.schedule(task{Trigger: cron("0/10 * * * * *"), Policy: policy{MaxLateness: 4 * second}, Run: func(ctx context.Context) error {
				if run := runOf(ctx); run.Attempt == 1 {
					lateness = append(lateness, time.Since(run.Scheduled))
				}
				return die(ctx)
			}})
		})
		require.Len(f, lateness, 2, "the first occurrence, and one after the wait")
		assert.LessOrEqual(f, lateness[1], 4*second)
	}, only("memory"))
}

func TestAReplicaThatHasJustStartedLeavesDataThatItCannotDecode(t *testing.T) {
	conform(t, func(f *fleet) {
		var notes scheduling.Instances[note]
		next, tasks, g := f.start(), registrar.New(), f.gate()
		next.connect(tasks)
		run := func(ctx context.Context, _ note) error { return g.then(takes(0))(ctx) }
		f.ok(tasks.Add(registrar.InstancesTask[note]{Name: methodName, Instances: &notes, Run: run, Concurrency: 1}))
		f.ok(tasks.Start(context.Background()))
		f.ok(notes.Put(f.Context(), "first", after(0), note{"new"}))
		f.awaitRuns(1)
		f.ok(notes.Put(f.Context(), "waiting", after(0), note{"new"}))
		// Each old replica's first claim races with its first reading of the roster.
		for range 20 {
			old := f.start()
			old.SetLatency(20 * time.Millisecond)
			old.orders(ordersTask{})
			f.sleep(second)
			old.exit()
			f.sleep(2 * second)
		}
		g.open()
		f.sleep(5 * second)
		assert.Empty(f, f.failures())
		assert.Len(f, f.runsWhere(on(next)), 2)
	}, only("memory"))
}

func TestAFollowerHasThePreviousOfARunDuringWhichADeployAddedShards(t *testing.T) {
	conform(t, func(f *fleet) {
		a := task{Name: "a", Trigger: cron("0/10 * * * * *"), Run: takes(4 * second)}
		b := task{Name: "b", Trigger: must(trigger.AfterTask("a"))}
		f.start().serve(a, b)
		f.until(11 * second)
		a.Shards = 2
		f.start().serve(a, b)
		f.until(19 * second)
		runs := f.runsWhere(named("b"))
		require.Len(f, runs, 1)
		assert.WithinDuration(f, f.at(0), runs[0].Previous, 0)
	}, only("memory"))
}

func TestWhatWaitsAfterCrashesIsOverdueAndAPauseDropsIt(t *testing.T) {
	conform(t, func(f *fleet) {
		var j *job
		crashes := f.supervise(45*second, func(r *replica, die body) {
			first := j == nil
			j = r.schedule(task{Trigger: cron("30 * * * * *"), Run: die})
			if first {
				j.runNow()
			}
		})
		require.Equal(f, 4, crashes, "the manual run and its reruns")
		assert.Equal(f, 15*second, j.Status().Overdue.Round(second))
		j.pause()
		f.sleep(second)
		j.resume()
		assert.EqualValues(f, 1, j.Status().Dropped)
	}, only("memory"))
}
