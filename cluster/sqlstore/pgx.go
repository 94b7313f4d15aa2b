package sqlstore

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
)

// This file works with pgx and does not import it, so that programs on other databases do not link it.

type pgxTag interface{ RowsAffected() int64 }

type pgxRows interface {
	cursor
	Close()
}

// A pgxSender has the methods Exec and Query of a pgx.Tx.
type pgxSender struct{ execMethod, queryMethod reflect.Value }

func asPgxTx(handle any) (_ pgxSender, ok bool) {
	// Commit keeps a connection or a pool from passing for a transaction.
	if _, commits := handle.(interface{ Commit(context.Context) error }); !commits {
		return pgxSender{}, false
	}
	tx := reflect.ValueOf(handle)
	s := pgxSender{tx.MethodByName("Exec"), tx.MethodByName("Query")}
	return s, sendsStatements[pgxTag](s.execMethod) && sendsStatements[pgxRows](s.queryMethod)
}

// sendsStatements reports a func(context.Context, string, ...any) (R, error) whose R is a Result.
func sendsStatements[Result any](method reflect.Value) bool {
	if !method.IsValid() || method.Type().NumOut() == 0 {
		return false
	}
	result := method.Type().Out(0)
	in := []reflect.Type{reflect.TypeFor[context.Context](), reflect.TypeFor[string](), reflect.TypeFor[[]any]()}
	return result.Implements(reflect.TypeFor[Result]()) && method.Type() == reflect.FuncOf(in, []reflect.Type{result, reflect.TypeFor[error]()}, true)
}

// send calls a method for which [sendsStatements] holds.
func send[Result any](ctx context.Context, method reflect.Value, text string, args []any) (Result, error) {
	results := method.CallSlice([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(text), reflect.ValueOf(args)})
	result, _ := reflect.TypeAssert[Result](results[0])
	err, _ := reflect.TypeAssert[error](results[1])
	return result, err
}

func (s pgxSender) exec(ctx context.Context, text string, args []any) (int64, error) {
	tag, err := send[pgxTag](ctx, s.execMethod, text, args)
	if err != nil {
		return 0, err
	}
	return tag.RowsAffected(), nil
}

func (s pgxSender) query(ctx context.Context, text string, args []any, read func(cursor) error) error {
	rows, err := send[pgxRows](ctx, s.queryMethod, text, args)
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
	if !driverConn.IsValid() || depth > mostLayers {
		return nil
	}
	if options := execModeOf(driverConn.Type()); options != nil {
		return options
	}
	for _, inner := range innerLayers(driverConn) {
		if options := pgxOptions(inner, depth+1); options != nil {
			return options
		}
	}
	return nil
}

// innerLayers gives what a driver's connection points to, or those of its fields that are connections too.
func innerLayers(driverConn reflect.Value) (layers []reflect.Value) {
	switch driverConn.Kind() {
	case reflect.Pointer, reflect.Interface:
		return []reflect.Value{driverConn.Elem()}
	case reflect.Struct:
		for i := range driverConn.NumField() {
			if field := driverConn.Field(i); isDriverConn(field.Type()) {
				layers = append(layers, field)
			}
		}
	default:
	}
	return layers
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
