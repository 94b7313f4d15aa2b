//go:build !released

package main

import (
	"context"
	"database/sql"
	"log"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// On both sides, the runs' transactions take their connections from the pool that the scheduler has.
const (
	createRefunds = `CREATE TABLE refunds (order_id integer)`
	insertRefund  = `INSERT INTO refunds VALUES ($1)`
)

func (m *measurement) complete() {
	m.exec(createRefunds)
	m.fill(expire, m.Size, after(0))
	var starts []func(context.Context) error
	var orders *scheduling.Instances[order]
	for range m.Replicas {
		db, declared := m.connect(manyConnections, ""), method(expire, nil)
		declared.Run = func(ctx context.Context, o order) error {
			check(refund(ctx, db.sql, o))
			return m.run(ctx)
		}
		orders = declared.Instances
		starts = append(starts, m.open(db, []registrar.Task{declared}).Start)
	}
	m.drain(starts, func() bool { return len(must(orders.List(m.ctx, scheduling.InstanceQuery{Limit: 1}))) == 0 })
	m.checkRefunds()
}

func refund(ctx context.Context, db *sql.DB, o order) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, insertRefund, o.ID); err != nil {
		return err
	}
	if err := scheduling.Complete(ctx, sqlstore.InTx(tx)); err != nil {
		return err
	}
	return tx.Commit()
}

func (m *measurement) riverComplete() {
	m.exec(createRefunds)
	m.drainRiver(func(ctx context.Context, pool *pgxpool.Pool, job *river.Job[order]) error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, insertRefund, job.Args.ID); err != nil {
				return err
			}
			_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
			return err
		})
	})
	m.checkRefunds()
}

func (m *measurement) checkRefunds() {
	if made := int(m.number(`SELECT count(*)::float8 FROM refunds`)); made != m.Size {
		log.Fatalf("%d refunds were made for %d orders", made, m.Size)
	}
}
