package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/springtime/springtime/test/servers"
)

// A store is what the workers share, as the parent sees it.
type store interface {
	// source is what a worker connects to.
	source(worker int) string
	// down makes it unusable until up.
	down() error
	up() error
	close()
}

func startStore(ctx context.Context, engine, dir string) (store, error) {
	switch engine {
	case "sqlite":
		return newFile(dir)
	case "redis":
		return newRemote(servers.Redis)
	case "postgres":
		return newRemote(servers.Postgres)
	}
	r, err := newRemote(servers.Postgres)
	if err != nil {
		return nil, err
	}
	if err := migrateRiver(ctx, r.server.URL); err != nil {
		r.close()
		return nil, fmt.Errorf("making River's tables: %w", err)
	}
	return r, nil
}

func migrateRiver(ctx context.Context, url string) error {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), nil)
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// A remote store is a server, with a proxy for each worker.
type remote struct {
	server  *servers.Server
	proxies []*proxy
}

func newRemote(start func() (*servers.Server, error)) (*remote, error) {
	server, err := start()
	if err != nil {
		return nil, err
	}
	r := &remote{server: server}
	for range workers {
		p, err := newProxy(server.Addr)
		if err != nil {
			r.close()
			return nil, err
		}
		r.proxies = append(r.proxies, p)
	}
	return r, nil
}

func (r *remote) source(worker int) string {
	return strings.Replace(r.server.URL, r.server.Addr, r.proxies[worker].Addr().String(), 1)
}

func (r *remote) down() error { r.server.Stop(); return nil }

func (r *remote) up() error { return r.server.Start() }

func (r *remote) close() {
	for _, p := range r.proxies {
		p.Close()
		p.cut()
	}
	r.server.Close()
}

// A file store is SQLite. It is down while the parent holds its write lock.
type file struct {
	path string
	db   *sql.DB
}

func newFile(dir string) (*file, error) {
	path := filepath.Join(dir, "tasks.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // a lock belongs to its connection
	if _, err := db.Exec(fmt.Sprintf(`PRAGMA busy_timeout = %d; PRAGMA journal_mode = WAL`, lease.Milliseconds())); err != nil {
		db.Close()
		return nil, err
	}
	return &file{path, db}, nil
}

func (f *file) source(int) string { return f.path }

func (f *file) down() error {
	_, err := f.db.Exec(`BEGIN EXCLUSIVE`)
	return err
}

func (f *file) up() error {
	_, err := f.db.Exec(`ROLLBACK`)
	return err
}

// blocked reports whether another process keeps the write lock for a whole lease.
func (f *file) blocked() (bool, error) {
	err := f.down()
	if err == nil {
		return false, f.up()
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY {
		return true, nil
	}
	return false, err
}

func (f *file) close() { f.db.Close() }
