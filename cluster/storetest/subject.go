package storetest

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
)

// A subject is a store under test. Its methods end the test at an error, and give times in UTC so
// that they can be compared.
type subject struct {
	*testing.T
	open      func(*testing.T) store.Store
	store     store.Store
	namespace string
	// byPut makes the writes by Put in place of Swap.
	byPut bool
}

// plenty is a limit that no test reaches.
const plenty = 5000

// replica gives the same namespace through another connection.
func (s subject) replica() subject {
	s.store = s.open(s.T)
	return s
}

// trySwap is swap for other goroutines than the test's.
func (s subject) trySwap(swaps ...store.Swap) ([]bool, error) {
	if !s.byPut {
		return s.store.Swap(s.Context(), s.namespace, swaps)
	}
	return s.store.Put(s.Context(), s.namespace, nil, swaps)
}

func (s subject) swap(swaps ...store.Swap) []bool {
	s.Helper()
	written, err := s.trySwap(swaps...)
	require.NoError(s, err)
	require.Len(s, written, len(swaps))
	return written
}

// apply requires that every swap is written.
func (s subject) apply(swaps ...store.Swap) {
	s.Helper()
	require.NotContains(s, s.swap(swaps...), false)
}

func (s subject) insert(rows ...store.Row) {
	s.Helper()
	swaps := make([]store.Swap, len(rows))
	for i, row := range rows {
		swaps[i].Row = row
	}
	s.apply(swaps...)
}

// get gives the stored versions of those rows, in the order of their IDs.
func (s subject) get(rows ...store.Row) []store.Row {
	s.Helper()
	_, found, err := s.store.Get(s.Context(), s.namespace, nil, idsOf(rows))
	require.NoError(s, err)
	return sorted(inUTC(found))
}

func (s subject) now() time.Time {
	s.Helper()
	now, _, err := s.store.Peek(s.Context(), s.namespace, nil)
	require.NoError(s, err)
	return now.UTC()
}

func (s subject) peek(queues ...string) []time.Time {
	s.Helper()
	_, first, err := s.store.Peek(s.Context(), s.namespace, queues)
	require.NoError(s, err)
	for i := range first {
		first[i] = first[i].UTC()
	}
	return first
}

// claim gives the rows in the order of their IDs.
func (s subject) claim(request store.ClaimRequest) store.Claimed {
	s.Helper()
	claimed, err := s.store.Claim(s.Context(), s.namespace, request)
	require.NoError(s, err)
	return store.Claimed{Rows: sorted(inUTC(claimed.Rows)), Next: claimed.Next.UTC()}
}

func (s subject) list(query store.ListQuery) []store.Row {
	s.Helper()
	rows, err := s.store.List(s.Context(), s.namespace, query)
	require.NoError(s, err)
	return inUTC(rows)
}

func (s subject) queued(query store.QueueQuery) []store.Row {
	s.Helper()
	rows, err := s.store.Queued(s.Context(), s.namespace, query)
	require.NoError(s, err)
	return inUTC(rows)
}

func (s subject) owed(name string) time.Time {
	s.Helper()
	since, err := s.store.Owed(s.Context(), s.namespace, name)
	require.NoError(s, err)
	return since.UTC()
}

func (s subject) history(query store.HistoryQuery) []store.Entry {
	s.Helper()
	entries, err := s.store.History(s.Context(), s.namespace, query)
	require.NoError(s, err)
	for i := range entries {
		e := &entries[i]
		e.Scheduled, e.Recorded = e.Scheduled.UTC(), e.Recorded.UTC()
	}
	return entries
}

func (s subject) prune(before time.Time, limit int) int {
	s.Helper()
	removed, err := s.store.Prune(s.Context(), s.namespace, before, limit)
	require.NoError(s, err)
	return removed
}

// past gives a time that many microseconds after one that is long gone.
func past(micros int) time.Time {
	return time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC).Add(time.Duration(micros) * time.Microsecond)
}

// newRow gives a row that is in no queue.
func newRow(name, key string) store.Row {
	return store.Row{ID: store.ID{Name: name, Key: key}, Version: 1, State: "state of " + key, Data: `{"n": 1}`}
}

// waiting gives a row of the name "mail".
func waiting(key, queue string, due time.Time) store.Row {
	row := newRow("mail", key)
	row.Queue, row.Due = queue, due
	return row
}

// rewrite gives a swap that changes only the row's version.
func rewrite(row store.Row) store.Swap {
	swap := store.Swap{Row: row, Replaces: row.Version}
	swap.Version++
	return swap
}

func removal(row store.Row) store.Swap {
	swap := rewrite(row)
	swap.Remove = true
	return swap
}

// claimVersion is the version of the rows that a [request] takes. No float64 holds it.
const claimVersion = 1<<62 + 1001

func request(queue string, limit int) store.ClaimRequest {
	return store.ClaimRequest{Queue: queue, Limit: limit, Version: claimVersion, Holder: "replica", Lease: time.Hour}
}

func inUTC(rows []store.Row) []store.Row {
	for i := range rows {
		r := &rows[i]
		r.Due, r.OwedSince, r.ClaimedAt = r.Due.UTC(), r.OwedSince.UTC(), r.ClaimedAt.UTC()
	}
	return rows
}

func sorted(rows []store.Row) []store.Row {
	return slices.SortedFunc(slices.Values(rows), func(a, b store.Row) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
	})
}

func idsOf(rows []store.Row) (ids []store.ID) {
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func keysOf(rows []store.Row) (keys []string) {
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return keys
}
