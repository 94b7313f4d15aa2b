package sqlstore

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"
)

// A query is a statement, or a part of one. Each ? in its text stands for one of args:
// another query, which takes its place, or a value, which travels as a parameter.
type query struct {
	text string
	args []any
}

// q makes a query. Without args, the text is taken as it is.
func q(text string, args ...any) query { return query{text, args} }

// join puts separator between the queries that each gives for the values.
func join[T any](separator string, values []T, each func(T) query) query {
	parts := make([]any, len(values))
	for i, value := range values {
		parts[i] = each(value)
	}
	return query{strings.TrimSuffix(strings.Repeat("?"+separator, len(values)), separator), parts}
}

// A sender is a pool, a connection or a transaction.
type sender interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

// A conn sends queries in the form that its driver takes.
type conn struct {
	to sender
	// numbered is whether parameters are written $1, $2 and so on.
	numbered bool
	// binary is whether text is sent as bytes, which no character set of the session can spoil.
	binary bool
	// options are arguments for the driver itself, which come before the parameters.
	options []any
}

func (c conn) render(statement query) (string, []any) {
	var text strings.Builder
	args := append([]any{}, c.options...)
	var add func(query)
	add = func(part query) {
		rest := part.text
		for _, arg := range part.args {
			var before string
			before, rest, _ = strings.Cut(rest, "?")
			text.WriteString(before)
			if inner, ok := arg.(query); ok {
				add(inner)
				continue
			}
			if s, ok := arg.(string); ok && c.binary {
				arg = []byte(s)
			}
			if args = append(args, arg); c.numbered {
				text.WriteString("$" + strconv.Itoa(len(args)-len(c.options)))
			} else {
				text.WriteByte('?')
			}
		}
		text.WriteString(rest)
	}
	add(statement)
	return text.String(), args
}

// exec runs statements that give no rows, up to the first that fails.
func (c conn) exec(ctx context.Context, statements ...query) error {
	for _, statement := range statements {
		text, args := c.render(statement)
		if _, err := c.to.ExecContext(ctx, text, args...); err != nil {
			return err
		}
	}
	return nil
}

// count runs a statement, and gives the number of rows that it affected.
func (c conn) count(ctx context.Context, statement query) (int64, error) {
	text, args := c.render(statement)
	result, err := c.to.ExecContext(ctx, text, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each scans every row of the answer into the same targets, and then calls found.
func (c conn) each(ctx context.Context, statement query, found func(), targets ...any) error {
	text, args := c.render(statement)
	rows, err := c.to.QueryContext(ctx, text, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		found()
	}
	return rows.Err()
}

// scan reads an answer of one row. With no row, the targets stay as they are.
func (c conn) scan(ctx context.Context, statement query, targets ...any) error {
	return c.each(ctx, statement, func() {}, targets...)
}

// texts reads an answer of one column.
func (c conn) texts(ctx context.Context, statement query) (texts []string, err error) {
	var text string
	err = c.each(ctx, statement, func() { texts = append(texts, text) }, &text)
	return texts, err
}

// A beginner is a pool or one of its connections.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// inTransaction calls f, and commits unless that fails.
func inTransaction(ctx context.Context, db beginner, level sql.IsolationLevel, f func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: level})
	if err != nil {
		return err
	}
	if err := f(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// idleLimit is how long a server should wait, within a transaction, for our next statement.
// A replica that freezes there would otherwise keep its rows locked until it wakes.
func idleLimit(ctx context.Context) (seconds int) {
	if deadline, ok := ctx.Deadline(); ok {
		return 1 + max(int(time.Until(deadline).Seconds()), 0)
	}
	return 10
}
