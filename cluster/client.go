package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
)

// A client is a replica's way to the store. It bounds and combines the calls, and keeps track
// of the store's clock and health.
type client struct {
	store     Store
	namespace string
	timing    lease.Timing
	// failed hears of the start of an outage, and stepped of a step of the store's clock.
	failed  func(error)
	stepped func(time.Duration)

	clock  storeClock
	watch  lease.Watch
	health health
	// order numbers reads and writes, to tell which of two copies of a row is the newer.
	order atomic.Uint64
	// annexes is set once the store is known to have the tables for them.
	annexes atomic.Bool

	loads combiner[*rowLoad]
	swaps combiner[*rowSwap]
}

// A copyOfRow is a row as it was at some moment. Its version is 0 if there was none.
type copyOfRow struct {
	Row
	// annex is known only if annexRead is set, or the row cannot have one.
	annex     string
	annexRead bool
	order     uint64
	at        time.Time
	// written is set if this replica wrote it.
	written bool
}

type rowLoad struct {
	name string
	row  copyOfRow
	err  error
}

type rowSwap struct {
	AnnexedSwap
	written bool
	err     error
}

// storeError is a failure of the store, which is worth trying again.
type storeError struct{ error }

func (e storeError) Error() string { return "the store cannot be used: " + e.error.Error() }

func (e storeError) Unwrap() error { return e.error }

func isStoreError(err error) bool { return err != nil && errors.As(err, new(storeError)) }

// call bounds one call to the store, and notes how it went.
func (c *client) call(ctx context.Context, kind callKind, f func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, c.timing.CallTimeout())
	defer cancel()
	sent := time.Now()
	err := f(bounded)
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil {
		err = storeError{err}
	} else if kind == writing {
		c.watch.Wrote(sent)
	}
	if c.health.note(kind, err, c.timing) {
		c.failed(err)
	}
	return err
}

// copyOf dates a row that was just written, or that a read is about to fetch.
func (c *client) copyOf(row Row) copyOfRow {
	return copyOfRow{Row: row, order: c.order.Add(1), at: time.Now()}
}

// poll reads the clock and the due rows. A store without shares gives those of all.
func (c *client) poll(ctx context.Context, limit int, skip []string, share Share) (rows []copyOfRow, next time.Time, err error) {
	var p Poll
	sent := c.copyOf(Row{})
	err = c.call(ctx, reading, func(ctx context.Context) (err error) {
		if shared, ok := c.store.(ShareStore); ok && share.Of > 1 {
			p, err = shared.PollShare(ctx, c.namespace, limit, skip, share)
		} else {
			p, err = c.store.Poll(ctx, c.namespace, limit, skip)
		}
		if err == nil && time.Since(sent.at) > c.timing.CallTimeout() {
			return context.DeadlineExceeded // as after a freeze: its time says too little
		}
		return err
	})
	if err != nil {
		return nil, time.Time{}, err
	}
	if step := c.clock.observe(p.Now, sent.at, time.Now()); step != 0 {
		c.stepped(step)
	}
	for _, sent.Row = range p.Rows {
		rows = append(rows, sent)
	}
	return rows, p.Next, nil
}

// lacksAnnex reports a copy that is not whole.
func (c *client) lacksAnnex(row copyOfRow) bool {
	_, able := c.store.(BatchStore)
	return !row.annexRead && (hasAnnex(row.Row) || able && mayHaveAnnex(row.Row))
}

// loadAll gives a row for each name. Each is whole, unless it has an annex that the store cannot read.
func (c *client) loadAll(ctx context.Context, names []string) ([]copyOfRow, error) {
	rows, err := c.loadWith(ctx, names, c.annexes.Load())
	if _, able := c.store.(BatchStore); err != nil || !able || !slices.ContainsFunc(rows, c.lacksAnnex) {
		return rows, err
	}
	return c.loadWith(ctx, names, true)
}

func (c *client) loadWith(ctx context.Context, names []string, annexes bool) ([]copyOfRow, error) {
	sent, found := c.copyOf(Row{}), make(map[string]AnnexedRow, len(names))
	err := c.call(ctx, reading, func(ctx context.Context) error {
		if annexes {
			rows, err := c.store.(BatchStore).LoadAnnexed(ctx, c.namespace, names)
			for _, row := range rows {
				found[row.Name] = row
			}
			return err
		}
		rows, err := c.store.Load(ctx, c.namespace, names)
		for _, row := range rows {
			found[row.Name] = AnnexedRow{Row: row}
		}
		return err
	})
	rows := make([]copyOfRow, len(names))
	for i, name := range names {
		sent.Row, sent.annex, sent.annexRead = found[name].Row, found[name].Annex, annexes
		rows[i], rows[i].Name = sent, name
	}
	return rows, err
}

// load reads one row, together with whatever others are wanted.
func (c *client) load(name string) (copyOfRow, error) {
	mine := &rowLoad{name: name}
	c.loads.do(mine, func(loads []*rowLoad) {
		names := make([]string, len(loads))
		for i, l := range loads {
			names[i] = l.name
		}
		rows, err := c.loadAll(context.Background(), names)
		for i, l := range loads {
			l.row, l.err = rows[i], err
		}
	})
	return mine.row, mine.err
}

// swap writes one row, together with whatever others are to be written within its patience.
func (c *client) swap(swap AnnexedSwap, patience time.Duration) (written bool, err error) {
	if swap.annexed() && !c.annexes.Load() {
		if err := c.call(context.Background(), writing, c.prepareBatches); err != nil {
			return false, err
		}
	}
	mine := &rowSwap{AnnexedSwap: swap}
	c.swaps.doWithin(patience, mine, c.swapAll)
	return mine.written, mine.err
}

// swapAll counts a second write to one name as lost.
func (c *client) swapAll(all []*rowSwap) {
	seen := make(map[string]bool, len(all))
	distinct, swaps := make([]*rowSwap, 0, len(all)), make([]AnnexedSwap, 0, len(all))
	for _, s := range all {
		if !seen[s.Name] {
			seen[s.Name], distinct, swaps = true, append(distinct, s), append(swaps, s.AnnexedSwap)
		}
	}
	var written []bool
	err := c.call(context.Background(), writing, func(ctx context.Context) (err error) {
		if written, err = c.write(ctx, swaps); err == nil && len(written) != len(swaps) {
			return fmt.Errorf("it gave %d answers to %d swaps", len(written), len(swaps))
		}
		return err
	})
	for i, s := range distinct {
		s.written, s.err = err == nil && written[i], err
	}
}

func (s AnnexedSwap) annexed() bool { return s.Annex != nil || len(s.Entries) > 0 }

func (c *client) write(ctx context.Context, swaps []AnnexedSwap) (written []bool, err error) {
	if slices.ContainsFunc(swaps, AnnexedSwap.annexed) {
		return c.store.(BatchStore).SwapAnnexed(ctx, c.namespace, swaps)
	}
	return c.store.Swap(ctx, c.namespace, convert(swaps, func(s AnnexedSwap) Swap { return s.Swap }))
}

// await calls f, and stops waiting for it when ctx ends.
func await(ctx context.Context, f func() error) error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
