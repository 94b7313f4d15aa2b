package stores_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/store"
)

var storedRows = flag.Int("rows", 30_000, "how many rows and entries are stored while the cost of calls is checked")

// batch is how many rows a call of checkCosts gives or writes.
const batch = 100

// fill stores due instances of one method, each with an entry. Only the last has failed, and only the last
// ten are in the group quiet. The source has the numbers as i.
func fill(source string) []string {
	return []string{
		fmt.Sprintf(`INSERT INTO springtime_schedules (namespace, name, instance_key, version, queue, due, group_key, failed, owed_since, state, data)
SELECT 'default', 'mail', concat('k', 10000000 + i), 1, 'mail', i, CASE WHEN i > %[1]d - 10 THEN 'quiet' ELSE 'busy' END,
i = %[1]d, CASE WHEN i = %[1]d THEN 1 END, '{}', '{}' FROM %[2]s`, *storedRows, source),
		`INSERT INTO springtime_long_history (namespace, name, scheduled, serial, instance_key, recorded, outcome, data)
SELECT 'default', 'mail', 1, i, concat('k', 10000000 + i), i, 'succeeded', '{}' FROM ` + source,
	}
}

// checkCosts makes each call on what fill has stored, and bounds the rows that the server reads for it.
func checkCosts(t *testing.T, s cluster.Store, rowsRead func() int) {
	ctx, middle := t.Context(), *storedRows/2
	key := func(i int) string { return fmt.Sprint("k", 10_000_000+i) }
	check := func(name string, call func()) {
		before := rowsRead()
		call()
		assert.Less(t, rowsRead()-before, 20*batch, name)
	}
	var queues []string
	var ids []store.ID
	var swaps []store.Swap
	for i := range batch {
		one := dueInstance(key(middle + i))
		one.Replaces, one.Version, one.Remove, one.KeepData = 1, 2, i%4 == 0, i%4 == 1
		if i%4 == 2 {
			one = dueInstance(fmt.Sprint("new", i))
			one.Name = fmt.Sprint("method", i)
		}
		one.Entries = []store.Entry{{Position: store.Position{Scheduled: time.Now(), Serial: 1, Key: one.Key}, Recorded: time.Now()}}
		queues, ids, swaps = append(queues, fmt.Sprint("mail", i)), append(ids, one.ID), append(swaps, one)
	}
	history := store.HistoryQuery{Name: "mail", From: time.Unix(0, 0), Before: store.Position{Scheduled: time.UnixMicro(1), Serial: int64(middle)}, Limit: batch}

	check("Peek", func() {
		_, first, err := s.Peek(ctx, "default", append(queues, "mail"))
		require.NoError(t, err)
		assert.Equal(t, time.UnixMicro(1), first[batch])
	})
	check("Claim", func() {
		assert.Len(t, must(s.Claim(ctx, "default", store.ClaimRequest{Queue: "mail", Limit: batch, Version: 2})).Rows, batch)
	})
	check("Swap", func() { assert.NotContains(t, swap(t, s, swaps...), false) })
	check("Put", func() {
		one := dueInstance(key(middle - 1))
		one.Replaces, one.Version = 1, 2
		assert.True(t, must(s.Put(ctx, "default", nil, []store.Swap{one}))[0])
	})
	check("Get", func() {
		_, rows, err := s.Get(ctx, "default", nil, ids)
		require.NoError(t, err)
		assert.Len(t, rows, batch*3/4)
	})
	check("List", func() {
		assert.Len(t, must(s.List(ctx, "default", store.ListQuery{Name: "mail", From: key(middle), Limit: batch})), batch)
	})
	check("List of the failed", func() {
		assert.Len(t, must(s.List(ctx, "default", store.ListQuery{Name: "mail", Failed: true, Limit: batch})), 1)
	})
	check("Queued", func() {
		assert.Len(t, must(s.Queued(ctx, "default", store.QueueQuery{Queue: store.Running, Name: "mail", Limit: batch})), batch)
	})
	check("Owed", func() { assert.NotZero(t, must(s.Owed(ctx, "default", "mail"))) })
	check("History", func() { assert.Len(t, must(s.History(ctx, "default", history)), batch) })
	history.Key = key(1)
	check("History of a key", func() { assert.Len(t, must(s.History(ctx, "default", history)), 1) })
	check("Queues", func() { assert.Subset(t, must(s.Queues(ctx, "default", "", batch)), []string{"mail", store.Running}) })
	check("Count", func() {
		assert.Equal(t, batch, must(s.Count(ctx, "default", store.CountQuery{Queue: "mail", Limit: batch})))
	})
	check("Count of the failed", func() {
		assert.Equal(t, 1, must(s.Count(ctx, "default", store.CountQuery{FailedOf: "mail", Limit: batch})))
	})
	check("Groups", func() {
		assert.Equal(t, []string{"busy", "quiet"}, must(s.Groups(ctx, "default", store.GroupQuery{Queue: "mail", Limit: batch})))
	})
	check("Count of groups", func() {
		assert.Equal(t, 10, must(s.Count(ctx, "default", store.CountQuery{Queue: "mail", Groups: []string{"quiet", "none"}, Limit: batch})))
		assert.Equal(t, batch, must(s.Count(ctx, "default", store.CountQuery{Queue: "mail", Groups: []string{"quiet", "busy"}, Limit: batch})))
	})
	check("Claim of groups", func() {
		groups := []store.GroupClaim{{Group: "busy", Limit: 5}, {Group: "quiet", Limit: 5}}
		assert.Len(t, must(s.Claim(ctx, "default", store.ClaimRequest{Queue: "mail", Limit: 10, Version: 2, Groups: groups})).Rows, 10)
	})
	check("Erase", func() { assert.Equal(t, batch, must(s.Erase(ctx, "default", "mail", key(middle / 2)[:6], batch))) })
	check("Erase of all", func() { assert.Equal(t, batch, must(s.Erase(ctx, "default", "mail", "", batch))) })
	check("Prune", func() { assert.Equal(t, batch, must(s.Prune(ctx, "default", time.UnixMicro(int64(middle)), batch))) })
}

