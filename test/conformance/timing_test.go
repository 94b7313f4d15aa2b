package conformance

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAGridDoesNotDrift(t *testing.T) {
	type row struct {
		trigger       trigger.Trigger
		first, period time.Duration
	}
	conformEach(t, map[string]row{
		"rate":          {rate(tick, misfireAll), 0, tick},
		"initial delay": {rate(tick, misfireAll, trigger.InitialDelay(3*tick)), 3 * tick, tick},
		"cron":          {cron("* * * * * *", misfireAll), second, second},
		"custom":        {everyWhole(tick), tick, tick},
	}, func(f *fleet, c row) {
		f.start().schedule(task{Trigger: c.trigger, Run: takes(tick / 2)})
		runs := f.awaitRuns(3)
		f.assertGrid(runs, c.period)
		for _, r := range runs {
			f.assertAt(r.Scheduled, r.Start, "the start")
			assert.Equal(f, scheduling.Run{Name: "job", Scheduled: r.Scheduled, Previous: r.Previous, Attempt: 1, Lateness: r.Lateness}, r.Run)
		}
		if f.Virtual {
			assert.Equal(f, c.first, f.logical()[0])
		}
	})
}

func TestAFixedDelayCountsFromTheEnd(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: delay(tick), Run: takes(2 * tick)})
		runs := f.awaitRuns(3)
		for i, r := range runs[1:] {
			f.assertAt(runs[i].Scheduled.Add(3*tick), r.Start, "the next start")
		}
	})
}

func TestAFixedDelayMayCountFromTheStart(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: delay(2*second, trigger.FromStart()), Run: onlyFirst(takes(3500 * time.Millisecond))})
		f.until(8 * second)
		assert.Equal(f, []time.Duration{0, 14 * tick, 22 * tick, 30 * tick}, f.starts())
	}, virtual)
}

func TestAOneTimeTaskRunsOnce(t *testing.T) {
	type row struct {
		trigger func(*fleet) trigger.Trigger
		due     time.Duration
	}
	conformEach(t, map[string]row{
		"after":          {func(*fleet) trigger.Trigger { return after(2 * tick) }, 2 * tick},
		"at":             {func(f *fleet) trigger.Trigger { return at(f.at(2 * tick)) }, 2 * tick},
		"at a past time": {func(f *fleet) trigger.Trigger { return at(f.at(-day)) }, -day},
	}, func(f *fleet, c row) {
		j := f.start().schedule(task{Trigger: c.trigger(f)})
		status := j.awaitFinished()
		require.Len(f, f.runs(), 1)
		r := f.runs()[0]
		f.assertAt(f.at(c.due), r.Scheduled, "the logical time")
		f.assertAt(f.at(max(c.due, 0)), r.Start, "the start")
		assert.GreaterOrEqual(f, r.Lateness, -c.due)
		assert.Zero(f, status.Next)
		assert.False(f, j.Cancel())
		assert.Len(f, f.awaitEvents(1, scheduling.EventFinished), 1)
	})
}

func TestARateMayBeAnchoredAtTheEpoch(t *testing.T) {
	conform(t, func(f *fleet) {
		const century = 36525 * day
		j := f.start().schedule(task{Trigger: rate(century, trigger.StartAt(time.Unix(0, 0)))})
		j.awaitNext(time.Unix(0, 0).Add(century))
		assert.Zero(f, f.awaitRuns(1)[0].Scheduled.Unix())
	})
}

func TestATimeInTheYear2300IsKept(t *testing.T) {
	far := time.Date(2300, 1, 1, 0, 0, 0, 0, time.UTC)
	conformEach(t, map[string]trigger.Trigger{
		"At": at(far), "StartAt": rate(hour, trigger.StartAt(far)), "custom": onlyAt(far),
	}, func(f *fleet, when trigger.Trigger) {
		f.start().schedule(task{Trigger: when}).awaitNext(far)
	})
}

func TestTheLogicalTimeOfCronIsInItsZone(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: cron("* * * * * *", trigger.In(must(time.LoadLocation("Asia/Kathmandu"))))})
		for _, r := range f.awaitRuns(2) {
			assert.Equal(f, "Asia/Kathmandu", r.Scheduled.Location().String())
			assert.Zero(f, r.Scheduled.Nanosecond())
		}
	})
}

