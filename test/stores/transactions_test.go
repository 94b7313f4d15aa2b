package stores_test

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
)

func TestATransactionThatIsGivenUpSaysSo(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		switch d.driver {
		case "mysql":
			d = d.with("innodb_snapshot_isolation=ON")
		case "sqlite":
			d = d.with("_pragma=journal_mode(WAL)")
		default:
			d = d.with("default_transaction_isolation=serializable")
		}
		s, mail := d.open(t), dueInstance("a")
		d.exec(t, `CREATE TABLE orders (id integer)`)
		swap(t, s, mail)

		tx, wrapped := d.begin(t)
		require.NoError(t, tx.QueryRow(`SELECT count(*) FROM orders`).Scan(new(int)))
		require.Len(t, must(s.Claim(t.Context(), "default", store.ClaimRequest{Queue: "mail", Limit: 1, Version: 2})).Rows, 1)
		_, _, err := s.Get(t.Context(), "default", wrapped, []store.ID{mail.ID})
		require.ErrorIs(t, err, sqlstore.ErrTxConflict)
		if d.driver == "sqlite" {
			assert.ErrorContains(t, err, "_txlock=immediate")
			require.NoError(t, tx.Rollback())
		} else {
			assert.Error(t, tx.Commit(), "a caller who goes on is not told that all is well")
		}

		_, wrapped = d.begin(t)
		_, rows, err := s.Get(t.Context(), "default", wrapped, []store.ID{mail.ID})
		require.NoError(t, err, "the retry")
		assert.Equal(t, int64(2), rows[0].Version)
	}, "PostgreSQL", "pq", "MariaDB", "SQLite")
}

// Each transaction does what a user's Put does over a key that exists.
func TestTransactionsThatPutOneKeyTakeTurns(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		const callers, rounds = 4, 10
		s, db, mail := d.open(t), d.connect(t), dueInstance("a")
		swap(t, s, mail)
		put := func(tx store.Tx) error {
			if written, err := s.Put(t.Context(), "default", tx, []store.Swap{mail}); err != nil || written[0] {
				return errors.Join(errors.New("the insert was not refused"), err)
			}
			_, rows, err := s.Get(t.Context(), "default", tx, []store.ID{mail.ID})
			if err != nil {
				return err
			}
			next := mail
			next.Replaces, next.Version = rows[0].Version, rows[0].Version+1
			_, err = s.Put(t.Context(), "default", tx, []store.Swap{next})
			return err
		}
		var all sync.WaitGroup
		for range callers {
			all.Go(func() {
				for range rounds {
					tx := must(db.BeginTx(t.Context(), nil))
					assert.NoError(t, errors.Join(put(txOf(sqlstore.InTx(tx))), tx.Commit()))
				}
			})
		}
		all.Wait()
		assert.Equal(t, int64(1+callers*rounds), must(s.List(t.Context(), "default", store.ListQuery{Name: "mail", Limit: 1}))[0].Version)
	})
}

func TestATransactionThatLooksForAMissingKeyHoldsUpNoOther(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.open(t)
		tx := must(d.connect(t).BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
		_, rows, err := s.Get(t.Context(), "default", txOf(sqlstore.InTx(tx)), []store.ID{dueInstance("m").ID})
		require.NoError(t, err)
		assert.Empty(t, rows)

		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		for _, key := range []string{"a", "z"} {
			_, err := s.Put(ctx, "default", nil, []store.Swap{dueInstance(key)})
			require.NoError(t, err)
		}
		require.NoError(t, tx.Commit())
		assert.Len(t, must(s.List(ctx, "default", store.ListQuery{Name: "mail", Limit: 5})), 2)
	}, "PostgreSQL", "MariaDB", "MySQL")
}

func TestReadingTheClockInATransactionLocksNothing(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.open(t)
		_, tx := d.begin(t)
		now, _, err := s.Get(t.Context(), "default", tx, nil)
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), now, time.Minute)
		assert.Equal(t, []bool{true}, swap(t, s, dueInstance("a")))
	})
}
