package memstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster"
)

var _ cluster.InstanceStore = (*Store)(nil)

type instanceKey struct{ namespace, method, key string }

func (s *Store) clock() time.Time { return s.now().Truncate(time.Microsecond) }

// where gives a method's rows that match, in the order of their keys.
func (s *Store) where(namespace, method string, match func(*cluster.InstanceRow) bool) (rows []cluster.InstanceRow) {
	for k, row := range s.instances {
		if k.namespace == namespace && k.method == method && match(&row) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b cluster.InstanceRow) int { return cmp.Compare(a.Key, b.Key) })
	return rows
}

// PrepareInstances implements [cluster.InstanceStore].
func (*Store) PrepareInstances(context.Context) error { return nil }

// PutInstance implements [cluster.InstanceStore].
func (s *Store) PutInstance(_ context.Context, namespace, method string, put cluster.InstancePut) (bool, error) {
	if put.Tx != nil {
		return false, fmt.Errorf("%w: a store in memory cannot join a transaction", errors.ErrUnsupported)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	k := instanceKey{namespace, method, put.Key}
	row := s.instances[k]
	claimed := row.Phase == cluster.PhaseClaimed
	switch exists := row.Schedule != ""; {
	case exists && put.IfAbsent, !exists && put.Schedule == "":
		return false, nil
	case put.Schedule == "" && !claimed:
		delete(s.instances, k)
		return true, nil
	case put.Schedule == "":
		row.State = ""
	}
	if !put.Recurring || row.Schedule != put.Schedule {
		if row.Generation, row.Since = put.Version, s.clock(); !claimed {
			row.Phase, row.Due = cluster.PhaseWaiting, cmp.Or(put.Due, row.Since.Add(put.Delay).Add(time.Microsecond-1).Truncate(time.Microsecond))
		}
	}
	row.Key, row.Version, row.Schedule, row.Data = put.Key, put.Version, put.Schedule, put.Data
	s.instances[k] = row
	return true, nil
}

// PeekInstances implements [cluster.InstanceStore].
func (s *Store) PeekInstances(_ context.Context, namespace string, methods []string) (time.Time, []cluster.InstancePeek, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, peeks := s.clock(), make([]cluster.InstancePeek, len(methods))
	lower := func(t *time.Time, to time.Time) {
		if t.IsZero() || to.Before(*t) {
			*t = to
		}
	}
	for k, row := range s.instances {
		if i := slices.Index(methods, k.method); i >= 0 && k.namespace == namespace && !row.Due.IsZero() {
			byPhase := [...]*time.Time{&peeks[i].Waiting, &peeks[i].Asked, &peeks[i].Claimed, &peeks[i].Failed}
			if lower(byPhase[row.Phase], row.Due); row.Phase == cluster.PhaseWaiting && row.Due.After(now) {
				lower(&peeks[i].Next, row.Due)
			}
		}
	}
	return now, peeks, nil
}

// ClaimInstances implements [cluster.InstanceStore].
func (s *Store) ClaimInstances(_ context.Context, namespace, method string, want cluster.InstanceClaimRequest) ([]cluster.InstanceRow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock()
	rows := s.where(namespace, method, func(r *cluster.InstanceRow) bool {
		return r.Phase == want.Phase && !r.Due.IsZero() && !r.Due.After(now) && !r.Due.Before(want.Earliest)
	})
	slices.SortStableFunc(rows, func(a, b cluster.InstanceRow) int { return a.Due.Compare(b.Due) })
	rows = rows[:min(len(rows), want.Limit)]
	for i := range rows {
		r := &rows[i]
		r.Version, r.Phase, r.Due = want.ID, cluster.PhaseClaimed, now.Add(want.Lease)
		r.Claim = cluster.InstanceClaim{ID: want.ID, Holder: want.Holder, Start: now, Generation: r.Generation}
		s.instances[instanceKey{namespace, method, r.Key}] = *r
	}
	return rows, nil
}

// ListInstances implements [cluster.InstanceStore].
func (s *Store) ListInstances(_ context.Context, namespace, method, from string, failed bool, limit int) ([]cluster.InstanceRow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows := s.where(namespace, method, func(r *cluster.InstanceRow) bool { return r.Key >= from && (!failed || r.Phase == cluster.PhaseFailed) })
	return rows[:min(len(rows), limit)], nil
}

// ClaimedInstances implements [cluster.InstanceStore].
func (s *Store) ClaimedInstances(_ context.Context, namespace, method string) ([]cluster.InstanceRow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.where(namespace, method, func(r *cluster.InstanceRow) bool { return r.Phase == cluster.PhaseClaimed }), nil
}

// SwapInstances implements [cluster.InstanceStore].
func (s *Store) SwapInstances(_ context.Context, namespace, method string, swaps []cluster.InstanceSwap) (keys []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, swap := range swaps {
		k := instanceKey{namespace, method, swap.Key}
		row, exists := s.instances[k]
		if !exists || row.Version != swap.Replaces {
			continue
		}
		row.Version, row.Phase, row.Due, row.State = swap.Version, swap.Phase, swap.Due, swap.State
		if s.instances[k], keys = row, append(keys, swap.Key); swap.Remove {
			delete(s.instances, k)
		}
	}
	return keys, nil
}
