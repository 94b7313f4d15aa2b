package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/cluster"
)

// Postgres gives a store in the first schema of db's search path that has its tables, or
// else creates them in the first schema. [PostgresIn] names the schema.
//
// The driver may be github.com/jackc/pgx/v5/stdlib, github.com/lib/pq or a wrapper of either.
// db may lead through PgBouncer in transaction mode, where lib/pq needs binary_parameters=yes.
// Leave it two connections that runs cannot use up, or leases go unrenewed.
func Postgres(ctx context.Context, db *sql.DB) (cluster.Store, error) {
	return openPostgres(ctx, db, findSchema)
}

// PostgresIn is [Postgres] with its tables in the given schema, whatever the search path
// is. The schema must exist.
func PostgresIn(ctx context.Context, db *sql.DB, schema string) (cluster.Store, error) {
	return openPostgres(ctx, db, func(ctx context.Context, c conn) (found string, err error) {
		err = c.scan(ctx, q(`SELECT nspname FROM pg_namespace, (SELECT ?::text AS given) AS g
WHERE nspname::text IN (given, lower(btrim(given))) ORDER BY nspname::text = given DESC LIMIT 1`, schema), &found)
		if err == nil && found == "" {
			err = fmt.Errorf("the database has no schema %q; create it first", schema)
		}
		return found, err
	})
}

func findSchema(ctx context.Context, c conn) (string, error) {
	var found, current sql.NullString
	err := c.scan(ctx, q(`SELECT current_schema(), (SELECT nspname FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE pg_class.oid = coalesce(to_regclass('springtime_tasks'), to_regclass('springtime_format')))`), &current, &found)
	switch {
	case err != nil:
		return "", err
	case !current.Valid:
		return "", errors.New("no schema of the search path exists and may be used; create one, or call PostgresIn")
	case !found.Valid:
		return current.String, nil
	case found != current:
		slog.WarnContext(ctx, "springtime uses tables from later in the search path, which another service may share; name a schema with sqlstore.PostgresIn",
			"schema", found.String, "first", current.String)
	}
	return found.String, nil
}

func openPostgres(ctx context.Context, db *sql.DB, schemaOf func(context.Context, conn) (string, error)) (s cluster.Store, err error) {
	if db == nil {
		return nil, errNoDB
	}
	p := &postgres{db: db}
	if err = p.learn(ctx, schemaOf); err == nil {
		s, err = open(ctx, p, firstSchema("PostgresSchema", PostgresSchema()), batchSchema("PostgresBatchSchema", PostgresBatchSchema()))
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: PostgreSQL through %T: %w", db.Driver(), err)
	}
	return s, nil
}

// Under read committed a claim, a renewal or a result is a single statement, so
// a replica that freezes holds no lock.
type postgres struct {
	db      *sql.DB
	options []any
	schema  string
	// ascii is whether the database's encoding lacks some characters.
	ascii bool
	// strict is whether transactions have proved to be stricter than read committed by default.
	strict atomic.Bool
}

// learn asks the driver and the server what the statements depend on.
func (p *postgres) learn(ctx context.Context, schemaOf func(context.Context, conn) (string, error)) error {
	one, err := p.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer one.Close()
	// pgx would keep prepared statements, which a pooler in transaction mode loses. A wrapper
	// hides which driver it is, so the option is tried: any other takes it for a parameter.
	p.options = []any{pgx.QueryExecModeExec}
	encoding := q(`SELECT current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII')`)
	if p.over(one).scan(ctx, encoding, &p.ascii) != nil {
		p.options = nil
		if err := p.over(one).scan(ctx, encoding, &p.ascii); err != nil {
			return err
		}
	}
	p.schema, err = schemaOf(ctx, p.over(one))
	return err
}

func (p *postgres) over(to sender) conn { return conn{to: to, numbered: true, options: p.options} }

func (p *postgres) use(ctx context.Context, f func(conn) error) error {
	if !p.strict.Load() {
		err := f(p.over(p.db))
		if sqlState(err) != "40001" { // serialization_failure
			return err
		}
		p.strict.Store(true)
	}
	return p.transact(ctx, f)
}

func (p *postgres) transact(ctx context.Context, f func(conn) error) error {
	return inTransaction(ctx, p.db, sql.LevelDefault, func(tx *sql.Tx) error {
		c := p.over(tx)
		const begin = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '%ds'`
		if err := c.exec(ctx, q(fmt.Sprintf(begin, idleLimit(ctx)))); err != nil {
			return err
		}
		return f(c)
	})
}

func (p *postgres) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	err = c.scan(ctx, q(`SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname::text = ? AND tablename::text = ?)`, p.schema, table), &exists)
	return exists, err
}

// create sends one query, which is one transaction. IF NOT EXISTS alone does not stand a race.
func (p *postgres) create(ctx context.Context, c conn, schema string) error {
	return c.exec(ctx, q(`SET LOCAL search_path = `+pgx.Identifier{p.schema}.Sanitize()+`;
SELECT pg_advisory_xact_lock(hashtext('springtime'));`+schema))
}

// sqlState gives the code of a PostgreSQL driver's error, or nothing.
func sqlState(err error) string {
	var failure interface{ SQLState() string }
	if errors.As(err, &failure) {
		return failure.SQLState()
	}
	return ""
}
