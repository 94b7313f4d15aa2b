package conformance

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// newYears is a schedule whose past a case can name, and which does not come round during one.
func newYears() trigger.Trigger { return cron("0 0 12 1 1 *") }

func year(n int) time.Time { return time.Date(n, 1, 1, 12, 0, 0, 0, time.UTC) }

func yearsOf(runs []run) []int { return each(runs, func(r run) int { return r.Scheduled.Year() }) }

func backfilled(r run) bool { return r.Backfill }

func (s service) awaitBackfill() scheduling.BackfillProgress {
	s.fleet.Helper()
	return s.await("job", func(a *assert.Assertions, s scheduling.Status) {
		a.Positive(s.Backfill.Total)
		a.False(s.Backfill.Active)
	}).Backfill
}

func failsIn(n int) body {
	return func(ctx context.Context) error {
		if runOf(ctx).Scheduled.Year() == n {
			return errBroken
		}
		return nil
	}
}

func TestABackfillRunsARangeOldestFirstAndMovesNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: newYears(), Run: failsIn(1991), Policy: policy{Retries: 1, Backoff: tick, MaxLateness: tick}})
		assert.Equal(f, []time.Time{year(1990), year(1991), year(1992)}, must(s.PreviewBackfill(f.Context(), "job", year(1990), year(1993))))
		f.ok(s.Backfill(f.Context(), "job", year(1990), year(1993)))
		progress := s.awaitBackfill()
		assert.Equal(f, scheduling.BackfillProgress{First: year(1990), Last: year(1992), Total: 3, Done: 3, Failed: 1}, progress)
		assert.Equal(f, []int{1990, 1991, 1991, 1992}, yearsOf(f.runsWhere(backfilled)))
		assert.Equal(f, year(1989), f.runs()[0].Previous)
		status := s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateScheduled, s.State) })
		assert.Equal(f, firstOf(newYears()), status.Next)
		assert.Zero(f, status.Overdue)
		assert.True(f, status.Last.Backfill)

		assert.Equal(f, []time.Time{year(1991)}, must(s.PreviewBackfill(f.Context(), "job", year(1990), year(1993), registrar.OnlyMissing())))
	}, hasShards)
}

func TestABackfillHasShardsAndFollowers(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: newYears(), Run: inShard(1, failsIn(1991)), Policy: policy{Shards: 2}}, follower("post", "job"))
		f.ok(s.Backfill(f.Context(), "job", year(1990), year(1993)))
		posts := f.awaitRunsWhere(2, named("post"))
		assert.Equal(f, []int{1990, 1992}, yearsOf(posts))
		assert.True(f, posts[0].Backfill)
		assert.Equal(f, []int{1990, 1990, 1991, 1991, 1992, 1992}, yearsOf(f.runsWhere(named("job"))))
		assert.Equal(f, []time.Time{year(1991)}, must(s.PreviewBackfill(f.Context(), "job", year(1990), year(1993), registrar.OnlyMissing())))
		assert.ErrorContains(f, s.Backfill(f.Context(), "post", year(1990), year(1993)), `backfill "job", which it follows`)
	}, hasFollowers)
}

func TestTheLiveScheduleGoesBeforeABackfill(t *testing.T) {
	conform(t, func(f *fleet) {
		s := f.start().serve(task{Trigger: cron(everySecond, misfireAll), Run: takes(tick)})
		f.ok(s.Backfill(f.Context(), "job", year(1990), year(1990).Add(hour)))
		live := f.awaitRunsWhere(3, func(r run) bool { return !r.Backfill })
		f.awaitRunsWhere(2, backfilled)
		f.assertGrid(live, second)
		for _, r := range live {
			assert.True(f, !f.Virtual || r.Lateness <= tick, "it waits for one run at most")
		}

		f.ok(s.CancelBackfill(f.Context(), "job"))
		progress := s.awaitBackfill()
		assert.True(f, progress.Cancelled)
		assert.Equal(f, 3600, progress.Total)
		f.linger()
		assert.Len(f, f.runsWhere(backfilled), progress.Done)
	}, hasShards)
}

