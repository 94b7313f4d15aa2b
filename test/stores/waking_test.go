package stores_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
	"github.com/springtime/springtime/trigger"
)

type letter struct{ Tenant string }

// A mailer is a process with the method "mail", and the task "report" that is not due for a day.
type mailer struct {
	scheduling.Instances[letter]
	tasks *registrar.ScheduledTaskRegistrar
	runs  atomic.Int64
}

const asWorker, asWeb = false, true

func newMailer(t *testing.T, s cluster.Store, standsBy bool, groupBy string) *mailer {
	m := &mailer{tasks: registrar.New()}
	run := func(context.Context) error {
		m.runs.Add(1)
		return nil
	}
	scheduler := must(cluster.NewScheduler(s))
	t.Cleanup(func() { _ = scheduler.Shutdown(context.Background()) })
	require.NoError(t, m.tasks.SetScheduler(scheduler))
	require.NoError(t, m.tasks.Add(
		registrar.InstancesTask[letter]{Name: "mail", Instances: &m.Instances, GroupBy: groupBy, Run: func(ctx context.Context, _ letter) error { return run(ctx) }},
		registrar.TriggerTask{Name: "report", Trigger: must(trigger.After(24 * time.Hour)), Run: run}))
	start := m.tasks.Start
	if standsBy {
		start = m.tasks.StartStandby
	}
	require.NoError(t, start(context.Background()))
	t.Cleanup(func() { _ = m.tasks.Destroy(context.Background()) })
	return m
}

type wakingStore interface {
	store.Store
	store.Waker
}

// A signalCounter counts the calls of Signal.
type signalCounter struct {
	wakingStore
	alone, inTx atomic.Int64
}

func (s *signalCounter) Signal(ctx context.Context, namespace string, tx store.Tx, signals []store.Signal) error {
	if tx == nil {
		s.alone.Add(1)
	} else {
		s.inTx.Add(1)
	}
	return s.wakingStore.Signal(ctx, namespace, tx, signals)
}

// A blindStore never sees a row in a peek, so only a signal can start a run.
type blindStore struct{ wakingStore }

func (s blindStore) Peek(ctx context.Context, namespace string, queues []string) (time.Time, []time.Time, error) {
	now, _, err := s.wakingStore.Peek(ctx, namespace, nil)
	return now, make([]time.Time, len(queues)), err
}

func TestWorkBeginsAtOnceWhoeverAsksForIt(t *testing.T) {
	for _, groupBy := range []string{"", "Tenant"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, s := t.Context(), memstore.New()
			var workers []*mailer
			for range 5 {
				workers = append(workers, newMailer(t, s, asWorker, groupBy))
			}
			time.Sleep(time.Minute + 300*time.Millisecond)
			web := newMailer(t, s, asWeb, groupBy)
			assertRuns := func(want int64, err error) {
				t.Helper()
				require.NoError(t, err)
				time.Sleep(10 * time.Millisecond)
				for _, w := range workers {
					want -= w.runs.Swap(0)
				}
				assert.Zero(t, want)
			}
			assertRuns(1, web.Put(ctx, "now", atOnce(), letter{"a"}))
			assertRuns(2, web.PutAll(ctx, []scheduling.InstanceSpec[letter]{{Key: "1", Trigger: atOnce()}, {Key: "2", Trigger: atOnce()}}))
			assertRuns(0, web.Put(ctx, "later", must(trigger.After(time.Hour)), letter{"b"}))
			assertRuns(1, web.RunNow(ctx, "later"))
			assertRuns(1, web.tasks.RunNow(ctx, "report"))
			assertRuns(0, web.Put(ctx, "soon", must(trigger.After(15*time.Millisecond)), letter{"c"}))
			assertRuns(1, nil)
		})
	}
}

func TestFewSignalsAreSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &signalCounter{wakingStore: memstore.New()}
		worker, web := newMailer(t, s, asWorker, ""), newMailer(t, s, asWeb, "")
		time.Sleep(time.Minute)
		require.NoError(t, web.Put(t.Context(), "far off", must(trigger.After(2*time.Second)), letter{}))
		require.NoError(t, worker.Put(t.Context(), "its own", atOnce(), letter{}))
		time.Sleep(time.Minute)
		assert.Zero(t, s.alone.Load())

		for i := range 1000 {
			require.NoError(t, web.Put(t.Context(), fmt.Sprint(i), atOnce(), letter{}))
			time.Sleep(time.Millisecond)
		}
		time.Sleep(25 * time.Millisecond)
		assert.EqualValues(t, 1002, worker.runs.Load())
		assert.Less(t, s.alone.Load(), int64(60))
	})
}

