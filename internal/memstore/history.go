package memstore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster"
)

func byTime(a, b cluster.HistoryEntry) int {
	return cmp.Or(a.Scheduled.Compare(b.Scheduled), cmp.Compare(a.ID, b.ID))
}

// record keeps a history in rising order. The lock is held.
func (s *Store) record(k key, e cluster.HistoryEntry) {
	if i, found := slices.BinarySearchFunc(s.history[k], e, byTime); !found {
		s.history[k] = slices.Insert(s.history[k], i, e)
	}
}

// PrepareBatches implements [cluster.BatchStore].
func (s *Store) PrepareBatches(context.Context) error { return nil }

// ReadHistory implements [cluster.BatchStore].
func (s *Store) ReadHistory(_ context.Context, namespace string, q cluster.HistoryEntryQuery) (page []cluster.HistoryEntry, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.history[key{namespace, q.Name}]
	end, _ := slices.BinarySearchFunc(all, cluster.HistoryEntry{Scheduled: q.Before, ID: q.BeforeID}, byTime)
	for _, e := range slices.Backward(all[:end]) {
		if len(page) == q.Limit || e.Scheduled.Before(q.From) {
			break
		}
		if q.Outcome == "" || q.Outcome == e.Outcome {
			page = append(page, e)
		}
	}
	return page, nil
}

// PruneHistory implements [cluster.BatchStore].
func (s *Store) PruneHistory(_ context.Context, namespace string, before time.Time, limit int) (removed int, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for k, entries := range s.history {
		s.history[k] = slices.DeleteFunc(entries, func(e cluster.HistoryEntry) bool {
			old := k.namespace == namespace && e.Recorded.Before(before) && removed < limit
			if old {
				removed++
			}
			return old
		})
	}
	return removed, nil
}
