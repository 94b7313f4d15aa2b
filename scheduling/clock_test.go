package scheduling_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const hour = 3600

// withSteps runs a test whose wall clock reads 09:00 on 1 January at first.
func withSteps(t *testing.T, test func(r *rig, step func(time.Duration))) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.step = 9 * time.Hour
		r.start(scheduling.WithWallClock(r.wall))
		test(r, func(d time.Duration) { r.locked(func() { r.step += d }) })
	})
}

func (r *rig) logicalTimes(name string) (times []string) {
	for _, run := range r.runsOf(name) {
		times = append(times, run.Scheduled.UTC().Format("Jan 2 15:04"))
	}
	return times
}

func TestAStepForwardRunsThePassedOccurrenceOnce(t *testing.T) {
	withSteps(t, func(r *rig, step func(time.Duration)) {
		r.add("daily", cron("0 30 10 * * *"), nothing)
		r.add("each", cron("0 30 10 * * *", trigger.OnMisfire(trigger.MisfireAll)), nothing)
		r.until(0.25)
		step(69 * time.Hour) // 06:00, three days on
		r.until(5 * hour)
		assert.Equal(r, []string{"Jan 1 10:30", "Jan 4 10:30"}, r.logicalTimes("daily"))
		assert.Equal(r, []float64{1, 4.5 * hour}, r.startsOf("daily"))
		assert.Equal(r, []string{"Jan 1 10:30", "Jan 2 10:30", "Jan 3 10:30", "Jan 4 10:30"}, r.logicalTimes("each"))
	})
}

func TestAStepBackRepeatsNoOccurrence(t *testing.T) {
	withSteps(t, func(r *rig, step func(time.Duration)) {
		r.add("hourly", cron("0 30 * * * *"), nothing)
		r.until(hour)
		step(-2 * time.Hour)
		r.until(4 * hour)
		assert.Equal(r, []string{"Jan 1 09:30", "Jan 1 10:30"}, r.logicalTimes("hourly"))
		assert.Equal(r, []float64{0.5 * hour, 3.5 * hour}, r.startsOf("hourly"))
	})
}

func TestAClockThatWasAheadAtTheStartIsFollowedBack(t *testing.T) {
	withSteps(t, func(r *rig, step func(time.Duration)) {
		r.add("hourly", cron("0 30 * * * *"), nothing)
		r.until(0.5)
		step(-5 * time.Hour)
		r.until(hour)
		assert.Equal(r, []string{"Jan 1 04:30"}, r.logicalTimes("hourly"))
	})
}

func TestRatesAndDelaysIgnoreSteps(t *testing.T) {
	withSteps(t, func(r *rig, step func(time.Duration)) {
		r.add("rate", rate(10*second), nothing)
		r.add("delay", delay(10*second), nothing)
		r.add("once", after(20*second), nothing)
		r.until(5)
		step(48 * time.Hour)
		r.until(15)
		step(-100 * time.Hour)
		r.until(30)
		assert.Equal(r, []float64{0, 10, 20, 30}, r.startsOf("rate"))
		assert.Equal(r, []float64{0, 10, 20, 30}, r.startsOf("delay"))
		assert.Equal(r, []float64{20}, r.startsOf("once"))
		assert.WithinDuration(r, r.wall(), r.runsOf("rate")[3].Scheduled, 0, "logical times are told by the new clock")
	})
}
