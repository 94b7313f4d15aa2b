package stores_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

// entriesRead counts the index entries that one connection's calls have visited, live or dead.
func entriesRead(t *testing.T, db *sql.DB, call func()) int {
	count := func() (entries int) {
		must(db.Exec(`SELECT pg_stat_force_next_flush()`))
		require.NoError(t, db.QueryRow(`SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'springtime_schedules'`).Scan(&entries))
		return entries
	}
	before := count()
	call()
	return count() - before
}

func TestReadsDoNotPayForWhatASnapshotKeeps(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		ctx := t.Context()
		s, db := alone(t, d)
		holder := must(d.connect(t).BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
		must(holder.Exec(`SELECT 1`))
		// Their times are shuffled, so that reading past them is slow on any machine.
		d.exec(t, `INSERT INTO springtime_schedules (namespace, name, instance_key, version, queue, due, group_key, failed, state, data)
SELECT 'default', 'mail', i, 1, 'mail', 2000000 + i * 7919::bigint % 250000, 'tenant', false, '', '' FROM generate_series(1, 250000) AS i`,
			`DELETE FROM springtime_schedules`)
		peek := func() time.Time {
			_, first, err := s.Peek(ctx, "default", []string{"mail"})
			assert.NoError(t, err)
			return first[0]
		}
		for range 3 {
			peek()
		}
		// A check below the floor may run meanwhile, and be counted.
		require.Eventually(t, func() bool {
			return entriesRead(t, db, func() {
				peek()
				must(s.Queued(ctx, "default", store.QueueQuery{Queue: "mail", Limit: 1}))
				must(s.Count(ctx, "default", store.CountQuery{Queue: "mail", Limit: 1}))
				must(s.Claim(ctx, "default", store.ClaimRequest{Queue: "mail", Limit: 1, Groups: []store.GroupClaim{{Group: "tenant", Limit: 1}}}))
			}) == 0
		}, 10*time.Second, 10*time.Millisecond)

		own := dueInstance("own")
		own.Due = time.Unix(100, 0)
		swap(t, s, own)
		assert.Equal(t, own.Due, peek(), "its own write shows at once")

		others := dueInstance("another process's")
		swap(t, d.open(t), others)
		assert.Eventually(t, func() bool { return peek().Equal(others.Due) }, 2*time.Minute, 100*time.Millisecond)
	}, "PostgreSQL")
}

func TestARowIsFoundWithoutItsDeadVersions(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		const versions = 2000
		s, db := alone(t, d)
		holder := must(d.connect(t).BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
		must(holder.Exec(`SELECT 1`))
		row := dueInstance("a")
		for range versions {
			require.True(t, swap(t, s, row)[0])
			row.Replaces, row.Version, row.Due = row.Version, row.Version+1, row.Due.Add(time.Second)
		}
		assert.Less(t, entriesRead(t, db, func() {
			_, rows, err := s.Get(t.Context(), "default", nil, []store.ID{row.ID})
			require.NoError(t, err)
			assert.EqualValues(t, versions, rows[0].Version)
		}), versions/4)
	}, "PostgreSQL")
}

// The server compiles a statement that it expects to be costly, and that takes seconds.
func TestNoStatementIsCompiledForAnIndexOfDeadRows(t *testing.T) {
	onEach(t, func(t *testing.T, d database) {
		d.open(t)
		d.exec(t, `ALTER TABLE springtime_schedules SET (autovacuum_enabled = off)`, fill(`generate_series(1, 30000) AS i`)[0],
			`DELETE FROM springtime_schedules WHERE due > 3`, `ANALYZE`)
		config := must(pgx.ParseConfig(d.with("session_preload_libraries=auto_explain&auto_explain.log_min_duration=0&auto_explain.log_level=notice").source))
		var plans []string
		config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { plans = append(plans, notice.Message) }
		s := must(d.store(t.Context(), closing(t, stdlib.OpenDB(*config))))

		swaps, ids := make([]store.Swap, 1000), make([]store.ID, 1000)
		for i := range swaps {
			swaps[i] = dueInstance(fmt.Sprint(i))
			ids[i] = swaps[i].ID
		}
		assert.NotContains(t, swap(t, s, swaps...), false)
		_, _, err := s.Get(t.Context(), "default", nil, ids)
		require.NoError(t, err)
		for i := range swaps {
			swaps[i].Replaces, swaps[i].Version, swaps[i].Remove = 1, 2, i > 0
		}
		assert.NotContains(t, swap(t, s, swaps...), false)
		require.NotEmpty(t, plans)
		for _, plan := range plans {
			assert.NotRegexp(t, `JIT:`, plan)
		}
	}, "PostgreSQL")
}
