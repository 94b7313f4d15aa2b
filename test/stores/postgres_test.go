package stores_test

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
)

// A wrapper hides its driver, as those that trace or log do.
type wrapper struct {
	driver.Driver
	// checks is whether it lets the driver see the arguments first, as otelsql does.
	checks bool
}

type plainConn interface {
	driver.Conn
	driver.QueryerContext
	driver.ExecerContext
}

type checkingConn interface {
	plainConn
	driver.NamedValueChecker
}

func (w wrapper) Open(source string) (driver.Conn, error) {
	conn, err := w.Driver.Open(source)
	if err != nil {
		return nil, err
	}
	if w.checks {
		return struct{ checkingConn }{conn.(checkingConn)}, nil
	}
	return struct{ plainConn }{conn.(plainConn)}, nil
}

func init() {
	sql.Register("checking pgx", wrapper{stdlib.GetDefaultDriver(), true})
	sql.Register("plain pgx", wrapper{stdlib.GetDefaultDriver(), false})
	sql.Register("plain pq", wrapper{&pq.Driver{}, false})
}

func TestPostgresBehindPgBouncer(t *testing.T) {
	t.Parallel()
	postgres := postgresServer.get(t)
	pooler := servers.For(t, func() (*servers.Server, error) { return servers.PgBouncer(postgres) })
	for driver, parameters := range map[string]string{
		"pgx":          "application_name=ordinary",
		"checking pgx": "application_name=ordinary",
		"plain pgx":    "default_query_exec_mode=exec",
		"plain pq":     "binary_parameters=yes",
	} {
		t.Run(driver, func(t *testing.T) {
			d := newPostgres(t, "").through(driver).with(parameters)
			d.source = strings.Replace(d.source, postgres.Addr, pooler.Addr, 1)
			checkContract(t, d)
		})
	}
}

func TestPostgresWithAStricterDefaultIsolation(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		// A caller's transaction of that level would fail where the contract has it read the latest version.
		storetest.Run(t, d.with("default_transaction_isolation=serializable").open)
	}, "PostgreSQL", "pq")
}

func TestPostgresSchemaMadeByHandNeedsNoRightToCreate(t *testing.T) {
	t.Parallel()
	owner, user := newPostgres(t, ""), uniqueName()
	owner.exec(t, `CREATE ROLE `+user+` LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC`)
	app := owner.with("user=" + user)
	_, err := app.try(t)
	assert.ErrorContains(t, err, "apply PostgresSchema by hand")

	owner.exec(t, sqlstore.PostgresSchema(), `GRANT SELECT ON springtime_format TO `+user)
	_, err = app.try(t)
	assert.ErrorContains(t, err, "permission denied for table springtime_schedules")

	owner.exec(t, `GRANT SELECT, INSERT, UPDATE, DELETE ON springtime_schedules TO `+user)
	_, err = app.try(t)
	assert.ErrorContains(t, err, "permission denied for table springtime_long_history")

	owner.exec(t, `GRANT SELECT, INSERT, UPDATE, DELETE ON springtime_long_history TO `+user)
	storetest.Run(t, app.open)
}

func in(d database, schema string) database {
	d.store = func(ctx context.Context, db *sql.DB) (cluster.Store, error) {
		return sqlstore.PostgresIn(ctx, db, schema)
	}
	return d
}

func TestPostgresSchemas(t *testing.T) {
	t.Parallel()
	d := newPostgres(t, "")
	d.exec(t, `CREATE SCHEMA billing; CREATE SCHEMA "Odd ""?$1"`)
	swap(t, d.open(t), write("public", 0, 1, "x"))
	billing := d.with("search_path=billing,public")

	found := billing.open(t)
	assert.Len(t, load(t, found, "public"), 1, "tables in use are not abandoned")

	named := in(billing, " Billing").open(t)
	assert.Empty(t, load(t, named, "public"))
	swap(t, named, write("billing", 0, 1, "x"))
	assert.Len(t, load(t, in(d, "billing").open(t), "billing"), 1, "the search path has no say")
	assert.Len(t, load(t, billing.open(t), "billing"), 1, "now the first schema has the tables")
	assert.Len(t, load(t, found, "public"), 1, "an open store stays where it is")

	checkContract(t, in(d, `Odd "?$1`))
	_, err := in(d, "orders").try(t)
	assert.ErrorContains(t, err, `no schema "orders"; create it first`)
	_, err = d.with("search_path=orders").try(t)
	assert.ErrorContains(t, err, "no schema of the search path exists")
}

