package admin_test

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/trigger"
)

func TestMounts(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	mux := http.NewServeMux()
	mux.Handle("/", s.handler)
	mux.Handle("/a/", http.StripPrefix("/a", s.handler))
	mux.Handle("/b/", http.StripPrefix("/b/", s.handler))
	mux.Handle("/c", http.StripPrefix("/c", s.handler))
	s.handler = mux
	for _, path := range []string{"/", "/a/", "/b/", "/c", "/api/tasks", "/api/tasks/", "/scheduledtasks/"} {
		assert.Contains(t, s.send("GET", path, "").Body.String(), "<title>Scheduled tasks", path)
		assert.Contains(t, s.send("GET", path+"?api=tasks", "").Body.String(), `"name":"job"`, path)
		assert.Equal(t, http.StatusNoContent, s.send("POST", path+"?api=control", `{"verb":"pause","task":"job"}`).Code, path)
	}
	for _, path := range []string{"/scheduledtasks", "/a/scheduledtasks", "/b/scheduledtasks", "/actuator/scheduledtasks", "/c?api=scheduledtasks"} {
		assert.Contains(t, s.send("GET", path, "").Body.String(), `"target":"job"`, path)
	}
}

func TestPageIsLockedDown(t *testing.T) {
	answer := newSite(t).send("GET", "/", "")
	policy := answer.Header().Get("Content-Security-Policy")
	assert.Contains(t, policy, "default-src 'none'")
	assert.Contains(t, policy, "frame-ancestors 'none'")
	assert.NotContains(t, policy, "unsafe")
	assert.Equal(t, "nosniff", answer.Header().Get("X-Content-Type-Options"))
	assert.Equal(t, "no-store", answer.Header().Get("Cache-Control"))
	assert.NotRegexp(t, `innerHTML|outerHTML|insertAdjacentHTML|document\.write`, answer.Body.String())
}

func TestBadRequests(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	for _, c := range []struct {
		method, target string
		status         int
		text           string
	}{
		{"GET", "/?api=control", 405, "use POST"},
		{"POST", "/", 405, "?api=control"},
		{"DELETE", "/?api=tasks", 405, "use GET"},
		{"GET", "/?api=jobs", 404, `api "jobs" is unknown`},
		{"GET", "/?api=task", 400, "add name="},
		{"GET", "/?api=task&name=Job", 404, `task "Job": no task has that name`},
		{"GET", "/?api=task&name=100%", 400, "percent-encode"},
		{"GET", "/?api=tasks&size=101", 400, "from 1 to 100"},
		{"GET", "/?api=tasks&page=0", 400, `page "0"`},
		{"GET", "/?api=tasks&page=99999999999999999999", 400, "whole number"},
		{"GET", "/?api=tasks&state=broken", 400, "use all, failing, scheduled"},
		{"GET", "/?api=tasks&sort=up", 400, "use added, name, next, failures"},
		{"GET", "/?api=tasks&window=-1m", 400, "above zero"},
	} {
		t.Run(c.method+c.target, func(t *testing.T) { refused(t, s.send(c.method, c.target, ""), c.status, c.text) })
	}
	assert.PanicsWithValue(t, "admin: NewHandler was given a nil registrar; pass the post-processor's Registrar()",
		func() { admin.NewHandler(nil) })
}

func TestActuatorShape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		once := trigger.Func(func(c trigger.Context) (time.Time, bool) { return c.Now, c.LastScheduled.IsZero() })
		s := newSite(t,
			registrar.CronTask{Name: "orders", Run: succeed, Expression: "0 0 0/3 1/1 * ?", Options: []trigger.Option{trigger.In(time.FixedZone("+01:00", 3600))}},
			registrar.FixedDelayTask{Name: "purge", Run: succeed, Delay: 5 * time.Second},
			hourly("issues", succeed),
			registrar.TriggerTask{Name: "own", Run: fail(errors.New("no luck")), Trigger: once},
			registrar.CronTask{Name: "off", Run: succeed, Expression: "-"},
			registrar.OneTimeTask{Name: "once", Run: succeed, Delay: time.Hour},
		)
		pass(time.Second)
		answer := s.send("GET", "/scheduledtasks", "")
		assert.Equal(t, "application/json", answer.Header().Get("Content-Type"))
		assert.JSONEq(t, `{
			"cron": [{"runnable": {"target": "orders"}, "expression": "0 0 0/3 1/1 * ?", "nextExecution": {"time": "2000-01-01T02:00:00Z"}}],
			"fixedDelay": [{"runnable": {"target": "purge"}, "initialDelay": 0, "interval": 5000,
				"nextExecution": {"time": "2000-01-01T00:00:05Z"}, "lastExecution": {"time": "2000-01-01T00:00:00Z", "status": "SUCCESS"}}],
			"fixedRate": [{"runnable": {"target": "issues"}, "initialDelay": 3600000, "interval": 3600000,
				"nextExecution": {"time": "2000-01-01T01:00:00Z"}}],
			"custom": [{"runnable": {"target": "own"}, "trigger": "trigger.Func", "lastExecution": {"time": "2000-01-01T00:00:00Z",
				"status": "ERROR", "exception": {"type": "*errors.errorString", "message": "no luck"}}}]
		}`, answer.Body.String())

		assert.Equal(t, v3, s.send("GET", "/scheduledtasks", "", "Accept", v3+", */*").Header().Get("Content-Type"))
	})
}
