package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
)

// This file reads and writes single rows, together with whatever others are wanted at the time.

// ErrLocked is the error for a row that was refused although nobody had changed it.
var ErrLocked = errors.New("its row is locked in the store; end the transaction that holds it")

type load struct {
	id  store.ID
	row Copy
	err error
}

type swap struct {
	store.Swap
	written bool
	err     error
}

// LoadAll gives a copy for each id.
func (l *Link) LoadAll(ctx context.Context, ids []store.ID) ([]Copy, error) {
	dated, found := l.CopyOf(store.Row{}), make(map[store.ID]store.Row, len(ids))
	err := l.Read(ctx, func(ctx context.Context) error {
		now, rows, err := l.Store.Get(ctx, l.Namespace, nil, ids)
		if err == nil {
			l.ReadClock(now, dated.At) // The leases in these rows are judged by it, and it may have been set since the last peek.
		}
		for _, row := range rows {
			found[row.ID] = row
		}
		return err
	})
	rows := make([]store.Row, len(ids))
	for i, id := range ids {
		rows[i] = found[id]
		rows[i].ID = id
	}
	return copies(rows, dated), err
}

// Load reads one row.
func (l *Link) Load(id store.ID) (Copy, error) {
	mine := &load{id: id}
	l.loads.Do(mine, func(loads []*load) {
		ids := make([]store.ID, len(loads))
		for i, one := range loads {
			ids[i] = one.id
		}
		rows, err := l.LoadAll(context.Background(), ids)
		for i, one := range loads {
			one.row, one.err = rows[i], err
		}
	})
	return mine.row, mine.err
}

// Swap writes one row. It may wait for its patience, so that others go in the same call.
func (l *Link) Swap(s store.Swap, patience time.Duration) (written bool, err error) {
	mine := &swap{Swap: s}
	l.swaps.DoWithin(patience, mine, l.swapAll)
	return mine.written, mine.err
}

// SwapAll writes rows that are known together, at once, and tells which. After an error the answer may be short.
func (l *Link) SwapAll(swaps []store.Swap) (written []bool, _ error) {
	for chunk := range slices.Chunk(swaps, MaxRows) {
		all := make([]*swap, len(chunk))
		for i, s := range chunk {
			all[i] = &swap{Swap: s}
		}
		l.swapAll(all)
		for _, s := range all {
			if s.err != nil {
				return written, s.err
			}
			written = append(written, s.written)
		}
	}
	return written, nil
}

// swapAll counts a second write to one row as lost.
func (l *Link) swapAll(all []*swap) {
	seen := make(map[store.ID]bool, len(all))
	distinct, swaps := make([]*swap, 0, len(all)), make([]store.Swap, 0, len(all))
	for _, s := range all {
		if !seen[s.ID] {
			seen[s.ID], distinct, swaps = true, append(distinct, s), append(swaps, s.Swap)
		}
	}
	var written []bool
	sent := time.Now()
	err := l.call(context.Background(), writing, func(ctx context.Context) (err error) {
		written, err = l.Store.Swap(ctx, l.Namespace, swaps)
		if err == nil && len(written) != len(swaps) {
			return fmt.Errorf("it gave %d answers to %d swaps", len(written), len(swaps))
		}
		return err
	})
	if err == nil {
		l.Watch.Wrote(sent)
	}
	for i, s := range distinct {
		s.written, s.err = err == nil && written[i], err
	}
}

// Remove removes rows, and gives those that have changed or are locked.
func (l *Link) Remove(rows []Copy) (left []Copy, _ error) {
	removals := make([]store.Swap, len(rows))
	for i, row := range rows {
		removals[i] = l.Removal(row)
	}
	written, err := l.SwapAll(removals)
	if err != nil {
		return nil, err
	}
	for i, gone := range written {
		if !gone {
			left = append(left, rows[i])
		}
	}
	return left, nil
}

// SwapPairs applies both swaps of each pair or neither, and counts the pairs that it did.
func (l *Link) SwapPairs(ctx context.Context, pairs [][2]store.Swap) (applied int, err error) {
	err = l.call(ctx, writing, func(ctx context.Context) error {
		written, err := l.Store.SwapPairs(ctx, l.Namespace, pairs)
		applied = len(slices.DeleteFunc(written, func(ok bool) bool { return !ok }))
		return err
	})
	return applied, err
}

// Removal gives the swap that removes a row, unless it has changed.
func (l *Link) Removal(row Copy) store.Swap {
	return store.Swap{Row: store.Row{ID: row.ID, Version: l.Random.Version()}, Replaces: row.Version, Remove: true}
}

// Edit gives a row what change makes of its state, until a swap wins.
func (l *Link) Edit(id store.ID, change func(state string) store.Row) error {
	for refused := int64(-1); ; {
		row, err := l.Load(id)
		if err != nil {
			return err
		}
		if row.Version == refused {
			return ErrLocked
		}
		next := change(row.State)
		next.ID, next.Version = id, l.Random.Version()
		if written, err := l.Swap(store.Swap{Row: next, Replaces: row.Version}, 0); written || err != nil {
			return err
		}
		refused = row.Version
	}
}

// RetryLocked waits out a lock that is only another replica's write, for most of a second.
func RetryLocked(ctx context.Context, f func() error) error {
	const tries = 6
	err := f()
	for try := 0; errors.Is(err, ErrLocked) && try < tries && lease.Sleep(ctx, time.Millisecond<<(2*try)/2, nil); try++ {
		err = f()
	}
	return err
}

// Await calls f, and stops waiting for it when ctx ends. A combined call cannot be cancelled, since
// others depend on it.
func Await(ctx context.Context, f func() error) error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
