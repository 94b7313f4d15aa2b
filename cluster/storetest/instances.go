package storetest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
)

const method = "Orders.Expire"

type instanceSubject struct {
	subject
	instances cluster.InstanceStore
}

func instances(test func(instanceSubject)) func(subject) {
	return func(s subject) {
		store, ok := s.store.(cluster.InstanceStore)
		if !ok {
			s.Skip("the store is no InstanceStore")
		}
		s.prepared(store.PrepareInstances(s.Context()))
		test(instanceSubject{s, store})
	}
}

func (s instanceSubject) put(put cluster.InstancePut) bool {
	s.Helper()
	written, err := s.instances.PutInstance(s.Context(), s.namespace, method, put)
	require.NoError(s, err)
	return written
}

func (s instanceSubject) list(from string, failed bool, limit int) []cluster.InstanceRow {
	s.Helper()
	rows, err := s.instances.ListInstances(s.Context(), s.namespace, method, from, failed, limit)
	require.NoError(s, err)
	return rows
}

func (s instanceSubject) only() cluster.InstanceRow {
	s.Helper()
	rows := s.list("", false, 2)
	require.Len(s, rows, 1)
	return rows[0]
}

func (s instanceSubject) claim(from cluster.InstancePhase, limit int, id int64) []cluster.InstanceRow {
	s.Helper()
	rows, err := s.instances.ClaimInstances(s.Context(), s.namespace, method, cluster.InstanceClaimRequest{Phase: from, Limit: limit, ID: id, Holder: "hôte", Lease: time.Hour})
	require.NoError(s, err)
	return rows
}

func (s instanceSubject) swapInstances(swaps ...cluster.InstanceSwap) []string {
	s.Helper()
	keys, err := s.instances.SwapInstances(s.Context(), s.namespace, method, swaps)
	require.NoError(s, err)
	return keys
}

func keysOf(rows []cluster.InstanceRow) (keys []string) {
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return keys
}

func aPutWritesOnlyTheDefinition(s instanceSubject) {
	const large = 1<<62 + 1
	assert.True(s, s.put(cluster.InstancePut{Key: "a", Version: large, Schedule: "daily", Data: `"é\\ ?"`, Recurring: true, Delay: time.Hour}))
	first := s.only()
	assert.Equal(s, cluster.InstanceRow{
		Key: "a", Version: large, Schedule: "daily", Data: `"é\\ ?"`, Generation: large, Since: first.Since, Due: first.Due,
	}, first)
	assert.Equal(s, time.Hour, first.Due.Sub(first.Since))
	assert.WithinDuration(s, time.Now(), first.Since, time.Hour)

	s.swapInstances(cluster.InstanceSwap{Key: "a", Replaces: large, Version: 2, Phase: cluster.PhaseFailed, State: "kept"})
	assert.False(s, s.put(cluster.InstancePut{Key: "a", Version: 3, Schedule: "hourly", IfAbsent: true}))
	assert.True(s, s.put(cluster.InstancePut{Key: "a", Version: 4, Schedule: "daily", Data: "2", Recurring: true}))
	assert.Equal(s, cluster.InstanceRow{
		Key: "a", Version: 4, Schedule: "daily", Data: "2", Generation: large, Since: first.Since, Phase: cluster.PhaseFailed, State: "kept",
	}, s.only(), "the same recurring schedule")

	due := time.UnixMicro(4e15)
	for version, put := range map[int64]cluster.InstancePut{5: {Schedule: "weekly", Recurring: true}, 6: {Schedule: "daily"}} {
		put.Key, put.Version, put.Due = "a", version, due
		s.put(put)
		row := s.only()
		assert.Equal(s, []any{version, cluster.PhaseWaiting, due.UnixMicro(), "kept"}, []any{row.Generation, row.Phase, row.Due.UnixMicro(), row.State})
	}
	assert.Empty(s, s.list("", true, 1))

	_, err := s.instances.PutInstance(s.Context(), s.namespace, method, cluster.InstancePut{Key: "b", Version: 1, Schedule: "once", Tx: "no transaction"})
	assert.ErrorIs(s, err, errors.ErrUnsupported)
	assert.True(s, s.put(cluster.InstancePut{Key: "a", Version: 7}))
	assert.False(s, s.put(cluster.InstancePut{Key: "a", Version: 8}))
	assert.Empty(s, s.list("", false, 1))
}

