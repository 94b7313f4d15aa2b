package stores_test

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
)

// checkContract starts replicas together on an empty database, and tests the store.
func checkContract(t *testing.T, d database) {
	var replicas sync.WaitGroup
	for range 8 {
		replicas.Go(func() {
			db := d.connect(t)
			defer db.Close()
			_, err := d.store(t.Context(), db)
			assert.NoError(t, err, "replicas that start together")
		})
	}
	replicas.Wait()
	storetest.Run(t, d.open)
	checkTransactions(t, d, func(t *testing.T) storetest.Transaction {
		tx, wrapped := d.begin(t)
		return storetest.Transaction{Tx: wrapped, Commit: tx.Commit, Rollback: tx.Rollback}
	})
}

func checkTransactions(t *testing.T, d database, begin func(*testing.T) storetest.Transaction) {
	storetest.RunTransactions(t, d.open, begin)
	if d.driver != "sqlite" {
		storetest.RunRowLocks(t, d.open, begin)
	}
}

func TestContract(t *testing.T) { onEach(t, checkContract) }

func TestReplicas(t *testing.T) {
	onEach(t, func(t *testing.T, d database) { checkReplicas(t, func() cluster.Store { return d.open(t) }) })
}

func TestANewerFormatIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.open(t)
		d.exec(t, `INSERT INTO springtime_format VALUES (3)`, `DROP TABLE springtime_schedules`)
		_, err := d.try(t)
		assert.ErrorContains(t, err, "format 3, and this release reads up to 2")
		_, err = d.connect(t).Exec(`SELECT * FROM springtime_schedules`)
		assert.Error(t, err, "nothing is created in a format that is not ours")
	})
}

func TestADroppedTableIsCreatedAtOpening(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.open(t)
		d.exec(t, `DROP TABLE springtime_schedules`)
		assert.Equal(t, []bool{true}, swap(t, d.open(t), write("a", 0, 1, "kept")))
		d.exec(t, `DROP TABLE springtime_format`)
		assert.Len(t, load(t, d.open(t), "a"), 1)
	})
}

func TestALockedRowHoldsUpOnlyItself(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.open(t)
		swap(t, s, write("a", 0, 1, "x"), write("b", 0, 1, "x"), write("c", 0, 1, "x"))
		tx := must(d.connect(t).BeginTx(t.Context(), nil))
		must(tx.Exec(`UPDATE springtime_schedules SET data = 'mine' WHERE namespace = 'default' AND name = 'b' AND instance_key = ''`))

		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		written, err := s.Swap(ctx, "default", []store.Swap{write("a", 1, 2, "y"), write("b", 1, 2, "y"), write("c", 1, 2, "y"), write("bb", 0, 2, "y")})
		require.NoError(t, err)
		assert.Equal(t, []bool{true, false, true, true}, written)
		assert.Equal(t, []store.Row{write("b", 0, 1, "x").Row}, load(t, s, "b"))

		require.NoError(t, tx.Rollback())
		assert.Equal(t, []bool{true}, swap(t, s, write("b", 1, 2, "y")))
	}, "PostgreSQL", "pq", "MariaDB", "MySQL")
}

// A planner is tempted to read a whole table when nearly all of it is wanted.
func TestALockedRowDoesNotHoldUpAllTheRest(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.open(t)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		for _, size := range []int{2, 30, 500} {
			swaps := make([]store.Swap, size)
			for i := range swaps {
				swaps[i] = dueInstance(fmt.Sprint(i))
				swaps[i].Name = fmt.Sprint("method", i%7)
			}
			swap(t, s, swaps...)
			tx, wrapped := d.begin(t)
			require.True(t, must(s.Put(ctx, "default", wrapped, []store.Swap{dueInstance("uncommitted")}))[0])

			claimed, err := s.Claim(ctx, "default", store.ClaimRequest{Queue: "mail", Limit: size, Version: 2})
			require.NoError(t, err)
			assert.Len(t, claimed.Rows, size)
			for i := range swaps {
				swaps[i].Replaces, swaps[i].Remove = 2, true
			}
			written, err := s.Swap(ctx, "default", swaps)
			require.NoError(t, err)
			assert.NotContains(t, written, false)
			require.NoError(t, tx.Rollback())
		}
	}, "PostgreSQL", "MariaDB", "MySQL")
}

// SQLite's own busy handler looks at the lock ten times a second, and so seldom finds one of the gaps.
func TestSQLiteWritesBetweenTransactionsThatLeaveNoPause(t *testing.T) {
	t.Parallel()
	d := newSQLite(t).with("_txlock=immediate&_pragma=busy_timeout(20000)&_pragma=journal_mode(WAL)&_pragma=synchronous(off)")
	d.exec(t, `CREATE TABLE orders (id integer)`)
	db := d.connect(t)
	db.SetMaxOpenConns(1)
	s, application := must(d.store(t.Context(), db)), d.connect(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var busy sync.WaitGroup
	defer busy.Wait()
	defer cancel()
	var commits atomic.Int64
	busy.Go(func() {
		for ctx.Err() == nil {
			tx := must(application.Begin())
			must(tx.Exec(`INSERT INTO orders VALUES (1)`))
			time.Sleep(5 * time.Millisecond)
			assert.NoError(t, tx.Commit())
			commits.Add(1)
		}
	})

	for version := range int64(3) {
		for before := commits.Load(); commits.Load() == before && ctx.Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		_, err := s.Swap(ctx, "default", []store.Swap{write("swapped", version, version+1, "x")})
		require.NoError(t, err)
		_, err = s.Put(ctx, "default", nil, []store.Swap{write("put", version, version+1, "x")})
		require.NoError(t, err)
	}
	assert.Equal(t, 20000, busyTimeoutOf(t, db))
}

func busyTimeoutOf(t *testing.T, db *sql.DB) (milliseconds int) {
	require.NoError(t, db.QueryRowContext(t.Context(), `PRAGMA busy_timeout`).Scan(&milliseconds))
	return milliseconds
}

func TestSQLiteNamesWhoHoldsItUp(t *testing.T) {
	t.Parallel()
	d := newSQLite(t).with("_pragma=busy_timeout(20)")
	db := d.connect(t)
	s := must(d.store(t.Context(), db))
	tx := must(db.BeginTx(t.Context(), nil))
	must(tx.Exec(`CREATE TABLE orders (id integer)`))
	const fix = "give the store a file of its own"

	_, err := s.Swap(t.Context(), "default", []store.Swap{write("a", 0, 1, "x")})
	assert.ErrorContains(t, err, fix, "the write lock")
	assert.Equal(t, 20, busyTimeoutOf(t, db))

	db.SetMaxIdleConns(0)
	db.SetMaxOpenConns(1)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, _, err = s.Peek(ctx, "default", nil)
	assert.ErrorContains(t, err, fix, "the only connection")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
