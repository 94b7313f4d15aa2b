package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// The table in docs/reference/policies.md, with seconds for its tens of minutes.
func TestASlowRunFollowsTheMisfirePolicy(t *testing.T) {
	type row struct {
		trigger trigger.Trigger
		logical []time.Duration
	}
	wait := trigger.InitialDelay(second)
	skip, once, all := []time.Duration{1, 5}, []time.Duration{1, 2, 5}, []time.Duration{1, 2, 3, 4, 5}
	conformEach(t, map[string]row{
		"cron by default": {cron("* * * * * *"), skip},
		"cron once":       {cron("* * * * * *", misfireOnce), once},
		"cron all":        {cron("* * * * * *", misfireAll), all},
		"rate by default": {rate(second, wait), once},
		"rate skip":       {rate(second, wait, misfireSkip), skip},
		"rate all":        {rate(second, wait, misfireAll), all},
	}, func(f *fleet, c row) {
		j := f.start().schedule(task{Trigger: c.trigger, Run: onlyFirst(takes(3500 * time.Millisecond))})
		f.until(5 * second)
		assert.Equal(f, c.logical, each(f.logical(), func(d time.Duration) time.Duration { return d / second }))
		for _, r := range f.runs()[1:] {
			assert.Equal(f, max(0, f.at(4500*time.Millisecond).Sub(r.Scheduled)), r.Lateness)
		}
		assert.EqualValues(f, 5-len(c.logical), j.Status().Dropped)
		f.awaitAccounted(second)
	}, virtual)
}

func TestWhatPassesDuringARunIsRunOrReported(t *testing.T) {
	conformEach(t, misfires, func(f *fleet, misfire trigger.Option) {
		when := rate(tick, misfire)
		f.start().schedule(task{Trigger: when, Run: onlyFirst(takes(9 * tick / 2))})
		runs := f.awaitRuns(3)
		f.awaitAccounted(tick)
		switch trigger.Describe(when).Misfire {
		case trigger.MisfireSkip:
			f.assertAt(runs[0].Scheduled.Add(5*tick), runs[1].Scheduled, "the first occurrence after the run")
		case trigger.MisfireOnce:
			assert.Less(f, runs[1].Scheduled.Sub(runs[0].Start), 2*tick, "one that passed runs")
			f.assertAt(runs[0].Scheduled.Add(5*tick), runs[2].Scheduled, "the first occurrence after the run")
		case trigger.MisfireAll:
			f.assertGrid(f.runs(), tick)
		}
	})
}

func TestAStartInThePastFollowsTheMisfirePolicy(t *testing.T) {
	type row struct {
		misfire trigger.Option
		logical []time.Duration
		start   time.Duration
	}
	conformEach(t, map[string]row{
		"skip":                      {misfireSkip, nil, -30 * minute},
		"once, in the first period": {misfireOnce, []time.Duration{-30 * minute}, -30 * minute},
		"once, five weeks back":     {misfireOnce, nil, -35*day - 30*minute},
		"all":                       {misfireAll, []time.Duration{-150 * minute, -90 * minute, -30 * minute}, -150 * minute},
	}, func(f *fleet, c row) {
		status := f.start().schedule(task{Trigger: f.hourlyFrom(c.start, c.misfire)}).awaitNext(f.at(30 * minute))
		assert.Equal(f, c.logical, f.logical())
		assert.Zero(f, status.Dropped)
	})
}

func TestThreeDaysOfSecondsAreCountedExactly(t *testing.T) {
	conformEach(t, map[string]scheduling.DropReason{"misfire": scheduling.DropMisfire, "paused": scheduling.DropPaused},
		func(f *fleet, reason scheduling.DropReason) {
			secondly := task{Trigger: cron("* * * * * *")}
			if !f.Shared && reason == scheduling.DropMisfire {
				secondly.Run = onlyFirst(takes(3 * day))
			}
			j := f.start().schedule(secondly)
			if reason == scheduling.DropPaused {
				f.until(second + tick)
				j.pause()
			}
			j = j.skipTo(3*day+second+tick, secondly)
			j.resume()
			assert.EqualValues(f, 259_200, j.awaitNext(f.at(3*day+2*second)).Dropped)
			assert.Equal(f, 259_200, f.dropped(reason))
		}, virtual)
}

