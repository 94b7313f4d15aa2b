// Package memstore is a cluster store in memory, with every optional interface. It is
// for tests and examples, and shows the least that each method must do.
package memstore

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/internal/annex"
)

// A Store keeps its rows in maps.
type Store struct {
	now func() time.Time

	mu        sync.Mutex
	rows      map[key]cluster.AnnexedRow
	history   map[key][]cluster.HistoryEntry
	instances map[instanceKey]cluster.InstanceRow
}

type key struct{ namespace, name string }

// New makes an empty store, whose clock is now.
func New(now func() time.Time) *Store {
	return &Store{now: now, rows: map[key]cluster.AnnexedRow{}, history: map[key][]cluster.HistoryEntry{}, instances: map[instanceKey]cluster.InstanceRow{}}
}

// Poll implements [cluster.Store].
func (s *Store) Poll(ctx context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	return s.PollShare(ctx, namespace, limit, skip, cluster.Share{Of: 1})
}

// PollShare implements [cluster.ShareStore].
func (s *Store) PollShare(_ context.Context, namespace string, limit int, skip []string, share cluster.Share) (cluster.Poll, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := cluster.Poll{Now: s.now().Truncate(time.Microsecond)}
	for k, row := range s.rows {
		own := row.Version%share.Of == share.Index
		switch {
		case k.namespace != namespace || row.Due.IsZero():
		case row.Due.After(p.Now):
			if own && (p.Next.IsZero() || row.Due.Before(p.Next)) {
				p.Next = row.Due
			}
		case slices.Contains(skip, row.Name):
		case own || !share.Behind.IsZero() && !row.Due.After(share.Behind):
			p.Rows = append(p.Rows, row.Row)
		}
	}
	slices.SortFunc(p.Rows, func(a, b cluster.Row) int {
		if order := a.Due.Compare(b.Due); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	p.Rows = p.Rows[:min(limit, len(p.Rows))]
	return p, nil
}

// Load implements [cluster.Store].
func (s *Store) Load(ctx context.Context, namespace string, names []string) (rows []cluster.Row, _ error) {
	annexed, err := s.LoadAnnexed(ctx, namespace, names)
	for _, row := range annexed {
		rows = append(rows, row.Row)
	}
	return rows, err
}

// LoadAnnexed implements [cluster.BatchStore].
func (s *Store) LoadAnnexed(_ context.Context, namespace string, names []string) (rows []cluster.AnnexedRow, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if row, ok := s.rows[key{namespace, name}]; ok {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// Swap implements [cluster.Store].
func (s *Store) Swap(ctx context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	return s.SwapAnnexed(ctx, namespace, annex.None(swaps))
}

// SwapAnnexed implements [cluster.BatchStore].
func (s *Store) SwapAnnexed(_ context.Context, namespace string, swaps []cluster.AnnexedSwap) ([]bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	written := make([]bool, len(swaps))
	for i, swap := range swaps {
		k := key{namespace, swap.Name}
		row, exists := s.rows[k]
		if exists && row.Version != swap.Replaces && row.Version != swap.Version {
			continue
		}
		if row.Row = swap.Row; swap.Annex != nil {
			row.Annex = *swap.Annex
		}
		s.rows[k], written[i] = row, true
		for _, e := range swap.Entries {
			s.record(k, e)
		}
	}
	return written, nil
}

// Delete implements [cluster.Store].
func (s *Store) Delete(_ context.Context, namespace, name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.rows, key{namespace, name})
	return nil
}

// Snapshot gives a function that puts the rows back as they are now.
func (s *Store) Snapshot() (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows, instances := maps.Clone(s.rows), maps.Clone(s.instances)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rows, s.instances = maps.Clone(rows), maps.Clone(instances)
	}
}
