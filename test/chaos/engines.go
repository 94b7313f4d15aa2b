package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/springtime/springtime/test/servers"
)

// An engine is a shared scheduler on one kind of store.
type engine struct {
	start  func(context.Context, *fleet) (store, error)
	faults []kind
}

func engines() map[string]engine {
	anywhere := []kind{terminated, killed, frozen, shortCut, storeDown, wiped, deployed}
	onServer := func(more ...kind) []kind {
		return slices.Concat(anywhere, []kind{longCut, hung, readOnly, restored}, more)
	}
	return map[string]engine{
		"sqlite":   {startSQLite, append(anywhere, poisoned)},
		"postgres": {startPostgres, onServer(poisoned, promoted)},
		"river":    {startRiver, onServer(promoted)},
		"redis":    {startRedis, onServer(poisoned, failedOver)},
		"mysql":    {startMySQL(servers.MySQL), onServer(poisoned)},
		"mariadb":  {startMySQL(servers.MariaDB), onServer(poisoned)},
	}
}

func startPostgres(context.Context, *fleet) (store, error) {
	return newPostgres("DELETE FROM springtime_schedules")
}

func newPostgres(wipe string) (*remote, error) {
	server, err := servers.Postgres()
	if err != nil {
		return nil, err
	}
	r := &remote{server: server, url: server.URL, closers: []func(){server.Close}}
	r.refuseWrites = func(ctx context.Context, s *servers.Server, on bool) error {
		return s.Configure(ctx, "default_transaction_read_only", fmt.Sprint(on))
	}
	r.deleteRows = func(ctx context.Context, s *servers.Server) error { return s.Exec(ctx, wipe) }
	return r, r.addProxies(server)
}

func startRiver(ctx context.Context, _ *fleet) (store, error) {
	// The lock lets the transactions that are under way end first, so that none deadlocks with this one.
	r, err := newPostgres("LOCK springtime_river_task IN EXCLUSIVE MODE; DELETE FROM springtime_river_task; DELETE FROM river_job")
	if err != nil {
		return nil, err
	}
	if err := migrateRiver(ctx, r.url); err != nil {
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

// startRedis starts a lone server, unless the trial has a Sentinel failover.
func startRedis(ctx context.Context, f *fleet) (_ store, err error) {
	r := &remote{
		// A primary that misses the replicas that it needs refuses writes, and serves reads.
		refuseWrites: func(ctx context.Context, s *servers.Server, on bool) error {
			return s.Do(ctx, "CONFIG", "SET", "min-replicas-to-write", map[bool]int{true: 9}[on])
		},
		deleteRows: func(ctx context.Context, s *servers.Server) error { return s.Do(ctx, "FLUSHALL") },
	}
	if f.has(failedOver) {
		if r.sentinel, err = servers.RedisSentinel(ctx); err != nil {
			return nil, err
		}
		r.server, r.closers = r.sentinel.Primary, []func(){r.sentinel.Close}
		return r, r.addProxies(r.server, r.sentinel.Replica)
	}
	if r.server, err = servers.Redis(); err != nil {
		return nil, err
	}
	r.url, r.closers = r.server.URL, []func(){r.server.Close}
	return r, r.addProxies(r.server)
}

func startMySQL(start func() (*servers.Server, error)) func(context.Context, *fleet) (store, error) {
	execute := func(ctx context.Context, s *servers.Server, statements string) error {
		db, err := sql.Open("mysql", s.URL+"?multiStatements=true")
		if err != nil {
			return err
		}
		_, err = db.ExecContext(ctx, statements)
		return errors.Join(err, db.Close())
	}
	return func(ctx context.Context, _ *fleet) (store, error) {
		server, err := start()
		if err != nil {
			return nil, err
		}
		// The workers have a user of their own, since read_only does not bind root.
		if err := execute(ctx, server, "CREATE USER app@'127.0.0.1', app@localhost; GRANT ALL ON springtime.* TO app@'127.0.0.1', app@localhost"); err != nil {
			server.Close()
			return nil, err
		}
		r := &remote{server: server, url: strings.Replace(server.URL, "root@", "app@", 1), closers: []func(){server.Close}}
		r.refuseWrites = func(ctx context.Context, s *servers.Server, on bool) error {
			return execute(ctx, s, fmt.Sprint("SET GLOBAL read_only = ", on))
		}
		r.deleteRows = func(ctx context.Context, s *servers.Server) error {
			return execute(ctx, s, "LOCK TABLES springtime_schedules WRITE; DELETE FROM springtime_schedules; UNLOCK TABLES")
		}
		return r, r.addProxies(server)
	}
}
