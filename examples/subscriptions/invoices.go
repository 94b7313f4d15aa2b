package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
)

const (
	centsPerNight = 100
	// pageSize keeps each transaction short, since it locks the page's tenants.
	pageSize = 20
	// pause lets requests write between pages. SQLite keeps no queue for its one write lock, so a run that
	// never paused would shut them out. On PostgreSQL it can be zero.
	pause = 200 * time.Millisecond
)

// Invoices are issued each night to every active tenant. The workers share the shards, and the nights
// that an outage missed are all made up.
type Invoices struct {
	_ scheduling.Scheduled `method:"Issue" cron:"${invoices.cron:0 0 2 * * *}" zone:"UTC" shards:"4" misfire:"all" retries:"10"`
	_ scheduling.Scheduled `method:"Total" after:"Invoices.Issue" retries:"10"`

	db      *sql.DB
	mails   *Mails
	dunning *Dunning
}

// Issue bills one shard of the tenants, a page at a time. Each page commits together with a checkpoint,
// so a worker that takes over after a crash bills nobody twice, and leaves nobody out.
func (in *Invoices) Issue(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	if run.Manual {
		return errors.New("a manual run would bill for a night that never was; retry or backfill the one that is missing")
	}
	last, _, err := scheduling.LastCheckpoint[string](ctx)
	if err != nil {
		return err
	}
	for {
		page, err := in.tenantsAfter(ctx, run, last)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := in.billPage(ctx, run, page); err != nil {
			return err
		}
		last = page[len(page)-1]
		select {
		case <-scheduling.Stopping(ctx):
			return scheduling.Snooze(0) // At a deploy, another worker carries on at once.
		case <-time.After(pause):
		}
	}
}

// Total runs once every shard has succeeded, with the same logical time.
func (in *Invoices) Total(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	var cents int64
	err := in.db.QueryRowContext(ctx, `SELECT coalesce(sum(cents), 0) FROM invoices WHERE issued = $1`, run.Scheduled.Unix()).Scan(&cents)
	if err != nil {
		return err
	}
	scheduling.Logger(ctx).InfoContext(ctx, "the night is invoiced", "cents", cents)
	return nil
}

func (in *Invoices) billPage(ctx context.Context, run scheduling.Run, page []string) error {
	return transact(ctx, in.db, func(tx *sql.Tx) error {
		for _, id := range page {
			err := changeTenantIn(ctx, tx, id, func(tenant *Tenant) error { return in.bill(ctx, tx, run, tenant) })
			if unlessErased(err) != nil {
				return err
			}
		}
		// This fails if another worker has taken the shard over, and the page is then rolled back.
		return scheduling.Checkpoint(ctx, page[len(page)-1], sqlstore.InTx(tx))
	})
}

func (in *Invoices) bill(ctx context.Context, tx *sql.Tx, run scheduling.Run, tenant *Tenant) error {
	issued := run.Scheduled.Unix()
	if _, err := tx.ExecContext(ctx, `INSERT INTO invoices VALUES ($1, $2, $3)`, tenant.ID, issued, centsPerNight); err != nil {
		return err
	}
	tenant.Owed += centsPerNight
	mail := Mail{Tenant: tenant.ID, Text: fmt.Sprintf("Invoice: you owe %d cents.", tenant.Owed)}
	if err := in.mails.Queue(ctx, tx, fmt.Sprint("invoice-", issued), mail); err != nil {
		return err
	}
	return in.dunning.Begin(ctx, tx, tenant.ID)
}

// tenantsAfter gives the next page of the run's shard.
func (in *Invoices) tenantsAfter(ctx context.Context, run scheduling.Run, last string) (page []string, err error) {
	const query = `SELECT id FROM tenants WHERE state = 'active' AND bucket % $1 = $2 AND id > $3 ORDER BY id LIMIT $4`
	rows, err := in.db.QueryContext(ctx, query, run.Shards, run.Shard, last, pageSize)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		page = append(page, id)
	}
	return page, rows.Err()
}
