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

func (p *postgres) swap(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) (names []string, err error) {
	table := p.table(tasksTable)
	// A row is passed on if it can be locked at once, or is missing.
	statement := swapping(p.insert(namespace, tasks(swaps), q(`coalesce(
  (SELECT true FROM ? WHERE namespace = ? AND name = w.name AND version IN (w.replaces, w.version) FOR UPDATE SKIP LOCKED),
  (SELECT false FROM ? WHERE namespace = ? AND name = w.name),
  true)`, table, namespace, table, namespace)))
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

// insert sends each column as an array. The condition knows a row as w.
func (p *postgres) insert(namespace string, in insertion, where query) query {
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
	return in.statement(p.table(in.table), namespace, q(`unnest(?) AS w (?)`, arrays, q(strings.Join(in.columns, ", "))), where)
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
