// Package migration_test tries the migration from format 1 on real servers. That what it gives is
// right is for test/compat to show; here it must give the same whatever happens to it.
package migration_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/test/servers"
)

const (
	waitLimit    = 2 * time.Minute
	pollInterval = 20 * time.Millisecond
	// dumps is the folder of the last release of format 1.
	dumps = "../compat/testdata/e88b4ff"
)

func TestMain(m *testing.M) {
	if engine := os.Getenv(engineVariable); engine != "" {
		migrateAndExit(compat.Engine(engine), os.Getenv(urlVariable))
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	code := m.Run()
	for _, s := range allServers {
		if s.running != nil {
			s.running.Close()
		}
	}
	os.Exit(code)
}

// A server is started for the first test that needs it, and shared with the rest.
type server struct {
	name   string
	engine compat.Engine
	start  func() (*servers.Server, error)

	once      sync.Once
	running   *servers.Server
	err       error
	databases atomic.Int32
}

var (
	postgres   = &server{name: "postgres", engine: compat.Postgres, start: servers.Postgres}
	mysql      = &server{name: "mysql", engine: compat.MySQL, start: servers.MySQL}
	mariadb    = &server{name: "mariadb", engine: compat.MySQL, start: servers.MariaDB}
	sqlite     = &server{name: "sqlite", engine: compat.SQLite}
	redisStore = &server{name: "redis", engine: compat.Redis, start: func() (*servers.Server, error) {
		return servers.RedisWith("--databases", "1000", "--appendonly", "no")
	}}
	allServers = []*server{postgres, mysql, mariadb, sqlite, redisStore}
)

func on(t *testing.T, some []*server, test func(*testing.T, *server)) {
	t.Parallel()
	for _, s := range some {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// A database is one test's own.
type database struct {
	*compat.Database
	t *testing.T
}

func (s *server) empty(t *testing.T) database {
	place := t.TempDir()
	if s.start != nil {
		s.once.Do(func() { s.running, s.err = s.start() })
		servers.Need(t, s.err)
		place = s.running.URL
	}
	d := compat.NewDatabase(t.Context(), s.engine, place, int(s.databases.Add(1)))
	t.Cleanup(d.Close)
	return database{d, t}
}

// restored gives a database with the release's dump.
func (s *server) restored(t *testing.T) database {
	d := s.empty(t)
	d.restore()
	return d
}

func (d database) restore() {
	d.Restore(d.t.Context(), string(compat.Must(os.ReadFile(filepath.Join(dumps, d.Engine.DumpFile())))))
}

func open(ctx context.Context, d *compat.Database) (store.Store, error) {
	switch d.Engine {
	case compat.SQLite:
		return sqlstore.SQLite(ctx, d.SQL)
	case compat.MySQL:
		return sqlstore.MySQL(ctx, d.SQL)
	case compat.Redis:
		return redisstore.New(ctx, d.Redis, redisstore.AcceptLoss())
	}
	return sqlstore.Postgres(ctx, d.SQL)
}

// openApart opens the store over connections of its own, as another process would, and closes them.
func (d database) openApart(ctx context.Context) error {
	apart := compat.Connect(d.Engine, d.URL)
	defer apart.Close()
	_, err := open(ctx, apart)
	return err
}

func (d database) open() store.Store {
	s, err := open(d.t.Context(), d.Database)
	require.NoError(d.t, err)
	return s
}

func (d database) exec(statement string) {
	d.t.Helper()
	_, err := d.SQL.ExecContext(d.t.Context(), statement)
	require.NoError(d.t, err)
}

// contents are the rows and the long history of the dump's tasks, by namespace.
type contents struct {
	rows    map[string][]store.Row
	entries map[string][]store.Entry
}

func (d database) contents(s store.Store) contents {
	var reports compat.Reports
	compat.Check(json.Unmarshal(compat.Must(os.ReadFile(filepath.Join(dumps, d.Engine.ReportsFile()))), &reports))
	ctx, c := d.t.Context(), contents{map[string][]store.Row{}, map[string][]store.Entry{}}
	for namespace, names := range map[string]map[string]compat.Report{compat.Default: reports.Tasks, compat.Billing: reports.Billing} {
		for name := range names {
			place := fmt.Sprintf("%s, %s", namespace, name)
			c.rows[place] = compat.Must(s.List(ctx, namespace, store.ListQuery{Name: name, Limit: 1000}))
			c.entries[place] = compat.Must(s.History(ctx, namespace, store.HistoryQuery{
				Name: name, From: time.Unix(1, 0), Before: store.Position{Scheduled: compat.Distant()}, Limit: 1000,
			}))
		}
	}
	return c
}

// migrated gives what an undisturbed migration makes of the dump.
func (s *server) migrated(t *testing.T) contents {
	d := s.restored(t)
	c := d.contents(d.open())
	require.NotEmpty(t, c.rows[compat.Billing+", "+compat.Orders])
	require.NotEmpty(t, c.entries[compat.Billing+", "+compat.Backfilled])
	return c
}

// oldRows counts what is left of format 1 in a database that had the dump.
func (d database) oldRows() (n int64) {
	ctx := d.t.Context()
	if d.Engine == compat.Redis {
		for _, key := range compat.Must(d.Redis.Keys(ctx, "{springtime:*").Result()) {
			if !currentKey.MatchString(key) {
				n += d.Redis.HLen(ctx, key).Val() + d.Redis.ZCard(ctx, key).Val() // The one of the wrong type fails, and gives 0.
			}
		}
		return n
	}
	for _, table := range []string{"tasks", "annexes", "instances", "history"} {
		var rows int64
		// SQLite refuses this connection at once while a migration is writing.
		require.EventuallyWithT(d.t, func(c *assert.CollectT) {
			assert.NoError(c, d.SQL.QueryRowContext(ctx, "SELECT count(*) FROM springtime_"+table).Scan(&rows))
		}, waitLimit, pollInterval)
		n += rows
	}
	return n
}

var currentKey = regexp.MustCompile(`\}:(v2|receipt):`)

func (d database) assertMigrated(want contents) {
	d.t.Helper()
	assert.Zero(d.t, d.oldRows(), "rows of format 1 are left")
	assert.Equal(d.t, want, d.contents(d.open()))
}
