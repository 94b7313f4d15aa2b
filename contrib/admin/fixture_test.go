package admin_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A site is a started registrar and a handler that allows every control. Under
// synctest it starts at 2000-01-01T00:00:00Z.
type site struct {
	*registrar.ScheduledTaskRegistrar
	t       testing.TB
	handler http.Handler
}

func newRegistrar() *registrar.ScheduledTaskRegistrar {
	return registrar.New(scheduling.WithPoolSize(4), scheduling.WithGracePeriod(0), scheduling.WithLogger(slog.New(slog.DiscardHandler)))
}

func newSite(t testing.TB, tasks ...registrar.Task) site {
	return startSite(t, newRegistrar(), tasks...)
}

func startSite(t testing.TB, r *registrar.ScheduledTaskRegistrar, tasks ...registrar.Task) site {
	t.Helper()
	require.NoError(t, r.Add(tasks...))
	require.NoError(t, r.Start(t.Context()))
	t.Cleanup(func() { _ = r.Destroy(context.Background()) }) // it names the runs that a test leaves in flight
	return site{r, t, admin.NewHandler(r, anyReader(), admin.WithAuthorizer(func(*http.Request, admin.Action) bool { return true }))}
}

func (s site) send(method, target, body string, header ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	s.handler.ServeHTTP(answer, request)
	return answer
}

func (s site) post(body string, header ...string) *httptest.ResponseRecorder {
	return s.send("POST", "/?api=control", body, header...)
}

func (s site) do(verb, task string) {
	s.t.Helper()
	body, err := json.Marshal(map[string]string{"verb": verb, "task": task})
	require.NoError(s.t, err)
	answer := s.post(string(body))
	require.Equal(s.t, http.StatusNoContent, answer.Code, answer.Body.String())
	synctest.Wait()
}

func (s site) status(name string) scheduling.Status {
	task, _ := s.Find(name)
	return task.Status
}

func read[T any](s site, query string) (value T) {
	s.t.Helper()
	answer := s.send("GET", "/?"+query, "")
	require.Equal(s.t, http.StatusOK, answer.Code, answer.Body.String())
	require.NoError(s.t, json.Unmarshal(answer.Body.Bytes(), &value))
	return value
}

func refused(t *testing.T, answer *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	require.Equal(t, status, answer.Code, answer.Body.String())
	var body struct{ Error string }
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &body))
	require.Contains(t, body.Error, text)
}

type list struct {
	ReadOnly                    bool
	Total, Matched, Page, Pages int
	Counts                      map[string]int
	Errors                      []record
	Tasks                       []row
}

type row struct {
	Name, State, HistoryError string
	Verbs                     []string
	Last                      record
	History                   []record
	Coming                    []time.Time
	MoreComing                bool
}

type record struct {
	Task, Outcome, Error, Stack, Replica, Reason string
	Count                                        int
}

func (l list) names() (names []string) {
	for _, task := range l.Tasks {
		names = append(names, task.Name)
	}
	return names
}

func succeed(context.Context) error { return nil }

func fail(err error) func(context.Context) error { return func(context.Context) error { return err } }

func take(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// hourly gives a task whose first run is an hour away.
func hourly(name string, run func(context.Context) error) registrar.FixedRateTask {
	return registrar.FixedRateTask{Name: name, Run: run, Period: time.Hour, Options: []trigger.Option{trigger.InitialDelay(time.Hour)}}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// wrapping is a scheduler that hands out changed futures.
type wrapping struct {
	pool *scheduling.PoolScheduler
	wrap func(scheduling.Controller) scheduling.Future
}

func (w wrapping) Schedule(task scheduling.Task) (scheduling.Future, error) {
	future, err := w.pool.Schedule(task)
	if err != nil {
		return nil, err
	}
	return w.wrap(future.(scheduling.Controller)), nil
}

func wrappedSite(t *testing.T, wrap func(scheduling.Controller) scheduling.Future, tasks ...registrar.Task) site {
	pool, err := scheduling.NewPoolScheduler()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pool.Shutdown(context.Background())) })
	r := newRegistrar()
	require.NoError(t, r.SetScheduler(wrapping{pool, wrap}))
	return startSite(t, r, tasks...)
}

func anyReader() admin.Option {
	return admin.WithReadAuthorizer(func(*http.Request) bool { return true })
}
