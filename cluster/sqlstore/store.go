package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster"
)

// A dialect is what differs between the databases. The statements that they share are
// written once, from its parts.
type dialect interface {
	// use calls f, whose statements each commit by themselves. It may call f again if the
	// database undid a statement because of a rival's.
	use(ctx context.Context, f func(conn) error) error
	// has reports whether a table exists.
	has(ctx context.Context, c conn, table string) (bool, error)
	// create runs the statements of a schema, while other replicas may be doing the same.
	create(ctx context.Context, c conn, schema string) error
	// swap follows the rule of cluster.Swap, and gives the names that it wrote.
	swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]string, error)

	table(name string) query
	// now is the clock in Unix microseconds. It is the same throughout a statement.
	now() query
	// among is the condition that a column has one of the values, of which there may be none.
	among(column string, values []string) query
	// operand makes a query with a LIMIT fit to be part of a UNION.
	operand(query) query
	// decode gives the data that swap was given, from the text that it stored.
	decode(stored string) string
}

const tasksTable = "springtime_tasks"

type store struct{ dialect }

var errNoDB = errors.New("sqlstore: the *sql.DB is nil; pass an open one")

// open checks the format, and creates whichever of the first tables is missing.
func open(ctx context.Context, d dialect, first schema) (cluster.Store, error) {
	s := &store{d}
	err := s.use(ctx, func(c conn) error {
		// A newer format may have other tables, so it is refused before any is created.
		if exists, err := s.has(ctx, c, formatTable); err != nil {
			return err
		} else if exists {
			if err := s.checkFormat(ctx, c); err != nil {
				return err
			}
		}
		return s.ensure(ctx, c, first)
	})
	if err == nil {
		_, err = s.Poll(ctx, "", 0, nil) // A missing right or column shows now.
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *store) Poll(ctx context.Context, namespace string, limit int, skip []string) (p cluster.Poll, err error) {
	err = s.use(ctx, func(c conn) error {
		tasks, now := s.table(tasksTable), s.now()
		// The clock comes as a row whose version is the time, negated, and whose due is the next.
		rows, err := s.rows(ctx, c, q(`SELECT '', -?, ?, '' UNION ALL ?`, now,
			q(`(SELECT due FROM ? WHERE namespace = ? AND due > ? ORDER BY due LIMIT 1)`, tasks, namespace, now),
			s.operand(q(`SELECT name, version, due, data FROM ? WHERE namespace = ? AND due <= ? AND NOT ? ORDER BY due LIMIT ?`,
				tasks, namespace, now, s.among("name", skip), limit))))
		p = cluster.Poll{}
		for _, row := range rows {
			if row.Version < 0 && row.Name == "" && row.Data == "" {
				p.Now, p.Next = time.UnixMicro(-row.Version), row.Due
			} else {
				p.Rows = append(p.Rows, row)
			}
		}
		return err
	})
	slices.SortStableFunc(p.Rows, func(a, b cluster.Row) int { return a.Due.Compare(b.Due) })
	return p, err
}

func (s *store) Load(ctx context.Context, namespace string, names []string) (rows []cluster.Row, err error) {
	err = s.use(ctx, func(c conn) error {
		rows, err = s.rows(ctx, c, q(`SELECT name, version, due, data FROM ? WHERE namespace = ? AND ?`,
			s.table(tasksTable), namespace, s.among("name", names)))
		return err
	})
	return rows, err
}

func (s *store) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	written := make([]bool, len(swaps))
	if len(swaps) == 0 {
		return written, nil
	}
	// New rows are inserted in this order on every replica, which rules out deadlock.
	names, err := s.swap(ctx, namespace, slices.SortedFunc(slices.Values(swaps), byName))
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	for i, swap := range swaps {
		_, written[i] = slices.BinarySearch(names, swap.Name)
	}
	return written, nil
}

func (s *store) Delete(ctx context.Context, namespace, name string) error {
	return s.use(ctx, func(c conn) error {
		return c.exec(ctx, q(`DELETE FROM ? WHERE namespace = ? AND name = ?`, s.table(tasksTable), namespace, name))
	})
}

// rows reads name, version, due and data.
func (s *store) rows(ctx context.Context, c conn, statement query) (rows []cluster.Row, err error) {
	var row cluster.Row
	var due sql.NullInt64
	err = c.each(ctx, statement, func() {
		row.Due, row.Data = instant(due), s.decode(row.Data)
		rows = append(rows, row)
	}, &row.Name, &row.Version, &due, &row.Data)
	return rows, err
}

// upsert inserts rows of namespace, name, version, replaces, due and data by the rule of
// cluster.Swap, on PostgreSQL and SQLite. It gives the names that it wrote.
func upsert(ctx context.Context, c conn, table, rows query) (names []string, err error) {
	var name string
	err = c.each(ctx, q(`INSERT INTO ? AS t (namespace, name, version, replaces, due, data) ?
ON CONFLICT (namespace, name) DO UPDATE
SET version = excluded.version, replaces = excluded.replaces, due = excluded.due, data = excluded.data
WHERE t.version IN (excluded.replaces, excluded.version)
RETURNING name`, table, rows), func() { names = append(names, name) }, &name)
	return names, err
}

func byName(a, b cluster.Swap) int { return strings.Compare(a.Name, b.Name) }

// micros gives a time as it is stored: in Unix microseconds, or NULL for never.
func micros(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	n := t.UnixMicro()
	return &n
}

func instant(n sql.NullInt64) time.Time {
	if !n.Valid {
		return time.Time{}
	}
	return time.UnixMicro(n.Int64)
}
