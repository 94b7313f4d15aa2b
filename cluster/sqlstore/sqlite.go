package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// SQLite gives a store in db, for restarts and for several processes on one host,
// whose clock it uses. Any driver with SQLite 3.38 or later will do. Connections
// that have no busy timeout are given one. Write-ahead logging is faster, and yours
// to turn on.
//
// A file has one writer at a time, and no lease is renewed during another's transaction.
// If tasks make long ones, give the store a file of its own.
func SQLite(ctx context.Context, db *sql.DB) (store.Store, error) {
	if db == nil {
		return nil, errNoDB
	}
	d := &sqlite{pool: newPool(db), turn: make(chan struct{}, 1)}
	d.steps = steps{d}
	defer d.pool.release()
	s, err := open(ctx, d, "SQLite")
	if err != nil {
		return nil, fmt.Errorf("sqlstore: SQLite: %w", err)
	}
	return s, nil
}

type sqlite struct {
	steps
	pool *pool
	// turn keeps our own calls apart: SQLite would have them sleep and try again.
	turn chan struct{}
}

func (s *sqlite) use(ctx context.Context, how access, f func(conn) error) error {
	err := s.inTurn(ctx, how, func(one *sql.Conn) error {
		c := conn{to: sqlSender{one}}
		timeout, err := ensureBusyTimeout(ctx, c)
		switch {
		case err != nil:
			return err
		case how.writes:
			return writeInGap(ctx, one, timeout, f)
		}
		return f(c)
	})
	if isLocked(err) || err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("SQLite's write lock or last connection is taken, perhaps by a task's transaction, and no lease is renewed meanwhile; "+
			"commit within a third of the lease and pause between transactions, or give the store a file of its own: %w", err)
	}
	return err
}

// mostTries is how often a write that has waited for a while tries for the lock between two sleeps of a millisecond.
const mostTries = 32

// writeInGap calls f in a transaction, for whose lock it tries until the connection's busy timeout is over.
// SQLite keeps no queue for that lock, and its own wait slows down to ten tries a second. But a busy
// application leaves only microseconds between two transactions, so this wait speeds up.
func writeInGap(ctx context.Context, one *sql.Conn, timeout time.Duration, f func(conn) error) error {
	c := conn{to: sqlSender{one}}
	// The connection is the application's. An error here means that it is closed.
	defer func() { _ = setBusyTimeout(context.WithoutCancel(ctx), c, timeout) }()
	if err := setBusyTimeout(ctx, c, 0); err != nil {
		return err
	}
	began, got := time.Now(), false
	write := func(c conn) error {
		got = true
		if err := setBusyTimeout(ctx, c, timeout); err != nil { // Without write-ahead logging, a commit waits for readers.
			return err
		}
		return f(c)
	}
	for tries := 1; ; tries = min(tries+1, mostTries) {
		for range tries {
			err := inTransaction(ctx, one, sql.LevelDefault, func(tx sender) error { return withWriteLock(ctx, conn{to: tx}, write) })
			if got || !isLocked(err) || time.Since(began) >= timeout {
				return err
			}
		}
		time.Sleep(time.Millisecond)
	}
}

func (s *sqlite) inTurn(ctx context.Context, how access, f func(*sql.Conn) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	how.waits = false // Whoever has the turn must not wait behind runs for a connection.
	return s.pool.use(ctx, how, f)
}

func (*sqlite) within(ctx context.Context, tx callerTx, how access, f func(conn) error) error {
	if tx.sql == nil {
		return errOtherDatabase
	}
	c := conn{to: sqlSender{tx.sql}}
	if !how.writes {
		return f(c)
	}
	_, err := ensureBusyTimeout(ctx, c)
	if err == nil {
		err = withWriteLock(ctx, c, f)
	}
	if isLocked(err) {
		return fmt.Errorf("%w: one that reads before it writes cannot wait for SQLite's write lock, so add _txlock=immediate to the data source name: %w", ErrTxConflict, err)
	}
	return err
}

// isLocked goes by SQLite's own words, since the drivers share no error type.
func isLocked(err error) bool { return err != nil && strings.Contains(err.Error(), "is locked") }

