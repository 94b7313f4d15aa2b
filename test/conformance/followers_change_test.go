package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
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
