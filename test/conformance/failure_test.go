package conformance

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func TestAFailureIsRetriedAndStopsNoSchedule(t *testing.T) {
	type row struct {
		run     body
		timeout time.Duration
		outcome scheduling.Outcome
		text    string
	}
	conformEach(t, map[string]row{
		"error":   {fail, 0, scheduling.OutcomeFailed, "broken"},
		"panic":   {func(context.Context) error { panic("boom") }, 0, scheduling.OutcomePanicked, "panic: boom"},
		"Goexit":  {func(context.Context) error { runtime.Goexit(); return nil }, 0, scheduling.OutcomePanicked, "runtime.Goexit"},
		"timeout": {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, tick, scheduling.OutcomeTimedOut, "deadline exceeded"},
	}, func(f *fleet, c row) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(0), Run: c.run, Policy: policy{Timeout: c.timeout, Retries: 1, Backoff: tick}})
		status := j.awaitNext(f.at(hour))
		require.Equal(f, []int{1, 2}, f.attempts())
		f.assertAt(f.at(c.timeout+tick), f.runs()[1].Start, "the retry")
		assert.Equal(f, c.outcome, status.Last.Outcome)
		assert.ErrorContains(f, status.Last.Err, c.text)
		assert.Equal(f, [2]int64{2, 2}, [2]int64{status.Runs, status.Failures})
		assert.Zero(f, status.LastSuccess)

		require.Len(f, f.failures(), 2)
		assert.ErrorContains(f, f.failures()[0], c.text)
		_, panicked := errors.AsType[*scheduling.PanicError](f.failures()[0])
		assert.Equal(f, c.outcome == scheduling.OutcomePanicked, panicked)
	})
}

func TestRetriesBackOff(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: at(f.began), Run: fail, Policy: policy{Retries: 3, Backoff: tick}}).awaitFinished()
		require.Equal(f, []int{1, 2, 3, 4}, f.attempts())
		assert.Equal(f, []time.Duration{0, 0, 0, 0}, f.logical())
		for i, want := range []time.Duration{0, tick, 3 * tick, 7 * tick} {
			f.assertAt(f.at(want), f.runs()[i].Start, "the attempt")
			assert.True(f, !f.Virtual || f.runs()[i].Lateness == 0, "backoff is not lateness")
		}
		events := f.awaitEvents(3, scheduling.EventRetrying)
		assert.Len(f, events, 3)
		assert.Equal(f, "job", events[0].Task)
		assert.WithinDuration(f, f.began, events[0].Scheduled, 0)
		assert.ErrorIs(f, events[0].Err, errBroken)
	})
}

func TestBackoffDoublesUpToFiveMinutes(t *testing.T) {
	type row struct {
		backoff time.Duration
		starts  []time.Duration
	}
	conformEach(t, map[string]row{
		"by default": {0, []time.Duration{0, second, 3 * second, 7 * second}},
		"capped":     {2 * minute, []time.Duration{0, 2 * minute, 6 * minute, 11 * minute}},
		"longer":     {6 * minute, []time.Duration{0, 6 * minute, 12 * minute}},
	}, func(f *fleet, c row) {
		failing := task{Trigger: after(0), Run: fail, Policy: policy{Retries: len(c.starts) - 1, Backoff: c.backoff}}
		j := f.start().schedule(failing)
		for _, start := range c.starts[1:] {
			assert.WithinDuration(f, f.at(start), j.awaitState(scheduling.StateRetrying).Next, 0)
			j = j.skipTo(start, failing)
		}
		j.awaitFinished()
		assert.Equal(f, c.starts, f.starts())
	}, virtual)
}

func TestATaskInItsBackoffIsRetrying(t *testing.T) {
	conform(t, func(f *fleet) {
		told, release := context.WithCancel(f.Context())
		slow := &scheduling.Hooks{Observers: []scheduling.Observer{func(e scheduling.Event) {
			if e.Kind == scheduling.EventRetrying {
				<-told.Done()
			}
		}}}
		j := f.start().schedule(task{Trigger: at(f.began), Run: fail, Policy: policy{Retries: 1, Backoff: hour}, Hooks: slow})
		f.awaitEvents(1, scheduling.EventRetrying)
		status := j.awaitState(scheduling.StateRetrying)
		f.assertAt(f.at(hour), status.Next, "the retry")
		assert.Zero(f, status.Active)
		assert.True(f, j.Cancel(), "it stops the retry, though the hooks are still being told")
		release()
		j.awaitDone()
	})
}

func TestASuccessEndsTheRetriesAndADelayCountsFromIt(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: delay(hour), Run: onlyFirst(fail), Policy: policy{Retries: 5, Backoff: tick}})
		status := j.awaitEnded(2)
		assert.Equal(f, scheduling.StateScheduled, status.State)
		assert.EqualValues(f, 1, status.Failures)
		f.assertAt(f.runs()[0].Scheduled.Add(tick), status.LastSuccess, "the success")
		f.assertAt(status.LastSuccess.Add(hour), status.Next, "the next run")
	})
}

