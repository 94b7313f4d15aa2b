// Package memstore is a cluster store in memory, for tests. Schedulers that share one behave as
// the replicas of a service do, and since its clock is [time.Now] they run in the virtual time of
// testing/synctest.
package memstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster/store"
)

// A Store holds everything in this process. Make one with [New].
type Store struct {
	now        func() time.Time
	mu         sync.Mutex
	namespaces map[string]*namespace
	listeners  []*listener
}

var _ store.Store = (*Store)(nil)

// New makes an empty store.
func New() *Store { return NewWithClock(time.Now) }

// NewWithClock makes an empty store with a clock of its own, to test one that is wrong or is set.
func NewWithClock(now func() time.Time) *Store {
	return &Store{now: now, namespaces: map[string]*namespace{}}
}

// Clone gives what the store would hold if every process died now. Start a scheduler on the clone
// to see what becomes of the runs that were in flight.
func (s *Store) Clone() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	clone := NewWithClock(s.now)
	for name, n := range s.namespaces {
		clone.namespaces[name] = n.clone()
	}
	return clone
}

// use calls f under the lock, with the present.
func (s *Store) use(ctx context.Context, name string, tx store.Tx, f func(n *namespace, now time.Time)) error {
	if tx != nil {
		return fmt.Errorf("%w: a store in memory cannot join a transaction; leave the option out, or test on SQLite", errors.ErrUnsupported)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.namespaces[name] == nil {
		s.namespaces[name] = newNamespace()
	}
	f(s.namespaces[name], s.now().Truncate(time.Microsecond))
	return nil
}

// Peek implements [store.Store].
func (s *Store) Peek(ctx context.Context, name string, queues []string) (at time.Time, first []time.Time, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, now time.Time) {
		at, first = now, make([]time.Time, len(queues))
		for i, queue := range queues {
			if rows := n.queues[queue]; len(rows) > 0 {
				first[i] = rows[0].Due
			}
		}
	})
	return at, first, err
}

// Claim implements [store.Store].
func (s *Store) Claim(ctx context.Context, name string, r store.ClaimRequest) (claimed store.Claimed, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, now time.Time) {
		if len(r.Groups) == 0 {
			due, later := splitAt(n.queues[r.Queue], now)
			claimed.Rows = appendFirst(nil, due, r.Limit)
			if len(later) > 0 {
				claimed.Next = later[0].Due
			}
		}
		for _, g := range r.Groups {
			due, _ := splitAt(n.groups[r.Queue][g.Group], now)
			claimed.Rows = appendFirst(claimed.Rows, due, g.Limit)
		}
		for i := range claimed.Rows {
			row := &claimed.Rows[i]
			row.Version, row.Holder, row.ClaimedAt = r.Version, r.Holder, now
			row.Queue, row.Group, row.Due = store.Running, "", now.Add(r.Lease).Truncate(time.Microsecond)
			n.set(*row)
		}
	})
	return claimed, err
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, name string, swaps []store.Swap) ([]bool, error) {
	return s.Put(ctx, name, nil, swaps)
}

// SwapPairs implements [store.Store].
func (s *Store) SwapPairs(ctx context.Context, name string, pairs [][2]store.Swap) (written []bool, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, now time.Time) {
		for _, pair := range pairs {
			written = append(written, n.allows(pair[1], now) && n.swap(pair[0], now) && n.swap(pair[1], now))
		}
	})
	return written, err
}

// Put implements [store.Store]. It refuses a transaction.
func (s *Store) Put(ctx context.Context, name string, tx store.Tx, swaps []store.Swap) (written []bool, err error) {
	err = s.use(ctx, name, tx, func(n *namespace, now time.Time) {
		for _, swap := range swaps {
			written = append(written, n.swap(swap, now))
		}
	})
	return written, err
}

