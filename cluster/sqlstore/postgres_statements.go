package sqlstore

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/cluster"
)

// swap tries an update first, which costs a seventh less than an insert that meets a conflict.
// What that leaves unwritten may be a row that is missing.
func (p *postgres) swap(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) (names []string, err error) {
	if !slices.ContainsFunc(swaps, func(s cluster.AnnexedSwap) bool { return s.Replaces == 0 }) {
		if names, err = p.write(ctx, namespace, swaps, p.update(namespace, swaps)); err != nil || len(names) == len(swaps) {
			return names, err
		}
		swaps = slices.DeleteFunc(slices.Clone(swaps), func(s cluster.AnnexedSwap) bool { return slices.Contains(names, s.Name) })
	}
	more, err := p.write(ctx, namespace, swaps, p.upsert(namespace, swaps))
	return append(names, more...), err
}

// lock selects from the row that w replaces, if it can lock that at once.
func (p *postgres) lock(column, namespace string) query {
	return q(`(SELECT ? FROM ? WHERE namespace = ? AND name = w.name AND version IN (w.replaces, w.version) FOR UPDATE SKIP LOCKED)`,
		q(column), p.table(tasksTable), namespace)
}

func (p *postgres) update(namespace string, swaps []cluster.AnnexedSwap) query {
	return q(`UPDATE ? AS t SET replaces = w.replaces, due = w.due, data = w.data, version = w.version FROM ? WHERE t.ctid = ? RETURNING t.name`,
		p.table(tasksTable), p.source(tasks(swaps)), p.lock("ctid", namespace))
}

// upsert passes a row on if it can be locked, or is missing.
func (p *postgres) upsert(namespace string, swaps []cluster.AnnexedSwap) query {
	return swapping(p.insert(namespace, tasks(swaps), q(`coalesce(?, (SELECT false FROM ? WHERE namespace = ? AND name = w.name), true)`,
		p.lock("true", namespace), p.table(tasksTable), namespace)))
}

// write runs a statement that gives the names of the rows it wrote, and adds what is annexed to those.
func (p *postgres) write(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap, statement query) (names []string, err error) {
	if more := extras(swaps); len(more) > 0 {
		statement = q(`WITH written AS (?), ? SELECT name FROM written`, statement, join(", ", more, func(in insertion) query {
			return q(`? AS (?)`, q("into_"+in.table), p.insert(namespace, in, q(`name = ANY(ARRAY(SELECT name FROM written))`)))
		}))
	}
	err = p.use(ctx, func(c conn) error {
		names, err = c.texts(ctx, statement)
		return err
	})
	return names, err
}

// insert takes a condition that knows a row as w.
func (p *postgres) insert(namespace string, in insertion, where query) query {
	return in.statement(p.table(in.table), namespace, p.source(in), where)
}

// source gives the rows under the name w. It sends each column as an array.
func (p *postgres) source(in insertion) query {
	arrays := join(", ", in.columns, func(column string) query {
		i := slices.Index(in.columns, column)
		if _, isText := in.rows[0][i].(string); !isText {
			return bigints(in.rows, func(row []any) *int64 { return row[i].(*int64) })
		}
		if column == "data" {
			return texts(in.rows, func(row []any) string { return p.encode(row[i].(string)) })
		}
		return texts(in.rows, func(row []any) string { return row[i].(string) })
	})
	return q(`unnest(?) AS w (?)`, arrays, q(strings.Join(in.columns, ", ")))
}

func (p *postgres) deleteFirst(ctx context.Context, rows selection, limit int) (n int64, err error) {
	err = p.use(ctx, func(c conn) error {
		n, err = c.count(ctx, q(`DELETE FROM ? WHERE ctid = ANY(ARRAY?)`, p.table(rows.table), p.first("ctid", rows, limit)))
		return err
	})
	return n, err
}

func (p *postgres) table(name string) query { return q(pgx.Identifier{p.schema, name}.Sanitize()) }

func (*postgres) now() query {
	return q(`(extract(epoch FROM statement_timestamp()) * 1000000)::bigint`)
}

func (*postgres) among(column string, values []string) query {
	return q(`(? = ANY(?))`, q(column), texts(values, func(s string) string { return s }))
}

// first gives the inner query no filter, and a limit that the planner cannot see. Its plan
// then follows the index even where the statistics promise few rows and would have it sort
// them all, and is read only as far as the outer query needs.
func (p *postgres) first(columns string, rows selection, limit int, filters ...query) query {
	return q(`(SELECT ? FROM (SELECT ctid, * FROM ? WHERE ? ORDER BY ? LIMIT (SELECT NULL::bigint)) AS found WHERE ? LIMIT ?)`,
		q(columns), p.table(rows.table), rows.where, q(rows.order), all(filters...), limit)
}

func (p *postgres) encode(data string) string {
	if p.ascii {
		return escapeJSON(data)
	}
	return data
}

func (p *postgres) decode(stored string) string {
	if p.ascii {
		return unescapeJSON(stored)
	}
	return stored
}

// texts is an array that every driver can send, as one string. Quoting the elements would
// cost more than writing them, so each follows a boundary that no text can foresee.
func texts[T any](values []T, text func(T) string) query {
	boundary, parts := rand.Text()[:16], make([]string, 1, 1+len(values))
	for _, value := range values {
		parts = append(parts, text(value))
	}
	return q(`(string_to_array(?, ?))[2:]`, strings.Join(parts, boundary), boundary)
}

func bigints[T any](values []T, number func(T) *int64) query {
	elements := make([]string, len(values))
	for i, value := range values {
		elements[i] = "NULL"
		if n := number(value); n != nil {
			elements[i] = strconv.FormatInt(*n, 10)
		}
	}
	return q(`?::text::bigint[]`, "{"+strings.Join(elements, ",")+"}")
}