func TestWhatPassesDuringRetriesIsAMisfire(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: rate(tick, misfireSkip), Run: onlyFirst(fail), Policy: policy{Retries: 1, Backoff: 7 * tick / 2}})
		runs := f.awaitRuns(3)
		assert.Equal(f, []int{1, 2, 1}, f.attempts()[:3])
		f.assertAt(runs[0].Scheduled.Add(4*tick), runs[2].Scheduled, "the next occurrence")
		f.awaitAccounted(tick)
	})
}

func TestAPermanentFailureIsNotRetried(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{
			Trigger: f.hourlyFrom(-90*minute, misfireAll), Policy: policy{Retries: 5},
			Run: func(context.Context) error { return fmt.Errorf("wrapped: %w", scheduling.Permanent(errBroken)) },
		})
		assert.Equal(f, scheduling.OutcomeFailed, j.awaitNext(f.at(30*minute)).Last.Outcome)
		assert.Equal(f, []int{1, 1}, f.attempts())
		assert.ErrorIs(f, f.failures()[0], errBroken)
	})
}

func TestARunThatSucceedsAfterItsTimeoutHasSucceeded(t *testing.T) {
	conform(t, func(f *fleet) {
		status := f.start().schedule(task{
			Trigger: after(0), Policy: policy{Timeout: tick, Retries: 1},
			Run: func(ctx context.Context) error { <-ctx.Done(); return nil },
		}).awaitFinished()
		assert.Equal(f, scheduling.OutcomeSucceeded, status.Last.Outcome)
		assert.Len(f, f.runs(), 1)
	})
}

func TestAnErrorThatIsNotTextIsRecorded(t *testing.T) {
	conform(t, func(f *fleet) {
		status := f.start().schedule(task{
			Trigger: after(0), Run: func(context.Context) error { return errors.New("bad \x00 \xff bytes in €") },
		}).awaitFinished()
		assert.ErrorContains(f, status.Last.Err, "bytes in €")
	})
}

func TestAnInterruptedRunIsNotRetried(t *testing.T) {
	type row struct{ byContext, panics bool }
	conformEach(t, map[string]row{
		"Interrupt":             {},
		"Interrupt and panic":   {panics: true},
		"its context":           {byContext: true},
		"its context and panic": {byContext: true, panics: true},
	}, func(f *fleet, c row) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		j := f.start().schedule(task{
			Trigger: f.hourlyFrom(0), Context: ctx, Policy: policy{Retries: 3, Backoff: tick},
			Run: func(ctx context.Context) error {
				err := f.untilCancelled(ctx)
				if c.panics {
					panic(err)
				}
				return err
			},
		})
		f.awaitRuns(1)
		cause := context.Canceled
		if c.byContext {
			cancel()
		} else {
			j.interrupt()
			cause = scheduling.ErrInterrupted
		}
		j.awaitEnded(1)
		assert.Empty(f, f.events(scheduling.EventRetrying))
		status := j.awaitNext(f.at(hour))
		assert.Len(f, f.runs(), 1)
		assert.ErrorIs(f, f.failures()[0], cause)
		if !c.panics {
			assert.Equal(f, scheduling.OutcomeInterrupted, status.Last.Outcome)
		}
	})
}

func TestABrokenHookStopsNoSchedule(t *testing.T) {
	conformEach(t, map[string]func(){"panic": func() { panic("hook") }, "Goexit": runtime.Goexit}, func(f *fleet, misbehave func()) {
		r := f.start()
		broken := r.define(task{Trigger: rate(tick, misfireAll), Run: fail, Policy: policy{Retries: 1, Backoff: tick / 5}})
		broken.Hooks.ErrorHandler = func(context.Context, scheduling.Run, error) { misbehave() }
		broken.Hooks.Observers = []scheduling.Observer{func(e scheduling.Event) {
			if e.Kind == scheduling.EventRetrying {
				misbehave()
			}
		}}
		must(r.Schedule(broken))
		f.awaitRuns(5)
		assert.Equal(f, []int{1, 2, 1, 2, 1}, f.attempts()[:5])
	})
}

func TestMiddlewareSeesAPanicAndDecidesTheOutcome(t *testing.T) {
	conform(t, func(f *fleet) {
		forgive := func(ctx context.Context, _ scheduling.Run, next func(context.Context) error) error {
			assert.ErrorAs(f, next(ctx), new(*scheduling.PanicError))
			return nil
		}
		status := f.start().schedule(task{
			Trigger: after(0), Run: func(context.Context) error { panic("boom") },
			Hooks: &scheduling.Hooks{Middleware: []scheduling.Middleware{forgive}},
		}).awaitFinished()
		assert.Equal(f, scheduling.OutcomeSucceeded, status.Last.Outcome)
		assert.Empty(f, f.failures())
	})
}
