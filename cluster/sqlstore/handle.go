package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
)

// This file finds the transaction in a library's handle. It goes by methods and exported fields, and
// imports none of the libraries.

// mostLayers bounds the wrappers that are looked through, which may form a ring.
const mostLayers = 16

// An sqlTx is a *sql.Tx, or something that passes its calls on to one.
type sqlTx interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	// Commit is never called. It keeps a connection or a pool from passing for a transaction.
	Commit() error
	Rollback() error
}

func findTx(handle any) callerTx {
	tx := innermost(handle)
	if isNil(reflect.ValueOf(tx)) {
		return callerTx{refusal: errors.New("the transaction is nil; pass one that is open, or leave the option out")}
	}
	if tx, ok := tx.(sqlTx); ok {
		return callerTx{sql: tx}
	}
	if tx, ok := asPgxTx(tx); ok {
		return callerTx{pgx: tx}
	}
	if _, commits := tx.(interface{ Commit() error }); commits {
		return callerTx{refusal: fmt.Errorf("a %T has no ExecContext and QueryContext; pass the *sql.Tx under it or, "+
			"if it is ent's, generate the client with --feature sql/execquery", tx)}
	}
	return callerTx{refusal: fmt.Errorf("this %T is no transaction, so the write would commit by itself; "+
		"pass what Begin gave or Transaction passed, or leave the option out", handle)}
}

// innermost unwraps GORM's handle, and any that has its transaction as the field Tx. A wrapper may
// rewrite placeholders, or keep a prepared statement for each text, as GORM does under PrepareStmt.
func innermost(handle any) any {
	for range mostLayers {
		outer := reflect.ValueOf(handle)
		inner := exportedField(exportedField(outer, "Statement"), "ConnPool")
		if !inner.IsValid() {
			inner = exportedField(outer, "Tx")
		}
		if !inner.IsValid() {
			break
		}
		handle = inner.Interface()
	}
	return handle
}

// exportedField gives the zero Value unless v is a struct with that field, or points to one.
func exportedField(v reflect.Value, name string) reflect.Value {
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	declared, found := v.Type().FieldByName(name)
	if !found {
		return reflect.Value{}
	}
	field, _ := v.FieldByIndexErr(declared.Index) // It is zero behind a nil pointer.
	return field
}

func isNil(v reflect.Value) bool { return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() }
