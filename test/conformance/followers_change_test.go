package conformance

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAFollowerRunsWhileAnyReplicaHasIt(t *testing.T) {
	conform(t, func(f *fleet) {
		first := task{Trigger: f.hourlyFrom(10 * second)}
		f.start().serve(first, follower("post", "job"))
		f.sleep(second)
		f.ok(f.start().serve(first, follower("post", "job")).Remove(f.Context(), "post"))
		f.awaitRunsWhere(1, named("post"))
	}, hasFollowers, shared, virtual)
}

func TestAFollowerThatCameInAnOutageRunsAfterTheNextUpdate(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		s := r.serve(task{Trigger: f.hourlyFrom(10 * second)})
		post := registrar.TriggerTask{Name: "post", Run: succeed, Trigger: follower("post", "job").Trigger}
		r.Cut()
		require.Error(f, s.Update(f.Context(), post))
		r.Mend()
		f.linger()
		f.ok(s.Update(f.Context(), post))
		f.awaitRunsWhere(1, named("post"))
	}, hasFollowers, shared, virtual)
}

func TestARunThatOutlastsItsTasksDisablingIsFollowed(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		s := f.start().serve(task{Trigger: f.hourlyFrom(0), Run: g.wait}, follower("post", "job"))
		f.awaitRuns(1)
		f.ok(s.Update(f.Context(), registrar.CronTask{Name: "job", Run: succeed, Expression: "-"}))
		g.open()
		f.awaitRunsWhere(1, named("post"))
	}, hasFollowers)
}

func TestAnUpdateAddsOrMovesAWholeChain(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve()
		chainOn := func(scheduler string, d time.Duration) []registrar.Task {
			return []registrar.Task{
				registrar.TriggerTask{Name: "post", Run: succeed, Trigger: follower("post", "job").Trigger, Scheduler: scheduler},
				registrar.TriggerTask{Name: "job", Run: succeed, Trigger: f.hourlyFrom(d), Scheduler: scheduler},
			}
		}
		f.ok(s.Update(f.Context(), chainOn("", second)...))
		f.awaitRunsWhere(1, named("post"))

		other := must(scheduling.NewPoolScheduler())
		f.ok(s.SetNamedScheduler("other", other))
		f.ok(s.Update(f.Context(), chainOn("other", 10*second)...))
		f.awaitRunsWhere(2, named("post"))
		assert.Equal(f, []time.Duration{second, 10 * second}, f.logicalOf("post"))
	}, hasFollowers, virtual)
}

func TestAFollowersManualRunComesAfterItsLastOccurrence(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: f.hourlyFrom(-minute)}, follower("post", "job"))
		f.awaitRunsWhere(1, named("post"))
		f.ok(s.RunNow(f.Context(), "post"))
		assert.WithinDuration(f, f.at(-minute), f.awaitRunsWhere(2, named("post"))[1].Previous, 0)
	}, hasFollowers)
}

// chainTask is a follower for an Update.
func chainTask(name, first string) registrar.Task {
	return registrar.TriggerTask{Name: name, Run: succeed, Trigger: follower(name, first).Trigger}
}

func TestAFollowerThatMovesUpRunsWhatItsOldChainHadNotEnded(t *testing.T) {
	conformEach(t, map[string][]registrar.Task{
		"the chain stays":       nil,
		"the chain is disabled": {registrar.CronTask{Name: "b1", Run: succeed, Expression: "-"}, registrar.CronTask{Name: "b2", Run: succeed, Expression: "-"}},
	}, func(f *fleet, others []registrar.Task) {
		s := f.start().serve(task{Trigger: f.hourlyFrom(-hour, misfireAll)}, follower("b1", "job"), follower("b2", "b1"), follower("c", "b2"))
		f.awaitRunsWhere(2, named("c"))
		f.ok(s.Pause(f.Context(), "b2"))
		f.until(hour + minute)
		f.ok(s.Pause(f.Context(), "b1"))
		f.ok(s.Backfill(f.Context(), "job", f.at(-hour), f.at(-minute)))
		f.until(2*hour + minute)

		f.ok(s.Update(f.Context(), append(others, chainTask("c", "job"))...))
		f.sleep(minute)
		want := []time.Duration{hour, 2 * hour, -hour}
		assert.Equal(f, want, f.logicalOf("c")[2:])
		if others == nil {
			f.ok(s.Resume(f.Context(), "b1"))
			f.ok(s.Resume(f.Context(), "b2"))
		}
		f.until(3*hour + minute)
		assert.Equal(f, append(want, 3*hour), f.logicalOf("c")[2:])
	}, hasFollowers, virtual)
}

func TestAFollowerThatMovesDownRepeatsNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: f.hourlyFrom(hour, misfireAll)}, follower("b", "job"), follower("c", "job"))
		f.ok(s.Pause(f.Context(), "b"))
		f.until(6*hour + minute)
		f.ok(s.Backfill(f.Context(), "job", f.at(hour), f.at(2*hour)))
		f.awaitRunsWhere(7, named("c"))

		f.ok(s.Update(f.Context(), chainTask("c", "b")))
		f.until(7*hour + minute)
		assert.Len(f, f.logicalOf("c"), 7, "it waits for b")
		f.ok(s.Resume(f.Context(), "b"))
		f.sleep(minute)
		assert.Equal(f, []time.Duration{hour, 7 * hour}, f.logicalOf("c")[6:])
	}, hasFollowers, virtual)
}

