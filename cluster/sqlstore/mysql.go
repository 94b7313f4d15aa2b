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

	"github.com/springtime/springtime/cluster/store"
)

// MySQL gives a store in db's database, on MySQL 8 or MariaDB 10.6 or later. Open db with
// github.com/go-sql-driver/mysql, whose parameters may be as the application needs them, as long
// as autocommit is on.
func MySQL(ctx context.Context, db *sql.DB) (s store.Store, err error) {
	if db == nil {
		return nil, errNoDB
	}
	m := &mysql{pool: newPool(db)}
	m.steps = steps{m}
	defer m.pool.release()
	err = m.learn(ctx, m.over(sqlSender{db}))
	if err == nil {
		s, err = open(ctx, m, "MySQL")
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: MySQL through %T: %w", db.Driver(), err)
	}
	return s, nil
}

type mysql struct {
	steps
	pool     *pool
	database string
	// session is how the application's are set. Each of our transactions changes that, and restores it.
	session mysqlSession
	// dirtyReads is whether the sessions' own isolation level is READ UNCOMMITTED.
	dirtyReads bool
}

type mysqlSession struct {
	waitTimeout int
	// safeUpdates refuses a DELETE that is a join.
	safeUpdates bool
}

func (s mysqlSession) apply(ctx context.Context, one *sql.Conn) error {
	_, err := one.ExecContext(ctx, fmt.Sprintf(`SET SESSION wait_timeout = %d, sql_safe_updates = %t`, s.waitTimeout, s.safeUpdates))
	return err
}

// learn refuses a server or a session on which the store would not be right.
func (m *mysql) learn(ctx context.Context, c conn) error {
	var version, variable, isolation string
	var database sql.NullString
	var autocommit bool
	err := c.scan(ctx, q(`SELECT version(), database(), @@autocommit + 0, @@wait_timeout, @@sql_safe_updates + 0`),
		&version, &database, &autocommit, &m.session.waitTimeout, &m.session.safeUpdates)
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
	// The variable's name depends on the server and its version.
	err = c.scan(ctx, q(`SHOW SESSION VARIABLES WHERE Variable_name IN ('transaction_isolation', 'tx_isolation')`), &variable, &isolation)
	m.dirtyReads = isolation == "READ-UNCOMMITTED"
	return err
}

func (*mysql) over(to sender) conn { return conn{to: to, binary: true} }

func (m *mysql) use(ctx context.Context, how access, f func(conn) error) error {
	return m.pool.use(ctx, how, func(one *sql.Conn) (err error) {
		for {
			if how.atomic || m.dirtyReads && !how.writes {
				err = m.transact(ctx, one, f)
			} else {
				err = f(m.over(sqlSender{one}))
			}
			if !isRolledBack(err) {
				return err
			}
		}
	})
}

// isRolledBack reports whether InnoDB has undone a whole transaction: for a deadlock (1213), or
// for a row that has changed since its snapshot (1020, under MariaDB's innodb_snapshot_isolation).
func isRolledBack(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "Error 1213") || strings.Contains(err.Error(), "Error 1020"))
}

// transact asks for read committed, which takes no locks on the gaps between rows.
func (m *mysql) transact(ctx context.Context, one *sql.Conn, f func(conn) error) error {
	defer func() {
		restoring, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if m.session.apply(restoring, one) != nil {
			_ = one.Raw(func(any) error { return driver.ErrBadConn }) // The pool discards it.
		}
	}()
	if err := (mysqlSession{waitTimeout: idleLimit(ctx)}).apply(ctx, one); err != nil {
		return err
	}
	return inTransaction(ctx, one, sql.LevelReadCommitted, func(tx sender) error { return f(m.over(tx)) })
}

func (m *mysql) within(_ context.Context, tx callerTx, _ access, f func(conn) error) error {
	if tx.sql == nil {
		return errOtherDatabase
	}
	err := f(m.over(sqlSender{tx.sql}))
	if isRolledBack(err) {
		// Otherwise the caller's later statements would each commit alone, and Commit would report success.
		_ = tx.sql.Rollback()
		return fmt.Errorf("%w: the server has undone all of it: %w", ErrTxConflict, err)
	}
	return err
}

func (*mysql) tables() []string { return mysqlTables() }

func (*mysql) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	err = c.scan(ctx, q(`SELECT count(*) > 0 FROM information_schema.tables WHERE table_schema = database() AND table_name = ?`, table), &exists)
	return exists, err
}

// create sends the statements one by one, as the driver needs without multiStatements.
func (m *mysql) create(ctx context.Context, statements []string) error {
	return m.use(ctx, access{writes: true}, func(c conn) error {
		return c.exec(ctx, mapped(statements, func(statement string) query { return q(statement) })...)
	})
}
