package admin_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type month struct {
	Month, Zone string
	Days        map[string]string
	Busy        bool
}

func TestFailedDaysAreMarkedUntilTheyAreBackfilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accrue := func(ctx context.Context) error {
			run, _ := scheduling.RunFrom(ctx)
			if day := run.Scheduled.Day(); run.Shard == 1 && (day == 2 && run.Attempt == 1 || day == 3 && !run.Backfill) {
				return errors.New("no rates")
			}
			return nil
		}
		r := newRegistrar()
		pool, err := scheduling.NewPoolScheduler(scheduling.WithHistory(100))
		require.NoError(t, errors.Join(err, r.SetScheduler(pool), r.SetErrorHandler(func(context.Context, scheduling.Run, error) {})))
		t.Cleanup(func() { require.NoError(t, pool.Shutdown(context.Background())) })
		after, _ := trigger.AfterTask("accrue")
		s := startSite(t, r, registrar.TriggerTask{Name: "post", Run: succeed, Trigger: after},
			registrar.CronTask{Name: "accrue", Run: accrue, Expression: "CRON_TZ=Asia/Tokyo 0 0 1 * * *", Policy: scheduling.Policy{Shards: 2, Retries: 1}})
		pass(3 * 24 * time.Hour) // to 09:00 on 4 January in Tokyo
		days := func(third string) month {
			return month{Month: "2000-01", Zone: "Asia/Tokyo", Days: map[string]string{"2000-01-02": "succeeded", "2000-01-03": third, "2000-01-04": "succeeded"}}
		}
		assert.Equal(t, days("failed"), read[month](s, "api=month&name=accrue"))
		assert.Equal(t, days("dropped"), read[month](s, "api=month&name=post&month=2000-1"))
		assert.Len(t, read[struct{ Records []record }](s, "api=history&name=accrue&from=2000-01-03&to=2000-01-03&outcome=failed").Records, 2)
		assert.Equal(t, http.StatusBadRequest, s.send(http.MethodGet, "/?api=history&name=accrue&page=two", "").Code)

		type preview struct{ Times []string }
		assert.Len(t, read[preview](s, "api=backfill&name=accrue&from=2000-01-02&to=2000-01-04").Times, 3, "today counts as far as it has come")
		assert.Equal(t, []string{"2000-01-02T16:00:00Z"}, read[preview](s, "api=backfill&name=accrue&from=2000-01-02&to=now&onlyMissing=true").Times)
		require.Equal(t, http.StatusNoContent, s.post(`{"verb": "backfill", "task": "accrue", "from": "2000-01-02", "to": "now", "onlyMissing": true}`).Code)
		pass(time.Second)
		assert.Equal(t, 1, read[struct{ Backfill struct{ Done int } }](s, "api=task&name=accrue").Backfill.Done)
		assert.Equal(t, days("succeeded"), read[month](s, "api=month&name=accrue"))
		assert.Equal(t, days("succeeded"), read[month](s, "api=month&name=post"))

		for query, says := range map[string]string{
			"backfill&name=accrue&from=2000-01-02&to=2000-01-05": "in the future",
			"backfill&name=accrue&from=1960-01-02&to=2000-01-01": "more than 10000",
			"backfill&name=accrue&from=yesterday&to=now":         `from "yesterday" is not a time`,
			"backfill&name=accrue&from=2000-01-02":               "give both",
			"backfill&name=post&from=2000-01-02&to=now":          `backfill "accrue", which it follows`,
			"history&name=post&from=2000-01-03&to=2000-01-01":    "backwards",
			"history&name=post&outcome=bad":                      "use all, failed",
			"month&name=post&month=March":                        "write it like 2027-03",
		} {
			refused(t, s.send("GET", "/?api="+query, ""), http.StatusBadRequest, says)
		}
	})
}

// everySecond stands for the long history of a task that runs each second and failed once.
type everySecond struct {
	native.Controller
	failed  time.Time
	records *int
}

func (h everySecond) Shared() native.Controller { return h }

func (h everySecond) Disable() { h.Cancel() }

func (h everySecond) SearchHistory(_ context.Context, q scheduling.HistoryQuery) (page scheduling.HistoryPage, _ error) {
	switch {
	case q.Outcome == "" || q.Outcome == scheduling.OutcomeSucceeded:
		for i := range q.Limit {
			run := scheduling.Run{Scheduled: q.To.Add(-time.Duration(i+1) * time.Second)}
			page.Records, page.Next = append(page.Records, scheduling.Record{Run: run, Outcome: scheduling.OutcomeSucceeded}), "more"
		}
	case q.Outcome == scheduling.OutcomeTimedOut && h.failed.Before(q.To):
		page.Records = []scheduling.Record{{Run: scheduling.Run{Scheduled: h.failed}, Outcome: q.Outcome}}
	}
	*h.records += len(page.Records)
	return page, nil
}

func TestAMonthOfABusyTaskTakesBoundedWork(t *testing.T) {
	var records int
	s := wrappedSite(t, func(c scheduling.Controller) scheduling.Future {
		return everySecond{c.(native.Controller), time.Date(2024, 3, 10, 2, 0, 0, 0, time.UTC), &records}
	}, registrar.CronTask{Name: "poll", Run: succeed, Expression: "CRON_TZ=America/Havana * * * * * *"})
	got := read[month](s, "api=month&name=poll&month=2024-03") // in which the 10th has no midnight there
	assert.True(t, got.Busy)
	assert.Len(t, got.Days, 31)
	assert.Equal(t, []string{"failed", "succeeded"}, []string{got.Days["2024-03-09"], got.Days["2024-03-10"]})
	assert.Equal(t, 5000+31+1, records)
}
