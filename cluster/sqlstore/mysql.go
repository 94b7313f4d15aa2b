package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster"
)

// MySQL gives a store in db's database, on MySQL 8 or MariaDB 10.6 or later. It imports no
// driver: open db with github.com/go-sql-driver/mysql, whose parameters may be as the
// application needs them, as long as autocommit is on. Leave it two connections that runs
// cannot use up, or leases go unrenewed.
func MySQL(ctx context.Context, db *sql.DB) (s cluster.Store, err error) {
	if db == nil {
		return nil, errNoDB
	}
	m := &mysql{db: db}
	if err = m.learn(ctx); err == nil {
		s, err = open(ctx, m, first("MySQLSchema", MySQLSchema()))
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: MySQL through %T: %w", db.Driver(), err)
	}
	return s, nil
}

type mysql struct {
	db       *sql.DB
	database string
	// waitTimeout is the sessions' own, which each of our transactions shortens and restores.
	waitTimeout int64
}

// learn refuses a server or a session on which the store would not be right.
func (m *mysql) learn(ctx context.Context) error {
	var version string
	var database sql.NullString
	var autocommit bool
	err := conn{to: m.db}.scan(ctx, q(`SELECT version(), database(), @@autocommit + 0, @@wait_timeout`), &version, &database, &autocommit, &m.waitTimeout)
	if err != nil {
		return err
	}
	m.database = database.String
	release, oldest := make([]int, 2), []int{8, 0}
	if strings.Contains(version, "MariaDB") {
		oldest = []int{10, 6}
	}
	_, _ = fmt.Sscanf(version, "%d.%d", &release[0], &release[1])
	switch {
	case slices.Compare(release, oldest) < 0:
		return fmt.Errorf("the server is version %s, which has no SKIP LOCKED; use MySQL 8 or MariaDB 10.6 or later", version)
	case !database.Valid:
		return errors.New("no database is selected; name one in the data source name, as in user@tcp(host)/billing")
	case !autocommit:
		return errors.New("autocommit is off, so each connection would keep reading old rows; add autocommit=1 to the data source name of the store's *sql.DB")
	}
	return nil
}

func (*mysql) over(to sender) conn { return conn{to: to, binary: true} }

func (m *mysql) use(_ context.Context, f func(conn) error) error { return f(m.over(m.db)) }

// transact calls f in a transaction, again if InnoDB rolls that back to end a deadlock.
func (m *mysql) transact(ctx context.Context, f func(conn) error) error {
	one, err := m.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer one.Close()
	defer func() {
		restoring, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if setWaitTimeout(restoring, one, m.waitTimeout) != nil {
			_ = one.Raw(func(any) error { return driver.ErrBadConn }) // The pool discards it.
		}
	}()
	if err := setWaitTimeout(ctx, one, int64(idleLimit(ctx))); err != nil {
		return err
	}
	for {
		err := readCommitted(ctx, one, func(tx *sql.Tx) error { return f(m.over(tx)) })
		if err == nil || !strings.Contains(err.Error(), "Error 1213") {
			return err
		}
	}
}

func setWaitTimeout(ctx context.Context, one *sql.Conn, seconds int64) error {
	return conn{to: one}.exec(ctx, q(fmt.Sprintf(`SET SESSION wait_timeout = %d`, seconds)))
}

func (*mysql) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	err = c.scan(ctx, q(`SELECT count(*) > 0 FROM information_schema.tables WHERE table_schema = database() AND table_name = ?`, table), &exists)
	return exists, err
}

// create sends the statements one by one, as the driver needs without multiStatements.
func (*mysql) create(ctx context.Context, c conn, schema string) error {
	for statement := range strings.SplitSeq(strings.TrimSuffix(schema, ";\n"), ";\n") {
		if err := c.exec(ctx, q(statement)); err != nil {
			return err
		}
	}
	return nil
}

