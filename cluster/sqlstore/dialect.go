package sqlstore

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster"
)

// A dialect is what differs between the databases. The statements that they share are
// written once, from its parts.
type dialect interface {
	// use calls f, whose statements may each commit by themselves, and transact calls it in one
	// transaction. Either calls f again if the database undid its work because of a rival's.
	use(ctx context.Context, f func(conn) error) error
	transact(ctx context.Context, f func(conn) error) error
	// has reports whether a table exists.
	has(ctx context.Context, c conn, table string) (bool, error)
	// create runs the statements of a schema, while other replicas may be doing the same.
	create(ctx context.Context, c conn, schema string) error
	// swap follows the rule of SwapAnnexed, and gives the names that it wrote.
	swap(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) ([]string, error)
	// deleteFirst deletes up to limit rows of a selection, and gives their number.
	deleteFirst(ctx context.Context, rows selection, limit int) (int64, error)

	table(name string) query
	// now is the clock in Unix microseconds. It is the same throughout a statement.
	now() query
	// among is the condition that a column has one of the values, of which there may be none.
	among(column string, values []string) query
	// first selects up to limit rows of a selection that pass the filters, which are conditions
	// that the index does not help with. It may be part of a UNION.
	first(columns string, rows selection, limit int, filters ...query) query
	// decode gives the data that swap was given, from the text that it stored.
	decode(stored string) string
}

// A selection is rows in the order of an index, so that the first few cost little to find
// however many follow.
type selection struct {
	table, index, order string
	where               query
}

// all is the condition that each of any number of conditions holds.
func all(conditions ...query) query {
	return join(" AND ", append([]query{q(`true`)}, conditions...), func(condition query) query { return condition })
}

// An insertion is rows for a table whose primary key is the namespace and their first
// columns. Each value is a string or a *int64.
type insertion struct {
	table   string
	columns []string
	rows    [][]any
	// keyColumns is how many of the columns are in the primary key.
	keyColumns int
	// overwrites is whether a row replaces the one with its key. If not, it is passed over.
	overwrites bool
}

// statement inserts from a source that has the columns, on PostgreSQL and SQLite.
func (in insertion) statement(table query, namespace string, source, where query) query {
	action := q(`NOTHING`)
	if in.overwrites {
		action = q(`UPDATE SET ?`, join(", ", in.columns[in.keyColumns:], func(column string) query { return q(column + ` = excluded.` + column) }))
	}
	columns, key := q(strings.Join(in.columns, ", ")), q(strings.Join(in.columns[:in.keyColumns], ", "))
	return q(`INSERT INTO ? AS t (namespace, ?) SELECT ?, ? FROM ? WHERE ? ON CONFLICT (namespace, ?) DO ?`,
		table, columns, namespace, columns, source, where, key, action)
}

// swapping makes the statement that inserts [tasks] follow the rule of cluster.Swap.
func swapping(statement query) query {
	return q(`? WHERE t.version IN (excluded.replaces, excluded.version) RETURNING name`, statement)
}

func tasks(swaps []cluster.AnnexedSwap) insertion {
	in := insertion{table: tasksTable, columns: []string{"name", "replaces", "due", "data", "version"}, keyColumns: 1, overwrites: true}
	for _, s := range swaps {
		in.rows = append(in.rows, []any{s.Name, number(s.Replaces), micros(s.Due), s.Data, number(s.Version)})
	}
	return in
}

func number(n int64) *int64 { return &n }

// micros gives a time as it is stored: in Unix microseconds, or NULL for never.
func micros(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return number(t.UnixMicro())
}

func instant(n sql.NullInt64) time.Time {
	if !n.Valid {
		return time.Time{}
	}
	return time.UnixMicro(n.Int64)
}
