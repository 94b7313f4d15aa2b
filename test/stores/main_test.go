package stores_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"flag"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
)

// A shared server starts when a test first needs it, and ends with the last test.
type shared struct {
	start  func() (*servers.Server, error)
	once   sync.Once
	server *servers.Server
	err    error
}

var (
	postgresServer = &shared{start: servers.Postgres}
	mariaDBServer  = &shared{start: servers.MariaDB}
	mysqlServer    = &shared{start: servers.MySQL}
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // Many tests only wait. More would use up the servers' connections.
	m.Run()
	for _, s := range []*shared{postgresServer, mariaDBServer, mysqlServer} {
		if s.server != nil {
			s.server.Close()
		}
	}
}

func (s *shared) get(t *testing.T) *servers.Server {
	t.Helper()
	s.once.Do(func() { s.server, s.err = s.start() })
	servers.Need(t, s.err)
	return s.server
}

// A database is an empty one for a single test.
type database struct {
	driver, source string
	store          func(context.Context, *sql.DB) (cluster.Store, error)
}

func uniqueName() string { return "t" + strings.ToLower(rand.Text()) }

func newPostgres(t *testing.T, options string) database {
	url, name := postgresServer.get(t).URL, uniqueName()
	database{driver: "pgx", source: url}.exec(t, `CREATE DATABASE `+name+` `+options, `ALTER DATABASE `+name+` SET synchronous_commit = off`)
	return database{"pgx", strings.Replace(url, "/postgres?", "/"+name+"?", 1), sqlstore.Postgres}
}

func newMySQL(t *testing.T, server *shared) database {
	url, name := server.get(t).URL, uniqueName()
	database{driver: "mysql", source: url}.exec(t, `CREATE DATABASE `+name)
	return database{"mysql", strings.Replace(url, "/springtime", "/"+name+"?timeout=1m", 1), sqlstore.MySQL}
}

func newSQLite(t *testing.T) database {
	return database{"sqlite", "file:" + filepath.Join(t.TempDir(), "tasks.db") + "?mode=rwc", sqlstore.SQLite}
}

// with adds parameters to the data source name.
func (d database) with(parameters string) database {
	d.source += "&" + parameters
	return d
}

func (d database) through(driver string) database {
	d.driver = driver
	return d
}

func (d database) connect(t *testing.T) *sql.DB {
	db := must(sql.Open(d.driver, d.source))
	t.Cleanup(func() { db.Close() })
	return db
}

func (d database) exec(t *testing.T, statements ...string) {
	t.Helper()
	db := must(sql.Open(d.driver, d.source))
	defer db.Close()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func (d database) try(t *testing.T) (cluster.Store, error) { return d.store(t.Context(), d.connect(t)) }

func (d database) open(t *testing.T) cluster.Store {
	t.Helper()
	s, err := d.try(t)
	require.NoError(t, err)
	return s
}

// onEach runs a test in parallel on an empty database of each named kind, or of every kind.
func onEach(t *testing.T, test func(*testing.T, database), kinds ...string) {
	t.Parallel()
	if kinds == nil {
		kinds = []string{"PostgreSQL", "pq", "MariaDB", "MySQL", "SQLite"}
	}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			switch kind {
			case "PostgreSQL":
				test(t, newPostgres(t, ""))
			case "pq":
				test(t, newPostgres(t, "").through("postgres"))
			case "MariaDB":
				test(t, newMySQL(t, mariaDBServer))
			case "MySQL":
				test(t, newMySQL(t, mysqlServer))
			default:
				test(t, newSQLite(t))
			}
		})
	}
}

// write is a swap of a declared task's row.
func write(name string, replaces, version int64, data string) store.Swap {
	return store.Swap{Row: store.Row{ID: store.ID{Name: name}, Version: version, Data: data}, Replaces: replaces}
}

// dueInstance is a swap that inserts an instance of the method mail, which is due in the queue mail.
func dueInstance(key string) store.Swap {
	return store.Swap{Row: store.Row{ID: store.ID{Name: "mail", Key: key}, Version: 1, Queue: "mail", Due: time.Unix(1, 0), State: "{}", Data: "{}"}}
}

func swap(t *testing.T, s cluster.Store, swaps ...store.Swap) []bool {
	t.Helper()
	written, err := s.Swap(t.Context(), "default", swaps)
	require.NoError(t, err)
	return written
}

func load(t *testing.T, s cluster.Store, name string) []store.Row {
	t.Helper()
	_, rows, err := s.Get(t.Context(), "default", nil, []store.ID{{Name: name}})
	require.NoError(t, err)
	return rows
}

// txOf gives what a store gets of an option such as sqlstore.InTx.
func txOf(option scheduling.WriteOption) store.Tx {
	var o instance.Options
	option(&o)
	return o.Tx
}

// begin starts a transaction on a pool of its own, which lasts until the test's end.
func (d database) begin(t *testing.T) (*sql.Tx, store.Tx) {
	tx := must(d.connect(t).BeginTx(t.Context(), nil))
	return tx, txOf(sqlstore.InTx(tx))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
