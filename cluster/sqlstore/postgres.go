package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/springtime/springtime/cluster/store"
)

// Postgres gives a store in the first schema of db's search path that has its tables, or
// else creates them in the first schema. [PostgresIn] names the schema.
//
// The driver may be github.com/jackc/pgx/v5/stdlib, github.com/lib/pq or a wrapper of either.
// db may lead through PgBouncer in transaction mode, where lib/pq needs binary_parameters=yes.
func Postgres(ctx context.Context, db *sql.DB) (store.Store, error) {
	return openPostgres(ctx, db, findSchema)
}

// PostgresIn is [Postgres] with its tables in the given schema, whatever the search path
// is. The schema must exist.
func PostgresIn(ctx context.Context, db *sql.DB, schema string) (store.Store, error) {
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
WHERE pg_class.oid = coalesce(to_regclass('springtime_format'), to_regclass('springtime_schedules'), to_regclass('springtime_tasks')))`), &current, &found)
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

func openPostgres(ctx context.Context, db *sql.DB, schemaOf func(context.Context, conn) (string, error)) (_ store.Store, err error) {
	if db == nil {
		return nil, errNoDB
	}
	p := &postgres{pool: newPool(db)}
	defer p.pool.release()
	err = p.pool.use(ctx, access{}, func(one *sql.Conn) error { return p.learn(ctx, one, schemaOf) })
	var s *sqlStore
	if err == nil {
		s, err = open(ctx, p, "Postgres")
	}
	if err == nil && !p.ascii {
		err = p.use(ctx, access{}, func(c conn) error {
			return c.scan(ctx, q(`SELECT EXISTS (SELECT FROM ? WHERE `+isASCIIMark+`)`, p.table(schedulesTable)), &p.ascii)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: PostgreSQL through %T: %w", db.Driver(), err)
	}
	if p.options != nil { // The driver is pgx.
		return wakingStore{s, p}, nil
	}
	return s, nil
}

// Under read committed a claim or a batch of swaps is a single statement, so a replica that
// freezes holds no lock.
type postgres struct {
	pool    *pool
	options []any
	schema  string
	// ascii is whether the database's encoding lacks some characters, or once did.
	ascii bool
	// strict is whether transactions have proved to be stricter than read committed by default.
	strict atomic.Bool
}

// learn asks the driver and the server what the statements depend on.
func (p *postgres) learn(ctx context.Context, one *sql.Conn, schemaOf func(context.Context, conn) (string, error)) error {
	err := one.Raw(func(driverConn any) error {
		p.options = pgxOptions(reflect.ValueOf(driverConn), 0)
		return nil
	})
	if err != nil {
		return err
	}
	if p.options != nil && p.over(sqlSender{one}).exec(ctx, q(`SELECT 1`)) != nil {
		p.options = nil // A wrapper that converts arguments has taken the option for a parameter.
	}
	c := p.over(sqlSender{one})
	if err := c.scan(ctx, q(`SELECT `+lacksCharacters), &p.ascii); err != nil {
		return err
	}
	p.schema, err = schemaOf(ctx, c)
	return err
}

func (p *postgres) over(to sender) conn {
	return conn{to: to, numbered: true, ascii: p.ascii, options: p.options}
}

const (
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
)

func (p *postgres) use(ctx context.Context, how access, f func(conn) error) error {
	return p.pool.use(ctx, how, func(one *sql.Conn) (err error) {
		for {
			transacts := how.atomic || p.strict.Load()
			if transacts {
				err = p.transact(ctx, one, f)
			} else {
				err = f(p.over(sqlSender{one}))
			}
			switch state := sqlState(err); {
			case state == serializationFailure && !transacts:
				p.strict.Store(true)
			case state != deadlockDetected:
				return err
			}
		}
	})
}

func (p *postgres) transact(ctx context.Context, one *sql.Conn, f func(conn) error) error {
	return inTransaction(ctx, one, sql.LevelDefault, func(tx sender) error {
		c := p.over(tx)
		const begin = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '%ds'`
		if err := c.exec(ctx, q(fmt.Sprintf(begin, idleLimit(ctx)))); err != nil {
			return err
		}
		return f(c)
	})
}

func (p *postgres) within(_ context.Context, tx callerTx, _ access, f func(conn) error) error {
	to := tx.pgx
	if to == nil {
		to = sqlSender{tx.sql}
	}
	err := f(p.over(to))
	if state := sqlState(err); state == serializationFailure || state == deadlockDetected {
		return fmt.Errorf("%w: %w", ErrTxConflict, err)
	}
	return err
}

// sqlState gives the code of a PostgreSQL driver's error, or nothing.
func sqlState(err error) string {
	var failure interface{ SQLState() string }
	if errors.As(err, &failure) {
		return failure.SQLState()
	}
	return ""
}

func (*postgres) tables() []string { return postgresTables() }

func (p *postgres) has(ctx context.Context, c conn, table string) (exists bool, err error) {
	c.ascii = false // The catalog is not ours.
	err = c.scan(ctx, q(`SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname::text = ? AND tablename::text = ?)`, p.schema, table), &exists)
	return exists, err
}

// create takes a lock, since IF NOT EXISTS alone does not stand a race. A replica that had to
// wait for it may find the tables in use, and so lose a deadlock and try again.
func (p *postgres) create(ctx context.Context, statements []string) error {
	return p.use(ctx, access{writes: true, atomic: true}, func(c conn) error {
		return c.exec(ctx, q(`SET LOCAL search_path = `+quoteIdentifier(p.schema)+`; SELECT pg_advisory_xact_lock(hashtext('springtime'));`+script(statements)))
	})
}

func quoteIdentifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