// Get implements [store.Store]. It refuses a transaction.
func (s *Store) Get(ctx context.Context, name string, tx store.Tx, ids []store.ID) (at time.Time, rows []store.Row, err error) {
	err = s.use(ctx, name, tx, func(n *namespace, now time.Time) {
		at = now
		for _, id := range ids {
			if row := n.rows[id.Name][id.Key]; row != nil {
				rows = append(rows, *row)
			}
		}
	})
	return at, rows, err
}

// List implements [store.Store]. It looks at every row of the name.
func (s *Store) List(ctx context.Context, name string, q store.ListQuery) (rows []store.Row, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		for _, key := range slices.Sorted(maps.Keys(n.rows[q.Name])) {
			if row := n.rows[q.Name][key]; key >= q.From && (row.Failed || !q.Failed) && len(rows) < q.Limit {
				rows = append(rows, *row)
			}
		}
	})
	return rows, err
}

// Queued implements [store.Store].
func (s *Store) Queued(ctx context.Context, name string, q store.QueueQuery) (rows []store.Row, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		for _, row := range n.queues[q.Queue] {
			if len(rows) == q.Limit || !q.Until.IsZero() && row.Due.After(q.Until) {
				break
			}
			if q.Name == "" || row.Name == q.Name {
				rows = append(rows, *row)
			}
		}
	})
	return rows, err
}

// Queues implements [store.Store].
func (s *Store) Queues(ctx context.Context, name, after string, limit int) (queues []string, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		for _, queue := range slices.Sorted(maps.Keys(n.queues)) {
			if queue > after && len(queues) < limit {
				queues = append(queues, queue)
			}
		}
	})
	return queues, err
}

// Groups implements [store.Store]. It looks at every group of the queue.
func (s *Store) Groups(ctx context.Context, name string, q store.GroupQuery) (groups []string, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		for _, group := range slices.Sorted(maps.Keys(n.groups[q.Queue])) {
			if group > q.After && len(groups) < q.Limit {
				groups = append(groups, group)
			}
		}
	})
	return groups, err
}

// Count implements [store.Store]. For the failed it looks at every row of the name.
func (s *Store) Count(ctx context.Context, name string, q store.CountQuery) (count int, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, now time.Time) {
		if q.Queue != "" {
			count = n.countQueued(q, now)
			return
		}
		for _, row := range n.rows[q.FailedOf] {
			if row.Failed {
				count++
			}
		}
	})
	return min(count, q.Limit), err
}

// Owed implements [store.Store]. It looks at every row of the name.
func (s *Store) Owed(ctx context.Context, name, rowName string) (earliest time.Time, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		for _, row := range n.rows[rowName] {
			if since := row.OwedSince; !since.IsZero() && (earliest.IsZero() || since.Before(earliest)) {
				earliest = since
			}
		}
	})
	return earliest, err
}

// History implements [store.Store].
func (s *Store) History(ctx context.Context, name string, q store.HistoryQuery) (entries []store.Entry, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		end, _ := search(n.history[q.Name], q.Before)
		for _, e := range slices.Backward(n.history[q.Name][:end]) {
			if len(entries) == q.Limit || e.Scheduled.Before(q.From) {
				break
			}
			if (q.Key == "" || e.Key == q.Key) && (q.Outcome == "" || e.Outcome == q.Outcome) {
				entries = append(entries, e)
			}
		}
	})
	return entries, err
}

// Prune implements [store.Store].
func (s *Store) Prune(ctx context.Context, name string, before time.Time, limit int) (removed int, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		for _, rowName := range slices.Sorted(maps.Keys(n.history)) {
			removed += n.removeEntries(rowName, limit-removed, func(e store.Entry) bool { return e.Recorded.Before(before) })
		}
	})
	return removed, err
}

// Erase implements [store.Store].
func (s *Store) Erase(ctx context.Context, name, rowName, prefix string, limit int) (removed int, err error) {
	err = s.use(ctx, name, nil, func(n *namespace, _ time.Time) {
		removed = n.removeEntries(rowName, limit, func(e store.Entry) bool { return strings.HasPrefix(e.Key, prefix) })
	})
	return removed, err
}
