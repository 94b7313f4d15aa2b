package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/scheduling"
)

type shop struct {
	billing *Billing
	mail    *Mail
}

func newShop() shop { return shop{&Billing{}, &Mail{}} }

func (s shop) components() []any {
	return []any{&Orders{mail: s.mail}, &Payments{}, s.billing, s.mail, &Catalog{}, &Warehouse{}, &Reports{}}
}

// work stands in for real work, and drops it when the shop closes.
func work(ctx context.Context, about time.Duration) error {
	select {
	case <-time.After(about*3/4 + rand.N(about/2)):
	case <-scheduling.Stopping(ctx):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// Orders has a task that goes well.
type Orders struct {
	_ scheduling.Scheduled `method:"PollQueue" fixedDelay:"6s"`

	mail *Mail
}

// PollQueue takes new orders, and has each confirmed by mail.
func (o *Orders) PollQueue(ctx context.Context) error {
	return errors.Join(work(ctx, 400*time.Millisecond), o.mail.confirm(ctx, 3))
}

// Payments depends on services that are not always there. Its settlement runs in shards, at the head of a chain.
type Payments struct {
	_ scheduling.Scheduled `method:"FetchRates" fixedRate:"25s" initialDelay:"1s" timeout:"3s"`
	_ scheduling.Scheduled `method:"Settle" cron:"*/30 * * * * *" zone:"UTC" shards:"8" retries:"2" backoff:"4s" limit:"3"`
	_ scheduling.Scheduled `method:"Export" after:"Payments.Settle"`
}

// FetchRates always outlasts its timeout.
func (*Payments) FetchRates(ctx context.Context) error {
	log := scheduling.Logger(ctx)
	log.Info("asking for rates", "currencies", 31)
	log.Warn("the first host does not answer; trying the second", "host", "rates-1.example.com")
	return work(ctx, time.Minute)
}

// Settle pays out one shard of the merchants. One of them needs a second attempt.
func (*Payments) Settle(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	if err := work(ctx, 4*time.Second); err != nil || run.Shard != 2 || run.Attempt > 1 {
		return err
	}
	return errors.New("POST /v1/payouts: 503 Service Unavailable")
}

// Export hands what was settled to the accountants.
func (*Payments) Export(ctx context.Context) error { return work(ctx, 3*time.Second) }

// Catalog has a task that is too slow for its schedule, and one with a bug.
type Catalog struct {
	_ scheduling.Scheduled `method:"Reindex" cron:"*/20 * * * * *" zone:"UTC" overdueAfter:"5m"`
	_ scheduling.Scheduled `method:"ImportFeed" fixedDelay:"40s" initialDelay:"5s" scheduler:"local"`

	columns []string
}

type cursor struct {
	After int64 `json:"afterProduct"`
}

// Reindex walks the products in chunks, and goes on from its checkpoint after a restart.
func (*Catalog) Reindex(ctx context.Context) error {
	const products, chunk = 48_000, 2_000
	at, _, err := scheduling.LastCheckpoint[cursor](ctx)
	for err == nil && at.After < products {
		select {
		case <-scheduling.Stopping(ctx):
			return scheduling.Snooze(0)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
		at.After += chunk
		scheduling.Progress(ctx, at.After, products)
		scheduling.Logger(ctx).Info("indexed a chunk", "upTo", at.After, "changed", rand.N(300))
		err = scheduling.Checkpoint(ctx, at)
	}
	return err
}

// ImportFeed panics: the feed has no columns.
func (c *Catalog) ImportFeed() { c.columns[3] = "price" }

// Warehouse has a task that gets stuck.
type Warehouse struct {
	_ scheduling.Scheduled `method:"SyncStock" fixedRate:"10s" overdueAfter:"5s"`

	calls atomic.Int64
}

// SyncStock hangs on its first call and on every twelfth, until it is interrupted.
func (w *Warehouse) SyncStock(ctx context.Context) error {
	if w.calls.Add(1)%12 != 1 {
		return work(ctx, time.Second)
	}
	scheduling.Logger(ctx).Info("waiting for a lock", "table", "stock_levels")
	return work(ctx, 24*time.Hour)
}

// Reports has a task on the calendar, and one that waits for a file.
type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 2 * * *" zone:"Europe/Berlin" maxLateness:"1h"`
	_ scheduling.Scheduled `method:"Reconcile" fixedRate:"5m"`
}

// Nightly sums up the day.
func (*Reports) Nightly(ctx context.Context) error { return work(ctx, 8*time.Second) }

// Reconcile snoozes until the bank's statement has come.
func (*Reports) Reconcile(ctx context.Context) error {
	if run, _ := scheduling.RunFrom(ctx); run.Snoozes < 12 && !run.Manual {
		scheduling.Logger(ctx).Info("the bank's statement has not come yet")
		return scheduling.Snooze(15 * time.Second)
	}
	return work(ctx, 5*time.Second)
}
