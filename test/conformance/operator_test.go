package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestAPauseIsNotBlamedForWhatAHungRunLost(t *testing.T) {
	conformEach(t, map[string]bool{"it ends after the pause": true, "it ends during the pause": false}, func(f *fleet, resumeFirst bool) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: rate(second, misfireSkip), Run: onlyFirst(g.wait)})
		f.until(20*second + second/2)
		j.pause()
		f.until(22*second + second/2)
		if resumeFirst {
			j.resume()
		}
		g.open()
		j.awaitEnded(1)
		j.resume()
		f.eventually(func(a *assert.Assertions) {
			a.Equal(20, f.dropped(scheduling.DropMisfire))
			a.Equal(2, f.dropped(scheduling.DropPaused))
		})
	}, virtual)
}

func TestResetKeepsThePauseAndHistoryOfATaskThatARescheduleEnded(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: leapDay()})
		f.ok(s.RunNow(f.Context(), "job"))
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.EqualValues(1, s.Runs) })
		f.ok(s.PauseWithReason(f.Context(), "job", "audit"))
		f.ok(s.Reschedule(f.Context(), "job", cron("@daily", trigger.EndAt(f.at(-day)))))
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateFinished, s.State) })

		f.ok(s.Reset(f.Context(), "job"))
		status := s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StatePaused, s.State) })
		assert.Equal(f, "audit", status.PauseReason)
		assert.WithinDuration(f, firstOf(leapDay()), status.Pending, 0)
		assert.Len(f, must(s.History(f.Context(), "job")), 1)
	})
}

func TestTheStatusShowsARunThatWaitsBehindAnother(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		j := f.start().schedule(task{Trigger: rate(hour), Run: g.wait})
		f.awaitRuns(1)
		j.runNow()
		j.await(func(a *assert.Assertions, s scheduling.Status) {
			a.True(s.RunRequested)
			a.NotZero(s.RunningSince)
		})
		g.open()
		j.awaitEnded(2)
		j.await(func(a *assert.Assertions, s scheduling.Status) {
			a.False(s.RunRequested)
			a.Zero(s.RunningSince)
		})
	})
}

func TestTheBatchListsEachShardAndEachOccurrenceOfABackfill(t *testing.T) {
	conform(t, func(f *fleet) {
		g := f.gate()
		s := f.start().serve(task{Trigger: newYears(), Policy: policy{Shards: 3}, Run: func(ctx context.Context) error {
			switch run := runOf(ctx); {
			case run.Scheduled.Year() < 1992 || run.Shard == 0:
				return nil
			case run.Shard == 1:
				return errBroken
			}
			return g.wait(ctx)
		}})
		f.ok(s.Backfill(f.Context(), "job", year(1990), year(1995)))
		type batch struct {
			Scheduled, Open time.Time
			Shards          []plan.ShardState
			Ran, Left       []time.Time
		}
		awaitBatch := func(want batch) {
			f.eventually(func(a *assert.Assertions) {
				listed, _ := s.Find("job")
				state := must((*hidden.Of(&listed))(f.Context()))
				scheduled, shards := state.ShardStates()
				got := batch{Scheduled: scheduled.In(state.Zone), Shards: shards}
				got.Ran, got.Open, got.Left = state.BackfillTimes()
				a.Equal(want, got)
			})
		}
		want := batch{
			Scheduled: year(1992), Shards: []plan.ShardState{plan.ShardSucceeded, plan.ShardFailed, plan.ShardRunning},
			Ran: []time.Time{year(1990), year(1991)}, Open: year(1992), Left: []time.Time{year(1993), year(1994)},
		}
		awaitBatch(want)

		f.ok(s.CancelBackfill(f.Context(), "job"))
		g.open()
		want.Shards[2], want.Ran, want.Open = plan.ShardSucceeded, append(want.Ran, year(1992)), time.Time{}
		awaitBatch(want)
	}, hasShards)
}