func aClaimOutlastsPutsAndDeletes(s instanceSubject) {
	assert.True(s, s.put(cluster.InstancePut{Key: "a", Version: 1, Schedule: "once", IfAbsent: true, Due: time.UnixMicro(1)}))
	s.swapInstances(cluster.InstanceSwap{Key: "a", Replaces: 1, Version: 2, Due: time.UnixMicro(1), State: "old"})
	rows := s.claim(cluster.PhaseWaiting, 5, 10)
	claimed := s.only()
	assert.Equal(s, []cluster.InstanceRow{claimed}, rows)
	assert.Equal(s, cluster.InstanceClaim{ID: 10, Holder: "hôte", Start: claimed.Claim.Start, Generation: 1}, claimed.Claim)
	assert.Equal(s, []any{int64(10), cluster.PhaseClaimed, time.Hour}, []any{claimed.Version, claimed.Phase, claimed.Due.Sub(claimed.Claim.Start)})

	assert.True(s, s.put(cluster.InstancePut{Key: "a", Version: 11}))
	assert.False(s, s.put(cluster.InstancePut{Key: "a", Version: 12}))
	assert.Empty(s, s.only().Schedule+s.only().State)
	assert.True(s, s.put(cluster.InstancePut{Key: "a", Version: 13, Schedule: "once", IfAbsent: true}))
	row := s.only()
	assert.Equal(s, []any{int64(13), cluster.PhaseClaimed, claimed.Due, claimed.Claim}, []any{row.Generation, row.Phase, row.Due, row.Claim})
	assert.Empty(s, s.claim(cluster.PhaseWaiting, 5, 14))
	rows, err := s.instances.ClaimedInstances(s.Context(), s.namespace, method)
	require.NoError(s, err)
	assert.Equal(s, []cluster.InstanceRow{row}, rows)

	assert.Empty(s, s.swapInstances(cluster.InstanceSwap{Key: "a", Replaces: 10, Remove: true}, cluster.InstanceSwap{Key: "missing", Replaces: 10, Version: 15}))
	assert.Equal(s, []string{"a"}, s.swapInstances(cluster.InstanceSwap{Key: "a", Replaces: 13, Remove: true}))
	assert.Empty(s, s.list("", false, 1))
}

func instancesAreFoundByTimeAndByKey(s instanceSubject) {
	keys, later := []string{"A", "a", "a ", "a%", "b'?", "é", "😀"}, time.UnixMicro(4e15)
	for i, key := range keys {
		s.put(cluster.InstancePut{Key: key, Version: 1, Schedule: "once", Due: time.UnixMicro(int64(100 - i))})
	}
	assert.ElementsMatch(s, keys[:4], s.swapInstances(
		cluster.InstanceSwap{Key: "A", Replaces: 1, Version: 2, Due: later},
		cluster.InstanceSwap{Key: "a", Replaces: 1, Version: 2},
		cluster.InstanceSwap{Key: "a ", Replaces: 1, Version: 2, Phase: cluster.PhaseAsked, Due: time.UnixMicro(7)},
		cluster.InstanceSwap{Key: "a%", Replaces: 1, Version: 2, Phase: cluster.PhaseFailed, Due: later}))
	assert.Equal(s, keys, keysOf(s.list("", false, 100)))
	assert.Equal(s, keys[2:5], keysOf(s.list("a\x01", false, 3)))
	assert.Equal(s, []string{"a%"}, keysOf(s.list("a", true, 3)))

	now, peeks, err := s.instances.PeekInstances(s.Context(), s.namespace, []string{"other", method})
	require.NoError(s, err)
	assert.WithinDuration(s, time.Now(), now, time.Hour)
	assert.Equal(s, []cluster.InstancePeek{{}, {Waiting: time.UnixMicro(94), Asked: time.UnixMicro(7), Failed: later, Next: later}}, peeks)

	first, err := s.instances.ClaimInstances(s.Context(), s.namespace, method, cluster.InstanceClaimRequest{Limit: 2, ID: 3, Lease: time.Hour, Earliest: time.UnixMicro(94)})
	require.NoError(s, err)
	assert.ElementsMatch(s, keys[5:], keysOf(first))
	assert.Equal(s, keys[4:5], keysOf(s.claim(cluster.PhaseWaiting, 2, 4)))
	assert.Equal(s, keys[2:3], keysOf(s.claim(cluster.PhaseAsked, 2, 5)))
	assert.Empty(s, s.claim(cluster.PhaseFailed, 2, 6))
	s.namespace += "-other"
	assert.Empty(s, s.list("", false, 1))
}

func rivalsClaimEachInstanceOnce(s instanceSubject, open func(*testing.T) cluster.Store) {
	var keys, taken []string
	for i := range 60 {
		keys = append(keys, fmt.Sprint(i))
		s.put(cluster.InstancePut{Key: keys[i], Version: 1, Schedule: "once", Due: time.UnixMicro(1)})
	}
	var rivals sync.WaitGroup
	var mu sync.Mutex
	for id := range int64(3) {
		store := open(s.T).(cluster.InstanceStore)
		rivals.Go(func() {
			for range keys {
				rows, err := store.ClaimInstances(s.Context(), s.namespace, method, cluster.InstanceClaimRequest{Limit: 7, ID: 2 + id, Lease: time.Hour})
				if !assert.NoError(s, err) || len(rows) == 0 {
					return
				}
				mu.Lock()
				taken = append(taken, keysOf(rows)...)
				mu.Unlock()
			}
		})
	}
	rivals.Wait()
	assert.ElementsMatch(s, keys, slices.Concat(taken, keysOf(s.claim(cluster.PhaseWaiting, 60, 9))))
}
