package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
)

// counts are what a whole fleet has done in some time.
type counts struct {
	seconds float64
	// lost is every swap that was not written, which includes every lost claim.
	runs, queries, rowsRead, lost float64
	// lags are the milliseconds from due to begun.
	lags []float64
}

func (c counts) rate() float64 { return c.runs / c.seconds }

type meter struct {
	mu     sync.Mutex
	counts counts
	began  time.Time
}

func (m *meter) add(count func(*counts)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	count(&m.counts)
}

// take gives the counts since it was last called.
func (m *meter) take() (taken counts) {
	m.add(func(c *counts) {
		taken, *c = *c, counts{}
		taken.seconds, m.began = time.Since(m.began).Seconds(), time.Now()
	})
	return taken
}

func (m *meter) over(span time.Duration) counts {
	m.take()
	time.Sleep(span)
	return m.take()
}

func (m *meter) run(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	lag := time.Since(run.Scheduled).Seconds() * 1000
	m.add(func(c *counts) { c.runs, c.lags = c.runs+1, append(c.lags, lag) })
	return nil
}

func (m *meter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	m.add(func(c *counts) { c.queries++ })
	return ctx
}

func (m *meter) TraceQueryEnd(_ context.Context, _ *pgx.Conn, end pgx.TraceQueryEndData) {
	if end.CommandTag.Select() {
		m.add(func(c *counts) { c.rowsRead += float64(end.CommandTag.RowsAffected()) })
	}
}

type fullStore interface {
	cluster.ShareStore
	cluster.BatchStore
}

type meteredStore struct {
	fullStore
	meter *meter
	// held hides the due rows.
	held *atomic.Bool
}

func (s meteredStore) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	return s.fullStore.Poll(ctx, namespace, s.allowed(limit), skip)
}

func (s meteredStore) PollShare(ctx context.Context, namespace string, limit int, skip []string, share cluster.Share) (cluster.Poll, error) {
	return s.fullStore.PollShare(ctx, namespace, s.allowed(limit), skip, share)
}

func (s meteredStore) allowed(limit int) int {
	if s.held.Load() {
		return 0
	}
	return limit
}

func (s meteredStore) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	return s.countLost(s.fullStore.Swap(ctx, namespace, swaps))
}

func (s meteredStore) SwapAnnexed(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) ([]bool, error) {
	return s.countLost(s.fullStore.SwapAnnexed(ctx, namespace, swaps))
}

func (s meteredStore) countLost(written []bool, err error) ([]bool, error) {
	s.meter.add(func(c *counts) {
		for _, ok := range written {
			if !ok {
				c.lost++
			}
		}
	})
	return written, err
}
