package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/scheduling"
)

func newShop(closing <-chan struct{}) []any {
	w := worker{closing}
	return []any{&Orders{worker: w}, &Payments{worker: w}, &Catalog{worker: w}, &Warehouse{worker: w}, &Mail{worker: w}, &Reports{worker: w}}
}

// A worker stands in for real work, and drops it when the shop closes.
type worker struct{ closing <-chan struct{} }

func (w worker) work(ctx context.Context, about time.Duration) error {
	select {
	case <-time.After(about*3/4 + rand.N(about/2)):
	case <-w.closing:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// Orders has tasks that go well.
type Orders struct {
	_ scheduling.Scheduled `method:"PollQueue" fixedDelay:"4s"`
	_ scheduling.Scheduled `method:"ExpireCarts" cron:"*/15 * * * * *" zone:"UTC"`

	worker
}

// PollQueue takes new orders.
func (o *Orders) PollQueue(ctx context.Context) error { return o.work(ctx, 400*time.Millisecond) }

// ExpireCarts frees the stock in abandoned carts.
func (o *Orders) ExpireCarts(ctx context.Context) error { return o.work(ctx, 2*time.Second) }

// Payments depends on services that are not always there.
type Payments struct {
	_ scheduling.Scheduled `method:"Capture" fixedRate:"12s" retries:"2" backoff:"2s"`
	_ scheduling.Scheduled `method:"FetchRates" fixedRate:"25s" initialDelay:"1s" timeout:"3s"`

	worker
	calls atomic.Int64
}

// Capture fails one call in three, and its retry succeeds.
func (p *Payments) Capture(ctx context.Context) error {
	if err := p.work(ctx, 700*time.Millisecond); err != nil || p.calls.Add(1)%3 != 2 {
		return err
	}
	return errors.New("POST /v1/captures: 503 Service Unavailable")
}

// FetchRates always outlasts its timeout.
func (p *Payments) FetchRates(ctx context.Context) error { return p.work(ctx, time.Minute) }

// Catalog has a task that is too slow for its schedule, and one with a bug.
type Catalog struct {
	_ scheduling.Scheduled `method:"WarmCache" initialDelay:"2s"`
	_ scheduling.Scheduled `method:"Reindex" cron:"*/10 * * * * *" zone:"UTC" overdueAfter:"1m"`
	_ scheduling.Scheduled `method:"ImportFeed" fixedDelay:"40s" initialDelay:"5s"`

	worker
	columns []string
}

// WarmCache runs once.
func (c *Catalog) WarmCache(ctx context.Context) error { return c.work(ctx, 5*time.Second) }

// Reindex outlasts its next occurrence, which is dropped.
func (c *Catalog) Reindex(ctx context.Context) error { return c.work(ctx, 15*time.Second) }

// ImportFeed panics: the feed has no columns.
func (c *Catalog) ImportFeed() { c.columns[3] = "price" }

// Warehouse has a task that gets stuck.
type Warehouse struct {
	_ scheduling.Scheduled `method:"SyncStock" fixedRate:"10s" overdueAfter:"5s"`

	worker
	calls atomic.Int64
}

// SyncStock hangs on its first call and on every twelfth, until it is interrupted.
func (w *Warehouse) SyncStock(ctx context.Context) error {
	if w.calls.Add(1)%12 == 1 {
		return w.work(ctx, 24*time.Hour)
	}
	return w.work(ctx, time.Second)
}

// Mail has a task that the demo pauses, and one that is disabled.
type Mail struct {
	_ scheduling.Scheduled `method:"SendReceipts" fixedRate:"8s" jitter:"1s"`
	_ scheduling.Scheduled `method:"SendNewsletter" cron:"0 0 9 * * TUE" zone:"America/New_York"`
	_ scheduling.Scheduled `method:"SendReminders" cron:"${mail.reminders.cron:-}"`

	worker
}

// SendReceipts empties the outbox.
func (m *Mail) SendReceipts(ctx context.Context) error { return m.work(ctx, time.Second) }

// SendNewsletter writes to every subscriber.
func (m *Mail) SendNewsletter(ctx context.Context) error { return m.work(ctx, 20*time.Second) }

// SendReminders runs only if MAIL_REMINDERS_CRON is set.
func (m *Mail) SendReminders(ctx context.Context) error { return m.work(ctx, time.Second) }

// Reports has tasks on the calendar; try "Run now".
type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 2 * * *" zone:"Europe/Berlin" maxLateness:"1h"`
	_ scheduling.Scheduled `method:"CloseMonth" cron:"0 0 18 LW * *" zone:"Europe/Berlin" retries:"3"`

	worker
}

// Nightly sums up the day.
func (r *Reports) Nightly(ctx context.Context) error { return r.work(ctx, 8*time.Second) }

// CloseMonth closes the books.
func (r *Reports) CloseMonth(ctx context.Context) error { return r.work(ctx, 12*time.Second) }
