package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestABackfillOutsideTheBoundsSaysWhy(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: cron("0 0 12 1 1 *", trigger.StartAt(year(1995)))})
		assert.ErrorContains(f, s.Backfill(f.Context(), "job", year(1990), year(1993)), "before its startAt, 1995-01-01T12:00:00Z")
		assert.Equal(f, []time.Time{year(1995)}, must(s.PreviewBackfill(f.Context(), "job", year(1990), year(1996))))
	}, hasShards)
}

func TestADeployThatMovesTheStartLaterDropsWhatIsBeforeIt(t *testing.T) {
	type move struct {
		start time.Duration
		runs  []time.Duration
		drops int
	}
	conformEach(t, map[string]move{
		"past the downtime": {5 * hour, nil, 3},
		"into the downtime": {3 * hour, []time.Duration{3 * hour}, 2},
	}, func(f *fleet, c move) {
		from := func(start time.Duration) task {
			return task{Trigger: cron("0 0 * * * *", misfireAll, trigger.StartAt(f.at(start)))}
		}
		j := f.start().schedule(from(hour)).skipTo(3*hour+minute, from(c.start))
		assert.Zero(f, j.awaitNext(f.at(max(c.start, 4*hour))).Overdue)
		assert.Equal(f, c.runs, f.logical())
		assert.Equal(f, c.drops, f.dropped(scheduling.DropBeforeStart))
	}, shared, virtual)
}

func TestADelayWhoseStartIsLongPastIsNotDatedBack(t *testing.T) {
	conform(t, func(f *fleet) {
		f.start().schedule(task{Trigger: delay(hour, trigger.StartAt(f.at(-35*day)))})
		assert.WithinDuration(f, f.began, f.awaitRuns(1)[0].Scheduled, minute)
	})
}
