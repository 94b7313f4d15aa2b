package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	everySecond = "* * * * * *"
	onLeapDay   = "0 0 0 29 2 *"
)

type reports struct {
	_ scheduling.Scheduled `method:"Send" name:"first" cron:"${first}" zone:"UTC"`
	_ scheduling.Scheduled `method:"Send" name:"second" cron:"${second:-}" zone:"UTC"`
}

func (*reports) Send() {}

func (f *fleet) awaitListed(pp *postprocessor.PostProcessor, name string, check func(*assert.Assertions, registrar.ScheduledTask)) {
	f.Helper()
	f.eventually(func(a *assert.Assertions) {
		listed, _ := pp.Registrar().Find(name)
		check(a, listed)
	})
}

func (f *fleet) awaitListedAs(pp *postprocessor.PostProcessor, name string, state scheduling.State) {
	f.Helper()
	f.awaitListed(pp, name, func(a *assert.Assertions, t registrar.ScheduledTask) { a.Equal(state, t.Status.State) })
}

func TestAReloadChangesTheScheduleAndKeepsAPause(t *testing.T) {
	conform(t, func(f *fleet) {
		values := properties{"first": onLeapDay}
		pp := f.start().application(values, &reports{})
		f.ok(pp.Registrar().Pause(f.Context(), "first"))
		values["first"] = everySecond
		f.ok(pp.Reload(f.Context()))
		f.awaitListed(pp, "first", func(a *assert.Assertions, t registrar.ScheduledTask) {
			a.Equal(everySecond, t.Status.Schedule.Expression)
			a.Equal(scheduling.StatePaused, t.Status.State)
		})
		f.ok(pp.Registrar().Resume(f.Context(), "first"))
		f.awaitRuns(1)
	})
}

func TestWhatPassesWhileATaskIsDisabledEverywhereNeverRuns(t *testing.T) {
	conform(t, func(f *fleet) {
		values := properties{"first": everySecond}
		apps := []*postprocessor.PostProcessor{f.start().application(values, &reports{}), f.start().application(values, &reports{})}
		reload := func(expr string) {
			values["first"] = expr
			for _, pp := range apps {
				f.ok(pp.Reload(f.Context()))
			}
		}
		f.awaitRuns(1)
		reload("-")
		disabled := time.Now()
		f.sleep(3*second + tick)
		enabled := time.Now()
		reload(everySecond)
		f.awaitRunsWhere(1, scheduledAfter(enabled))
		f.assertNoneScheduledIn(disabled, enabled)
		assert.Empty(f, f.runsWhere(func(r run) bool { return r.Start.After(enabled) && r.Scheduled.Before(enabled.Add(-second)) }))
	})
}

func TestDisablingATaskOnOneReplicaDoesNotStopTheOthers(t *testing.T) {
	conform(t, func(f *fleet) {
		values, b := properties{"first": everySecond}, f.start()
		pp := f.start().application(values, &reports{})
		b.application(properties{"first": everySecond}, &reports{})
		f.awaitRuns(1)
		values["first"] = "-"
		f.ok(pp.Reload(f.Context()))
		f.awaitListedAs(pp, "first", scheduling.StateDisabled)
		for _, r := range f.awaitRunsWhere(2, scheduledAfter(time.Now())) {
			assert.Equal(f, b.Name, r.On.Name)
		}
		f.awaitAccounted(second)
		assert.Zero(f, f.dropped(scheduling.DropPaused))
	}, shared)
}

func TestThePropertiesHoldAfterAReloadThatFailedHalfway(t *testing.T) {
	conform(t, func(f *fleet) {
		r, values := f.start(), properties{"first": everySecond, "second": onLeapDay}
		pp := r.application(values, &reports{})
		f.awaitRuns(1)
		f.awaitListedAs(pp, "second", scheduling.StateScheduled)

		r.Cut()
		values["first"], values["second"] = "-", "0 0 1 29 2 *"
		ctx, cancel := context.WithTimeout(f.Context(), 2*second)
		defer cancel()
		require.Error(f, pp.Reload(ctx))

		r.Mend()
		values["first"], values["second"] = everySecond, onLeapDay
		f.eventually(func(a *assert.Assertions) { a.NoError(pp.Reload(f.Context())) })
		f.awaitRunsWhere(1, scheduledAfter(time.Now()))
		f.awaitListed(pp, "second", func(a *assert.Assertions, t registrar.ScheduledTask) {
			a.Equal(scheduling.StateScheduled, t.Status.State)
			a.Equal(onLeapDay, t.Status.Schedule.Expression)
		})
	}, shared)
}

