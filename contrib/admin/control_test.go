package admin_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const pauseJob = `{"verb": "pause", "task": "job"}`

func TestControlsTakeAnyName(t *testing.T) {
	for _, name := range []string{"job", "a/../b#2?x=%20&y", "<script>alert(1)</script>", " two\nlines ", "夜間"} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t, hourly(name, take(time.Minute)))
			task := func() row { return read[row](s, "api=task&name="+url.QueryEscape(name)) }

			s.do("pause", name)
			assert.Equal(t, row{Name: name, State: "paused", Verbs: []string{"resume", "runNow", "reschedule", "cancel"}}, task())
			s.do(" RESUME ", name)
			assert.Equal(t, "scheduled", task().State)
			s.do("runnow", name)
			assert.Equal(t, []string{"pause", "runNow", "reschedule", "cancel", "interrupt"}, task().Verbs)
			s.do("interrupt", name)
			assert.Equal(t, "interrupted", task().Last.Outcome)
			s.do("cancel", name)
			assert.Equal(t, "cancelled", task().State)
			assert.Empty(t, task().Verbs)
			assert.NotContains(t, s.send("GET", "/?api=tasks", "").Body.String(), "<script>")
		})
	}
}

func TestReadOnlyByDefault(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	for _, opts := range [][]admin.Option{nil, {admin.WithAuthorizer(nil)}} {
		s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, opts...)
		refused(t, s.post(pauseJob), 403, "read-only")
		l := read[list](s, "api=tasks")
		assert.True(t, l.ReadOnly)
		assert.Equal(t, []row{{Name: "job", State: "scheduled", Verbs: []string{}}}, l.Tasks)
	}
}

func TestAuthorizerSeesEachControlOnly(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	var asked []admin.Action
	s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, admin.WithAuthorizer(func(r *http.Request, a admin.Action) bool {
		asked = append(asked, a)
		return r.Header.Get("Role") == "operator"
	}))
	read[list](s, "api=tasks")
	refused(t, s.post(`{"verb": "CANCEL", "task": "job"}`), 403, "not allowed")
	refused(t, s.post(`{"verb": "pause", "task": "none"}`), 403, "not allowed")
	assert.Equal(t, 204, s.post(pauseJob, "Role", "operator").Code)
	assert.Equal(t, scheduling.StatePaused, s.status("job").State)
	assert.Equal(t, []admin.Action{
		{Verb: admin.VerbCancel, Task: "job"}, {Verb: admin.VerbPause, Task: "none"}, {Verb: admin.VerbPause, Task: "job"},
	}, asked)
}

func TestRefusedControlsChangeNothing(t *testing.T) {
	s := newSite(t, hourly("job", succeed), hourly("gone", succeed), registrar.CronTask{Name: "off", Run: succeed, Expression: "-"})
	require.NoError(t, s.Cancel("gone"))
	before := s.status("job")
	reschedule := func(schedule string) string {
		return `{"verb":"reschedule","task":"job","schedule":{` + schedule + `}}`
	}

	refused(t, s.post(pauseJob, "Sec-Fetch-Site", "cross-site"), 403, "cross-origin")
	refused(t, s.post(pauseJob, "Origin", "https://other.example"), 403, "cross-origin")
	for _, c := range []struct {
		body   string
		status int
		text   string
	}{
		{``, 400, "send JSON"},
		{`verb=pause`, 400, "send JSON"},
		{pauseJob + pauseJob, 400, "more follows"},
		{pauseJob + strings.Repeat(" ", 64<<10), 413, "65536 bytes"},
		{`{"verb":"pause","name":"job"}`, 400, `unknown field "name"`},
		{`{"verb":"stop","task":"job"}`, 400, `verb "stop" is unknown`},
		{`{"verb":"pause"}`, 400, `add "task"`},
		{`{"verb":"pause","task":"job","schedule":{}}`, 400, "does not go with pause"},
		{`{"verb":"pause","task":"none"}`, 404, "no task has that name"},
		{`{"verb":"pause","task":"off"}`, 409, "disabled"},
		{`{"verb":"resume","task":"gone"}`, 409, "has ended"},
		{`{"verb":"interrupt","task":"job"}`, 409, "no run is in flight"},
		{reschedule(``), 400, "give one of"},
		{reschedule(`"cron":"@daily","fixedRate":"1s"`), 400, "2 schedules"},
		{reschedule(`"cron":"-"`), 400, "pause it"},
		{reschedule(`"cron":"0 30 25 * * *"`), 400, "hour 25"},
		{reschedule(`"cron":"@daily","zone":"Mars/Olympus"`), 400, "Mars/Olympus"},
		{reschedule(`"cron":"` + strings.Repeat("1,", 600) + `"`), 400, "the limit is 1000"},
		{reschedule(`"fixedRate":"0s"`), 400, "above zero"},
		{reschedule(`"fixedRate":"${HOME}"`), 400, `"${HOME}"`},
		{reschedule(`"fixedRate":"1s","dst":"clock"`), 400, "does not go with fixedRate"},
		{reschedule(`"fixedRate":"1s","retries":"3"`), 400, `key "retries" is unknown`},
	} {
		refused(t, s.post(c.body), c.status, c.text)
	}
	after := s.status("job")
	assert.Equal(t, before.State, after.State)
	assert.Equal(t, before.Schedule, after.Schedule)
}

func TestReschedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, hourly("job", succeed))
		for _, step := range [][2]string{
			{`"cron":" 0 30 2 * * * ","zone":"europe/berlin","dst":"clock","misfire":"once"`, "cron 0 30 2 * * * in Europe/Berlin, dst clock, misfire once"},
			{`"cron":"0 30 3 * * *","zone":""`, "cron 0 30 3 * * * in Europe/Berlin, dst clock, misfire once"},
			{`"cron":"CRON_TZ=Asia/Tokyo 0 30 3 * * *","dst":"default","misfire":"skip"`, "cron 0 30 3 * * * in Asia/Tokyo"},
			{`"cron":"0 30 3 * * *","zone":"Local"`, "cron 0 30 3 * * *"},
			{`"fixedrate":"PT90S"`, "fixedRate 1m30s"},
			{`"fixedDelay":"5","timeUnit":"minutes"`, "fixedDelay 5m0s"},
			{`"fixedDelay":"2500"`, "fixedDelay 2.5s"},
		} {
			answer := s.post(`{"verb":"reschedule","task":"job","schedule":{` + step[0] + `}}`)
			require.Equal(t, 204, answer.Code, answer.Body.String())
			assert.Equal(t, step[1], s.status("job").Schedule.String())
		}
		synctest.Wait()
		runs := s.status("job").Runs
		pass(10 * time.Second)
		assert.Equal(t, runs+4, s.status("job").Runs)
	})
}

func TestPreviewChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		overlapping := hourly("job", succeed)
		overlapping.Policy.AllowOverlap = true
		s := newSite(t, overlapping)
		assert.JSONEq(t, `{
			"schedule": {"kind": "cron", "words": "at 02:30 every day", "value": "0 30 2 * * *", "zone": "Europe/Berlin", "misfire": "skip"},
			"next": ["2000-01-01T01:30:00Z", "2000-01-02T01:30:00Z", "2000-01-03T01:30:00Z"]
		}`, s.send("GET", "/?api=preview&name=job&cron=0+30+2+*+*+*&zone=Europe/Berlin", "").Body.String())
		refused(t, s.send("GET", "/?api=preview&name=job&fixedDelay=1s", ""), 400, "overlap")
		assert.Equal(t, trigger.KindFixedRate, s.status("job").Schedule.Kind)
	})
}

func TestSchedulerWithoutControls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plain := func(c scheduling.Controller) scheduling.Future { return struct{ scheduling.Future }{c} }
		s := wrappedSite(t, plain, hourly("job", succeed))
		pass(time.Hour)
		refused(t, s.post(pauseJob), 501, "no scheduling.Controller")
		task := read[row](s, "api=task&name=job")
		assert.Equal(t, "succeeded", task.Last.Outcome)
		assert.Empty(t, task.HistoryError)
		s.do("cancel", "job")
	})
}

func TestRequestsRaceWithRunsAndDestroy(t *testing.T) {
	s := newSite(t, registrar.FixedRateTask{Name: "job", Run: take(50 * time.Microsecond), Period: time.Millisecond})
	var clients sync.WaitGroup
	for _, verb := range []string{`"pause"`, `"resume"`, `"runNow"`, `"interrupt"`, `"reschedule","schedule":{"fixedRate":"2ms"}`} {
		clients.Go(func() {
			for i := range 100 {
				answer := s.post(`{"task":"job","verb":` + verb + `}`)
				assert.Contains(t, []int{204, 409}, answer.Code, answer.Body.String())
				assert.Equal(t, 200, s.send("GET", "/?api=tasks&window=1s", "").Code)
				if i == 80 {
					_ = s.Destroy(context.Background())
				}
			}
		})
	}
	clients.Wait()
	assert.Equal(t, scheduling.StateCancelled, s.status("job").State)
}