// checkWaking puts until one is heard, since nothing tells when the worker has begun to listen.
func checkWaking(t *testing.T, open func(*testing.T) store.Store) (worker *mailer) {
	worker, web := newMailer(t, blindStore{open(t).(wakingStore)}, asWorker, ""), newMailer(t, open(t), asWeb, "")
	require.Eventually(t, func() bool {
		return assert.NoError(t, web.Put(t.Context(), "key", atOnce(), letter{})) && worker.runs.Load() > 0
	}, time.Minute, 50*time.Millisecond)
	return worker
}

func TestRedisWakesAWorkerWithTheManualsACL(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	allow(t, admin, "nopass "+manualACL(t))
	require.NoError(t, admin.Do(t.Context(), words("ACL SETUSER default reset on nopass "+manualACL(t))...).Err())
	checkWaking(t, opener(admin))
}

const countListeners = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`

func (d database) awaitListeners(t *testing.T, want int) {
	t.Helper()
	db := d.connect(t)
	require.Eventually(t, func() bool {
		var count int
		return db.QueryRow(countListeners).Scan(&count) == nil && count == want
	}, time.Minute, 20*time.Millisecond)
}

func TestPostgresWakesAWorkerAlsoAfterItsConnectionHasDied(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		checkWaking(t, d.open)
		d.exec(t, strings.Replace(countListeners, "count(*)", "pg_terminate_backend(pid, 60000)", 1))
		d.awaitListeners(t, 1)
	}, "PostgreSQL")
}

func TestASignalInATransactionGoesOutAtItsCommit(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		ctx, s := t.Context(), &signalCounter{wakingStore: d.open(t).(wakingStore)}
		web, db := newMailer(t, s, asWeb, ""), d.connect(t)
		heard := make(chan store.Signal, 1000)
		go func() { _ = s.Listen(ctx, "default", func(signal store.Signal) { heard <- signal }) }()
		d.awaitListeners(t, 1)

		committed, undone := must(db.Begin()), must(db.Begin())
		require.NoError(t, web.Put(ctx, "undone", must(trigger.At(time.Unix(1, 0))), letter{}, sqlstore.InTx(undone)))
		require.NoError(t, web.Put(ctx, "committed", atOnce(), letter{}, sqlstore.InTx(committed)))
		require.NoError(t, undone.Rollback())
		assert.Empty(t, heard)
		require.NoError(t, committed.Commit())
		assert.WithinDuration(t, must(s.Queued(ctx, "default", store.QueueQuery{Queue: "waiting:mail", Limit: 1}))[0].Due, (<-heard).Due, 0)

		began := time.Now()
		for i := range 100 {
			tx := must(db.Begin())
			require.NoError(t, web.Put(ctx, fmt.Sprint(i), atOnce(), letter{}, sqlstore.InTx(tx)))
			require.NoError(t, tx.Commit())
		}
		assert.LessOrEqual(t, float64(s.inTx.Load()), 13+10*time.Since(began).Seconds())
	}, "PostgreSQL")
}

func TestBehindAPoolerWorkIsFoundByPolling(t *testing.T) {
	t.Parallel()
	postgres := postgresServer.get(t)
	pooler := servers.For(t, func() (*servers.Server, error) { return servers.PgBouncer(postgres) })
	d := newPostgres(t, "")
	d.source = strings.Replace(d.source, postgres.Addr, pooler.Addr, 1)
	assert.ErrorContains(t, d.open(t).(store.Waker).Listen(t.Context(), "default", nil), "through a pooler")

	worker := newMailer(t, d.open(t), asWorker, "")
	require.NoError(t, newMailer(t, d.open(t), asWeb, "").Put(t.Context(), "key", atOnce(), letter{}))
	assert.Eventually(t, func() bool { return worker.runs.Load() == 1 }, time.Minute, 20*time.Millisecond)
}

func TestAListenerLeavesAShortPoolItsConnections(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		db := d.connect(t)
		s := must(d.store(ctx, db)).(store.Waker)
		db.SetMaxOpenConns(3)
		require.ErrorContains(t, s.Listen(ctx, "default", nil), "let it have 4")

		db.SetMaxOpenConns(4)
		ended := make(chan error)
		go func() { ended <- s.Listen(ctx, "default", nil) }()
		d.awaitListeners(t, 1)
		for range 4 {
			closing(t, must(db.Conn(ctx)))
		}
		require.ErrorContains(t, <-ended, "no connection to spare")

		// The *sql.DB knows nothing of this limit.
		pool := must(pgxpool.New(ctx, d.with("pool_max_conns=1").source))
		defer pool.Close()
		s = must(d.store(ctx, closing(t, stdlib.OpenDBFromPool(pool)))).(store.Waker)
		require.ErrorContains(t, s.Listen(ctx, "default", nil), "no connection to spare")
		require.NoError(t, pool.Ping(ctx))
		d.awaitListeners(t, 0)
	}, "PostgreSQL")
}
