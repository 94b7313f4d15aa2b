package admin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func TestListShape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, registrar.FixedRateTask{Name: "job", Run: take(1500 * time.Millisecond), Period: time.Minute,
			Policy: scheduling.Policy{Timeout: time.Hour, Retries: 2}})
		pass(10 * time.Second)
		const run = `{"outcome": "succeeded", "scheduled": "2000-01-01T00:00:00Z", "start": "2000-01-01T00:00:00Z",
			"durationMs": 1500, "latenessMs": 0, "attempt": 1}`
		assert.JSONEq(t, `{
			"now": "2000-01-01T00:00:10Z", "readOnly": false, "pools": [{"scheduler": "", "size": 4, "active": 0}],
			"total": 1, "counts": {"all": 1, "scheduled": 1}, "errors": [], "matched": 1, "page": 1, "pages": 1,
			"tasks": [{
				"name": "job", "schedule": {"kind": "fixedRate", "words": "every 1m", "value": "1m", "misfire": "once"},
				"policy": {"timeout": "1h", "retries": 2}, "state": "scheduled", "active": 0, "next": "2000-01-01T00:01:00Z",
				"last": `+run+`, "lastSuccess": "2000-01-01T00:00:01.5Z", "runs": 1, "failures": 0, "dropped": 0,
				"verbs": ["pause", "runNow", "reschedule", "cancel"],
				"history": [`+run+`], "coming": ["2000-01-01T00:01:00Z", "2000-01-01T00:02:00Z"]
			}]
		}`, s.send("GET", "/?api=tasks&window=2m", "").Body.String())
	})
}

func TestAProcessThatRunsNothingShowsNoWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistrar()
		scheduler, err := cluster.NewScheduler(memstore.New())
		require.NoError(t, errors.Join(err, r.SetScheduler(scheduler), r.Add(hourly("job", succeed)), r.StartStandby(t.Context())))
		t.Cleanup(func() {
			assert.NoError(t, errors.Join(r.Destroy(context.Background()), scheduler.Shutdown(context.Background())))
		})
		listed := read[api.TaskList](site{r, t, admin.NewHandler(r)}, "api=tasks")
		assert.Len(t, listed.Tasks, 1)
		assert.Empty(t, listed.Pools)
	})
}

func TestFilterSortAndPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, hourly("Mail.Send", succeed), hourly("Mail.Bounce", fail(errors.New("refused"))), hourly("Cache.Warm", take(time.Hour)),
			registrar.OneTimeTask{Name: "Boot", Run: succeed, Delay: time.Minute})
		s.do("pause", "Mail.Send")
		s.do("runNow", "Mail.Bounce")
		s.do("runNow", "Cache.Warm")
		for query, want := range map[string]string{
			"":                     "Mail.Send Mail.Bounce Cache.Warm Boot",
			"q=+MAIL+":             "Mail.Send Mail.Bounce",
			"q=send+mail":          "Mail.Send",
			"q=.*":                 "",
			"state=Failing":        "Mail.Bounce",
			"state=running":        "Cache.Warm",
			"state=paused&q=cache": "",
			"sort=name":            "Boot Cache.Warm Mail.Bounce Mail.Send",
			"sort=next":            "Cache.Warm Boot Mail.Bounce Mail.Send",
			"sort=failures":        "Mail.Bounce Mail.Send Cache.Warm Boot",
			"size=3&page=2":        "Boot",
			"size=2&page=9":        "Cache.Warm Boot",
		} {
			assert.Equal(t, want, strings.Join(read[list](s, "api=tasks&"+query).names(), " "), query)
		}
		l := read[list](s, "api=tasks&q=mail&state=paused")
		assert.Equal(t, map[string]int{"all": 2, "paused": 1, "scheduled": 1, "failing": 1}, l.Counts)
		assert.Equal(t, []record{{Task: "Mail.Bounce", Outcome: "failed", Error: "refused"}}, l.Errors)
		assert.Equal(t, []int{4, 1, 1, 1}, []int{l.Total, l.Matched, l.Page, l.Pages})
		refused(t, s.send("GET", "/?api=tasks&q="+strings.Repeat("a", 1001), ""), 400, "the limit is 1000")
	})
}

