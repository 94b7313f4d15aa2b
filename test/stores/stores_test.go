package stores_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/internal/memstore"
)

// checkContract starts replicas together on an empty database, and tests the store.
func checkContract(t *testing.T, d database) {
	var replicas sync.WaitGroup
	for range 8 {
		replicas.Go(func() {
			db := d.connect(t)
			defer db.Close()
			if store, err := d.store(t.Context(), db); assert.NoError(t, err, "replicas that start together") {
				assert.NoError(t, store.(cluster.BatchStore).PrepareBatches(t.Context()))
			}
		})
	}
	replicas.Wait()
	storetest.Run(t, d.open)
}

// checkWithoutBatches tests a store whose user has only the rights that tasks need.
func checkWithoutBatches(t *testing.T, store cluster.Store, fix string) {
	batches := store.(cluster.BatchStore)
	assert.ErrorContains(t, batches.PrepareBatches(t.Context()), fix)
	assert.Equal(t, []bool{true}, swap(t, store, write("a", 0, 1, "x")))
	assert.Len(t, must(batches.LoadAnnexed(t.Context(), "default", []string{"a"})), 1)
	assert.NoError(t, store.Delete(t.Context(), "default", "a"))
}

func TestTheMemoryStoreKeepsTheContract(t *testing.T) {
	store := memstore.New(time.Now)
	storetest.Run(t, func(*testing.T) cluster.Store { return store })
}

func TestContract(t *testing.T) { onEach(t, checkContract) }

func TestReplicas(t *testing.T) {
	onEach(t, func(t *testing.T, d database) { checkReplicas(t, func() cluster.Store { return d.open(t) }) })
}

func TestANewerFormatIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.open(t)
		d.exec(t, `INSERT INTO springtime_format VALUES (2)`, `DROP TABLE springtime_tasks`)
		_, err := d.try(t)
		assert.ErrorContains(t, err, "format 2, and this release reads up to 1")
		_, err = d.connect(t).Exec(`SELECT * FROM springtime_tasks`)
		assert.Error(t, err, "nothing is created in a format that is not ours")
	})
}

func TestADroppedTableIsCreatedAtOpening(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.open(t)
		d.exec(t, `DROP TABLE springtime_tasks`)
		assert.Equal(t, []bool{true}, swap(t, d.open(t), write("a", 0, 1, "kept")))
		d.exec(t, `DROP TABLE springtime_format`)
		assert.Len(t, load(t, d.open(t), "a"), 1)
	})
}

func TestAStoreSeesTheTablesThatAnotherCreates(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		reader, deleter, writer := d.open(t).(cluster.BatchStore), d.open(t), d.open(t).(cluster.BatchStore)
		annex := func() string { return must(reader.LoadAnnexed(t.Context(), "default", []string{"a"}))[0].Annex }
		swap(t, writer, write("a", 0, 1, "x"))
		assert.Empty(t, annex())
		_, err := d.connect(t).Exec(`SELECT * FROM springtime_annexes`)
		assert.Error(t, err, "no table is made before it is needed")

		require.NoError(t, writer.PrepareBatches(t.Context()))
		must(writer.SwapAnnexed(t.Context(), "default", []cluster.AnnexedSwap{{Swap: write("a", 1, 2, "x"), Annex: new("more")}}))
		assert.Equal(t, "more", annex())
		require.NoError(t, deleter.Delete(t.Context(), "default", "a"))
		swap(t, writer, write("a", 0, 1, "x"))
		assert.Empty(t, annex())
	})
}

func TestALockedRowHoldsUpOnlyItself(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		store := d.open(t)
		swap(t, store, write("a", 0, 1, "x"), write("b", 0, 1, "x"), write("c", 0, 1, "x"))
		tx := must(d.connect(t).BeginTx(t.Context(), nil))
		must(tx.Exec(`UPDATE springtime_tasks SET data = 'mine' WHERE namespace = 'default' AND name = 'b'`))

		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		written, err := store.Swap(ctx, "default", []cluster.Swap{write("a", 1, 2, "y"), write("b", 1, 2, "y"), write("c", 1, 2, "y"), write("bb", 0, 2, "y")})
		require.NoError(t, err)
		assert.Equal(t, []bool{true, false, true, true}, written)
		assert.Equal(t, []cluster.Row{{Name: "b", Version: 1, Data: "x"}}, load(t, store, "b"))

		require.NoError(t, tx.Rollback())
		assert.Equal(t, []bool{true}, swap(t, store, write("b", 1, 2, "y")))
	}, "PostgreSQL", "pq", "MariaDB", "MySQL")
}

func TestSQLiteNamesWhoHoldsItUp(t *testing.T) {
	t.Parallel()
	d := newSQLite(t).with("_pragma=busy_timeout(20)")
	db := d.connect(t)
	store := must(d.store(t.Context(), db))
	tx := must(db.BeginTx(t.Context(), nil))
	must(tx.Exec(`CREATE TABLE orders (id integer)`))
	const fix = "give the store a file of its own"

	_, err := store.Swap(t.Context(), "default", []cluster.Swap{write("a", 0, 1, "x")})
	assert.ErrorContains(t, err, fix, "the write lock")

	db.SetMaxIdleConns(0)
	db.SetMaxOpenConns(1)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = store.Poll(ctx, "default", 1, nil)
	assert.ErrorContains(t, err, fix, "the only connection")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
