package registrar_test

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

func (a *app) follower(name, first string) registrar.TriggerTask {
	return registrar.TriggerTask{Name: name, Run: a.note, Trigger: must(trigger.AfterTask(first))}
}

func TestAWrongChainIsRefusedAtStart(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		require.NoError(t, a.SetNamedScheduler("other", must(scheduling.NewPoolScheduler())))
		elsewhere := a.follower("mail", "accrue")
		elsewhere.Scheduler = "other"
		require.NoError(t, a.Add(registrar.CronTask{Name: "accrue", Run: a.note, Expression: "@daily"},
			a.follower("post", "acrue"), a.follower("hen", "egg"), a.follower("egg", "hen"), a.follower("chick", "egg"), a.follower("self", "self"), elsewhere))
		err := a.Start(t.Context())
		assert.ErrorContains(t, err, `task "post": after "acrue": no task has that name; did you mean "accrue"?`)
		assert.ErrorContains(t, err, "(hen after egg after hen)")
		assert.ErrorContains(t, err, "(self after self)")
		assert.ErrorContains(t, err, `that task is on the default scheduler and this one on scheduler "other"`)
		assert.NotContains(t, err.Error(), "chick")
	})
}

func TestAnUpdateMovesAFollowerToAnotherTask(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		require.NoError(t, a.Add(a.follower("post", "odd"), registrar.CronTask{Name: "odd", Run: a.note, Expression: "1/2 * * * * *"},
			registrar.CronTask{Name: "even", Run: a.note, Expression: "*/2 * * * * *"}))
		require.NoError(t, a.Start(t.Context()))
		assert.Equal(t, []string{"odd@1", "post@1", "even@2"}, a.after(2))
		require.NoError(t, a.Update(t.Context(), a.follower("post", "even")))
		assert.Equal(t, []string{"odd@3", "even@4", "post@4"}, a.after(2))
		assert.ErrorContains(t, a.Update(t.Context(), a.follower("even", "post")), "would wait for each other")
	})
}

func TestABadBackfillIsRefused(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		now := time.Now()
		require.NoError(t, errors.Join(a.AddCronTask("cron", a.note, "0 * * * * *"), a.AddFixedDelayTask("delay", a.note, time.Hour),
			a.AddFixedRateTask("rate", a.note, time.Hour), a.AddFixedRateTask("anchored", a.note, time.Hour, trigger.StartAt(now.Add(-150*time.Minute)))))
		day := now.Add(-24 * time.Hour)
		assert.ErrorIs(t, a.Backfill(t.Context(), "cron", day, now), registrar.ErrInactive)
		require.NoError(t, a.Start(t.Context()))

		assert.ErrorIs(t, a.Backfill(t.Context(), "none", day, now), registrar.ErrNotFound)
		assert.ErrorContains(t, a.Backfill(t.Context(), "cron", now, day), "backwards")
		assert.ErrorContains(t, a.Backfill(t.Context(), "cron", time.Time{}, now), "no start")
		assert.ErrorContains(t, a.Backfill(t.Context(), "cron", day, now.Add(time.Hour)), "in the future")
		assert.ErrorContains(t, a.Backfill(t.Context(), "cron", now.AddDate(-50, 0, 0), now), "more than 10000 occurrences")
		assert.ErrorContains(t, a.Backfill(t.Context(), "delay", day, now), "no fixed times")
		assert.ErrorContains(t, a.Backfill(t.Context(), "rate", day, now), "no fixed times")
		assert.Len(t, must(a.PreviewBackfill(t.Context(), "anchored", day, now)), 3)
		assert.Len(t, must(a.PreviewBackfill(t.Context(), "cron", now.Add(-10_000*time.Minute), now)), 10_000)

		require.NoError(t, a.AddCronTask("slow", func(context.Context) error { time.Sleep(time.Second); return nil }, "0 * * * * *"))
		require.NoError(t, a.Backfill(t.Context(), "slow", now.Add(-10_000*time.Minute), now))
		assert.ErrorContains(t, a.Backfill(t.Context(), "slow", now.AddDate(0, 0, -30), now.AddDate(0, 0, -29)), "the limit is 10000")
	})
}

func TestAShortHistoryIsSearchedLikeALongOne(t *testing.T) {
	inBubble(t, func(t *testing.T, a *app) {
		require.NoError(t, a.AddCronTask("job", a.note, "* * * * * *"))
		require.NoError(t, a.Start(t.Context()))
		a.after(6)
		query := scheduling.HistoryQuery{From: a.began.Add(2 * time.Second), To: a.began.Add(5 * time.Second), Limit: 2}
		var seconds []int
		for {
			page := must(a.SearchHistory(t.Context(), "job", query))
			for _, r := range page.Records {
				seconds = append(seconds, r.Scheduled.Second())
			}
			query.Page = page.Next
			if page.Next == "" {
				break
			}
		}
		assert.Equal(t, []int{4, 3, 2}, seconds)
		_, err := a.SearchHistory(t.Context(), "job", scheduling.HistoryQuery{Limit: 1001})
		assert.ErrorContains(t, err, "limit 1001")
	})
}
