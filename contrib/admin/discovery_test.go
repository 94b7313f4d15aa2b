package admin_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
)

const (
	v3 = "application/vnd.spring-boot.actuator.v3+json"
	v2 = "application/vnd.spring-boot.actuator.v2+json"
	// bootAdmin is the Accept header of Spring Boot Admin's server.
	bootAdmin = v3 + ", " + v2 + ", application/vnd.spring-boot.actuator.v1+json, application/json"
)

func TestSpringBootAdminReadsTheIndex(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	s.handler = http.StripPrefix("/actuator", s.handler)
	var index struct {
		Links map[string]struct{ Href string } `json:"_links"`
	}
	answer := s.send("GET", "/actuator", "", "Accept", bootAdmin)
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &index))
	assert.Equal(t, v3, answer.Header().Get("Content-Type"))
	assert.Equal(t, "http://example.com/actuator/scheduledtasks", index.Links["scheduledtasks"].Href)
	for endpoint, want := range map[string]string{"scheduledtasks": `"target":"job"`, "health": `{"status":"UP"}`} {
		answer := s.send("GET", index.Links[endpoint].Href, "", "Accept", bootAdmin)
		assert.Contains(t, answer.Body.String(), want)
		assert.Equal(t, v3, answer.Header().Get("Content-Type"))
	}

	answer = s.send("GET", "/actuator/", "", "Accept", v2,
		"X-Forwarded-Proto", "https", "X-Forwarded-Host", "ops.example, inner", "X-Forwarded-Prefix", "/shop/")
	assert.Equal(t, v2, answer.Header().Get("Content-Type"))
	assert.Contains(t, answer.Body.String(), `"href":"https://ops.example/shop/actuator/scheduledtasks","templated":false`)
	assert.Contains(t, s.send("GET", "/actuator", "", "Accept", "text/html, application/json").Body.String(), "<title>")
}

func TestSpringBootAdminProbesOnlyWhatIsThere(t *testing.T) {
	s := newSite(t)
	for endpoint, status := range map[string]int{"scheduledtasks": 200, "health": 200, "env": 405, "heapdump": 405, "shutdown": 405} {
		assert.Equal(t, status, s.send("OPTIONS", "/actuator/"+endpoint, "").Code, endpoint)
	}
}

func TestAnUnhealthyRegistrarSaysSo(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	assert.Equal(t, 200, s.send("GET", "/?api=health", "").Code)
	require.NoError(t, s.Destroy(t.Context()))
	answer := s.send("GET", "/?api=health", "")
	assert.Equal(t, 503, answer.Code)
	assert.JSONEq(t, `{"status": "DOWN", "details": {"error": "registrar: it is destroyed"}}`, answer.Body.String())
	for _, query := range []string{"api=tasks", "api=task&name=job"} {
		assert.Equal(t, "registrar: it is destroyed", read[struct{ Unhealthy string }](s, query).Unhealthy)
	}
}

func TestReadsCanBeGuarded(t *testing.T) {
	s := newSite(t, hourly("job", succeed))
	reader := admin.WithReadAuthorizer(func(r *http.Request) bool { return r.Header.Get("Role") != "" })
	s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, reader)
	for _, target := range []string{"/", "/?api=tasks", "/?api=task&name=job", "/?api=preview&name=job&fixedRate=1h", "/?api=health", "/scheduledtasks"} {
		refused(t, s.send("GET", target, ""), 403, "not allowed to read")
		assert.Equal(t, 200, s.send("GET", target, "", "Role", "guest").Code, target)
	}
	refused(t, s.post(pauseJob, "Role", "guest"), 403, "read-only")

	s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, admin.WithReadAuthorizer(nil))
	refused(t, s.send("GET", "/", ""), 403, "not allowed to read")
}
