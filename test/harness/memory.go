package harness

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/cluster/store"
)

// A Memory is a memstore with the troubles of a server: its clock can be set, its rows can be
// locked, and it can be restored from a snapshot. Its locks hold in every namespace.
type Memory struct {
	relay
	// OnSwap, if it is set before the first call, is told of each swap that is applied, in their order.
	OnSwap func(store.Swap)

	offset atomic.Int64

	mu      sync.Mutex // It is held for each call, and nothing waits meanwhile.
	current *memstore.Store
	// locked has a channel for each locked row, which is closed with the lock.
	locked map[store.ID]chan struct{}
}

// NewMemory makes an empty store.
func NewMemory() *Memory {
	m := &Memory{locked: map[store.ID]chan struct{}{}}
	m.current = memstore.NewWithClock(func() time.Time { return time.Now().Add(time.Duration(m.offset.Load())) })
	m.relay = func(ctx context.Context, c call) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return c.request(ctx, m.current)
	}
	return m
}

// StepClock sets the store's clock forward or back.
func (m *Memory) StepClock(by time.Duration) { m.offset.Add(int64(by)) }

// Snapshot gives a function that takes the store back to what it holds now.
func (m *Memory) Snapshot() (restore func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	snapshot := m.current.Clone()
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.current = snapshot.Clone()
	}
}

// Lock holds a row that is not locked yet, as a user's transaction would.
func (m *Memory) Lock(id store.ID) (unlock func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	unlocked := make(chan struct{})
	m.locked[id] = unlocked
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.locked, id)
		close(unlocked)
	}
}

// Claim passes over locked rows, by taking them out of their queue meanwhile. As after any
// write, they then have no holder.
func (m *Memory) Claim(ctx context.Context, namespace string, request store.ClaimRequest) (store.Claimed, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, rows, err := m.current.Get(ctx, namespace, nil, slices.Collect(maps.Keys(m.locked)))
	if err != nil {
		return store.Claimed{}, err
	}
	rows = slices.DeleteFunc(rows, func(row store.Row) bool { return row.Queue != request.Queue })
	moveTo := func(queue string) {
		for _, row := range rows {
			row.Queue = queue
			// A memstore fails only for its context.
			_, _ = m.current.Put(context.WithoutCancel(ctx), namespace, nil, []store.Swap{{Row: row, Replaces: row.Version}})
		}
	}
	moveTo("")
	defer moveTo(request.Queue)
	return m.current.Claim(ctx, namespace, request)
}

// Swap passes over locked rows.
func (m *Memory) Swap(ctx context.Context, namespace string, swaps []store.Swap) ([]bool, error) {
	written := make([]bool, len(swaps))
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, swap := range swaps {
		if m.locked[swap.ID] != nil {
			continue
		}
		var err error
		written[i], err = m.apply(ctx, namespace, nil, swap)
		if err != nil {
			return nil, err
		}
	}
	return written, nil
}

// Put waits for each locked row in turn.
func (m *Memory) Put(ctx context.Context, namespace string, tx store.Tx, swaps []store.Swap) ([]bool, error) {
	written := make([]bool, len(swaps))
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, swap := range swaps {
		m.awaitUnlocked(ctx, swap.ID)
		var err error
		written[i], err = m.apply(ctx, namespace, tx, swap)
		if err != nil {
			return nil, err
		}
	}
	return written, nil
}

// awaitUnlocked lets go of mu while it waits.
func (m *Memory) awaitUnlocked(ctx context.Context, id store.ID) {
	for m.locked[id] != nil && ctx.Err() == nil {
		unlocked := m.locked[id]
		m.mu.Unlock()
		select {
		case <-unlocked:
		case <-ctx.Done():
		}
		m.mu.Lock()
	}
}

func (m *Memory) apply(ctx context.Context, namespace string, tx store.Tx, swap store.Swap) (bool, error) {
	written, err := m.current.Put(ctx, namespace, tx, []store.Swap{swap})
	if err != nil {
		return false, err
	}
	if written[0] && m.OnSwap != nil {
		m.OnSwap(swap)
	}
	return written[0], nil
}
