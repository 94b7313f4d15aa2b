package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/springtime/springtime/test/servers"
)

// A store is what the workers share, as the parent sees it.
type store interface {
	source(worker int) source
	// down makes it unusable until up.
	down() error
	up() error
	// wipe deletes the rows of all tasks.
	wipe(context.Context) error
	close()
}

// A source is how a worker reaches the store: by a URL, or through a Sentinel.
type source struct {
	URL, Sentinel string
	// Proxies has the address to dial in place of each that Sentinel gives.
	Proxies map[string]string
}

// A remote store is a server, which each worker reaches through a proxy of its own.
type remote struct {
	server   *servers.Server // the one that takes writes
	sentinel *servers.Sentinel
	url      string
	// proxies are by the address at which the worker believes that a server is.
	proxies [workers]map[string]*proxy
	closers []func()

	refuseWrites func(ctx context.Context, s *servers.Server, on bool) error
	deleteRows   func(context.Context, *servers.Server) error
}

// addProxies closes the store if it fails.
func (r *remote) addProxies(all ...*servers.Server) error {
	for worker := range workers {
		r.proxies[worker] = map[string]*proxy{}
		for _, s := range all {
			p, err := newProxy(s.Addr)
			if err != nil {
				r.close()
				return err
			}
			r.proxies[worker][s.Addr] = p
			r.closers = append(r.closers, func() { p.Close(); p.cut() })
		}
	}
	return nil
}

func (r *remote) source(worker int) source {
	s := source{URL: r.url, Proxies: map[string]string{}}
	for addr, p := range r.proxies[worker] {
		s.URL, s.Proxies[addr] = strings.Replace(s.URL, addr, p.Addr().String(), 1), p.Addr().String()
	}
	if r.sentinel != nil {
		s.Sentinel = r.sentinel.Addr
	}
	return s
}

// replace crashes the server for good, and has its address lead to another.
func (r *remote) replace(next *servers.Server) {
	r.server.Close()
	r.server = next
	for _, proxies := range r.proxies {
		for _, p := range proxies {
			p.leadTo(next.Addr)
		}
	}
}

func (r *remote) down() error { r.server.Stop(); return nil }

func (r *remote) up() error { return r.server.Start() }

func (r *remote) wipe(ctx context.Context) error { return r.deleteRows(ctx, r.server) }

func (r *remote) close() {
	for _, close := range r.closers {
		close()
	}
}

// A sqliteFile is down while the parent holds its write lock. It can be read meanwhile.
type sqliteFile struct {
	path string
	db   *sql.DB
}

func startSQLite(ctx context.Context, f *fleet) (store, error) {
	path := filepath.Join(f.temp, "tasks.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // a lock belongs to its connection
	if _, err := db.ExecContext(ctx, fmt.Sprintf(`PRAGMA busy_timeout = %d; PRAGMA journal_mode = WAL`, lease.Milliseconds())); err != nil {
		db.Close()
		return nil, err
	}
	return &sqliteFile{path, db}, nil
}

func (f *sqliteFile) source(int) source { return source{URL: f.path} }

func (f *sqliteFile) down() error {
	_, err := f.db.Exec(`BEGIN EXCLUSIVE`)
	return err
}

func (f *sqliteFile) up() error {
	_, err := f.db.Exec(`ROLLBACK`)
	return err
}

func (f *sqliteFile) wipe(ctx context.Context) error {
	_, err := f.db.ExecContext(ctx, `DELETE FROM springtime_schedules`)
	return err
}

// blocked reports whether another process keeps the write lock for a whole lease.
func (f *sqliteFile) blocked() (bool, error) {
	err := f.down()
	if err == nil {
		return false, f.up()
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY {
		return true, nil
	}
	return false, err
}

func (f *sqliteFile) close() { f.db.Close() }
