// Package river_test tests contrib/springriver against River and PostgreSQL.
package river_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/springriver"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
	"github.com/springtime/springtime/trigger"
)

const patience = time.Minute

var (
	shared  *servers.Server
	schemas atomic.Int32
	quiet   = slog.New(slog.DiscardHandler)

	postgres = sync.OnceValues(func() (_ *servers.Server, err error) {
		shared, err = servers.Postgres()
		return shared, err
	})
)

func TestMain(m *testing.M) {
	if url := os.Getenv(victimURL); url != "" {
		victim(url)
	}
	// The tests mostly wait. Five at once stay within PostgreSQL's connections.
	_ = flag.Set("test.parallel", "5")
	m.Run()
	if shared != nil {
		shared.Close()
	}
}

// A fleet is the processes that share one River schema, and what they have seen.
type fleet struct {
	t           testing.TB
	url, schema string
	pool        *pgxpool.Pool
	admin       *river.Client[pgx.Tx]
	tracer      pgx.QueryTracer // for the pools made from now on

	mu     sync.Mutex
	runs   []run
	events []scheduling.Event
}

type run struct {
	scheduling.Run
	start time.Time
	node  *node
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	server, err := postgres()
	servers.Need(t, err)
	return fleetOn(t, server, fmt.Sprint("fleet_", schemas.Add(1)))
}

func fleetOn(t testing.TB, server *servers.Server, schema string) *fleet {
	f := &fleet{t: t, url: server.URL, schema: schema}
	f.pool = f.connect()
	if schema != "" {
		f.exec("CREATE SCHEMA %s", schema)
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(f.pool), &rivermigrate.Config{Schema: schema, Logger: quiet})
	require.NoError(t, err)
	_, err = migrator.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(t, err)
	f.admin = must(river.NewClient(riverpgxv5.New(f.pool), &river.Config{Schema: schema, Logger: quiet}))
	return f
}

func (f *fleet) connect() *pgxpool.Pool {
	config := must(pgxpool.ParseConfig(f.url + "&pool_max_conns=4"))
	config.ConnConfig.Tracer = f.tracer
	pool := must(pgxpool.NewWithConfig(f.t.Context(), config))
	f.t.Cleanup(pool.Close)
	return pool
}

func (f *fleet) exec(format string, args ...any) {
	f.t.Helper()
	_, err := f.pool.Exec(f.t.Context(), fmt.Sprintf(format, args...))
	require.NoError(f.t, err)
}

// A node is what one process has: a pool, a River client and a scheduler.
type node struct {
	*springriver.Scheduler
	fleet  *fleet
	client *river.Client[pgx.Tx]
}

func (f *fleet) node(opts ...springriver.Option) *node {
	n := f.idleNode(&river.Config{}, opts...)
	n.start()
	return n
}

// idleNode has a River client that is not started, so its jobs stay where they are.
func (f *fleet) idleNode(config *river.Config, opts ...springriver.Option) *node {
	config.Workers, config.Schema, config.Logger = river.NewWorkers(), f.schema, quiet
	if config.Queues == nil {
		config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 10}}
	}
	pool := f.connect()
	n := &node{fleet: f, Scheduler: must(springriver.NewScheduler(config.Workers, opts...))}
	n.client = must(river.NewClient(riverpgxv5.New(pool), config))
	require.NoError(f.t, n.Connect(f.t.Context(), n.client, pool))
	f.t.Cleanup(n.stop)
	return n
}

func (n *node) start() { require.NoError(n.fleet.t, n.client.Start(context.Background())) }

func (n *node) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	require.NoError(n.fleet.t, n.Shutdown(ctx))
	require.NoError(n.fleet.t, n.client.Stop(ctx))
}

// schedule has the task's runs and events noted. Name and Run have defaults.
func (n *node) schedule(task scheduling.Task) scheduling.Future {
	f := n.fleet
	f.t.Helper()
	if task.Name == "" {
		task.Name = "task"
	}
	if task.Run == nil {
		task.Run = succeed
	}
	task.Hooks = &scheduling.Hooks{
		Logger: quiet,
		Middleware: []scheduling.Middleware{func(ctx context.Context, _ scheduling.Run, next func(context.Context) error) error {
			r, _ := scheduling.RunFrom(ctx)
			f.mu.Lock()
			f.runs = append(f.runs, run{r, time.Now(), n})
			f.mu.Unlock()
			return next(ctx)
		}},
		Observers: []scheduling.Observer{func(e scheduling.Event) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.events = append(f.events, e)
		}},
	}
	future, err := n.Schedule(task)
	require.NoError(f.t, err)
	return future
}

func (f *fleet) ran() []run {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.runs)
}

func (f *fleet) await(what string, condition func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(f.t, time.Now().Before(deadline), "waiting for %s", what)
	}
}

func (f *fleet) awaitRuns(n int) []run {
	f.t.Helper()
	f.await(fmt.Sprint(n, " runs"), func() bool { return len(f.ran()) >= n })
	return f.ran()
}

func (f *fleet) awaitEvent(kind scheduling.EventKind) (e scheduling.Event) {
	f.t.Helper()
	f.await("an event "+string(kind), func() bool {
		events := f.eventsOf(kind)
		if len(events) > 0 {
			e = events[0]
		}
		return len(events) > 0
	})
	return e
}

func (f *fleet) eventsOf(kind scheduling.EventKind) []scheduling.Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.events), func(e scheduling.Event) bool { return e.Kind != kind })
}

func (f *fleet) awaitDone(future scheduling.Future) scheduling.Status {
	f.t.Helper()
	select {
	case <-future.Done():
	case <-time.After(patience):
		f.t.Fatalf("the task has not ended: %+v", future.Status())
	}
	return future.Status()
}

// jobs lists River's jobs, oldest first.
func (f *fleet) jobs() []*rivertype.JobRow {
	return must(f.admin.JobList(f.t.Context(), river.NewJobListParams().First(1000))).Jobs
}

func (f *fleet) awaitJob(index int, state rivertype.JobState) *rivertype.JobRow {
	f.t.Helper()
	f.await(fmt.Sprintf("job %d to be %s", index, state), func() bool {
		jobs := f.jobs()
		return len(jobs) > index && jobs[index].State == state
	})
	return f.jobs()[index]
}

// requireGrid checks that no occurrence was lost or repeated.
func requireGrid(t testing.TB, runs []run, period time.Duration) {
	t.Helper()
	for i, r := range runs {
		require.Equal(t, time.Duration(i)*period, r.Scheduled.Sub(runs[0].Scheduled), "run %d", i)
		require.False(t, r.start.Before(r.Scheduled), "run %d began early", i)
	}
}

func every(period time.Duration) trigger.Trigger {
	return must(trigger.FixedRate(period, trigger.OnMisfire(trigger.MisfireAll)))
}

func once() trigger.Trigger { return must(trigger.After(0)) }

func succeed(context.Context) error { return nil }

func untilInterrupted(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
