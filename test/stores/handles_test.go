package stores_test

import (
	"context"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gormmysql "gorm.io/driver/mysql"
	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/test/stores/internal/sqlc/pgxorders"
	"github.com/springtime/springtime/test/stores/internal/sqlc/sqlorders"
)

func transaction(handle any, commit, rollback func() error) storetest.Transaction {
	return storetest.Transaction{Tx: txOf(sqlstore.InTx(handle)), Commit: commit, Rollback: rollback}
}

func openGORM(t *testing.T, d database, prepares bool) *gorm.DB {
	dialector := gormpostgres.New(gormpostgres.Config{Conn: d.connect(t)})
	if d.driver == "mysql" {
		dialector = gormmysql.New(gormmysql.Config{Conn: d.connect(t)})
	}
	return must(gorm.Open(dialector, &gorm.Config{PrepareStmt: prepares}))
}

func TestTransactionsOfGORM(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		for _, prepares := range []bool{false, true} {
			db := openGORM(t, d, prepares)
			checkTransactions(t, d, func(*testing.T) storetest.Transaction {
				tx := db.Begin()
				return transaction(tx, func() error { return tx.Commit().Error }, func() error { return tx.Rollback().Error })
			})
		}
	}, "PostgreSQL", "MariaDB")
}

func TestASavepointOfGORMUndoesAPut(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		s := d.open(t)
		put := func(tx *gorm.DB, name string) error {
			_, err := s.Put(t.Context(), "default", txOf(sqlstore.InTx(tx)), []store.Swap{write(name, 0, 1, "x")})
			return err
		}
		require.NoError(t, openGORM(t, d, false).Transaction(func(tx *gorm.DB) error {
			assert.ErrorIs(t, tx.Transaction(func(inner *gorm.DB) error {
				require.NoError(t, put(inner, "undone"))
				return assert.AnError
			}), assert.AnError)
			return put(tx.Session(&gorm.Session{PrepareStmt: true}).WithContext(t.Context()), "kept")
		}))
		assert.Empty(t, load(t, s, "undone"))
		assert.Len(t, load(t, s, "kept"), 1)
	}, "PostgreSQL", "MariaDB")
}

func TestTransactionsOfSqlx(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		db := sqlx.NewDb(d.connect(t), d.driver)
		checkTransactions(t, d, func(*testing.T) storetest.Transaction {
			tx := db.MustBegin()
			return transaction(tx, tx.Commit, tx.Rollback)
		})
	}, "PostgreSQL", "pq", "MariaDB", "SQLite")
}

func TestTransactionsOfAPgxPool(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		ctx := context.Background()
		pool := must(pgxpool.New(ctx, d.source))
		defer pool.Close()
		checkTransactions(t, d, func(*testing.T) storetest.Transaction {
			tx := must(pool.Begin(ctx))
			return transaction(tx, func() error { return tx.Commit(ctx) }, func() error { return tx.Rollback(ctx) })
		})
	}, "PostgreSQL")
}

// orders are the queries that sqlc has generated, for either driver.
type orders interface {
	CreateTable(context.Context) error
	Add(context.Context) error
	Count(context.Context) (int64, error)
}

// checkSqlc has begin give the queries of a new transaction, and that transaction.
func checkSqlc(t *testing.T, d database, queries orders, begin func() (orders, storetest.Transaction)) {
	ctx, s := t.Context(), d.open(t)
	require.NoError(t, queries.CreateTable(ctx))
	for want := range 2 {
		within, tx := begin()
		require.NoError(t, within.Add(ctx))
		_, err := s.Put(ctx, "default", tx.Tx, []store.Swap{write("a", 0, 1, "x")})
		require.NoError(t, err)
		require.NoError(t, []func() error{tx.Rollback, tx.Commit}[want]())
		assert.EqualValues(t, want, must(queries.Count(ctx)))
		assert.Len(t, load(t, s, "a"), want)
	}
}

func TestTransactionsOfSqlc(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		db := d.connect(t)
		queries := sqlorders.New(db)
		checkSqlc(t, d, queries, func() (orders, storetest.Transaction) {
			tx := must(db.BeginTx(t.Context(), nil))
			return queries.WithTx(tx), transaction(tx, tx.Commit, tx.Rollback)
		})
	}, "PostgreSQL", "pq", "MariaDB", "SQLite")
}

func TestTransactionsOfSqlcOverPgx(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		ctx := t.Context()
		conn := must(pgx.Connect(ctx, d.source))
		defer conn.Close(ctx)
		queries := pgxorders.New(conn)
		checkSqlc(t, d, queries, func() (orders, storetest.Transaction) {
			tx := must(conn.Begin(ctx))
			return queries.WithTx(tx), transaction(tx, func() error { return tx.Commit(ctx) }, func() error { return tx.Rollback(ctx) })
		})
	}, "PostgreSQL")
}

func TestAHandleThatIsNoTransactionIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		ctx, s, db := t.Context(), d.open(t), d.connect(t)
		pool := must(pgxpool.New(ctx, d.source))
		defer pool.Close()
		conn := must(pool.Acquire(ctx))
		defer conn.Release()
		refuses := func(want string, handles ...any) {
			for _, handle := range handles {
				_, err := s.Put(ctx, "default", txOf(sqlstore.InTx(handle)), []store.Swap{write("a", 0, 1, "x")})
				assert.ErrorContains(t, err, want, "%T", handle)
			}
		}
		refuses("is no transaction", db, closing(t, must(db.Conn(ctx))), sqlx.NewDb(db, d.driver), sqlorders.New(db), pgxorders.New(pool),
			openGORM(t, d, false), openGORM(t, d, true), pool, conn, conn.Conn(), "tx", struct{}{})
		refuses("the transaction is nil", nil, (*sql.Tx)(nil), (*sqlx.Tx)(nil), &sqlx.Tx{}, (*gorm.DB)(nil), (*pgxpool.Tx)(nil))
		assert.Empty(t, load(t, s, "a"))
	}, "PostgreSQL")
}

// The client is generated here, so that thousands of generated lines and ent's own requirements stay out of this module.
// It runs alone, since its builds take both cores from the tests that depend on a brief lease.
func TestTransactionsOfEnt(t *testing.T) {
	d := newPostgres(t, "")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/ent")))
	goCommand := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "GOFLAGS=-mod=mod -trimpath")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	goCommand("mod", "edit", "-replace", "github.com/springtime/springtime="+must(filepath.Abs("../..")))

	goCommand("run", "entgo.io/ent/cmd/ent", "generate", "./ent/schema")
	assert.Contains(t, goCommand("run", ".", d.source), "generate the client with --feature sql/execquery")

	goCommand("run", "entgo.io/ent/cmd/ent", "generate", "--feature", "sql/execquery", "./ent/schema")
	output := goCommand("run", ".", d.source)
	assert.Contains(t, output, "rolled back: <nil>\ncommitted: <nil>\n")
	assert.Contains(t, output, "this *ent.Client is no transaction")
	rows := must(d.open(t).List(t.Context(), "default", store.ListQuery{Name: "expire", From: "\x01", Limit: 5}))
	require.Len(t, rows, 1)
	assert.Equal(t, "committed", rows[0].Key)
}
