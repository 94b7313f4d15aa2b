package sqlstore

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/springtime/springtime/scheduling"
)

// This file works with pgx and does not import it, so that programs on other databases do not link it.

// A PgxTx is the part of a pgx.Tx that [InPgxTx] uses. The compiler infers its type arguments.
type PgxTx[Tag pgxTag, Rows pgxRows] interface {
	Exec(ctx context.Context, sql string, args ...any) (Tag, error)
	Query(ctx context.Context, sql string, args ...any) (Rows, error)
	// Commit is never called. It keeps a connection or a pool from passing for a transaction.
	Commit(ctx context.Context) error
}

type pgxTag interface{ RowsAffected() int64 }

type pgxRows interface {
	cursor
	Close()
}

// InPgxTx is [InTx] for a pgx.Tx.
func InPgxTx[Tag pgxTag, Rows pgxRows](tx PgxTx[Tag, Rows]) scheduling.InstanceOption {
	if tx == nil {
		return callerTx{}.option()
	}
	return callerTx{pgx: pgxSender[Tag, Rows]{tx}}.option()
}

type pgxSender[Tag pgxTag, Rows pgxRows] struct{ tx PgxTx[Tag, Rows] }

func (s pgxSender[Tag, Rows]) exec(ctx context.Context, text string, args []any) (int64, error) {
	tag, err := s.tx.Exec(ctx, text, args...)
	if err != nil {
		return 0, err
	}
	return tag.RowsAffected(), nil
}

func (s pgxSender[Tag, Rows]) query(ctx context.Context, text string, args []any, read func(cursor) error) error {
	rows, err := s.tx.Query(ctx, text, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := read(rows); err != nil {
		return err
	}
	return rows.Err()
}

// pgxOptions gives pgx.QueryExecModeExec for a connection of pgx's driver, or of a wrapper around
// one, and otherwise nothing. Without that option pgx keeps prepared statements, which a pooler in
// transaction mode loses, and whose plans would date from when the tables were small.
func pgxOptions(driverConn reflect.Value, depth int) []any {
	const mostLayers = 16
	if !driverConn.IsValid() || depth > mostLayers {
		return nil
	}
	if options := execModeOf(driverConn.Type()); options != nil {
		return options
	}
	switch driverConn.Kind() {
	case reflect.Pointer, reflect.Interface:
		return pgxOptions(driverConn.Elem(), depth+1)
	case reflect.Struct:
		for i := range driverConn.NumField() {
			field := driverConn.Field(i)
			if !isDriverConn(field.Type()) {
				continue
			}
			if options := pgxOptions(field, depth+1); options != nil {
				return options
			}
		}
	default:
	}
	return nil
}

func isDriverConn(t reflect.Type) bool {
	conn := reflect.TypeFor[driver.Conn]()
	return t.Implements(conn) || reflect.PointerTo(t).Implements(conn)
}

// execModeOf follows the types of Conn().Config().DefaultQueryExecMode, and picks the mode by its name.
func execModeOf(driverConn reflect.Type) []any {
	conn, ok := driverConn.MethodByName("Conn")
	if !ok || conn.Type.NumOut() != 1 {
		return nil
	}
	config, ok := conn.Type.Out(0).MethodByName("Config")
	if !ok || config.Type.NumOut() != 1 || config.Type.Out(0).String() != "*pgx.ConnConfig" {
		return nil
	}
	field, ok := config.Type.Out(0).Elem().FieldByName("DefaultQueryExecMode")
	if !ok {
		return nil
	}
	const mostModes = 16
	for n := range mostModes {
		if mode := reflect.ValueOf(n).Convert(field.Type).Interface(); fmt.Sprint(mode) == "exec" {
			return []any{mode}
		}
	}
	return nil
}