func TestAFinishedOneTimeTaskThatIsAddedAgainRunsOrSaysThatItHasFinished(t *testing.T) {
	conform(t, func(f *fleet) {
		pp := f.start().application(nil)
		for range 2 {
			f.ok(pp.Registrar().AddOneTimeTask("welcome", succeed, 0))
			f.awaitListedAs(pp, "welcome", scheduling.StateFinished)
			f.ok(pp.Registrar().Remove(f.Context(), "welcome"))
		}
		if f.Shared {
			assert.Len(f, f.runs(), 1, "the store remembers the name")
		} else {
			assert.Len(f, f.runs(), 2)
		}
	})
}

func TestAnObserverMayRemoveATaskThatHasFinished(t *testing.T) {
	conform(t, func(f *fleet) {
		tasks, removed := registrar.New(), make(chan error, 1)
		f.ok(tasks.SetScheduler(f.start().scheduler))
		f.ok(tasks.Observe(func(e scheduling.Event) {
			if e.Kind == scheduling.EventFinished {
				removed <- tasks.Remove(context.Background(), e.Task)
			}
		}))
		f.ok(tasks.AddOneTimeTask("once", succeed, tick))
		f.ok(tasks.Start(f.Context()))
		f.eventually(func(a *assert.Assertions) { a.Len(removed, 1) })
		assert.NoError(f, <-removed)
		assert.True(f, !f.Virtual || time.Since(f.began) < second, "it returns at once")
		assert.Empty(f, tasks.Tasks())
		f.ok(tasks.Destroy(f.Context()))
	})
}

func TestTheRegistrarReachesEveryControl(t *testing.T) {
	conform(t, func(f *fleet) {
		pp, ctx := f.start().application(nil), f.Context()
		tasks := pp.Registrar()
		f.ok(tasks.AddTriggerTask("job", f.untilCancelled, f.hourlyFrom(hour)))
		f.ok(tasks.Reschedule(ctx, "job", leapDay()))
		f.ok(tasks.PauseWithReason(ctx, "job", "audit"))
		f.ok(tasks.RunNow(ctx, "job"))
		f.awaitRuns(1)
		assert.Len(f, must(tasks.Running(ctx, "job")), 1)
		f.ok(tasks.Interrupt(ctx, "job"))
		f.ok(tasks.Reset(ctx, "job"))
		f.awaitListed(pp, "job", func(a *assert.Assertions, t registrar.ScheduledTask) {
			a.True(t.Controllable)
			a.Equal(f.Shared, t.SharedState != "")
			a.Equal("audit", t.Status.PauseReason)
			a.Equal(hour, t.Status.Schedule.Period)
			a.Equal(scheduling.OutcomeInterrupted, t.Status.Last.Outcome)
		})
		assert.Len(f, must(tasks.History(ctx, "job")), 1)
	})
}

func TestASharedTaskStaysControllableAfterCancel(t *testing.T) {
	conform(t, func(f *fleet) {
		pp := f.start().application(properties{"first": onLeapDay}, &reports{})
		other := f.start().application(properties{"first": onLeapDay}, &reports{})
		f.awaitListedAs(pp, "first", scheduling.StateScheduled)
		f.ok(pp.Registrar().Cancel("first"))
		f.ok(pp.Registrar().Pause(f.Context(), "first"))
		f.awaitListedAs(other, "first", scheduling.StatePaused)
		f.ok(other.Registrar().Resume(f.Context(), "first"))
		f.awaitListed(pp, "first", func(a *assert.Assertions, t registrar.ScheduledTask) {
			a.Equal(scheduling.StateCancelled, t.Status.State)
			a.Equal(scheduling.StateScheduled, t.SharedState)
		})
	}, shared)
}

func TestTheRegistrarIsHealthyFromStartToDestroy(t *testing.T) {
	conform(t, func(f *fleet) {
		r, tasks, ctx := f.start(), registrar.New(), f.Context()
		f.ok(tasks.SetScheduler(r.scheduler))
		f.ok(tasks.AddTriggerTask("job", succeed, leapDay()))
		assert.Error(f, tasks.Health(ctx))
		f.ok(tasks.Start(ctx))
		f.eventually(func(a *assert.Assertions) { a.NoError(tasks.Health(ctx)) })
		if f.Shared {
			f.outage(0, func() { f.eventually(func(a *assert.Assertions) { a.Error(tasks.Health(ctx)) }) })
			f.eventually(func(a *assert.Assertions) { a.NoError(tasks.Health(ctx)) })
		}
		f.ok(tasks.Destroy(ctx))
		assert.Error(f, tasks.Health(ctx))
	})
}
