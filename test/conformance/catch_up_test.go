package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

// This file has what can be run during a pause, and after one.

func TestATaskCatchesUpAfterAPauseAsAfterDowntime(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: rate(tick, misfireAll)})
		f.awaitRuns(1)
		f.ok(s.Pause(f.Context(), "job"))
		f.linger()
		f.ok(s.ResumeAndCatchUp(f.Context(), "job"))
		f.assertGrid(f.awaitRuns(10), tick)
		assert.Empty(f, f.events(scheduling.EventDropped))
	})
}

func TestAnInstanceCatchesUpAfterItsOwnPauseOrItsMethods(t *testing.T) {
	conformEach(t, map[string]bool{"own": true, "method's": false}, func(f *fleet, own bool) {
		o := f.start().orders(ordersTask{})
		o.put("all", cron("10/10 * * * * *", misfireAll))
		if own {
			f.ok(o.Pause(f.Context(), "all"))
			f.until(35 * second)
			f.ok(o.ResumeAndCatchUp(f.Context(), "all"))
		} else {
			f.ok(o.tasks.Pause(f.Context(), methodName))
			f.until(35 * second)
			f.ok(o.tasks.ResumeAndCatchUp(f.Context(), methodName))
		}
		f.until(39 * second)
		assert.Equal(f, []time.Duration{10 * second, 20 * second, 30 * second}, f.logical())
	}, instances, virtual)
}

func TestABackfillRunsDuringAPauseUntilALaterOne(t *testing.T) {
	conformEach(t, map[string]int{"whole": 0, "in shards": 1}, func(f *fleet, shards int) {
		g := f.gate()
		s := f.start().serve(task{Trigger: newYears(), Run: g.wait, Policy: policy{Shards: shards}})
		f.ok(s.Pause(f.Context(), "job"))
		f.ok(s.Backfill(f.Context(), "job", year(1992), year(1995)))
		f.awaitRuns(1)
		f.ok(s.Backfill(f.Context(), "job", year(1990), year(1993)))
		f.ok(s.Pause(f.Context(), "job"))
		g.open()
		f.linger()
		assert.Len(f, f.runs(), 1)
		f.ok(s.Resume(f.Context(), "job"))
		assert.Equal(f, 5, s.awaitBackfill().Done)
		assert.Equal(f, []int{1992, 1990, 1991, 1993, 1994}, yearsOf(f.runs()))
	}, hasShards)
}

func TestAnInstanceIsBackfilledWhileItsMethodIsPausedAndRunsNothingElse(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().orders(ordersTask{Run: doing(onlyFirst(fail)), Policy: policy{Retries: 1, Backoff: tick}})
		f.ok(o.tasks.Pause(f.Context(), methodName))
		o.put("a", f.hourlyFrom(-3*hour+second, misfireSkip))
		f.until(2 * second)
		f.ok(o.Backfill(f.Context(), "a", f.at(-3*hour), f.at(-hour)))
		f.awaitRuns(3)
		f.linger()
		assert.Equal(f, []time.Duration{second - 3*hour, second - 3*hour, second - 2*hour}, f.logical())
	}, instances, virtual)
}
