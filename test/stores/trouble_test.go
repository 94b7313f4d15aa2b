package stores_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
	"github.com/springtime/springtime/trigger"
)

// withReadOnly runs a test on each store that can be made to read but refuse writes.
func withReadOnly(t *testing.T, test func(t *testing.T, store cluster.Store, readOnly func(bool))) {
	t.Parallel()
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		d := newPostgres(t, "")
		db, admin := d.connect(t), d.with("default_transaction_read_only=off")
		db.SetMaxOpenConns(6)
		db.SetMaxIdleConns(6)
		test(t, must(d.store(t.Context(), db)), func(on bool) {
			admin.exec(t, fmt.Sprintf(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET default_transaction_read_only = %t', current_database()); END $$`, on),
				`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
		})
	})
	t.Run("Redis", func(t *testing.T) {
		t.Parallel()
		client := newRedis(t)
		test(t, opener(client)(t), func(on bool) {
			require.NoError(t, client.ConfigSet(t.Context(), "min-replicas-to-write", map[bool]string{false: "0", true: "1"}[on]).Err())
		})
	})
}

// assertEachSucceededOnce waits for one-time tasks to end.
func (f *fleet) assertEachSucceededOnce(tasks []scheduling.Controller) {
	for _, task := range tasks {
		f.await("the end of a task", func() bool { return task.Status().State == scheduling.StateFinished })
		var history []scheduling.Record
		f.await("its history", func() bool {
			var err error
			history, err = task.History(f.Context()) // A stall may outlast the call.
			return err == nil
		})
		require.Len(f, history, 1, f.everythingTold())
		require.Equal(f, scheduling.OutcomeSucceeded, history[0].Outcome, "%+v\n%s", history[0], f.everythingTold())
	}
	assert.Equal(f, len(tasks), f.started(""))
}

func TestRunsThatFinishInAReadOnlyWindowAreNotRepeated(t *testing.T) {
	withReadOnly(t, func(t *testing.T, store cluster.Store, readOnly func(bool)) {
		f := newFleet(t, store, 3, cluster.WithLease(briefLease))
		held, release := f.hold()
		var tasks []scheduling.Controller
		for i := range 20 {
			tasks = append(tasks, f.add(fmt.Sprint(i), atOnce(), scheduling.Policy{}, held))
		}
		f.await("every run's start", func() bool { return f.started("") >= len(tasks) })
		readOnly(true)
		release()
		f.awaitTold("the store cannot be used")
		time.Sleep(2 * briefLease)
		readOnly(false)
		f.assertEachSucceededOnce(tasks)
	})
}

func TestWhatFallsDueInAReadOnlyWindowIsNotTakenForCrashed(t *testing.T) {
	withReadOnly(t, func(t *testing.T, store cluster.Store, readOnly func(bool)) {
		const workers = 4
		f := newFleet(t, store, 4, cluster.WithLease(briefLease), cluster.WithPoolSize(workers))
		// The tasks wait for a worker until the window has begun, however long it takes to store them.
		release := f.occupy(workers)
		var tasks, declared []scheduling.Controller
		for i := range 200 {
			all := f.addToEach(fmt.Sprint(i), atOnce(), scheduling.Policy{OnCrash: scheduling.CrashSkip}, nil)
			tasks, declared = append(tasks, all[0]), append(declared, all...)
		}
		// Replicas that still declared their tasks after the window could starve a run of this brief lease.
		for _, task := range declared {
			f.await("a task to be stored", func() bool { return task.Status().State != scheduling.StateNew })
		}
		readOnly(true)
		release()
		f.awaitTold("the store cannot be used")
		time.Sleep(2 * briefLease)
		require.Zero(t, f.started(""))
		readOnly(false)
		f.assertEachSucceededOnce(tasks)
	})
}

func TestATaskThatARestoreLostIsDeclaredAgain(t *testing.T) {
	t.Parallel()
	server := servers.For(t, func() (*servers.Server, error) { return servers.RedisWith("--appendonly", "no") })
	client := closing(t, redis.NewClient(&redis.Options{Addr: server.Addr}))
	// A second replica that had not yet read the row would store it as new, with nothing to report.
	f := newFleet(t, opener(client)(t), 1, cluster.WithLease(briefLease))
	f.add("old", often(), scheduling.Policy{}, nil)
	f.awaitRuns("old", 1)
	require.NoError(t, client.Save(t.Context()).Err())
	// It must be at rest: a write that outlives the restart puts the row back as it was, and nothing is lost.
	lost := f.add("new", must(trigger.FixedDelay(3*time.Second)), scheduling.Policy{}, nil)
	f.await("its first result", func() bool { return lost.Status().Runs > 0 })

	server.Stop()
	require.NoError(t, server.Start())
	f.awaitRuns("new", 1)
	f.awaitRuns("old", 3)
	f.awaitTold(`task "new": its stored row was gone`)
}

// A countingStore counts the rows that claims and reads of a queue carry.
type countingStore struct {
	cluster.Store
	carried atomic.Int64
}

func (s *countingStore) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	claimed, err := s.Store.Claim(ctx, namespace, request)
	s.carried.Add(int64(len(claimed.Rows)))
	return claimed, err
}

func (s *countingStore) Queued(ctx context.Context, namespace string, query store.QueueQuery) ([]store.Row, error) {
	rows, err := s.Store.Queued(ctx, namespace, query)
	s.carried.Add(int64(len(rows)))
	return rows, err
}

func TestDueRowsOfOtherTasksCostTheLiveOnesNothing(t *testing.T) {
	t.Parallel()
	d := newPostgres(t, "")
	counting := &countingStore{Store: d.open(t)}
	d.exec(t, `INSERT INTO springtime_schedules (namespace, name, instance_key, version, queue, due, group_key, failed, state, data)
SELECT 'default', 'removed-' || i, '', i, 'tasks:gone', i, '', false, '{}', '' FROM generate_series(1, 160000) AS i`)
	f := newFleet(t, counting, 1)
	f.add("live", often(), scheduling.Policy{}, nil)
	f.awaitRuns("live", 50)
	assert.Less(t, counting.carried.Load(), int64(5000))
}

func TestOnlyTheTaskWhoseRowIsLockedWaits(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		f := newFleet(t, d.open(t), 2)
		for _, name := range []string{"free", "locked", "other"} {
			f.add(name, often(), scheduling.Policy{}, nil)
			f.awaitRuns(name, 1)
		}
		tx := must(d.connect(t).BeginTx(t.Context(), nil))
		must(tx.Exec(`UPDATE springtime_schedules SET data = 'mine' WHERE namespace = 'default' AND name = 'locked' AND instance_key = ''`))
		f.awaitTold(`task "locked": its row is locked`)
		before := f.started("locked")
		f.awaitRuns("free", 20)
		f.awaitRuns("other", 20)
		assert.Equal(t, before, f.started("locked"))
		assert.NotRegexp(t, `"free"|"other"|cannot be used`, f.everythingTold())

		require.NoError(t, tx.Rollback())
		f.awaitRuns("locked", 3)
	}, "PostgreSQL", "MariaDB", "MySQL")
}

func TestARunThatKeepsSQLiteLockedIsToldWhatToDo(t *testing.T) {
	t.Parallel()
	d := newSQLite(t).with("_pragma=busy_timeout(5000)")
	d.exec(t, `CREATE TABLE orders (id integer)`)
	db := d.connect(t)
	f := newFleet(t, must(d.store(t.Context(), db)), 1, cluster.WithLease(briefLease))
	f.add("import", atOnce(), scheduling.Policy{}, func(ctx context.Context) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`INSERT INTO orders VALUES (1)`)
		<-ctx.Done()
		return errors.Join(err, ctx.Err())
	})
	f.awaitTold("SQLite")
	assert.Regexp(t, `give the store a file (or pool )?of its own`, f.everythingTold())
}

func TestATaskThatWaitsForAWorkerIsReported(t *testing.T) {
	t.Parallel()
	f := newFleet(t, newSQLite(t).open(t), 1, cluster.WithPoolSize(1))
	held, _ := f.hold()
	f.add("slow", atOnce(), scheduling.Policy{}, held)
	f.awaitRuns("slow", 1)
	f.add("kept", often(), scheduling.Policy{}, nil)
	f.awaitTold("task=kept blocker=slow")
}
