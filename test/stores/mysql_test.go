package stores_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/internal/engine/drain"
)

func onMySQL(t *testing.T, test func(*testing.T, database)) { onEach(t, test, "MariaDB", "MySQL") }

func TestMySQLTakesAnySession(t *testing.T) {
	for name, parameters := range map[string]string{
		"driver": "clientFoundRows=true&interpolateParams=true&parseTime=true&multiStatements=true&charset=latin1",
		"server": "time_zone='-09:30'&sql_mode='ANSI,NO_BACKSLASH_ESCAPES,TRADITIONAL'&sql_safe_updates=1&charset=utf8mb3",
	} {
		t.Run(name, func(t *testing.T) {
			onMySQL(t, func(t *testing.T, d database) {
				d = d.with(parameters)
				checkContract(t, d)
				now, _, err := d.open(t).Peek(t.Context(), "default", nil)
				require.NoError(t, err)
				assert.WithinDuration(t, time.Now(), now, time.Minute)
			})
		})
	}
}

func TestMariaDBInAnySQLMode(t *testing.T) {
	for name, parameters := range map[string]string{
		"Oracle":             "sql_mode='ORACLE'",
		"empty is null":      "sql_mode='EMPTY_STRING_IS_NULL'",
		"both, interpolated": "sql_mode='ORACLE,EMPTY_STRING_IS_NULL'&interpolateParams=true",
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, d database) { checkContract(t, d.with(parameters)) }, "MariaDB")
		})
	}
}

func TestMySQLReadsOnlyWhatIsCommitted(t *testing.T) {
	for kind, variable := range map[string]string{"MariaDB": "tx_isolation", "MySQL": "transaction_isolation"} {
		t.Run(kind, func(t *testing.T) {
			onEach(t, func(t *testing.T, d database) {
				d = d.with(variable + "='READ-UNCOMMITTED'")
				s := d.open(t)
				_, tx := d.begin(t)
				require.True(t, must(s.Put(t.Context(), "default", tx, []store.Swap{dueInstance("a")}))[0])

				assert.Empty(t, must(s.List(t.Context(), "default", store.ListQuery{Name: "mail", Limit: 1})))
				_, first, err := s.Peek(t.Context(), "default", []string{"mail"})
				require.NoError(t, err)
				assert.Zero(t, first[0])
			}, kind)
		})
	}
}

func TestMySQLWritesABatchInAFewStatements(t *testing.T) {
	onMySQL(t, func(t *testing.T, d database) {
		db := d.connect(t)
		db.SetMaxOpenConns(1)
		s := must(d.store(t.Context(), db))
		statements := func(call func()) int {
			before := sessionStatus(db, "Questions")
			call()
			return sessionStatus(db, "Questions") - before
		}
		swaps := make([]store.Swap, 1000)
		for i := range swaps {
			swaps[i] = dueInstance(fmt.Sprint(i))
		}
		assert.Less(t, statements(func() { assert.NotContains(t, swap(t, s, swaps...), false) }), 15)
		assert.Less(t, statements(func() {
			assert.Len(t, must(s.Claim(t.Context(), "default", store.ClaimRequest{Queue: "mail", Limit: 1000, Version: 2})).Rows, 1000)
		}), 15)
		for i := range swaps {
			swaps[i].Replaces, swaps[i].Version, swaps[i].Remove, swaps[i].KeepData = 2, 3, i%3 == 0, i%3 == 1
			swaps[i].Entries = []store.Entry{{Position: store.Position{Scheduled: time.Now(), Serial: 1, Key: swaps[i].Key}, Recorded: time.Now()}}
		}
		assert.Less(t, statements(func() { assert.NotContains(t, swap(t, s, swaps...), false) }), 20)
	})
}

// sessionStatus adds up counters of a pool's only connection.
func sessionStatus(db *sql.DB, like string) (sum int) {
	rows := must(db.Query(`SHOW SESSION STATUS LIKE '` + like + `'`))
	defer rows.Close()
	for rows.Next() {
		var name string
		var value int
		must(0, rows.Scan(&name, &value))
		sum += value
	}
	return must(sum, rows.Err())
}

