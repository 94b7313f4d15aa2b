package cluster_test

import (
	"database/sql"
	"path/filepath"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/test/servers"
)

func connect(t *testing.T, driver, source string) *sql.DB {
	db := must(sql.Open(driver, source))
	t.Cleanup(func() { db.Close() })
	return db
}

// checkStore starts on an empty server, and leaves it in a newer format.
func checkStore(t *testing.T, open func(*testing.T) (cluster.Store, error), upgrade func() error) {
	var replicas sync.WaitGroup
	for range 8 {
		replicas.Go(func() {
			_, err := open(t)
			assert.NoError(t, err, "replicas that start together")
		})
	}
	replicas.Wait()

	storetest.Run(t, func(t *testing.T) cluster.Store { return must(open(t)) })
	t.Run("Replicas", func(t *testing.T) { checkReplicas(t, func() cluster.Store { return must(open(t)) }) })

	require.NoError(t, upgrade())
	_, err := open(t)
	assert.ErrorContains(t, err, "format 2, and this release reads up to 1")
}

func upgradeTables(db *sql.DB) func() error {
	return func() error {
		_, err := db.Exec(`INSERT INTO springtime_format VALUES (2)`)
		return err
	}
}

func checkPostgres(t *testing.T, url, direct string) {
	checkStore(t, func(t *testing.T) (cluster.Store, error) {
		return sqlstore.Postgres(t.Context(), connect(t, "pgx", url))
	}, upgradeTables(connect(t, "pgx", direct)))
}

func TestPostgres(t *testing.T) {
	url := servers.For(t, servers.Postgres).URL
	checkPostgres(t, url, url)
}

func TestPostgresBehindPgBouncer(t *testing.T) {
	postgres := servers.For(t, servers.Postgres)
	checkPostgres(t, servers.For(t, func() (*servers.Server, error) { return servers.PgBouncer(postgres) }).URL, postgres.URL)
}

func TestSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tasks.db")
	checkStore(t, func(t *testing.T) (cluster.Store, error) {
		return sqlstore.SQLite(t.Context(), connect(t, "sqlite", path))
	}, upgradeTables(connect(t, "sqlite", path)))
}

func TestRedis(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: servers.For(t, servers.Redis).Addr})
	defer client.Close()
	checkStore(t, func(t *testing.T) (cluster.Store, error) { return redisstore.New(t.Context(), client) },
		func() error { return client.Set(t.Context(), "springtime:format", 2, 0).Err() })
}

func TestASchemaMadeByHandNeedsNoRightToCreate(t *testing.T) {
	url := servers.For(t, servers.Postgres).URL
	owner := connect(t, "pgx", url)
	must(owner.Exec(`CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC`))
	app := connect(t, "pgx", url+"&user=app")
	_, err := sqlstore.Postgres(t.Context(), app)
	assert.ErrorContains(t, err, "apply PostgresSchema by hand")

	must(owner.Exec(sqlstore.PostgresSchema() + `GRANT SELECT, INSERT, UPDATE, DELETE ON springtime_tasks TO app; GRANT SELECT ON springtime_format TO app`))
	storetest.Run(t, func(t *testing.T) cluster.Store { return must(sqlstore.Postgres(t.Context(), app)) })
}
