package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster"
)

// SQLite gives a store in db, for restarts and for several processes on one host,
// whose clock it uses. Any driver with SQLite 3.38 or later will do. Connections
// that have no busy timeout are given one. Write-ahead logging is faster, and yours
// to turn on.
func SQLite(ctx context.Context, db *sql.DB) (cluster.Store, error) {
	if db == nil {
		return nil, errNoDB
	}
	s := sqlite{db, make(chan struct{}, 1)}
	err := s.use(ctx, func(conn *sql.Conn) error {
		var stored int
		if conn.QueryRowContext(ctx, readFormat).Scan(&stored) == nil && stored > 0 {
			return checkFormat(stored)
		}
		// Each statement may be repeated, and the format comes last.
		_, err := conn.ExecContext(ctx, SQLiteSchema())
		return err
	})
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

func (s sqlite) use(ctx context.Context, f func(*sql.Conn) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var timeout int
	if err = conn.QueryRowContext(ctx, `PRAGMA busy_timeout`).Scan(&timeout); err == nil && timeout == 0 {
		_, err = conn.ExecContext(ctx, `PRAGMA busy_timeout = 5000`)
	}
	if err != nil {
		return err
	}
	return f(conn)
}

// list is how SQLite takes many values in one parameter.
func list[T any](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...)) // they are only numbers and strings
	return string(text)
}

func (s sqlite) Poll(ctx context.Context, namespace string, limit int, skip []string) (p cluster.Poll, err error) {
	err = s.use(ctx, func(conn *sql.Conn) error {
		p.Now = time.UnixMicro(time.Now().UnixMicro())
		p.Rows, err = scanRows(conn.QueryContext(ctx, `
SELECT name, version, due, data FROM springtime_tasks
WHERE namespace = ? AND due <= ? AND name NOT IN (SELECT value FROM json_each(?))
ORDER BY due LIMIT ?`, namespace, p.Now.UnixMicro(), list(skip), limit))
		if err != nil || len(p.Rows) == limit {
			return err
		}
		var next sql.NullInt64
		err = conn.QueryRowContext(ctx, `SELECT min(due) FROM springtime_tasks WHERE namespace = ? AND due > ?`, namespace, p.Now.UnixMicro()).Scan(&next)
		p.Next = instant(next)
		return err
	})
	return p, err
}

func (s sqlite) Load(ctx context.Context, namespace string, names []string) (rows []cluster.Row, err error) {
	err = s.use(ctx, func(conn *sql.Conn) error {
		rows, err = scanRows(conn.QueryContext(ctx, `
SELECT name, version, due, data FROM springtime_tasks
WHERE namespace = ? AND name IN (SELECT value FROM json_each(?))`, namespace, list(names)))
		return err
	})
	return rows, err
}

func (s sqlite) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) (answers []bool, err error) {
	type write struct {
		Name, Data        string
		Version, Replaces int64
		Due               *int64
	}
	writes := make([]write, len(swaps))
	for i, s := range swaps {
		writes[i] = write{s.Name, s.Data, s.Version, s.Replaces, micros(s.Due)}
	}
	err = s.use(ctx, func(conn *sql.Conn) error {
		result, err := conn.QueryContext(ctx, `
INSERT INTO springtime_tasks AS t (namespace, name, version, replaces, due, data)
SELECT ?, value ->> 'Name', value ->> 'Version', value ->> 'Replaces', value ->> 'Due', value ->> 'Data'
FROM json_each(?) WHERE true`+upsert, namespace, list(writes))
		if err == nil {
			answers, err = written(swaps, result)
		}
		return err
	})
	return answers, err
}

func (s sqlite) Delete(ctx context.Context, namespace, name string) error {
	return s.use(ctx, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, `DELETE FROM springtime_tasks WHERE namespace = ? AND name = ?`, namespace, name)
		return err
	})
}
