package sqlstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/cluster"
)

// unprepared leaves no statement on the server, which a pooler in transaction mode
// would lose. Each call is also a single statement, so a replica that freezes holds
// no lock.
const unprepared = pgx.QueryExecModeExec

// Postgres gives a store in the first schema of db's search path. db must use the
// driver github.com/jackc/pgx/v5/stdlib, and may lead through PgBouncer in transaction
// mode. Leave it two connections that runs cannot use up, or leases go unrenewed.
func Postgres(ctx context.Context, db *sql.DB) (cluster.Store, error) {
	if db == nil {
		return nil, errNoDB
	}
	p := postgres{db}
	if err := p.prepare(ctx); err != nil {
		return nil, fmt.Errorf("sqlstore: PostgreSQL through %T: %w", db.Driver(), err)
	}
	return p, nil
}

type postgres struct{ db *sql.DB }

func (p postgres) prepare(ctx context.Context) error {
	var exists bool
	if err := p.db.QueryRowContext(ctx, `SELECT to_regclass('springtime_format') IS NOT NULL`, unprepared).Scan(&exists); err != nil {
		return err
	}
	if !exists {
		// One query is one transaction. IF NOT EXISTS alone does not stand a race.
		if _, err := p.db.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('springtime'));`+PostgresSchema()); err != nil {
			return fmt.Errorf("creating the tables (or apply PostgresSchema by hand): %w", err)
		}
	}
	var stored int
	if err := p.db.QueryRowContext(ctx, readFormat, unprepared).Scan(&stored); err != nil {
		return err
	}
	return checkFormat(stored)
}

// The first row carries the clock as its version, and the next time as its due.
const postgresPoll = `
WITH clock AS (SELECT (extract(epoch FROM statement_timestamp()) * 1000000)::bigint AS now),
found AS (
  SELECT name, version, due, data FROM springtime_tasks
  WHERE namespace = $1 AND due <= (SELECT now FROM clock) AND name NOT IN (SELECT unnest($3::text[]))
  ORDER BY due LIMIT $2)
SELECT name, version, due, data FROM (
  SELECT 0 AS part, '' AS name, now AS version, CASE WHEN (SELECT count(*) FROM found) < $2 THEN
    (SELECT due FROM springtime_tasks WHERE namespace = $1 AND due > now ORDER BY due LIMIT 1) END AS due, '' AS data
  FROM clock
  UNION ALL SELECT 1, * FROM found) answer
ORDER BY part, due`

func (p postgres) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	rows, err := scanRows(p.db.QueryContext(ctx, postgresPoll, unprepared, namespace, limit, skip))
	if err != nil {
		return cluster.Poll{}, err
	}
	return cluster.Poll{Now: time.UnixMicro(rows[0].Version), Next: rows[0].Due, Rows: rows[1:]}, nil
}

func (p postgres) Load(ctx context.Context, namespace string, names []string) ([]cluster.Row, error) {
	return scanRows(p.db.QueryContext(ctx,
		`SELECT name, version, due, data FROM springtime_tasks WHERE namespace = $1 AND name = ANY($2::text[])`, unprepared, namespace, names))
}

func (p postgres) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	n := len(swaps)
	names, data := make([]string, n), make([]string, n)
	versions, replaces, dues := make([]int64, n), make([]int64, n), make([]int64, n)
	// Rows are locked in the order given, so one order for all rules out deadlock.
	for i, s := range slices.SortedFunc(slices.Values(swaps), func(a, b cluster.Swap) int { return cmp.Compare(a.Name, b.Name) }) {
		names[i], versions[i], replaces[i], dues[i], data[i] = s.Name, s.Version, s.Replaces, s.Due.UnixMicro(), s.Data
	}
	// Quoting the data as an array would cost more than writing it. No text can foresee the boundary.
	boundary := rand.Text()
	result, err := p.db.QueryContext(ctx, `
INSERT INTO springtime_tasks AS t (namespace, name, version, replaces, due, data)
SELECT $1, name, version, replaces, nullif(due, $8::bigint), coalesce(data, '')
FROM unnest($2::text[], $3::bigint[], $4::bigint[], $5::bigint[], string_to_array($6, $7)) AS w (name, version, replaces, due, data)`+upsert,
		unprepared, namespace, names, versions, replaces, dues, strings.Join(data, boundary), boundary, time.Time{}.UnixMicro())
	if err != nil {
		return nil, err
	}
	return written(swaps, result)
}

func (p postgres) Delete(ctx context.Context, namespace, name string) error {
	_, err := p.db.ExecContext(ctx, `DELETE FROM springtime_tasks WHERE namespace = $1 AND name = $2`, unprepared, namespace, name)
	return err
}
