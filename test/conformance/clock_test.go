package conformance

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/trigger"
)

// startAtNine starts a replica whose wall clock reads 09:00 on 1 January, and can be stepped.
func (f *fleet) startAtNine() (r *replica, step func(time.Duration)) {
	var offset atomic.Int64
	step = func(d time.Duration) { offset.Add(int64(d)) }
	step(9 * hour)
	return f.start(func(r *replica) {
		r.wall = func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
	}), step
}

func (f *fleet) wallTimes() []string {
	return each(f.runs(), func(r run) string { return r.Scheduled.UTC().Format("Jan 2 15:04") })
}

func TestAStepForwardIsAMisfire(t *testing.T) {
	type row struct {
		misfire trigger.Option
		want    []string
	}
	conformEach(t, map[string]row{
		"skip": {misfireSkip, []string{"Jan 1 10:30", "Jan 4 10:30"}},
		"all":  {misfireAll, []string{"Jan 1 10:30", "Jan 2 10:30", "Jan 3 10:30", "Jan 4 10:30"}},
	}, func(f *fleet, c row) {
		r, step := f.startAtNine()
		r.schedule(task{Trigger: cron("0 30 10 * * *", c.misfire)})
		f.until(tick)
		step(73 * hour)
		f.until(hour)
		assert.Equal(f, c.want, f.wallTimes())
		assert.Equal(f, second, f.starts()[0])
		assert.Equal(f, 30*minute, f.starts()[len(c.want)-1])
	}, virtual, localClock)
}

func TestAStepBackRepeatsNoOccurrence(t *testing.T) {
	conform(t, func(f *fleet) {
		r, step := f.startAtNine()
		r.schedule(task{Trigger: cron("0 30 * * * *")})
		f.until(hour)
		step(-2 * hour)
		f.until(4 * hour)
		assert.Equal(f, []string{"Jan 1 09:30", "Jan 1 10:30"}, f.wallTimes())
		assert.Equal(f, []time.Duration{30 * minute, 210 * minute}, f.starts())
	}, virtual, localClock)
}

func TestAClockThatWasAheadAtTheStartIsFollowedBack(t *testing.T) {
	conform(t, func(f *fleet) {
		r, step := f.startAtNine()
		r.schedule(task{Trigger: cron("0 30 * * * *")})
		f.until(tick)
		step(-5 * hour)
		f.until(hour)
		assert.Equal(f, []string{"Jan 1 04:30"}, f.wallTimes())
	}, virtual, localClock)
}

func TestAJumpAheadThatIsCorrectedSilencesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		r, step := f.startAtNine()
		r.schedule(task{Trigger: cron("0 * * * * *")})
		f.until(minute + tick)
		step(2 * hour)
		f.until(2*minute + 30*second)
		step(-2 * hour)
		f.until(4 * minute)
		assert.Equal(f, []string{"Jan 1 09:01", "Jan 1 09:02", "Jan 1 11:02", "Jan 1 09:03", "Jan 1 09:04"}, f.wallTimes())

		f.until(2*hour + 5*minute)
		times := f.wallTimes()
		slices.Sort(times)
		assert.Len(f, times, 125, "each minute up to 11:05")
		assert.Len(f, slices.Compact(times), 125, "and none twice")
	}, virtual, localClock)
}

func TestElapsedTimeIgnoresSteps(t *testing.T) {
	conformEach(t, map[string]trigger.Trigger{
		"rate":  rate(hour, trigger.InitialDelay(20*second)),
		"delay": delay(hour, trigger.InitialDelay(20*second)),
		"after": after(20 * second),
	}, func(f *fleet, when trigger.Trigger) {
		r, step := f.startAtNine()
		r.schedule(task{Trigger: when})
		f.until(5 * second)
		step(2 * day)
		f.until(15 * second)
		step(-100 * hour)
		f.until(20 * second)
		assert.Equal(f, []time.Duration{20 * second}, f.starts())
		assert.WithinDuration(f, r.wall(), f.awaitRuns(1)[0].Scheduled, 0, "the logical time is told by the new clock")
	}, virtual, localClock)
}