func TestMaxLatenessBoundsTheCatchingUp(t *testing.T) {
	conform(t, func(f *fleet) {
		j := f.start().schedule(task{Trigger: f.hourlyFrom(-210*minute, misfireAll), Policy: policy{MaxLateness: 2 * hour}})
		status := j.awaitNext(f.at(30 * minute))
		assert.Equal(f, []time.Duration{-90 * minute, -30 * minute}, f.logical())
		assert.Equal(f, [3]int64{2, 0, 2}, [3]int64{status.Runs, status.Failures, status.Dropped})
		f.eventually(func(a *assert.Assertions) { a.Equal(2, f.dropped(scheduling.DropLate)) })
		assert.WithinDuration(f, f.at(-210*minute), f.events(scheduling.EventDropped)[0].Scheduled, 0)
	})
}

func TestAOneTimeTaskThatIsTooLateFinishesWithoutARun(t *testing.T) {
	conform(t, func(f *fleet) {
		status := f.start().schedule(task{Trigger: at(f.at(-hour)), Policy: policy{MaxLateness: minute}}).awaitFinished()
		assert.Empty(f, f.runs())
		assert.EqualValues(f, 1, status.Dropped)
		assert.Equal(f, scheduling.DropLate, f.awaitEvents(1, scheduling.EventDropped)[0].Reason)
	})
}

func TestMaxLatenessSparesRetriesAndManualRuns(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{
			Trigger: rate(hour), Run: onlyFirst(g.then(fail)), Policy: policy{MaxLateness: second, Retries: 1, Backoff: 5 * second},
		})
		j.runNow()
		f.sleep(7 * second)
		g.open()
		j.awaitState(scheduling.StateRetrying)
		j.pause()
		f.sleep(7 * second)
		j.resume()
		assert.Zero(f, j.awaitEnded(3).Dropped)
	}, virtual)
}

func TestJitterKeepsTheGridAndIsNotLateness(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: rate(tick, misfireAll), Policy: policy{Jitter: tick}})
		runs := f.awaitRuns(8)
		f.assertGrid(runs, tick)
		waits := map[time.Duration]bool{}
		for _, r := range runs {
			wait := r.Start.Sub(r.Scheduled)
			if waits[wait] = true; f.Virtual {
				assert.LessOrEqual(f, wait, tick)
				assert.LessOrEqual(f, r.Lateness, time.Microsecond, "a store counts in microseconds")
			}
		}
		assert.Greater(f, len(waits), 4, "each occurrence has its own wait")
	})
}

func TestNextIncludesTheJitter(t *testing.T) {
	conform(t, func(f *fleet) {
		next := f.start().schedule(task{Trigger: f.hourlyFrom(hour), Policy: policy{Jitter: hour}}).Status().Next
		assert.WithinRange(f, next, f.at(hour+time.Microsecond), f.at(2*hour))
	})
}

func TestOverlapIsHonouredOrRefused(t *testing.T) {
	conform(t, func(f *fleet) {
		r, g := f.start(), f.gate()
		wide := task{Trigger: rate(tick), Run: g.wait, Policy: policy{AllowOverlap: true}}
		if !f.Overlap {
			_, err := r.Schedule(r.define(wide))
			require.ErrorContains(f, err, `task "job"`)
			assert.ErrorContains(f, err, "overlap")
			return
		}
		j := r.schedule(wide)
		f.assertGrid(f.awaitRuns(3), tick)
		j.runNow()
		assert.Equal(f, 4, j.Status().Active)
		j.interrupt()
		assert.EqualValues(f, 4, j.awaitEnded(4).Failures)
	})
}

func TestWithOverlapLaterOccurrencesDoNotWaitForRetries(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{
			Trigger: rate(2 * second), Run: onlyFirst(fail), Policy: policy{AllowOverlap: true, Retries: 1, Backoff: 3 * second},
		})
		f.until(4 * second)
		assert.Equal(f, []time.Duration{0, 2 * second, 3 * second, 4 * second}, f.starts())
		assert.Equal(f, []time.Duration{0, 2 * second, 0, 4 * second}, f.logical())
	}, virtual, func(s *subject) bool { return s.Overlap })
}
