package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// An outage is a body that fails until it is over.
type outage struct{ over atomic.Bool }

func (o *outage) run(context.Context) error {
	if o.over.Load() {
		return nil
	}
	return errBroken
}

// dueOnceNow has an occurrence an hour back that is due at once, and then none during a case.
func (f *fleet) dueOnceNow() trigger.Trigger { return rate(day, trigger.StartAt(f.at(-hour))) }

func (s service) awaitMadeGood(name string) {
	s.fleet.Helper()
	s.await(name, func(a *assert.Assertions, s scheduling.Status) {
		a.Zero(s.Failed)
		a.Zero(s.Overdue)
	})
}

func TestRetryMakesTheFailedOccurrenceAgainWithItsRetries(t *testing.T) {
	conformEach(t, map[string]bool{"running": false, "paused": true}, func(f *fleet, paused bool) {
		var broken outage
		s := f.start().serve(task{Trigger: f.dueOnceNow(), Run: broken.run, Policy: policy{Retries: 1, Backoff: tick}})
		failed := f.awaitEvents(1, scheduling.EventFailed)[0]
		assert.WithinDuration(f, f.at(-hour), failed.Scheduled, 0)
		assert.ErrorIs(f, failed.Err, errBroken)
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.WithinDuration(f.at(-hour), s.Failed, 0) })
		if paused {
			f.ok(s.Pause(f.Context(), "job"))
		}

		f.ok(s.Retry(f.Context(), "job"))
		f.awaitEvents(2, scheduling.EventFailed)
		broken.over.Store(true)
		f.ok(s.Retry(f.Context(), "job"))
		s.awaitMadeGood("job")
		assert.Equal(f, []int{1, 2, 1, 2, 1}, f.attempts())
		assert.Equal(f, slices.Repeat([]time.Duration{-hour}, 5), f.logical())
		assert.ErrorIs(f, s.Retry(f.Context(), "job"), scheduling.ErrNotFailed)
		assert.Len(f, f.events(scheduling.EventFailed), 2)
	})
}

func TestRetryGoesBackThroughTheFailuresAndRunsEachOnce(t *testing.T) {
	conform(t, func(f *fleet) {
		var broken outage
		g := f.gate()
		s := f.start().serve(task{Trigger: f.hourlyFrom(-2*hour-minute, misfireAll), Run: func(ctx context.Context) error {
			if broken.over.Load() {
				return g.wait(ctx)
			}
			return errBroken
		}})
		f.awaitEvents(3, scheduling.EventFailed)
		broken.over.Store(true)
		f.ok(s.Retry(f.Context(), "job"))
		f.ok(s.Retry(f.Context(), "job"))
		g.open()
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.WithinDuration(f.at(-hour-minute), s.Failed, 0) })
		f.ok(s.Retry(f.Context(), "job"))
		runs := f.awaitRuns(5)
		for retried, first := range map[int]int{3: 2, 4: 1} {
			assert.WithinDuration(f, runs[first].Scheduled, runs[retried].Scheduled, 0)
			assert.WithinDuration(f, runs[first].Previous, runs[retried].Previous, 0)
		}
	})
}

func TestRetryRunsOnlyTheFailedShardsAndThenTheFollowers(t *testing.T) {
	conform(t, func(f *fleet) {
		var broken outage
		oddFail := func(ctx context.Context) error {
			if runOf(ctx).Shard%2 == 0 {
				return nil
			}
			return broken.run(ctx)
		}
		s := f.start().serve(task{Trigger: f.dueOnceNow(), Run: oddFail, Policy: policy{Shards: 4}}, follower("post", "job"), follower("mail", "post"))
		f.awaitEvents(2, scheduling.EventDropped)
		assert.ErrorContains(f, s.Retry(f.Context(), "post"), `because "job" failed, retry that`)
		f.ok(s.Retry(f.Context(), "job"))
		f.awaitEvents(2, scheduling.EventFailed)

		broken.over.Store(true)
		f.ok(s.Retry(f.Context(), "job"))
		assert.WithinDuration(f, f.at(-hour), f.awaitRunsWhere(1, named("mail"))[0].Scheduled, 0)
		for _, name := range []string{"job", "post", "mail"} {
			s.awaitMadeGood(name)
		}
		assert.ElementsMatch(f, []int{0, 1, 2, 3, 1, 3, 1, 3}, each(f.runsWhere(named("job")), func(r run) int { return r.Shard }))
		assert.Len(f, f.runsWhere(named("post")), 1)
		assert.Equal(f, 2, f.dropped(scheduling.DropFirstFailed), "each follower's occurrence is dropped once")
	}, hasFollowers)
}

func TestRunNowOfAFailedOneTimeInstanceIsARetry(t *testing.T) {
	conformEach(t, map[string]bool{"running": false, "paused method": true}, func(f *fleet, paused bool) {
		var broken outage
		o := f.start().orders(ordersTask{Run: doing(broken.run), Policy: policy{Retries: 1, Backoff: tick}})
		o.put("a", at(f.at(-minute)))
		o.awaitState("a", scheduling.StateFailed)
		if paused {
			f.ok(o.tasks.Pause(f.Context(), methodName))
		}
		f.ok(o.RunNow(f.Context(), "a"))
		assert.Equal(f, "a", f.awaitEvents(2, scheduling.EventFailed)[1].Key)
		broken.over.Store(true)
		f.ok(o.RunNow(f.Context(), "a"))
		o.awaitLeft()
		assert.Equal(f, []int{1, 2, 1, 2, 1}, f.attempts())
		assert.Equal(f, slices.Repeat([]time.Duration{-minute}, 5), f.logical())
	}, instances)
}

