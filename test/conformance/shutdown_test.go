package conformance

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

// stopInBackground returns once the shutdown has begun.
func (r *replica) stopInBackground() (stopped <-chan error) {
	result := make(chan error, 1)
	go func() { result <- r.stop() }()
	r.fleet.eventually(func(a *assert.Assertions) {
		_, err := r.Schedule(r.define(task{Name: "probe " + time.Now().String(), Trigger: leapDay()}))
		a.ErrorIs(err, scheduling.ErrShutdown)
	})
	return result
}

func TestShutdownLetsARunFinishAndStartsNoOther(t *testing.T) {
	conform(t, func(f *fleet) {
		r, g := f.start(), f.gate()
		j := r.schedule(task{Trigger: rate(tick, misfireAll), Run: g.wait})
		f.awaitRuns(1)
		stopped := r.stopInBackground()
		f.sleep(2 * tick)
		assert.Empty(f, stopped)
		g.open()
		require.NoError(f, <-stopped)
		assert.True(f, j.isDone())
		assert.Equal(f, scheduling.OutcomeSucceeded, j.Status().Last.Outcome)
		assert.Len(f, f.runs(), 1)
	}, drains)
}

func TestShutdownWhenIdleReturnsAtOnce(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		j := r.schedule(task{Trigger: leapDay()})
		began := time.Now()
		require.NoError(f, r.Shutdown(f.Context()))
		require.NoError(f, r.Shutdown(f.Context()))
		f.assertAt(began, time.Now(), "the return")
		assert.True(f, j.isDone())

		_, err := r.Schedule(r.define(task{Name: "late", Trigger: after(0)}))
		assert.ErrorIs(f, err, scheduling.ErrShutdown)
		assert.ErrorContains(f, err, `"late"`)
	}, drains)
}

func TestShutdownCancelsAndNamesWhatOutlastsTheGrace(t *testing.T) {
	type row struct{ grace, limit time.Duration }
	conformEach(t, map[string]row{"grace": {tick, hour}, "no grace": {0, hour}, "a context": {hour, tick}}, func(f *fleet, c row) {
		r, g := f.start(withGrace(c.grace)), f.gate()
		r.schedule(task{Name: "polite", Trigger: after(0), Run: g.wait})
		deaf := r.schedule(task{Name: "deaf", Trigger: after(0), Run: g.ignoringContext})
		f.awaitRuns(2)
		began := time.Now()
		ctx, cancel := context.WithTimeout(f.Context(), c.limit)
		defer cancel()
		err := r.Shutdown(ctx)
		f.assertAt(began.Add(min(c.grace, c.limit)+second), time.Now(), "the return")
		assert.ErrorContains(f, err, `task "polite"`)
		assert.ErrorContains(f, err, `task "deaf" was cancelled and still runs`)
		assert.False(f, deaf.isDone())
		g.open()
		deaf.awaitDone()
	}, drains)
}

func TestShutdownHandsOverTheRunThatItCancels(t *testing.T) {
	conform(t, func(f *fleet) {
		retried, a := policy{Retries: 2, Backoff: tick}, f.start(withGrace(0))
		a.schedule(task{Trigger: at(f.began), Run: f.untilCancelled, Policy: retried})
		f.awaitRuns(1)
		onB := f.start().schedule(task{Trigger: at(f.began), Run: fail, Policy: retried})
		err := a.stop()
		require.ErrorContains(f, err, `task "job"`)
		onB.awaitFinished()
		assert.Equal(f, []int{1, 2, 3, 4}, f.attempts(), "the handover uses up no retry")
		assert.Equal(f, []time.Duration{0, 0, 0, 0}, f.logical())
		// A shutdown waits only a second for the result, and says so if a stall used that up.
		if f.Virtual || !strings.Contains(err.Error(), "still runs") {
			assert.Equal(f, scheduling.OutcomeInterrupted, onB.history()[0].Outcome)
		}
		if f.Virtual {
			assert.LessOrEqual(f, f.starts()[1], second, "nobody waits for the lease")
		}
	}, shared)
}

func TestALongRunSurvivesAnyNumberOfHandovers(t *testing.T) {
	conform(t, func(f *fleet) {
		for i := range 5 {
			r := f.start(withGrace(0))
			r.schedule(task{Trigger: at(f.began), Run: f.untilCancelled})
			f.awaitRuns(i + 1)
			require.Error(f, r.stop())
		}
		assert.Equal(f, scheduling.OutcomeSucceeded, f.start().schedule(task{Trigger: at(f.began)}).awaitFinished().Last.Outcome)
		assert.Len(f, f.runs(), 6)
	}, shared)
}

func TestShutdownRenewsTheLeaseWhileItDrains(t *testing.T) {
	conform(t, func(f *fleet) {
		a, g := f.start(withSteadyLease, withGrace(hour)), f.gate()
		a.schedule(task{Trigger: after(0), Run: g.wait})
		f.awaitRuns(1)
		stopped := a.stopInBackground()
		onB := f.start(withSteadyLease).schedule(task{Trigger: after(0)})
		f.sleep(steadyLease + 2*second)
		g.open()
		require.NoError(f, <-stopped)
		assert.Equal(f, scheduling.OutcomeSucceeded, onB.awaitFinished().Last.Outcome)
		assert.Len(f, f.runs(), 1)
	}, shared)
}