func TestComingRuns(t *testing.T) {
	const s, utc = time.Second, "CRON_TZ=UTC "
	for _, c := range []struct {
		task registrar.Task
		want string // seconds from the start, as seen at 15
	}{
		{registrar.CronTask{Name: "cron", Run: succeed, Expression: utc + "*/20 * * * * *"}, "20 40 60"},
		{registrar.CronTask{Name: "running cron", Run: take(time.Hour), Expression: utc + "10,50 * * * * *"}, "50 70"},
		{registrar.FixedRateTask{Name: "rate", Run: succeed, Period: 25 * s}, "25 50 75"},
		{registrar.FixedRateTask{Name: "running rate", Run: take(4 * s), Period: 14 * s}, "28 42 56 70"},
		{registrar.FixedRateTask{Name: "retrying rate", Run: fail(errors.New("no")), Period: 30 * s,
			Policy: scheduling.Policy{Retries: 1, Backoff: 17 * s}}, "17 30 60"},
		{registrar.FixedDelayTask{Name: "delay", Run: take(5 * s), Delay: 20 * s}, "25 50 75"},
		{registrar.OneTimeTask{Name: "once", Run: succeed, Delay: 30 * s}, "30"},
		{registrar.CronTask{Name: "disabled", Run: succeed, Expression: "-"}, ""},
		{hourly("beyond the window", succeed), ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			site, start := newSite(t, c.task), time.Now()
			pass(15 * s)
			task := read[list](site, "api=tasks&window=1m").Tasks[0]
			var got []string
			for _, at := range task.Coming {
				got = append(got, fmt.Sprint(at.Sub(start).Seconds()))
			}
			assert.Equal(t, c.want, strings.Join(got, " "), task.Name)
			assert.False(t, task.MoreComing)
		})
	}
}

func TestComingRunsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, hourly("job", succeed))
		task := read[list](s, "api=tasks&window=365d").Tasks[0]
		assert.Len(t, task.Coming, 40)
		assert.True(t, task.MoreComing)
		s.do("pause", "job")
		assert.Empty(t, read[list](s, "api=tasks&window=365d").Tasks[0].Coming)
	})
}

func TestCustomTriggerIsNeverAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		s := newSite(t, registrar.TriggerTask{Name: "job", Run: succeed, Trigger: trigger.Func(func(c trigger.Context) (time.Time, bool) {
			asked.Add(1)
			return c.Now.Add(time.Second), true
		})})
		assert.Len(t, read[list](s, "api=tasks&window=1h").Tasks[0].Coming, 1)
		read[row](s, "api=task&name=job")
		read[row](s, "api=scheduledtasks")
		assert.EqualValues(t, 1, asked.Load())
	})
}

type stored struct {
	scheduling.Controller
	history func(context.Context) ([]scheduling.Record, error)
}

func (s stored) History(ctx context.Context) ([]scheduling.Record, error) { return s.history(ctx) }

func tenants(n int) []registrar.Task {
	tasks := make([]registrar.Task, n)
	for i := range tasks {
		tasks[i] = hourly(fmt.Sprint("tenant-", i), succeed)
	}
	return tasks
}

func TestHistoryIsReadForShownRowsOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queries, hung := 0, false
		s := wrappedSite(t, func(c scheduling.Controller) scheduling.Future {
			return stored{c, func(ctx context.Context) ([]scheduling.Record, error) {
				queries++
				if hung {
					<-ctx.Done()
					return nil, ctx.Err()
				}
				return []scheduling.Record{{Outcome: scheduling.OutcomeCrashed, Replica: "web-2"}}, nil
			}}
		}, tenants(500)...)
		read[list](s, "api=tasks")
		read[list](s, "api=scheduledtasks")
		assert.Zero(t, queries)
		assert.Equal(t, []record{{Outcome: "crashed", Replica: "web-2"}}, read[list](s, "api=tasks&window=1m&page=3").Tasks[0].History)
		assert.Equal(t, 25, queries)

		hung = true
		start := time.Now()
		l := read[list](s, "api=tasks&window=1m")
		require.Len(t, l.Tasks, 25)
		assert.Equal(t, "context deadline exceeded", l.Tasks[24].HistoryError)
		assert.Equal(t, 10*time.Second, time.Since(start))
	})
}

type brokenError struct{ text string }

func (e *brokenError) Error() string { return e.text }

func TestErrorsAndDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t,
			hourly("panics", func(context.Context) error { panic("boom") }),
			hourly("verbose", fail(errors.New(strings.Repeat("€", 1000)))),
			hourly("nil pointer", fail((*brokenError)(nil))),
			hourly("paused", succeed))
		s.do("pause", "paused")
		pass(150 * time.Minute)
		s.do("resume", "paused")

		l := read[list](s, "api=tasks&window=1m")
		assert.Empty(t, l.Tasks[0].History[0].Stack)
		assert.Contains(t, read[row](s, "api=task&name=panics").History[0].Stack, "list_test.go")
		assert.Equal(t, strings.Repeat("€", 666)+"…", l.Tasks[1].Last.Error)
		assert.Equal(t, "<nil>", l.Tasks[2].Last.Error)
		assert.Equal(t, []record{{Outcome: "dropped", Reason: "paused", Count: 2}}, l.Tasks[3].History)
	})
}

func BenchmarkTenThousandTasks(b *testing.B) {
	s := newSite(b, tenants(10_000)...)
	for _, query := range []string{"tasks&window=1d", "tasks&window=1d&q=77", "tasks&window=1d&sort=name", "scheduledtasks"} {
		b.Run(query, func(b *testing.B) {
			b.ReportAllocs()
			size := 0
			for b.Loop() {
				size = s.send("GET", "/?api="+query, "").Body.Len()
			}
			b.ReportMetric(float64(size), "B/answer")
		})
	}
}
