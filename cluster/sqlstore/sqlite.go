package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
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
	s, err := open(ctx, sqlite{db, make(chan struct{}, 1)}, first("SQLiteSchema", SQLiteSchema()))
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
	err := s.inTurn(ctx, f)
	// The drivers share no error type, but all give SQLite's own words.
	if err != nil && (errors.Is(ctx.Err(), context.DeadlineExceeded) || strings.Contains(err.Error(), "is locked")) {
		return fmt.Errorf("SQLite's write lock or last connection is taken, perhaps by a task's transaction, and no lease is renewed meanwhile; "+
			"commit within a third of the lease, or give the store a file of its own: %w", err)
	}
	return err
}

func (s sqlite) inTurn(ctx context.Context, f func(conn) error) error {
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
	return f(c)
}

func (sqlite) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	err = c.scan(ctx, q(`SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = ?)`, table), &exists)
	return exists, err
}

func (sqlite) create(ctx context.Context, c conn, schema string) error { return c.exec(ctx, q(schema)) }

func (s sqlite) swap(ctx context.Context, namespace string, swaps []cluster.Swap) (names []string, err error) {
	type write struct {
		Name, Data        string
		Version, Replaces int64
		Due               *int64
	}
	writes := make([]write, len(swaps))
	for i, s := range swaps {
		writes[i] = write{s.Name, s.Data, s.Version, s.Replaces, micros(s.Due)}
	}
	rows := q(`SELECT ?, value ->> 'Name', value ->> 'Version', value ->> 'Replaces', value ->> 'Due', value ->> 'Data'
FROM json_each(?) WHERE true`, namespace, list(writes))
	err = s.use(ctx, func(c conn) error {
		names, err = upsert(ctx, c, s.table(tasksTable), rows)
		return err
	})
	return names, err
}

func (sqlite) table(name string) query { return q(name) }

func (sqlite) now() query { return q(`?`, time.Now().UnixMicro()) }

func (sqlite) among(column string, values []string) query {
	return q(`(? IN (SELECT value FROM json_each(?)))`, q(column), list(values))
}

func (sqlite) operand(limited query) query { return q(`SELECT * FROM (?)`, limited) }

func (sqlite) decode(stored string) string { return stored }

// list is how SQLite takes many values in one parameter.
func list[T any](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...)) // They are only numbers and strings.
	return string(text)
}
