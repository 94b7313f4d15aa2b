package springriver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/plan"
)

const (
	tableName = "springtime_river_task"
	// maxYear is the last that a time in JSON can have.
	maxYear = 9999
)

// A store is the table, beside River's own. River's jobs are read here, in step
// with the rows, but are changed only through the client.
type store struct {
	client *river.Client[pgx.Tx]
	pool   *pgxpool.Pool
	// tasks and jobs are quoted table names.
	tasks, jobs string
	begin       pgx.TxOptions
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func openStore(ctx context.Context, client *river.Client[pgx.Tx], pool *pgxpool.Pool, leaseTime time.Duration) (*store, error) {
	qualify := func(table string) string {
		if client.Schema() == "" {
			return table
		}
		return pgx.Identifier{client.Schema(), table}.Sanitize()
	}
	s := &store{client: client, pool: pool, tasks: qualify(tableName), jobs: qualify("river_job")}
	// The timeout takes a row's lock away from a process that froze while it held it.
	s.begin.BeginQuery = fmt.Sprintf(
		"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d", leaseTime.Milliseconds())

	var migrated, created bool
	err := pool.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL, to_regclass($2) IS NOT NULL`, s.jobs, s.tasks).Scan(&migrated, &created)
	switch {
	case err != nil:
		return nil, fmt.Errorf("looking for the tables: %w", err)
	case !migrated:
		return nil, fmt.Errorf("there is no table %s; run River's migrations, and pass the pool that the client uses", s.jobs)
	case created: // so that a role without CREATE can run
		return s, nil
	}
	if err := s.transact(ctx, func(tx pgx.Tx) error { return s.create(ctx, tx) }); err != nil {
		return nil, fmt.Errorf("creating table %s: %w", s.tasks, err)
	}
	return s, nil
}

func (s *store) create(ctx context.Context, tx pgx.Tx) error {
	// IF NOT EXISTS alone fails when two processes create the table at once.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext($1))`, tableName); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+s.tasks+` (
		name        text PRIMARY KEY,
		format      integer NOT NULL,
		job_id      bigint NOT NULL DEFAULT 0,
		claim       text NOT NULL DEFAULT '',
		lease_until timestamptz NOT NULL DEFAULT 'epoch',
		seen_at     timestamptz NOT NULL DEFAULT 'epoch',
		state       jsonb NOT NULL DEFAULT '{}'
	)`)
	return err
}

// transact calls fn once more if this process froze in it for a lease. The server has then
// rolled it back, by our own timeout, which is no reason to fail a start or a control.
func (s *store) transact(ctx context.Context, fn func(pgx.Tx) error) error {
	const idleTooLong = "25P03"
	err := pgx.BeginTxFunc(ctx, s.pool, s.begin, fn)
	if refusal := (*pgconn.PgError)(nil); errors.As(err, &refusal) && refusal.Code == idleTooLong {
		return pgx.BeginTxFunc(ctx, s.pool, s.begin, fn)
	}
	return err
}

// lock gives a task's row, an empty one if it is new, and holds it until tx ends.
func (s *store) lock(ctx context.Context, tx pgx.Tx, name string) (*row, error) {
	// The update locks the row even though it matches nothing. Reading is a second
	// statement, so that the job and the clock are as of after the wait.
	_, err := tx.Exec(ctx, `INSERT INTO `+s.tasks+` (name, format) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET format = excluded.format WHERE false`, name, format)
	if err != nil {
		return nil, err
	}
	rows, err := s.read(ctx, tx, []string{name})
	if err != nil {
		return nil, err
	}
	return rows[name], rows[name].check()
}

func (s *store) read(ctx context.Context, q querier, names []string) (map[string]*row, error) {
	r := row{askedAt: time.Now()}
	result, err := q.Query(ctx, `
		SELECT t.name, t.format, t.job_id, t.claim, t.lease_until, t.seen_at, t.state::text, clock_timestamp(),
			coalesce(j.state::text, ''), coalesce(j.queue, ''), coalesce(j.args->>'scheduled', ''),
			coalesce(j.created_at, $2), coalesce(j.scheduled_at, $2), coalesce(j.attempted_at, $2),
			j.metadata->'`+cancelMark+`' IS NOT NULL,
			coalesce(j.errors[cardinality(j.errors)]->>'error' LIKE 'job kind is not registered%', false)
		FROM `+s.tasks+` t LEFT JOIN `+s.jobs+` j ON j.id = t.job_id
		WHERE t.name = ANY($1)`, names, time.Time{})
	if err != nil {
		return nil, err
	}
	rows := make(map[string]*row, len(names))
	var encoded, scheduled string
	_, err = pgx.ForEachRow(result, []any{
		&r.name, &r.format, &r.jobID, &r.claim, &r.leaseUntil, &r.seenAt, &encoded, &r.now,
		&r.job.state, &r.job.queue, &scheduled, &r.job.createdAt, &r.job.scheduledAt, &r.job.attemptedAt, &r.job.cancelMark, &r.job.unknownKind,
	}, func() error {
		decoded := r
		rows[r.name] = &decoded
		at, _ := time.Parse(time.RFC3339Nano, scheduled) // a job without one is replaced
		decoded.job.scheduled = plan.TimeOf(at)
		if r.format <= format {
			decoded.damage = json.Unmarshal([]byte(encoded), &decoded.state)
		}
		return nil
	})
	return rows, err
}

func (s *store) save(ctx context.Context, tx pgx.Tx, r *row) error {
	if due := r.Cursor.Due; due.Year() > maxYear {
		return fmt.Errorf("its next time, %v, is after the year %d; use an earlier one", due, maxYear)
	}
	encoded, err := json.Marshal(&r.state)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE `+s.tasks+` SET job_id = $2, claim = $3, lease_until = $4, seen_at = $5, state = $6 WHERE name = $1`,
		r.name, r.jobID, r.claim, r.leaseUntil, r.seenAt, string(encoded))
	return err
}

// renew extends a run's lease, if the run still has its claim.
func (s *store) renew(ctx context.Context, name, claim string, by time.Duration) error {
	tag, err := s.pool.Exec(ctx, `UPDATE `+s.tasks+` SET lease_until = clock_timestamp() + make_interval(secs => $3)
		WHERE name = $1 AND claim = $2`, name, claim, by.Seconds())
	if err == nil && tag.RowsAffected() == 0 {
		return lease.ErrLost
	}
	return err
}

// markSeen notes that the tasks' current versions are in use, unless another process has
// done so lately. It fails on a database that takes no writes, even with no names.
func (s *store) markSeen(ctx context.Context, names []string, lately time.Duration) error {
	_, err := s.pool.Exec(ctx, `UPDATE `+s.tasks+` SET seen_at = clock_timestamp() WHERE name IN (SELECT name FROM `+s.tasks+`
		WHERE name = ANY($1) AND seen_at < now() - make_interval(secs => $2) FOR UPDATE SKIP LOCKED)`, names, lately.Seconds())
	return err
}

// announce sends the notification that River sends for a new job, if one is waiting.
func (s *store) announce(ctx context.Context, queue string) error {
	_, err := s.pool.Exec(ctx, `
		SELECT pg_notify(coalesce(nullif($1, ''), current_schema()) || '.river_insert', json_build_object('queue', $2::text)::text)
		WHERE EXISTS (SELECT FROM `+s.jobs+` WHERE state = 'available' AND queue = $2 AND scheduled_at <= now())`,
		s.client.Schema(), queue)
	return err
}
