package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// schema makes a thousand accounts to work on.
const schema = `
CREATE TABLE IF NOT EXISTS accounts AS
	WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 1000) SELECT id, 100000 AS cents FROM n;
CREATE TABLE IF NOT EXISTS accruals (day TEXT, account INTEGER, cents INTEGER, PRIMARY KEY (day, account));
CREATE TABLE IF NOT EXISTS postings (day TEXT PRIMARY KEY, cents INTEGER)`

// A Ledger is closed each night. A run may be made twice, so each write replaces its own rows.
type Ledger struct {
	_ scheduling.Scheduled `method:"Accrue" name:"accrue" cron:"0 0 1 * * *" zone:"UTC" shards:"12" retries:"3" scheduler:"cluster"`
	_ scheduling.Scheduled `method:"Post" name:"post" after:"accrue" scheduler:"cluster"`

	db *sql.DB
}

// Accrue works out the interest since the close before, for one shard of the accounts.
func (l *Ledger) Accrue(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	if run.Manual {
		return errors.New("a close is for one of the nights; backfill that night")
	}
	days := run.Scheduled.Sub(run.Previous).Hours() / 24
	_, err := l.db.ExecContext(ctx, `REPLACE INTO accruals SELECT ?, id, round(cents * 0.0365 * ? / 365) FROM accounts WHERE id % ? = ?`,
		run.Scheduled.Format(time.DateOnly), days, run.Shards, run.Shard)
	return err
}

// Post books the day's total, once every shard has succeeded.
func (l *Ledger) Post(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	day := run.Scheduled.Format(time.DateOnly)
	var cents int
	err := l.db.QueryRowContext(ctx, `REPLACE INTO postings SELECT day, sum(cents) FROM accruals WHERE day = ? RETURNING cents`, day).Scan(&cents)
	if err == nil {
		log.Printf("posted %d cents for %s", cents, day)
	}
	return err
}
