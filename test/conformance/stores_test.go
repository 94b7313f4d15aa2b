package conformance

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"path/filepath"
	"sync"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/servers"
)

// A server is started by the first case that needs it, and shared by the rest.
type server struct {
	start func() (*servers.Server, error)

	once    sync.Once
	running *servers.Server
	err     error
}

var (
	postgres    = &server{start: roomyPostgres}
	mariaDB     = &server{start: servers.MariaDB}
	redisServer = &server{start: servers.Redis}
)

func (s *server) get(f *fleet) *servers.Server {
	s.once.Do(func() { s.running, s.err = s.start() })
	servers.Need(f, s.err)
	return s.running
}

func (s *server) close() {
	if s.running != nil {
		s.running.Close()
	}
}

// roomyPostgres has connections for all the replicas of the cases that run at once.
func roomyPostgres() (*servers.Server, error) {
	s, err := servers.Postgres()
	if err != nil {
		return nil, err
	}
	db := must(sql.Open("pgx", s.URL))
	defer db.Close()
	for _, setting := range []string{"max_connections = 500", "fsync = off"} {
		if _, err := db.Exec("ALTER SYSTEM SET " + setting); err != nil {
			return s, err
		}
	}
	s.Stop()
	return s, s.Start()
}

// A connector opens a case's store for one of its replicas.
type connector func(*replica) (cluster.Store, error)

func clusterOn(open func(*fleet) connector) func(*fleet) starter {
	return func(f *fleet) starter {
		connect := open(f)
		f.namespace = rand.Text()
		return func(r *replica) scheduler {
			var err error
			r.store, err = connect(r)
			require.NoError(f, err)
			opts := []cluster.Option{
				cluster.WithNamespace(f.namespace), cluster.WithLease(r.lease), cluster.WithGracePeriod(r.grace), cluster.WithPoolSize(workers),
			}
			if r.retention > 0 {
				opts = append(opts, cluster.WithLongHistory(r.retention))
			}
			store := r.store
			if r.wrap != nil {
				store = r.wrap(store)
			}
			return must(r.NewScheduler(store, append(opts, r.options...)...))
		}
	}
}

func openMemory(f *fleet) connector {
	f.memory = harness.NewMemory()
	return func(*replica) (cluster.Store, error) { return f.memory, nil }
}

func openPostgres(f *fleet) connector {
	url := postgres.get(f).URL
	return func(r *replica) (cluster.Store, error) {
		config := must(pgx.ParseConfig(url))
		config.DialFunc = r.Dial
		return sqlstore.Postgres(f.Context(), r.openDB(stdlib.GetConnector(*config), 4))
	}
}

func openMariaDB(f *fleet) connector {
	source := mariaDB.get(f).URL
	return func(r *replica) (cluster.Store, error) {
		config := must(mysql.ParseDSN(source))
		config.DialFunc, config.Logger = r.Dial, &mysql.NopLogger{}
		return sqlstore.MySQL(f.Context(), r.openDB(must(mysql.NewConnector(config)), 4))
	}
}

// openDB gives the replica a pool of that size. One of size 0 has no limit, and keeps no connection
// between calls, not even the store's spare.
func (r *replica) openDB(c driver.Connector, size int) *sql.DB {
	r.db = sql.OpenDB(c)
	r.db.SetMaxOpenConns(size)
	r.db.SetMaxIdleConns(size)
	r.onExit(func() { r.db.Close() })
	return r.db
}

func openRedis(f *fleet) connector {
	addr := redisServer.get(f).Addr
	return func(r *replica) (cluster.Store, error) {
		client := redis.NewClient(&redis.Options{Addr: addr, Dialer: r.Dial})
		r.onExit(func() { client.Close() })
		return redisstore.New(f.Context(), client)
	}
}

// openSQLite has the replicas take turns at one connection. With one each they would
// wait for the file's lock by sleeping, and runs would no longer start at exact times.
func openSQLite(f *fleet) connector {
	conn := must(new(sqlite.Driver).Open("file:" + filepath.Join(f.TempDir(), "tasks.db") + "?_pragma=synchronous(off)&_pragma=journal_mode(wal)"))
	f.Cleanup(func() { conn.Close() })
	free := make(chan sqliteConn, 1)
	free <- conn.(sqliteConn)
	return func(r *replica) (cluster.Store, error) {
		return sqlstore.SQLite(f.Context(), r.openDB(lender{free}, 0))
	}
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
}

type lender struct {
	free chan sqliteConn
}

func (l lender) Driver() driver.Driver { return new(sqlite.Driver) }

func (l lender) Connect(ctx context.Context) (driver.Conn, error) {
	select {
	case conn := <-l.free:
		return borrowed{conn, l.free}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type borrowed struct {
	sqliteConn
	free chan<- sqliteConn
}

func (b borrowed) Close() error {
	b.free <- b.sqliteConn
	return nil
}