func TestPostgresInAnotherEncoding(t *testing.T) {
	t.Parallel()
	const name, data = "Prüfung ~7e", `{"error":"€5 😀 請求 \u003c \\u20AC \\é"}`
	for _, encoding := range []string{"LATIN1", "EUC_JP"} {
		t.Run(encoding, func(t *testing.T) {
			d := newPostgres(t, `ENCODING '`+encoding+`' TEMPLATE template0`)
			throughPgx, throughPq := d.open(t), d.through("postgres").open(t)
			require.Equal(t, []bool{true}, swap(t, throughPgx, write(name, 0, 1, data)))
			assert.Equal(t, []store.Row{write(name, 0, 1, data).Row}, load(t, throughPq, name))
			require.Equal(t, []bool{true}, swap(t, throughPq, write(name, 1, 2, data+name)))
			assert.Equal(t, []store.Row{write(name, 1, 2, data+name).Row}, load(t, throughPgx, name))
			checkContract(t, d)
		})
	}
}

func TestPostgresKeepsItsRowsWhenItIsMovedToUTF8(t *testing.T) {
	t.Parallel()
	dump, err := servers.Find("pg_dump", "postgresql")
	servers.Need(t, err)
	psql, err := servers.Find("psql", "postgresql")
	servers.Need(t, err)
	before, after := newPostgres(t, `ENCODING 'LATIN1' TEMPLATE template0`), newPostgres(t, `ENCODING 'UTF8' TEMPLATE template0`)
	row := write("Prüfung", 0, 1, "請求")
	swap(t, before.open(t), row)

	restore := exec.CommandContext(t.Context(), psql, after.source)
	restore.Stdin = bytes.NewReader(must(exec.CommandContext(t.Context(), dump, before.source).Output()))
	require.NoError(t, restore.Run())
	assert.Equal(t, []store.Row{row.Row}, load(t, after.open(t), "Prüfung"))
}

func TestAWriteThatOnlyThePrimaryHasIsAnError(t *testing.T) {
	t.Parallel()
	server := servers.For(t, servers.Postgres)
	d := database{"pgx", server.URL, sqlstore.Postgres}
	stores := map[string]cluster.Store{"pgx": d.open(t), "pq": d.through("postgres").open(t)}
	require.NoError(t, server.Configure(t.Context(), "synchronous_standby_names", "absent"))
	server.Stop() // A restart leaves no doubt that the setting is in force.
	require.NoError(t, server.Start())

	for driver, s := range stores {
		withEntry := write(driver+" with an entry", 0, 1, "x")
		withEntry.Entries = []store.Entry{{Position: store.Position{Scheduled: time.Now(), Serial: 1}, Recorded: time.Now()}}
		for name, call := range map[string]func(context.Context) (any, error){
			"Put": func(ctx context.Context) (any, error) {
				return s.Put(ctx, "default", nil, []store.Swap{write(driver, 0, 1, "x")})
			},
			"commit": func(ctx context.Context) (any, error) { return s.Put(ctx, "default", nil, []store.Swap{withEntry}) },
			"Swap": func(ctx context.Context) (any, error) {
				return s.Swap(ctx, "default", []store.Swap{write(driver+" in a batch", 0, 1, "x")})
			},
		} {
			require.Eventually(t, func() bool { _, _, err := s.Peek(t.Context(), "default", nil); return err == nil }, time.Minute, 10*time.Millisecond)
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			_, err := call(ctx)
			cancel()
			assert.ErrorIs(t, err, context.DeadlineExceeded, "%s through %s", name, driver)
		}
	}
}

func TestPgxTransactions(t *testing.T) {
	t.Parallel()
	postgres := postgresServer.get(t)
	pooler := servers.For(t, func() (*servers.Server, error) { return servers.PgBouncer(postgres) })
	d := newPostgres(t, "")
	d.source = strings.Replace(d.source, postgres.Addr, pooler.Addr, 1)
	checkTransactions(t, d, func(t *testing.T) storetest.Transaction {
		ctx := context.Background()
		conn := must(pgx.Connect(ctx, d.source))
		t.Cleanup(func() { _ = conn.Close(ctx) })
		tx := must(conn.Begin(ctx))
		return storetest.Transaction{
			Tx:     txOf(sqlstore.InTx(tx)),
			Commit: func() error { return tx.Commit(ctx) }, Rollback: func() error { return tx.Rollback(ctx) },
		}
	})

	tx := must(must(pgx.Connect(t.Context(), d.source)).Begin(t.Context()))
	defer tx.Conn().Close(t.Context())
	_, err := newSQLite(t).open(t).Put(t.Context(), "default", txOf(sqlstore.InTx(tx)), []store.Swap{write("a", 0, 1, "x")})
	assert.ErrorIs(t, err, errors.ErrUnsupported)

	for _, option := range []scheduling.WriteOption{sqlstore.InTx(nil), sqlstore.InTx(pgx.Tx(nil))} {
		_, err = d.open(t).Put(t.Context(), "default", txOf(option), []store.Swap{write("a", 0, 1, "x")})
		assert.ErrorContains(t, err, "the transaction is nil")
	}
}