func TestAOneTimeInstanceThatWasTooLateCanBeRetried(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Policy: policy{MaxLateness: minute}})
		o.put("a", at(f.at(-hour)))
		f.awaitEvents(1, scheduling.EventDropped) // While a claim is dropping it, it counts as running.
		o.awaitState("a", scheduling.StateFailed)
		f.ok(o.Retry(f.Context(), "a"))
		o.awaitLeft()
		assert.Equal(f, []time.Duration{-hour}, f.logical())
	}, instances)
}

func TestARecurringInstanceIsListedWhileItsLatestOccurrenceHasFailed(t *testing.T) {
	conform(t, func(f *fleet) {
		var broken outage
		o := f.start().orders(ordersTask{Run: doing(broken.run)})
		failed := scheduling.InstanceQuery{Failed: true}
		o.put("a", f.dueOnceNow())
		o.put("idle", leapDay())
		f.awaitEvents(1, scheduling.EventFailed)
		assert.Equal(f, []string{"a"}, o.keys(failed))
		assert.WithinDuration(f, f.at(23*hour), o.get("a").Status.Next, 0, "its schedule goes on")
		assert.ErrorIs(f, o.Retry(f.Context(), "idle"), scheduling.ErrNotFailed)
		assert.ErrorIs(f, o.Retry(f.Context(), "nobody"), scheduling.ErrNoInstance)

		broken.over.Store(true)
		assert.Equal(f, 1, must(o.RetryAll(f.Context(), failed)))
		f.eventually(func(a *assert.Assertions) { a.Zero(o.get("a").Status.Failed) })
		assert.Equal(f, []time.Duration{-hour, -hour}, f.logical())
		assert.Empty(f, o.keys(failed))
		assert.Zero(f, o.status().Overdue)
	}, instances)
}

func TestRetryAllTakesEveryPageOfAPrefixAndCanBeCancelled(t *testing.T) {
	conform(t, func(f *fleet) {
		const many = 1100
		var broken outage
		impatient, cancel := context.WithCancel(f.Context())
		defer cancel()
		o := f.start().orders(ordersTask{Run: doing(func(ctx context.Context) error {
			if broken.over.Load() {
				cancel()
			}
			return broken.run(ctx)
		})})
		for i := range many {
			require.NoError(f, o.Put(f.Context(), fmt.Sprint("b/", i), after(0), ""))
		}
		o.put("a", after(0))
		o.put("b/waits", after(day))
		o.put("c", after(0))
		f.awaitEvents(many+2, scheduling.EventFailed)
		broken.over.Store(true)

		q := scheduling.InstanceQuery{Prefix: "b/"}
		count, err := o.RetryAll(impatient, q)
		if count < many {
			assert.ErrorIs(f, err, context.Canceled)
		}
		assert.Equal(f, many-count, must(o.RetryAll(f.Context(), q)), "a call that is cancelled says how many it did")
		f.awaitRuns(2*many + 2)
		o.awaitLeft("a", "b/waits", "c")
	}, only("pool", "memory"))
}

func TestAWholeMethodIsNeitherRunNorRetriedByName(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{})
		o.put("a", after(hour))
		for _, err := range []error{o.tasks.RunNow(f.Context(), methodName), o.tasks.Retry(f.Context(), methodName)} {
			assert.ErrorIs(f, err, errors.ErrUnsupported)
			assert.ErrorContains(f, err, "RetryAll")
		}
		f.linger()
		assert.Empty(f, f.runs())
	}, instances)
}

func TestATaskThatHasFinishedWithAFailureCanBeRetried(t *testing.T) {
	conform(t, func(f *fleet) {
		var o outage
		g := f.gate()
		once := task{Trigger: after(0), Run: func(ctx context.Context) error {
			if err := o.run(ctx); err != nil {
				return err
			}
			return g.wait(ctx)
		}}
		services := []service{f.start().serve(once)}
		if f.Fencing {
			services = append(services, f.start().serve(once))
		}
		finished := func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateFinished, s.State) }
		for _, s := range services {
			require.NotZero(f, s.await("job", finished).Failed)
		}
		f.linger()

		o.over.Store(true)
		f.ok(services[0].Retry(f.Context(), "job"))
		runs := f.awaitRuns(2)
		assert.WithinDuration(f, runs[0].Scheduled, runs[1].Scheduled, 0)
		for _, s := range services {
			s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateRunning, s.State) })
		}
		g.open()
		for _, s := range services {
			s.awaitMadeGood("job")
			s.await("job", finished)
		}
		require.ErrorIs(f, services[0].Retry(f.Context(), "job"), scheduling.ErrEnded)
		assert.Len(f, f.runs(), 2)
	}, func(s *subject) bool { return s.Name != "lone" })
}
