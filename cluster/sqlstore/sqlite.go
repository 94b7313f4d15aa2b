package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster"
)

// SQLite gives a store in db, for restarts and for several processes on one host,
// whose clock it uses. Any driver with SQLite 3.38 or later will do. Connections
// that have no busy timeout are given one. Write-ahead logging is faster, and yours
// to turn on.
//
// A file has one writer at a time, and no lease is renewed during another's transaction.
// If tasks make long ones, give the store a file of its own.
func SQLite(ctx context.Context, db *sql.DB) (cluster.Store, error) {
	if db == nil {
		return nil, errNoDB
	}
	s, err := open(ctx, sqlite{db, make(chan struct{}, 1)}, firstSchema("SQLiteSchema", SQLiteSchema()), batchSchema("SQLiteBatchSchema", SQLiteBatchSchema()))
	if err != nil {
		return nil, fmt.Errorf("sqlstore: SQLite: %w", err)
	}
	return s, nil
}

type sqlite struct {
	db *sql.DB
	// turn keeps our own calls apart: SQLite would have them sleep and try again.
	turn chan struct{}
}

func (s sqlite) use(ctx context.Context, f func(conn) error) error {
	return explainWait(ctx, s.inTurn(ctx, func(one *sql.Conn) error { return f(conn{to: one}) }))
}

// transact waits for the write lock only if f begins by writing.
func (s sqlite) transact(ctx context.Context, f func(conn) error) error {
	return explainWait(ctx, s.inTurn(ctx, func(one *sql.Conn) error {
		return inTransaction(ctx, one, sql.LevelDefault, func(tx *sql.Tx) error { return f(conn{to: tx}) })
	}))
}

func explainWait(ctx context.Context, err error) error {
	// The drivers share no error type, but all give SQLite's own words.
	if err != nil && (errors.Is(ctx.Err(), context.DeadlineExceeded) || strings.Contains(err.Error(), "is locked")) {
		return fmt.Errorf("SQLite's write lock or last connection is taken, perhaps by a task's transaction, and no lease is renewed meanwhile; "+
			"commit within a third of the lease, or give the store a file of its own: %w", err)
	}
	return err
}

func (s sqlite) inTurn(ctx context.Context, f func(*sql.Conn) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	one, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer one.Close()
	c, timeout := conn{to: one}, 0
	if err = c.scan(ctx, q(`PRAGMA busy_timeout`), &timeout); err == nil && timeout == 0 {
		err = c.exec(ctx, q(`PRAGMA busy_timeout = 5000`))
	}
	if err != nil {
		return err
	}
	return f(one)
}

func (sqlite) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	err = c.scan(ctx, q(`SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = ?)`, table), &exists)
	return exists, err
}

func (sqlite) create(ctx context.Context, c conn, schema string) error { return c.exec(ctx, q(schema)) }

func (s sqlite) swap(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) (names []string, err error) {
	within := s.use
	if len(extras(swaps)) > 0 {
		within = s.transact
	}
	err = within(ctx, func(c conn) error {
		if names, err = c.texts(ctx, swapping(s.insert(namespace, tasks(swaps)))); err != nil {
			return err
		}
		for _, in := range extras(named(swaps, names)) {
			if err := c.exec(ctx, s.insert(namespace, in)); err != nil {
				return err
			}
		}
		return nil
	})
	return names, err
}

func (s sqlite) insert(namespace string, in insertion) query {
	columns := join(", ", in.columns, func(column string) query {
		return q(fmt.Sprintf(`value ->> %d AS %s`, slices.Index(in.columns, column), column))
	})
	return in.statement(s.table(in.table), namespace, q(`(SELECT ? FROM json_each(?))`, columns, list(in.rows)), q(`true`))
}

func (s sqlite) deleteFirst(ctx context.Context, rows selection, limit int) (n int64, err error) {
	err = s.use(ctx, func(c conn) error {
		n, err = c.count(ctx, q(`DELETE FROM ? WHERE rowid IN (?)`, s.table(rows.table), s.first("rowid", rows, limit)))
		return err
	})
	return n, err
}

func (sqlite) table(name string) query { return q(name) }

func (sqlite) now() query { return q(`?`, time.Now().UnixMicro()) }

func (sqlite) among(column string, values []string) query {
	return q(`(? IN (SELECT value FROM json_each(?)))`, q(column), list(values))
}

func (s sqlite) first(columns string, rows selection, limit int, filters ...query) query {
	return q(`SELECT * FROM (SELECT ? FROM ? WHERE ? AND ? ORDER BY ? LIMIT ?)`, q(columns), s.table(rows.table), rows.where, all(filters...), q(rows.order), limit)
}

func (sqlite) decode(stored string) string { return stored }

// list is how SQLite takes many values in one parameter.
func list[T any](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...)) // They are only numbers and strings.
	return string(text)
}