// swap reads what it wrote, since the count of affected rows depends on clientFoundRows and
// does not say which they were.
func (m *mysql) swap(ctx context.Context, namespace string, swaps []cluster.Swap) (names []string, err error) {
	err = m.transact(ctx, func(c conn) error {
		stored, err := m.versions(ctx, c, namespace, swaps, ``)
		if err != nil {
			return err
		}
		// Only rows that can be written are locked, so that a loser is in nobody's way.
		locked, err := m.versions(ctx, c, namespace, where(swaps, stored, allowed), `FOR UPDATE SKIP LOCKED`)
		if err != nil {
			return err
		}
		writes := where(swaps, locked, func(s cluster.Swap, version int64) bool { return allowed(s, version) || stored[s.Name] == 0 })
		if err := m.write(ctx, c, namespace, writes); err != nil {
			return err
		}
		// A rival may have inserted a missing row first.
		inserted, err := m.versions(ctx, c, namespace, where(writes, stored, func(_ cluster.Swap, version int64) bool { return version == 0 }), ``)
		names = nil
		for _, s := range writes {
			if locked[s.Name] != 0 || inserted[s.Name] == s.Version {
				names = append(names, s.Name)
			}
		}
		return err
	})
	return names, err
}

func allowed(s cluster.Swap, stored int64) bool {
	return stored != 0 && (stored == s.Replaces || stored == s.Version)
}

// where gives the swaps that pass a test of their row's version, which is 0 if it is missing.
func where(swaps []cluster.Swap, versions map[string]int64, test func(cluster.Swap, int64) bool) []cluster.Swap {
	return slices.DeleteFunc(slices.Clone(swaps), func(s cluster.Swap) bool { return !test(s, versions[s.Name]) })
}

func (m *mysql) versions(ctx context.Context, c conn, namespace string, swaps []cluster.Swap, locking string) (map[string]int64, error) {
	versions := make(map[string]int64, len(swaps))
	if len(swaps) == 0 {
		return versions, nil
	}
	var name string
	var version int64
	return versions, c.each(ctx, q(`SELECT name, version FROM ? FORCE INDEX (PRIMARY) WHERE namespace = ? AND name IN (?) ?`,
		m.table(tasksTable), namespace, join(", ", swaps, func(s cluster.Swap) query { return q(`?`, s.Name) }), q(locking)),
		func() { versions[name] = version }, &name, &version)
}

func (m *mysql) write(ctx context.Context, c conn, namespace string, swaps []cluster.Swap) error {
	if len(swaps) == 0 {
		return nil
	}
	// Each assignment sees those before it, so the version comes last.
	assignments := join(", ", []string{"replaces", "due", "data", "version"}, func(column string) query {
		return q(fmt.Sprintf(`%[1]s = IF(version IN (VALUES(replaces), VALUES(version)), VALUES(%[1]s), %[1]s)`, column))
	})
	return c.exec(ctx, q(`INSERT INTO ? (namespace, name, version, replaces, due, data) VALUES ? ON DUPLICATE KEY UPDATE ?`,
		m.table(tasksTable), join(", ", swaps, func(s cluster.Swap) query {
			return q(`(?, ?, ?, ?, ?, ?)`, namespace, s.Name, s.Version, s.Replaces, micros(s.Due), s.Data)
		}), assignments))
}

func (m *mysql) table(name string) query {
	return q("`" + strings.ReplaceAll(m.database, "`", "``") + "`." + name)
}

// now does not go through UNIX_TIMESTAMP, which depends on the session's time zone.
func (*mysql) now() query { return q(`TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))`) }

// among writes the values in hexadecimal, since there may be more than the 65,535 parameters
// that a statement can have.
func (*mysql) among(column string, values []string) query {
	if len(values) == 0 {
		return q(`false`)
	}
	return q(`(? IN (?))`, q(column), join(", ", values, func(value string) query { return q(fmt.Sprintf(`X'%x'`, value)) }))
}

func (*mysql) operand(limited query) query { return q(`(?)`, limited) }

func (*mysql) decode(stored string) string { return stored }