// ensureBusyTimeout gives the connection's, which it sets if there is none.
func ensureBusyTimeout(ctx context.Context, c conn) (time.Duration, error) {
	const fallback = 5 * time.Second
	var milliseconds int64
	if err := c.scan(ctx, q(`PRAGMA busy_timeout`), &milliseconds); err != nil || milliseconds != 0 {
		return time.Duration(milliseconds) * time.Millisecond, err
	}
	return fallback, setBusyTimeout(ctx, c, fallback)
}

func setBusyTimeout(ctx context.Context, c conn, timeout time.Duration) error {
	return c.exec(ctx, q(fmt.Sprintf(`PRAGMA busy_timeout = %d`, timeout.Milliseconds())))
}

// withWriteLock begins by writing nothing, since a transaction waits for the lock only until it has read.
func withWriteLock(ctx context.Context, c conn, f func(conn) error) error {
	if err := c.exec(ctx, q(`DELETE FROM `+formatTable+` WHERE false`)); err != nil {
		return err
	}
	return f(c)
}

func (*sqlite) tables() []string { return sqliteTables() }

func (*sqlite) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	err = c.scan(ctx, q(`SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = ?)`, table), &exists)
	return exists, err
}

// create makes a transaction of the statements, so that no table is ever without its indexes. The
// table by which that takes its lock has to come first, and so cannot be made as a write is.
func (s *sqlite) create(ctx context.Context, statements []string) error {
	if err := s.use(ctx, access{}, func(c conn) error { return c.exec(ctx, q(createFormat)) }); err != nil {
		return err
	}
	return s.use(ctx, access{writes: true, atomic: true}, func(c conn) error { return c.exec(ctx, q(script(statements))) })
}

// chunk is small, since a driver may search the arguments for each parameter.
func (*sqlite) chunk() int { return 50 }

func (*sqlite) table(name string) query { return q(name) }

func (*sqlite) from(i index) query {
	if i.suffix == "" {
		return q(i.table + ` INDEXED BY sqlite_autoindex_` + i.table + `_1`)
	}
	return q(i.table + ` INDEXED BY ` + i.table + i.suffix)
}

func (*sqlite) now() query { return q(`?`, time.Now().UnixMicro()) }

func (s *sqlite) first(columns string, rows selection, limit int) query {
	return q(`SELECT * FROM (?)`, s.selectFirst(columns, rows, limit))
}

// hasID has a subquery, since alternatives would be served by a scan if ANALYZE had seen a small table.
func (*sqlite) hasID(namespace string, ids []store.ID) query {
	listed := join(", ", ids, func(id store.ID) query { return q(`(?, ?)`, id.Name, id.Key) })
	return q(`namespace = ? AND (name, instance_key) IN (SELECT column1, column2 FROM (VALUES ?))`, namespace, listed)
}

// locking has nothing to lock, since a transaction has the whole file.
func (*sqlite) locking(statement query, _ onLocked) query { return q(`SELECT * FROM (?)`, statement) }

func (s *sqlite) lock(ctx context.Context, c conn, namespace string, ids []store.ID) (answer, error) {
	return readWithClock(ctx, c, s, s.rows(rowColumns, namespace, ids))
}

func (s *sqlite) deleteFirst(rows selection, limit int) query {
	return q(`DELETE FROM ? WHERE rowid IN (?)`, s.table(rows.index.table), s.selectFirst("rowid", rows, limit))
}

func (s *sqlite) deleteRows(namespace string, ids []store.ID) query {
	return q(`DELETE FROM ? WHERE ?`, s.from(byID), s.hasID(namespace, ids))
}

func (s *sqlite) distinct(i index, prefix []any, after string, limit int) query {
	return distinctByRecursion(s, i, prefix, after, limit)
}

func (*sqlite) before(p store.Position) query { return beforeByRowValue(p) }

func (*sqlite) ifAbsent(string) query { return q(`ON CONFLICT DO NOTHING`) }

func (*sqlite) overwrite(assignments query) query {
	return q(`ON CONFLICT DO UPDATE SET ?`, assignments)
}

func (*sqlite) proposed(column string) query { return q(`excluded.` + column) }