// alone opens a store on one connection, whose counters are then the store's.
func alone(t *testing.T, d database) (cluster.Store, *sql.DB) {
	db := d.connect(t)
	db.SetMaxOpenConns(1)
	return must(d.store(t.Context(), db)), db
}

func TestPostgresReadsFewRowsWhateverItsStatistics(t *testing.T) {
	t.Parallel()
	filling := fill(fmt.Sprintf(`generate_series(1, %d) AS i`, *storedRows))
	emptying := []string{`DELETE FROM springtime_schedules`, `DELETE FROM springtime_long_history`, `VACUUM (ANALYZE, TRUNCATE false)`}
	elsewhere := []string{
		`INSERT INTO springtime_schedules (namespace, name, instance_key, version, queue, due, group_key, failed, owed_since, state, data)
SELECT 'other', 'other', i, 1, 'other', i, 'other', true, i, '', '' FROM generate_series(1, 500) AS i`,
		`INSERT INTO springtime_long_history SELECT i, i, i, 'other', 'other', 'other', '', '' FROM generate_series(1, 500) AS i`,
		`ANALYZE`,
	}
	for name, steps := range map[string][][]string{
		"none":                 {filling},
		"fresh":                {filling, {`ANALYZE`}},
		"of another namespace": {elsewhere, filling},
		"from after a backlog": {filling, emptying, filling},
	} {
		t.Run(name, func(t *testing.T) {
			d := newPostgres(t, "")
			s, db := alone(t, d)
			d.exec(t, `ALTER TABLE springtime_schedules SET (autovacuum_enabled = off)`, `ALTER TABLE springtime_long_history SET (autovacuum_enabled = off)`)
			for _, statements := range steps {
				for _, statement := range statements {
					must(db.Exec(statement))
				}
			}
			checkCosts(t, s, func() (rows int) {
				must(db.Exec(`SELECT pg_stat_force_next_flush()`))
				require.NoError(t, db.QueryRow(`SELECT sum(pg_stat_get_tuples_returned(oid)) FROM pg_class WHERE relname LIKE 'springtime%'`).Scan(&rows))
				return rows
			})
		})
	}
}

func TestMySQLReadsFewRowsWithStaleStatistics(t *testing.T) {
	onMySQL(t, func(t *testing.T, d database) {
		s, db := alone(t, d)
		d.exec(t, `ALTER TABLE springtime_schedules STATS_AUTO_RECALC = 0`, `ALTER TABLE springtime_long_history STATS_AUTO_RECALC = 0`,
			`CREATE TABLE numbers (n integer)`, `INSERT INTO numbers WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 999) SELECT n FROM r`)
		d.exec(t, fill(fmt.Sprintf(`(SELECT a.n * 1000 + b.n + 1 AS i FROM numbers a, numbers b WHERE a.n < %d) AS r ORDER BY i`, *storedRows/1000))...)
		checkCosts(t, s, func() int { return sessionStatus(db, "Handler_read%") + sessionStatus(db, "Handler_icp_attempts") })
	})
}

// A planningConn has SQLite explain each statement on the store's tables before it runs.
type planningConn struct {
	plainConn
	driver.ConnBeginTx
	steps *[]string
}

func (c planningConn) explain(ctx context.Context, statement string, args []driver.NamedValue) {
	if !strings.Contains(statement, "namespace = ") {
		return
	}
	rows := must(c.plainConn.QueryContext(ctx, "EXPLAIN QUERY PLAN "+statement, args))
	defer rows.Close()
	for step := make([]driver.Value, 4); rows.Next(step) == nil; {
		*c.steps = append(*c.steps, fmt.Sprint(step[3]))
	}
}

func (c planningConn) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	c.explain(ctx, statement, args)
	return c.plainConn.QueryContext(ctx, statement, args)
}

func (c planningConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	c.explain(ctx, statement, args)
	return c.plainConn.ExecContext(ctx, statement, args)
}

type planningConnector struct {
	source string
	steps  *[]string
}

func (planningConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c planningConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(c.source)
	if err != nil {
		return nil, err
	}
	return planningConn{conn.(plainConn), conn.(driver.ConnBeginTx), c.steps}, nil
}

// SQLite counts no rows, so its plans are read instead.
func TestSQLiteSearchesByWholeKeysWhateverItsStatistics(t *testing.T) {
	t.Parallel()
	filling := fill(fmt.Sprintf(`(WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < %d) SELECT i FROM r)`, *storedRows))
	for name, statements := range map[string][]string{
		"none":       filling,
		"fresh":      append(slices.Clone(filling), `ANALYZE`),
		"of one row": append([]string{`ANALYZE`}, filling...),
	} {
		t.Run(name, func(t *testing.T) {
			d := newSQLite(t)
			swap(t, d.open(t), write("task", 0, 1, "x"))
			d.exec(t, statements...)
			var steps []string
			checkCosts(t, must(d.store(t.Context(), closing(t, sql.OpenDB(planningConnector{d.source, &steps})))), func() int { return 0 })
			require.NotEmpty(t, steps)
			for _, step := range slices.Compact(slices.Sorted(slices.Values(steps))) {
				assert.NotRegexp(t, `SCAN springtime|TEMP B-TREE|\(namespace=\?\)|schedules_1 \(namespace=\? AND name=\?\)`, step)
			}
		})
	}
}
