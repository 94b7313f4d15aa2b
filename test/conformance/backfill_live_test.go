package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// This file has what a backfill owes to the live schedule.

func live(r run) bool { return !r.Backfill }

func TestABackfillLeavesOutTheOccurrenceThatIsRunning(t *testing.T) {
	conformEach(t, map[string]int{"whole": 0, "in shards": 2}, func(f *fleet, shards int) {
		g := f.gate()
		s := f.start().serve(task{Trigger: f.hourlyFrom(-minute), Run: g.wait, Policy: policy{Shards: shards}})
		f.awaitRuns(1)
		f.ok(s.Backfill(f.Context(), "job", f.at(-hour), time.Now(), registrar.OnlyMissing()))
		g.open()
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.EqualValues(max(shards, 1), s.Runs) })
		f.linger()
		assert.Empty(f, f.runsWhere(backfilled))
	}, hasShards)
}

func TestABackfillKeepsItsIntervalsWhenTheScheduleChanges(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		s := f.start().serve(task{Trigger: newYears(), Run: g.wait})
		f.ok(s.Backfill(f.Context(), "job", year(1990), year(1994)))
		f.ok(s.Backfill(f.Context(), "job", year(1998), year(1999)))
		f.ok(s.Reschedule(f.Context(), "job", leapDay()))
		g.open()
		for _, r := range f.awaitRuns(5) {
			assert.Equal(f, year(r.Scheduled.Year()-1), r.Previous.UTC())
		}
	}, hasShards)
}

func TestABackfillTakesTurnsWithOtherTasks(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		if pool, ok := r.scheduler.(*scheduling.PoolScheduler); ok {
			f.ok(pool.SetPoolSize(1))
		}
		s := r.serve(task{Trigger: newYears(), Run: takes(second)}, task{Name: "other", Trigger: f.hourlyFrom(3 * second)})
		f.ok(s.Backfill(f.Context(), "job", year(1970), year(1990)))
		assert.LessOrEqual(f, f.awaitRunsWhere(1, named("other"))[0].Lateness, second)
	}, hasShards, virtual)
}

func TestAFollowerTakesTheLiveScheduleBeforeABackfill(t *testing.T) {
	conformEach(t, map[string]body{"slow": takes(second), "failing": fail}, func(f *fleet, behind body) {
		post := follower("post", "job")
		post.Policy = policy{MaxLateness: 3 * second, Retries: 1, Backoff: hour}
		post.Run = func(ctx context.Context) error {
			if runOf(ctx).Backfill {
				return behind(ctx)
			}
			return nil
		}
		s := f.start().serve(task{Trigger: cron("5 0 * * * *")}, post)
		f.ok(s.Backfill(f.Context(), "job", f.at(-20*hour), f.began))
		f.awaitRunsWhere(1, func(r run) bool { return r.Name == "post" && live(r) })
		assert.Zero(f, f.dropped(scheduling.DropLate))
	}, hasFollowers, virtual)
}