func TestTheLogicalTimeOfACustomTriggerIsInItsZone(t *testing.T) {
	conform(t, func(f *fleet) {
		evening := time.Date(1999, 12, 1, 21, 0, 0, 0, must(time.LoadLocation("Pacific/Honolulu")))
		f.start().schedule(task{
			Trigger: onlyAt(evening, evening.Add(day)), Run: onlyFirst(fail), Policy: policy{Retries: 1, Backoff: tick},
		}).awaitFinished()
		assert.Equal(f, []string{"1999-12-01T21:00:00-10:00", "1999-12-01T21:00:00-10:00", "1999-12-02T21:00:00-10:00"},
			each(f.runs(), func(r run) string { return r.Scheduled.Format(time.RFC3339) }))
	})
}

func TestACustomTriggerIsToldOfTheLastOccurrence(t *testing.T) {
	conform(t, func(f *fleet) {
		var told atomic.Pointer[trigger.Context]
		f.start().schedule(task{
			Run: fail, Policy: policy{Retries: 1, Backoff: tick},
			Trigger: trigger.Func(func(c trigger.Context) (time.Time, bool) {
				if !c.LastScheduled.IsZero() {
					told.CompareAndSwap(nil, &c)
				}
				return f.at(tick), c.LastScheduled.IsZero()
			}),
		}).awaitFinished()
		c := told.Load()
		assert.WithinDuration(f, f.at(tick), c.LastScheduled, 0)
		f.assertAt(f.at(tick), c.LastStart, "the start of the first attempt")
		f.assertAt(f.at(2*tick), c.LastCompletion, "the end of the last attempt")
		f.assertAt(c.LastCompletion, c.Now, "now")
	})
}

func TestABadTriggerIsReportedAndAskedAgainLater(t *testing.T) {
	conformEach(t, map[string]func(trigger.Context) time.Time{
		"does not advance": func(c trigger.Context) time.Time { return c.LastScheduled },
		"zero time":        func(trigger.Context) time.Time { return time.Time{} },
		"panicked":         func(trigger.Context) time.Time { panic("boom") },
		"Goexit":           func(trigger.Context) time.Time { runtime.Goexit(); return time.Time{} },
	}, func(f *fleet, answer func(trigger.Context) time.Time) {
		var mended atomic.Bool
		good := onlyAt(f.at(-2*hour), f.at(-hour))
		j := f.start().schedule(task{Trigger: trigger.Func(func(c trigger.Context) (time.Time, bool) {
			if c.LastScheduled.IsZero() || mended.Load() {
				return good.Next(c)
			}
			return answer(c), true
		})})
		f.awaitEvents(1, scheduling.EventError)
		assert.ErrorContains(f, errors.Join(f.failures()...), "trigger")
		if f.Virtual {
			f.until(10 * second)
			assert.Len(f, f.events(scheduling.EventError), 4, "at 0, 1, 3 and 7 s")
		}
		mended.Store(true)
		j.awaitFinished()
		assert.Equal(f, []time.Duration{-2 * hour, -hour}, f.logical())
	})
}

func TestARunHasTheValuesOfTheTasksContext(t *testing.T) {
	type key struct{}
	conform(t, func(f *fleet) {
		status := f.start().schedule(task{
			Trigger: after(0), Context: context.WithValue(context.Background(), key{}, "tenant"),
			Run: func(ctx context.Context) error {
				assert.Equal(f, "tenant", ctx.Value(key{}))
				return ctx.Err()
			},
		}).awaitFinished()
		assert.Equal(f, scheduling.OutcomeSucceeded, status.Last.Outcome)
		assert.Equal(f, f.Fencing, f.runs()[0].Token > 0)
	})
}

func TestAnInvalidTaskIsRefusedByName(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		for want, bad := range map[string]task{
			"set Run":          {Trigger: after(0)},
			"set Trigger":      {Run: succeed},
			"timeout -1s":      {Run: succeed, Trigger: after(0), Policy: policy{Timeout: -second}},
			"retries -1":       {Run: succeed, Trigger: after(0), Policy: policy{Retries: -1}},
			"overlap":          {Run: succeed, Trigger: delay(second), Policy: policy{AllowOverlap: true}},
			"longer than the":  {Run: succeed, Trigger: rate(second), Policy: policy{Jitter: minute}},
			"the 1m0s between": {Run: succeed, Trigger: cron("0 0,1 9 * * *"), Policy: policy{Jitter: hour}},
			"crash policy 9":   {Run: succeed, Trigger: after(0), Policy: policy{OnCrash: 9}},
		} {
			bad.Name = "job"
			_, err := r.Schedule(bad)
			assert.ErrorContains(f, err, `task "job"`)
			assert.ErrorContains(f, err, want)
		}
		r.schedule(task{Trigger: after(0)}).awaitFinished()
	})
}