func TestMySQLLeavesTheSessionAsItWas(t *testing.T) {
	onMySQL(t, func(t *testing.T, d database) {
		db := d.with("wait_timeout=1234&sql_safe_updates=1").connect(t)
		db.SetMaxOpenConns(1)
		swap(t, must(sqlstore.MySQL(t.Context(), db)), write("a", 0, 1, "x"))
		var timeout int
		var safeUpdates bool
		require.NoError(t, db.QueryRow(`SELECT @@wait_timeout, @@sql_safe_updates + 0`).Scan(&timeout, &safeUpdates))
		assert.Equal(t, 1234, timeout)
		assert.True(t, safeUpdates)
	})
}

func TestMySQLRefusesWhatCannotWork(t *testing.T) {
	onMySQL(t, func(t *testing.T, d database) {
		_, err := d.with("autocommit=0").try(t)
		assert.ErrorContains(t, err, "add autocommit=1")
		d.source = d.source[:strings.LastIndex(d.source, "/")+1]
		_, err = d.try(t)
		assert.ErrorContains(t, err, "no database is selected")
	})
}

func TestMySQLSchemaMadeByHandNeedsNoRightToCreate(t *testing.T) {
	onMySQL(t, func(t *testing.T, owner database) {
		owner, user := owner.with("multiStatements=true"), uniqueName()
		owner.exec(t, `CREATE USER `+user+`@localhost; GRANT SELECT, INSERT, UPDATE, DELETE ON * TO `+user+`@localhost`)
		app := owner
		app.source = strings.Replace(owner.source, "root@", user+"@", 1)
		_, err := app.try(t)
		assert.ErrorContains(t, err, "apply MySQLSchema by hand")

		owner.exec(t, sqlstore.MySQLSchema())
		storetest.Run(t, app.open)
	})
}

// A freezingConn stops, as a frozen process would, just before it commits.
type freezingConn struct {
	net.Conn
	frozen chan<- struct{}
	thawed <-chan struct{}
}

func (c freezingConn) Write(b []byte) (int, error) {
	if bytes.HasSuffix(b, []byte("COMMIT")) {
		close(c.frozen)
		<-c.thawed
	}
	return c.Conn.Write(b)
}

func TestAReplicaThatFreezesInATransactionLosesItsLocks(t *testing.T) {
	onMySQL(t, func(t *testing.T, d database) {
		other := d.open(t)
		swap(t, other, write("a", 0, 1, "x"))
		frozen, thawed := make(chan struct{}), make(chan struct{})
		config := must(mysql.ParseDSN(d.source))
		config.Logger = &mysql.NopLogger{}
		config.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return freezingConn{conn, frozen, thawed}, err
		}
		s := must(sqlstore.MySQL(t.Context(), closing(t, sql.OpenDB(must(mysql.NewConnector(config))))))

		failed := make(chan error)
		go func() {
			var err error
			// After a real stall the server may hang up before the commit.
			for try := 0; try < 3 && !drain.Closed(frozen); try++ {
				_, err = s.Swap(deadlineOnly{t.Context()}, "default", []store.Swap{write("a", 1, 2, "frozen")})
			}
			failed <- err
		}()
		select {
		case <-frozen:
		case err := <-failed:
			t.Fatalf("it never came to a commit: %v", err)
		}
		assert.Eventually(t, func() bool { return swap(t, other, write("a", 1, 3, "live"))[0] }, time.Minute, 50*time.Millisecond)
		close(thawed)
		assert.Error(t, <-failed)
		assert.Equal(t, "live", load(t, other, "a")[0].Data)
	})
}

// A deadlineOnly context states a deadline that never fires, as in a frozen process.
type deadlineOnly struct{ context.Context }

func (deadlineOnly) Deadline() (time.Time, bool) {
	return time.Now().Add(1500 * time.Millisecond), true
}
