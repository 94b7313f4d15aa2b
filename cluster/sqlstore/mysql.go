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
		s, err = open(ctx, m, firstSchema("MySQLSchema", MySQLSchema()), batchSchema("MySQLBatchSchema", MySQLBatchSchema()))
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

// transact asks for read committed, which takes no locks on the gaps between rows. Rivals that
// insert one row can still deadlock, and InnoDB then rolls one back with error 1213.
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
		err := inTransaction(ctx, one, sql.LevelReadCommitted, func(tx *sql.Tx) error { return f(m.over(tx)) })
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