func TestAFollowerThatMovesAcrossCountsWhatNeitherChainBrings(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: f.hourlyFrom(hour)}, follower("b", "job"), follower("d", "job"), follower("c", "b"))
		f.ok(s.Pause(f.Context(), "b"))
		f.until(hour + minute)
		f.ok(s.Pause(f.Context(), "d"))
		f.until(2*hour + minute)

		f.ok(s.Update(f.Context(), chainTask("c", "d")))
		f.ok(s.Resume(f.Context(), "d"))
		f.sleep(minute)
		assert.Equal(f, []time.Duration{2 * hour}, f.logicalOf("c"))
		dropped := must(s.History(f.Context(), "c"))[0]
		assert.WithinDuration(f, f.at(hour), dropped.Scheduled, 0)
		assert.ErrorContains(f, dropped.Err, `"b" had not ended it when the chain changed`)
	}, hasFollowers, virtual)
}

// uneven is a schedule whose occurrences form no runs.
func uneven() task {
	var n atomic.Int64
	return task{Trigger: must(trigger.FixedDelay(second)), Run: func(ctx context.Context) error {
		return takes(time.Duration(n.Add(1)) * time.Millisecond)(ctx)
	}}
}

func TestALongInboxIsRunInOrderAndIsTakenOver(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(uneven(), follower("b", "job"), follower("c", "b"))
		f.ok(s.Pause(f.Context(), "b"))
		f.until(5 * minute)
		f.ok(s.Pause(f.Context(), "job"))
		f.ok(s.Update(f.Context(), chainTask("c", "job")))
		f.ok(s.Resume(f.Context(), "b"))
		f.sleep(minute)
		require.Greater(f, len(f.logicalOf("job")), 200)
		assert.Equal(f, f.logicalOf("job"), f.logicalOf("b"))
		assert.Equal(f, f.logicalOf("job"), f.logicalOf("c"))
	}, hasFollowers, virtual)
}

func TestALongInboxKeepsItsRowSmallAndLeavesNoOther(t *testing.T) {
	conform(t, func(f *fleet) {
		var counted spyingStore
		r := f.start(over(func(s store.Store) store.Store { counted.Store = s; return &counted }))
		s := r.serve(uneven(), follower("b", "job"))
		f.ok(s.Pause(f.Context(), "b"))
		f.until(15 * minute)
		assert.Less(f, len(r.row("b", "").State), 3_500)
		assert.Greater(f, len(counted.rowsOf(f, "b")), 10)

		f.ok(s.Resume(f.Context(), "b"))
		f.sleep(minute)
		assert.Len(f, counted.rowsOf(f, "b"), 1)
	}, clustered, virtual)
}

func TestADamagedFollowerIsTriedLessAndLessOften(t *testing.T) {
	conform(t, func(f *fleet) {
		var counted spyingStore
		r := f.start(over(func(s store.Store) store.Store { counted.Store = s; return &counted }))
		r.serve(task{Trigger: f.hourlyFrom(minute)}, follower("b", "job"), follower("c", "job"))
		f.sleep(second)
		r.damage("b", "", func(string) string { return "oops" })
		f.until(30 * minute)
		assert.Less(f, counted.jobWrites.Load(), int64(100))
		assert.Len(f, f.logicalOf("c"), 1)
		assert.Contains(f, f.reported(), `its follower "b" cannot be told`)
	}, clustered, virtual)
}

// A spyingStore counts the swaps of the task "job", and lists rows for a test.
type spyingStore struct {
	store.Store
	namespace atomic.Pointer[string]
	jobWrites atomic.Int64
}

func (s *spyingStore) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	s.namespace.Store(&namespace)
	for _, swap := range swaps {
		if swap.Name == "job" {
			s.jobWrites.Add(1)
		}
	}
	return s.Store.Swap(ctx, namespace, swaps)
}

func (s *spyingStore) rowsOf(f *fleet, name string) []store.Row {
	return must(s.List(f.Context(), *s.namespace.Load(), store.ListQuery{Name: name, Limit: 1000}))
}

func TestALongInboxOfSuccessesAndFailuresIsKeptWhole(t *testing.T) {
	conform(t, func(f *fleet) {
		const occurrences = 110
		var n atomic.Int64
		g := f.gate()
		failsEveryOther := g.then(func(context.Context) error {
			if n.Add(1)%2 == 0 {
				return errBroken
			}
			return nil
		})
		s := f.start().serve(task{Trigger: f.hourlyFrom(-(occurrences-1)*hour, misfireAll), Run: failsEveryOther}, follower("post", "job"))
		f.ok(s.Pause(f.Context(), "post"))
		g.open()
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.EqualValues(occurrences, s.Runs) })
		f.ok(s.Resume(f.Context(), "post"))
		s.await("post", func(a *assert.Assertions, s scheduling.Status) {
			a.EqualValues(occurrences/2, s.Runs)
			a.EqualValues(occurrences/2, s.Dropped)
		})
		assert.IsIncreasing(f, f.logicalOf("post"))
	}, hasFollowers)
}
