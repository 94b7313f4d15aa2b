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

func follower(name, first string) task {
	return task{Name: name, Trigger: must(trigger.AfterTask(first))}
}

func (f *fleet) logicalOf(name string) []time.Duration {
	return each(f.runsWhere(named(name)), func(r run) time.Duration { return r.Scheduled.Sub(f.began) })
}

// lastThreeHours is a schedule with three occurrences to catch up on at once.
func (f *fleet) lastThreeHours() trigger.Trigger { return f.hourlyFrom(-2*hour, misfireAll) }

func TestAChainRunsOnceForEachSuccess(t *testing.T) {
	conform(t, func(f *fleet) {
		failsInTheMiddle := inShard(1, func(ctx context.Context) error {
			if runOf(ctx).Scheduled.Equal(f.at(-hour)) {
				return errBroken
			}
			return nil
		})
		s := f.start().serve(follower("mail", "post"), follower("post", "job"),
			task{Trigger: f.lastThreeHours(), Run: failsInTheMiddle, Policy: policy{Shards: 3, Retries: 1, Backoff: tick}})
		status := s.await("mail", func(a *assert.Assertions, s scheduling.Status) { a.EqualValues(2, s.Runs) })
		assert.Equal(f, scheduling.StateScheduled, status.State)
		assert.EqualValues(f, 1, status.Dropped)
		assert.Equal(f, []time.Duration{-2 * hour, 0}, f.logicalOf("post"))
		assert.Equal(f, []time.Duration{-2 * hour, 0}, f.logicalOf("mail"))
		assert.WithinDuration(f, f.at(-hour), f.runsWhere(named("mail"))[1].Previous, 0)

		dropped := must(s.History(f.Context(), "post"))[1]
		assert.Equal(f, scheduling.DropFirstFailed, dropped.Reason)
		assert.WithinDuration(f, f.at(-hour), dropped.Scheduled, 0)
		assert.ErrorContains(f, dropped.Err, "1 of its 3 shards did not succeed")
		f.eventually(func(a *assert.Assertions) { a.Equal(2, f.dropped(scheduling.DropFirstFailed)) })
	}, hasFollowers)
}

func TestAPausedFollowerMissesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		s := f.start().serve(task{Trigger: f.lastThreeHours(), Run: g.wait}, follower("post", "job"))
		f.ok(s.Pause(f.Context(), "post"))
		g.open()
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.EqualValues(3, s.Runs) })
		f.ok(s.RunNow(f.Context(), "job"))
		f.linger()
		assert.Empty(f, f.logicalOf("post"))

		f.ok(s.Resume(f.Context(), "post"))
		f.awaitRunsWhere(3, named("post"))
		f.linger()
		assert.Equal(f, []time.Duration{-2 * hour, -hour, 0}, f.logicalOf("post"), "a manual run is no occurrence")
	}, hasFollowers)
}

func TestAFollowerHasTheZoneOfItsFirstAndNoScheduleToChange(t *testing.T) {
	conform(t, func(f *fleet) {
		honolulu := must(time.LoadLocation("Pacific/Honolulu"))
		s := f.start().serve(task{Trigger: must(trigger.Cron(everySecond, trigger.In(honolulu)))}, follower("post", "job"))
		assert.Equal(f, "Pacific/Honolulu", f.awaitRunsWhere(1, named("post"))[0].Scheduled.Location().String())
		assert.ErrorContains(f, s.Reschedule(f.Context(), "post", leapDay()), `it follows "job"`)
		assert.ErrorContains(f, s.Reschedule(f.Context(), "job", follower("", "post").Trigger), "cannot be rescheduled to follow")
	}, hasFollowers)
}

func TestAFollowerCanBeAddedAndRemovedWhileItsFirstRuns(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: rate(tick, misfireAll)})
		f.awaitRuns(1)
		f.ok(s.AddTriggerTask("post", succeed, follower("", "job").Trigger))
		f.assertGrid(f.awaitRunsWhere(3, named("post")), tick)
		f.ok(s.Remove(f.Context(), "post"))
		f.awaitRunsWhere(2, scheduledAfter(time.Now()))
		f.assertGrid(f.runsWhere(named("job")), tick)
		assert.Empty(f, f.failuresButOrphans(), "occurrences may have been waiting for it when it was removed")
	}, hasFollowers)
}

func TestAFollowerRunsThoughTheProcessDiesBetweenTheTwo(t *testing.T) {
	conform(t, func(f *fleet) {
		// The misfires are reported once the result of the first is stored.
		a := f.start(withBriefLease)
		first := task{Trigger: rate(tick, misfireSkip, trigger.StartAt(f.at(3*second)), trigger.EndAt(f.at(3*second+tick))), Followers: []string{"post"}}
		dying := first
		dying.Run = takes(2 * tick)
		dying.Hooks = &scheduling.Hooks{Observers: []scheduling.Observer{func(e scheduling.Event) {
			if e.Kind == scheduling.EventDropped {
				a.Cut()
			}
		}}}
		must(a.Schedule(a.define(dying)))
		f.eventually(func(as *assert.Assertions) { as.True(a.IsCut()) })

		b := f.start(withBriefLease)
		must(b.Schedule(b.define(first)))
		b.schedule(follower("post", "job")).awaitEnded(1)
		f.linger()
		assert.Equal(f, []time.Duration{3 * second}, f.logicalOf("job"))
		assert.Equal(f, []time.Duration{3 * second}, f.logicalOf("post"))
	}, hasFollowers, shared)
}

func TestASchedulerWithoutFollowersRefusesThemByName(t *testing.T) {
	conform(t, func(f *fleet) {
		err := f.start().tryToServe(service{registrar.New(), f}, task{Trigger: after(0)}, follower("post", "job"))
		require.ErrorContains(f, err, "after")
		assert.Empty(f, f.runs())
	}, func(s *subject) bool { return !s.Followers })
}
