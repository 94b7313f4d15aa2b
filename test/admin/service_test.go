package admin_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/internal/command/ctl"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
	"github.com/springtime/springtime/trigger"
)

// The tests share one PostgreSQL, and each has a namespace in it.
var (
	postgres = sync.OnceValues(func() (*servers.Server, error) {
		server, err := servers.Postgres()
		if err == nil {
			stopPostgres = server.Close
		}
		return server, err
	})
	stopPostgres = func() {}
	namespaces   atomic.Int64
)

// newCluster gives a way to start replicas that share their tasks.
func newCluster(t testing.TB) (replica func(name string) *registrar.ScheduledTaskRegistrar) {
	server, err := postgres()
	servers.Need(t, err)
	db, err := sql.Open("pgx", server.URL)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	store, err := sqlstore.Postgres(t.Context(), db)
	require.NoError(t, err)
	namespace := cluster.WithNamespace(fmt.Sprint("test-", namespaces.Add(1)))
	return func(name string) *registrar.ScheduledTaskRegistrar {
		scheduler, err := cluster.NewScheduler(store, namespace, cluster.WithReplica(name), cluster.WithGracePeriod(0), cluster.WithLongHistory(time.Hour))
		require.NoError(t, err)
		t.Cleanup(func() { _ = scheduler.Shutdown(context.Background()) })
		r := newRegistrar()
		require.NoError(t, r.SetScheduler(scheduler))
		return start(t, r)
	}
}

// A service is an application on a pool, or two replicas of it over PostgreSQL. The page
// is the first replica's, behind a reverse proxy at a sub-path.
type service struct {
	t      *testing.T
	shared bool
	// other is the last replica, which on a pool is the page's own.
	own, other *registrar.ScheduledTaskRegistrar
	url        string
	replica    func(name string) *registrar.ScheduledTaskRegistrar
	handler    atomic.Pointer[http.Handler]

	// down makes the proxy hang up. beforeControl, if set before the page is opened, sees each control first.
	down          atomic.Bool
	beforeControl func(admin.Action) bool
}

// onBoth runs a test on a pool and on the cluster. A test of the page alone needs only a pool.
func onBoth(t *testing.T, test func(*testing.T, *service)) {
	t.Parallel()
	for name, shared := range map[string]bool{"pool": false, "cluster": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newService(t, shared))
		})
	}
}

func newService(t *testing.T, shared bool) *service {
	s := &service{t: t, shared: shared}
	if shared {
		s.replica = newCluster(t)
		s.mount(s.replica("web-1"))
		s.other = s.replica("web-2")
	} else {
		s.mount(start(t, newRegistrar()))
		s.other = s.own
	}

	backend, err := url.Parse(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) })))
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(backend)
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	s.url = serve(t, http.StripPrefix("/ops/jobs", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))) + "/ops/jobs/"
	return s
}

// mount makes r the page's own replica.
func (s *service) mount(r *registrar.ScheduledTaskRegistrar) {
	showData := admin.WithInstanceData(func(*http.Request, string) bool { return true })
	handler := admin.NewHandler(r, anyReader(), showData, admin.WithAuthorizer(func(_ *http.Request, a admin.Action) bool {
		return s.beforeControl == nil || s.beforeControl(a)
	}))
	s.own = r
	s.handler.Store(&handler)
}

func (s *service) ctl(args ...string) (code int, printed string) {
	var out strings.Builder
	code = ctl.Run(s.t.Context(), append(args, "-url", s.url), ctl.Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }})
	return code, out.String()
}

// add declares the tasks on every replica.
func (s *service) add(tasks ...registrar.Task) {
	require.NoError(s.t, s.own.Add(tasks...))
	if s.shared {
		require.NoError(s.t, s.other.Add(tasks...))
	}
}

// open shows the page, at a view if one is given.
func (s *service) open(view string) tab { return open(s.t, s.url+"#window=3600000&"+view) }

// await waits until a task's status, as the last replica has it, is as wanted.
func (s *service) await(name string, wanted func(scheduling.Status) bool) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return wanted(status(s.other, name)) }, patience, 20*time.Millisecond)
}

// run makes one run of a task, and waits for its end.
func (s *service) run(name string) {
	s.t.Helper()
	runs := status(s.other, name).Runs
	require.NoError(s.t, s.other.RunNow(s.t.Context(), name))
	s.await(name, func(status scheduling.Status) bool { return status.Runs > runs })
}

func is(state scheduling.State) func(scheduling.Status) bool {
	return func(status scheduling.Status) bool { return status.State == state }
}

func status(r *registrar.ScheduledTaskRegistrar, name string) scheduling.Status {
	task, _ := r.Find(name)
	return task.Status
}

func block(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func newRegistrar() *registrar.ScheduledTaskRegistrar {
	return registrar.New(scheduling.WithPoolSize(4), scheduling.WithLogger(slog.New(slog.DiscardHandler)))
}

func start(t testing.TB, r *registrar.ScheduledTaskRegistrar, tasks ...registrar.Task) *registrar.ScheduledTaskRegistrar {
	t.Helper()
	require.NoError(t, r.Add(tasks...))
	require.NoError(t, r.SetErrorHandler(func(context.Context, scheduling.Run, error) {}))
	require.NoError(t, r.SetGracePeriod(0))
	require.NoError(t, r.Start(t.Context()))
	t.Cleanup(func() { _ = r.Destroy(context.Background()) }) // it names the runs that a test leaves in flight
	return r
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func anyone() admin.Option {
	return admin.WithAuthorizer(func(*http.Request, admin.Action) bool { return true })
}

func anyReader() admin.Option {
	return admin.WithReadAuthorizer(func(*http.Request) bool { return true })
}

func fail(text string) func(context.Context) error {
	return func(context.Context) error { return errors.New(text) }
}

func succeed(context.Context) error { return nil }

// idle gives a task that does not run by itself during a test.
func idle(name string, run func(context.Context) error) registrar.Task {
	return dueIn(time.Hour, name, run)
}

func dueIn(delay time.Duration, name string, run func(context.Context) error) registrar.Task {
	return registrar.FixedRateTask{Name: name, Run: run, Period: time.Hour, Options: []trigger.Option{trigger.InitialDelay(delay)}}
}
