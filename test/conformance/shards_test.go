package conformance

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func shardsOf(runs []run) []int {
	return slices.Sorted(slices.Values(each(runs, func(r run) int { return r.Shard })))
}

// inShard is a body that does b in one shard, and succeeds in the others.
func inShard(shard int, b body) body {
	return func(ctx context.Context) error {
		if runOf(ctx).Shard == shard {
			return b(ctx)
		}
		return nil
	}
}

func TestAnOccurrenceIsOverWhenAllItsShardsAre(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: inShard(4, g.wait), Policy: policy{Shards: 5}})
		status := j.await(func(a *assert.Assertions, s scheduling.Status) { a.Equal(4, s.Shards.Succeeded) })
		assert.Equal(f, 5, status.Shards.Total)
		assert.WithinDuration(f, f.began, status.Shards.Scheduled, 0)
		assert.Zero(f, status.Next)
		f.sleep(tick)
		assert.Positive(f, j.Status().Overdue, "four shards of five are no success")

		g.open()
		status = j.awaitNext(f.at(hour))
		assert.Zero(f, status.Shards)
		assert.Zero(f, status.Overdue)
		assert.Equal(f, []int{0, 1, 2, 3, 4}, shardsOf(f.runs()))
		for _, r := range f.runs() {
			assert.Equal(f, 5, r.Shards)
			assert.WithinDuration(f, f.began, r.Scheduled, 0)
		}
		assert.Equal(f, 5, j.history()[0].Shards)
	}, hasShards)
}

func TestAFailureRepeatsOnlyItsShard(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: inShard(1, fail), Policy: policy{Shards: 3, Retries: 2, Backoff: tick}})
		status := j.awaitNext(f.at(hour))
		assert.Equal(f, []int{0, 1, 1, 1, 2}, shardsOf(f.runs()))
		assert.Equal(f, [2]int64{5, 3}, [2]int64{status.Runs, status.Failures})
		assert.Positive(f, status.Overdue)
	}, hasShards)
}

func TestAManualRunIsShardedToo(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: leapDay(), Policy: policy{Shards: 3}})
		j.pause()
		j.runNow()
		j.awaitEnded(3)
		assert.Equal(f, []int{0, 1, 2}, shardsOf(f.runsWhere(func(r run) bool { return r.Manual })))
	}, hasShards)
}

func TestAPauseHoldsBackShardsAndAnInterruptGivesThemUp(t *testing.T) {
	conform(t, func(f *fleet) {
		first := f.gate()
		hold := func(ctx context.Context) error {
			if runOf(ctx).Shard < workers {
				return first.wait(ctx)
			}
			return f.untilCancelled(ctx)
		}
		j := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: hold, Policy: policy{Shards: 4 * workers}})
		f.awaitRuns(workers)
		j.pause()
		first.open()
		j.awaitEnded(workers)
		f.linger()
		assert.Len(f, f.runs(), workers)

		j.resume()
		f.awaitRuns(2 * workers)
		j.interrupt()
		j.awaitNext(f.at(hour))
		assert.Len(f, f.runs(), 2*workers)
		f.eventually(func(a *assert.Assertions) { a.ErrorContains(errors.Join(f.failures()...), "16 of the 32 shards") })
	}, hasShards, drains)
}

func TestShardsSpreadOverIdleReplicas(t *testing.T) {
	conform(t, func(f *fleet) {
		var j *job
		for range 3 {
			j = f.start().schedule(task{Trigger: f.hourlyFrom(10 * second), Policy: policy{Shards: 12}})
			f.sleep(second / 10) // One that peeked at the very instant of another's claim would not see the row.
		}
		j.awaitEnded(12)
		assert.Equal(f, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, shardsOf(f.runs()))
		for _, r := range f.replicas {
			assert.Len(f, f.runsWhere(on(r)), 4)
		}
	}, hasShards, shared, virtual)
}

func TestACrashRepeatsOnlyItsShard(t *testing.T) {
	conform(t, func(f *fleet) {
		sharded := task{Trigger: f.hourlyFrom(0), Run: inShard(2, f.untilCancelled), Policy: policy{Shards: 4}}
		a := f.start(withSteadyLease)
		a.schedule(sharded).awaitEnded(3)
		a.Cut()

		// The count changes in the same deploy.
		sharded.Run, sharded.Shards = succeed, 2
		j := f.start(withSteadyLease).schedule(sharded)
		j.awaitNext(f.at(hour))
		assert.Equal(f, []int{0, 1, 2, 2, 3}, shardsOf(f.runs()))
		rerun := f.runs()[4]
		assert.Equal(f, [3]int{2, 4, 2}, [3]int{rerun.Shard, rerun.Shards, rerun.Attempt})
		j.runNow()
		assert.Equal(f, 2, f.awaitRuns(7)[6].Shards)
	}, hasShards, shared)
}

func TestAddingShardsInADeployRepeatsNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start()
		old.schedule(task{Trigger: rate(second, misfireAll)})
		f.awaitRuns(1)
		next := f.start()
		next.schedule(task{Trigger: rate(second, misfireAll), Policy: policy{Shards: 2}})
		f.awaitRunsWhere(4, on(next))
		next.exit() // a rollback
		f.awaitRunsWhere(1, scheduledAfter(f.runs()[len(f.runs())-1].Scheduled))
		f.assertGrid(f.runsWhere(func(r run) bool { return r.Shard == 0 }), second)
		shards := f.runsWhere(func(r run) bool { return r.On == old.Replica && r.Shards > 0 })
		for _, r := range shards {
			assert.WithinDuration(f, shards[0].Scheduled, r.Scheduled, 0, "code without shards gets them only to finish the occurrence that was open")
		}
	}, hasShards, shared)
}

func TestASchedulerWithoutShardsRefusesThemByName(t *testing.T) {
	conform(t, func(f *fleet) {
		err := f.start().tryToServe(service{registrar.New(), f}, task{Trigger: after(0), Policy: policy{Shards: 2}})
		require.ErrorContains(f, err, "shards")
		assert.Empty(f, f.runs())
	}, func(s *subject) bool { return !s.Shards })
}
