package main

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// This file holds the tables of ledger.go to exactly one of each effect.

const notOnce rule = "not once"

// withDatabase calls use on the database that takes writes now, unless the engine has no SQL store.
func (f *fleet) withDatabase(use func(*sql.DB) error) error {
	url := f.store.source(0).URL
	if r, ok := f.store.(*remote); ok {
		url = r.server.URL
	}
	db, err := openDatabase(f.engine, url)
	if db == nil {
		return err
	}
	defer db.Close()
	return use(db)
}

func (f *fleet) createLedger(ctx context.Context) error {
	// The accounts that are walked follow those that have money, so that a walk waits for no transfer's lock.
	opening := "INSERT INTO accounts VALUES (0, 0, 0)"
	for id := 1; id < accounts+walkers*accountsEach; id++ {
		opening += fmt.Sprintf(", (%d, 0, 0)", id)
	}
	return f.withDatabase(func(db *sql.DB) error {
		for _, statement := range []string{
			"CREATE TABLE accounts (id integer PRIMARY KEY, balance integer, received integer)", opening,
			"CREATE TABLE orders (id bigint PRIMARY KEY, placed bigint)",
			"CREATE TABLE movements (order_id bigint)",
			"CREATE TABLE visits (occurrence bigint, shard integer, account integer)",
		} {
			if _, err := db.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("making the ledger: %w", err)
			}
		}
		return nil
	})
}

// An audit is what the ledger's tables have.
type audit struct {
	// orders have an id, a time and a count of movements.
	orders [][3]int64
	// walks have an occurrence, its count of visits, and its count of accounts.
	walks [][3]int64
	// money has the sum of the balances, the sum that was received, and the count of movements.
	money [][3]int64
}

// readLedger gives nil for an engine that has none.
func (f *fleet) readLedger(ctx context.Context) (a *audit, _ error) {
	err := f.withDatabase(func(db *sql.DB) error {
		a = &audit{}
		for query, into := range map[string]*[][3]int64{
			"SELECT id, placed, count(order_id) FROM orders LEFT JOIN movements ON order_id = id GROUP BY id, placed ORDER BY placed": &a.orders,
			"SELECT occurrence, count(*), count(DISTINCT account) FROM visits GROUP BY occurrence ORDER BY occurrence":                &a.walks,
			"SELECT sum(balance), sum(received), (SELECT count(*) FROM movements) FROM accounts":                                      &a.money,
		} {
			if err := readTriples(ctx, db, query, into); err != nil {
				return fmt.Errorf("reading the ledger: %w", err)
			}
		}
		return nil
	})
	return a, err
}

func readTriples(ctx context.Context, db *sql.DB, query string, into *[][3]int64) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row [3]int64
		if err := rows.Scan(&row[0], &row[1], &row[2]); err != nil {
			return err
		}
		*into = append(*into, row)
	}
	return rows.Err()
}

// awaitLedger waits until all that was owed at that instant is made, and a later walk has begun. If that
// takes too long, the rules tell what is missing.
func (f *fleet) awaitLedger(ctx context.Context, since time.Time) error {
	for began := time.Now(); time.Since(began) < waitLimit && ctx.Err() == nil; pause(ctx, 5*pollInterval) {
		a, err := f.readLedger(ctx)
		if a == nil || err != nil {
			return err
		}
		if len(a.missing(f.seen, since)) == 0 {
			break
		}
	}
	return context.Cause(ctx)
}

// missing tells of the effects that were owed at that instant and have not been made. A store that loses writes excuses some.
func (a *audit) missing(h *history, since time.Time) (missing []string) {
	owed := func(micros int64) bool { return micros < since.UnixMicro() && !h.mayBeErased(time.UnixMicro(micros)) }
	for _, order := range a.orders {
		if order[2] == 0 && owed(order[1]) {
			missing = append(missing, fmt.Sprintf("order %d moved no money", order[0]))
		}
	}
	for _, walk := range a.walks {
		if walk[2] < walkers*accountsEach && owed(walk[0]) {
			missing = append(missing, fmt.Sprintf("the walk for %s visited only %d accounts", time.UnixMicro(walk[0]).Format(clockTime), walk[2]))
		}
	}
	if !slices.ContainsFunc(a.walks, func(walk [3]int64) bool { return walk[0] > since.UnixMicro() }) {
		missing = append(missing, "no walk began after the last fault")
	}
	if a.money[0][2] == 0 {
		missing = append(missing, "no money was moved at all")
	}
	return missing
}

func (a *audit) check(c *checker) {
	for _, effect := range a.missing(c.history, c.faultsOver) {
		c.fail(notOnce, "%s", effect)
	}
	for _, order := range a.orders {
		if order[2] > 1 {
			c.fail(notOnce, "order %d moved money %d times", order[0], order[2])
		}
	}
	for _, walk := range a.walks {
		if walk[1] > walk[2] {
			c.fail(notOnce, "the walk for %s made %d visits to %d accounts", time.UnixMicro(walk[0]).Format(clockTime), walk[1], walk[2])
		}
	}
	if money := a.money[0]; money[0] != 0 || money[1] != money[2] {
		c.fail(notOnce, "the balances add up to %d, and %d was received in %d movements", money[0], money[1], money[2])
	}
}

func (a *audit) String() string {
	var visits int64
	for _, walk := range a.walks {
		visits += walk[1]
	}
	return fmt.Sprintf("%d movements for %d orders; %d visits in %d walks", a.money[0][2], len(a.orders), visits, len(a.walks))
}