func TestABackfillSurvivesACrash(t *testing.T) {
	conform(t, func(f *fleet) {
		a := f.start(withBriefLease)
		s := a.serve(task{Trigger: newYears(), Run: func(ctx context.Context) error {
			if runOf(ctx).Scheduled.Year() == 1990 {
				return nil
			}
			a.Cut()
			return f.untilCancelled(ctx)
		}})
		_ = s.Backfill(f.Context(), "job", year(1990), year(1993)) // the cut may come before the answer
		f.awaitRuns(2)
		assert.Equal(f, 3, f.start().serve(task{Trigger: newYears()}).awaitBackfill().Done)
		assert.Equal(f, []int{1990, 1991, 1991, 1992}, yearsOf(f.runs()))
	}, hasShards, shared)
}

func TestASchedulerWithoutBackfillsRefusesThemByName(t *testing.T) {
	conform(t, func(f *fleet) {
		err := f.start().serve(task{Trigger: newYears()}).Backfill(f.Context(), "job", year(1990), year(1993))
		assert.ErrorIs(f, err, errors.ErrUnsupported)
		assert.ErrorContains(f, err, "backfill")
	}, func(s *subject) bool { return !s.Shards })
}

func TestPreviousIsTheOccurrenceBeforeByTheSchedule(t *testing.T) {
	conformEach(t, map[string]func(*fleet){
		"cron": func(f *fleet) {
			f.start().schedule(task{Trigger: cron(everySecond), Run: takes(second + tick)})
			for _, r := range f.awaitRuns(2) {
				assert.Equal(f, r.Scheduled.Add(-second), r.Previous, "whether or not it ran")
			}
		},
		"rate": func(f *fleet) {
			f.start().schedule(task{Trigger: f.lastThreeHours()})
			runs := f.awaitRuns(2)
			assert.Zero(f, runs[0].Previous)
			assert.WithinDuration(f, runs[0].Scheduled, runs[1].Previous, 0)
		},
		"delay": func(f *fleet) {
			f.start().schedule(task{Trigger: delay(tick), Run: fail, Policy: policy{Retries: 1, Backoff: tick}})
			runs := f.awaitRuns(4)
			assert.Zero(f, runs[1].Previous)
			assert.WithinDuration(f, runs[0].Scheduled, runs[2].Previous, 0)
			assert.WithinDuration(f, runs[0].Scheduled, runs[3].Previous, 0)
		},
	}, func(f *fleet, test func(*fleet)) { test(f) })
}

func TestALongHistoryIsReadByRangeAndOutcomeInPages(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start(withLongHistory)
		s := r.serve(task{Trigger: newYears(), Run: failsIn(1975)})
		f.ok(s.Backfill(f.Context(), "job", year(1965), year(1995)))
		s.awaitBackfill()
		r.exit()

		s = f.start(withLongHistory).serve(task{Trigger: newYears()})
		search := func(q scheduling.HistoryQuery) (years []int, next string) {
			page := must(s.SearchHistory(f.Context(), "job", q))
			return each(page.Records, func(r scheduling.Record) int { return r.Scheduled.Year() }), page.Next
		}
		q := scheduling.HistoryQuery{From: year(1968), To: year(1972), Limit: 2}
		years, next := search(q)
		assert.Equal(f, []int{1971, 1970}, years)
		q.Page = next
		years, next = search(q)
		assert.Equal(f, []int{1969, 1968}, years)
		assert.Empty(f, next)
		years, _ = search(scheduling.HistoryQuery{Outcome: scheduling.OutcomeFailed})
		assert.Equal(f, []int{1975}, years)
		assert.Equal(f, []time.Time{year(1975)}, must(s.PreviewBackfill(f.Context(), "job", year(1965), year(1995), registrar.OnlyMissing())))
		_, err := s.SearchHistory(f.Context(), "job", scheduling.HistoryQuery{Page: "two"})
		require.ErrorContains(f, err, `page "two"`)

		if f.Virtual {
			f.sleep(hour + 2*minute)
			years, _ = search(scheduling.HistoryQuery{})
			assert.Empty(f, years, "they are past the retention")
		}
	}, hasShards, shared)
}
