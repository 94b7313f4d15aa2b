package sqlstore

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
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

// tuple is the values in parentheses.
func tuple[T any](values []T) query {
	return q(`(?)`, join(", ", values, func(value T) query { return q(`?`, value) }))
}

// A sender runs statements whose text is final.
type sender interface {
	exec(ctx context.Context, text string, args []any) (affected int64, err error)
	// query calls read with the answer, and then closes that.
	query(ctx context.Context, text string, args []any, read func(cursor) error) error
}

// A cursor is what the rows of database/sql and of pgx have in common.
type cursor interface {
	Next() bool
	Scan(targets ...any) error
	Err() error
}

// An sqlSender is a pool, a connection or a transaction of database/sql.
type sqlSender struct {
	to interface {
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		ExecContext(context.Context, string, ...any) (sql.Result, error)
	}
}

func (s sqlSender) exec(ctx context.Context, text string, args []any) (int64, error) {
	result, err := s.to.ExecContext(ctx, text, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s sqlSender) query(ctx context.Context, text string, args []any, read func(cursor) error) error {
	rows, err := s.to.QueryContext(ctx, text, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := read(rows); err != nil {
		return err
	}
	return rows.Err()
}

// A conn sends queries in the form that its driver and its database take.
type conn struct {
	to sender
	// numbered is whether parameters are written $1, $2 and so on.
	numbered bool
	// binary is whether text is sent as bytes, which no character set of the session can spoil.
	binary bool
	// ascii is whether text is stored as [toASCII] gives it.
	ascii bool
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
			arg = c.encode(arg)
			if inner, ok := arg.(query); ok {
				add(inner)
				continue
			}
			args = append(args, arg)
			if c.numbered {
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

func (c conn) encode(arg any) any {
	text, isText := arg.(string)
	switch {
	case isText && c.ascii:
		return toASCII(text)
	case isText && c.binary && text == "":
		return q(`X''`) // MariaDB's EMPTY_STRING_IS_NULL would make any other form NULL.
	case isText && c.binary:
		return []byte(text)
	}
	return arg
}

// decode gives the text that was stored as that value.
func (c conn) decode(stored sql.NullString) string {
	if c.ascii {
		return fromASCII(stored.String)
	}
	return stored.String
}

// exec runs statements that give no rows, up to the first that fails.
func (c conn) exec(ctx context.Context, statements ...query) error {
	for _, statement := range statements {
		if _, err := c.count(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// count runs a statement, and gives the number of rows that it affected.
func (c conn) count(ctx context.Context, statement query) (int64, error) {
	text, args := c.render(statement)
	return c.to.exec(ctx, text, args)
}

// each scans every row of the answer into the same targets, and then calls found.
func (c conn) each(ctx context.Context, statement query, found func(), targets ...any) error {
	text, args := c.render(statement)
	return c.to.query(ctx, text, args, func(rows cursor) error {
		for rows.Next() {
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			found()
		}
		return nil
	})
}

// scan reads an answer of one row. With no row, the targets stay as they are.
func (c conn) scan(ctx context.Context, statement query, targets ...any) error {
	return c.each(ctx, statement, func() {}, targets...)
}
