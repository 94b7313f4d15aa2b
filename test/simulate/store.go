package simulate

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/annex"
	"github.com/springtime/springtime/internal/memstore"
)

// A store is the fleet's store, with a clock that can be stepped.
type store struct {
	*memstore.Store
	// plain hides the optional interfaces.
	plain   bool
	latency time.Duration // the most that a call takes each way while all is well
	offset  atomic.Int64
	empty   func()

	written []writtenRow // guarded by the world's lock
}

type writtenRow struct {
	cluster.Row
	at time.Duration
}

func newStore(d dice) *store {
	s := &store{plain: d.chance(35), latency: oneOf(d, time.Millisecond, 20*time.Millisecond)}
	s.Store = memstore.New(func() time.Time { return time.Now().Add(time.Duration(s.offset.Load())) })
	s.empty = s.Snapshot()
	return s
}

func (s *store) connect(p *process) cluster.Store {
	if s.plain {
		return connection{s, p}
	}
	return fullConnection{connection{s, p}}
}

// A connection is the four required methods of the store, as one process reaches them.
// A request may arrive after its caller has given up, so it has copies of its arguments.
type connection struct {
	store *store
	p     *process
}

func (c connection) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	skip = slices.Clone(skip)
	return call(ctx, c.p, false, func() (cluster.Poll, error) { return c.store.Poll(ctx, namespace, limit, skip) })
}

func (c connection) Load(ctx context.Context, namespace string, names []string) ([]cluster.Row, error) {
	names = slices.Clone(names)
	return call(ctx, c.p, false, func() ([]cluster.Row, error) { return c.store.Load(ctx, namespace, names) })
}

func (c connection) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	return fullConnection{c}.SwapAnnexed(ctx, namespace, annex.None(swaps))
}

func (c connection) Delete(ctx context.Context, namespace, name string) error {
	_, err := call(ctx, c.p, true, func() (struct{}, error) { return struct{}{}, c.store.Delete(ctx, namespace, name) })
	return err
}

// A fullConnection adds the optional interfaces.
type fullConnection struct{ connection }

var (
	_ cluster.ShareStore = fullConnection{}
	_ cluster.BatchStore = fullConnection{}
)

func (c fullConnection) PollShare(ctx context.Context, namespace string, limit int, skip []string, share cluster.Share) (cluster.Poll, error) {
	skip = slices.Clone(skip)
	return call(ctx, c.p, false, func() (cluster.Poll, error) { return c.store.PollShare(ctx, namespace, limit, skip, share) })
}

func (c fullConnection) PrepareBatches(ctx context.Context) error {
	_, err := call(ctx, c.p, true, func() (struct{}, error) { return struct{}{}, c.store.PrepareBatches(ctx) })
	return err
}

func (c fullConnection) LoadAnnexed(ctx context.Context, namespace string, names []string) ([]cluster.AnnexedRow, error) {
	names = slices.Clone(names)
	return call(ctx, c.p, false, func() ([]cluster.AnnexedRow, error) { return c.store.LoadAnnexed(ctx, namespace, names) })
}

func (c fullConnection) SwapAnnexed(ctx context.Context, namespace string, swaps []cluster.AnnexedSwap) ([]bool, error) {
	swaps = slices.Clone(swaps)
	return call(ctx, c.p, true, func() (written []bool, err error) {
		c.p.w.locked(func() {
			written, err = c.store.SwapAnnexed(ctx, namespace, swaps)
			for i, ok := range written {
				if ok {
					c.store.written = append(c.store.written, writtenRow{swaps[i].Row, c.p.w.now()})
				}
			}
		})
		return written, err
	})
}

func (c fullConnection) ReadHistory(ctx context.Context, namespace string, query cluster.HistoryEntryQuery) ([]cluster.HistoryEntry, error) {
	return call(ctx, c.p, false, func() ([]cluster.HistoryEntry, error) { return c.store.ReadHistory(ctx, namespace, query) })
}

func (c fullConnection) PruneHistory(ctx context.Context, namespace string, before time.Time, limit int) (int, error) {
	return call(ctx, c.p, true, func() (int, error) { return c.store.PruneHistory(ctx, namespace, before, limit) })
}
