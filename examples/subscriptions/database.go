package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
)

//go:embed schema.sql
var schema string

const (
	sqliteOptions = "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=foreign_keys(on)&_pragma=journal_mode(wal)"
	// postgresLock keeps processes that start together from creating the same table.
	postgresLock = "SELECT pg_advisory_xact_lock(1);"
)

// openDatabase puts the store in the service's own database, so that one transaction can write to both.
func openDatabase(ctx context.Context, source string) (*sql.DB, cluster.Store, error) {
	driver, newStore, tables := "pgx", sqlstore.Postgres, postgresLock+schema
	if !strings.Contains(source, "://") {
		driver, newStore, tables = "sqlite", sqlstore.SQLite, schema
		source += sqliteOptions
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, nil, err
	}
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	store, err := newStore(ctx, db)
	if err == nil {
		_, err = db.ExecContext(ctx, tables)
	}
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, store, nil
}

// transact commits what change has done, unless it fails.
func transact(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // After a commit it does nothing.
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}
