package harness_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/test/harness"
)

func TestASoundLinkToMemoryKeepsTheContract(t *testing.T) {
	fleet, memory := harness.NewFleet(1), harness.NewMemory()
	storetest.Run(t, func(*testing.T) store.Store { return fleet.Add("A").Link(memory) })
}

func insert(key string) store.Swap {
	return store.Swap{Row: store.Row{ID: store.ID{Name: "orders", Key: key}, Version: 1, Queue: "q", Due: time.Now()}}
}

func keysIn(t *testing.T, s store.Store) (keys []string) {
	rows, err := s.List(t.Context(), "default", store.ListQuery{Name: "orders", Limit: 10})
	require.NoError(t, err)
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return keys
}

func TestWhatEachFaultDoesToAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		fault  harness.Fault
		err    error
		stored []string
		takes  time.Duration
	}{
		"down":       {fault: harness.Down, err: harness.ErrDown},
		"hung":       {fault: harness.Hung, err: harness.ErrDown, takes: time.Minute},
		"read-only":  {fault: harness.ReadOnly, err: harness.ErrReadOnly},
		"unanswered": {fault: harness.Unanswered, err: harness.ErrLost, stored: []string{"a"}},
		"frozen":     {fault: harness.Frozen, stored: []string{"a"}, takes: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fleet, memory, began := harness.NewFleet(1), harness.NewMemory(), time.Now()
				fleet.Suffer(c.fault, time.Minute)
				link := fleet.Add("A").Link(memory)
				_, err := link.Put(t.Context(), "default", nil, []store.Swap{insert("a")})
				require.ErrorIs(t, err, c.err)
				assert.Equal(t, c.takes, time.Since(began))
				assert.Equal(t, c.stored, keysIn(t, memory))

				time.Sleep(time.Minute)
				_, err = link.Put(t.Context(), "default", nil, []store.Swap{insert("b")})
				assert.NoError(t, err, "the fault is over")
			})
		})
	}
}

func TestARequestArrivesThoughItsCallerHasGivenUpAndDied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		replica, memory := harness.NewFleet(1).Add("A"), harness.NewMemory()
		replica.SetLatency(time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Nanosecond)
		defer cancel()
		_, err := replica.Link(memory).Put(ctx, "default", nil, []store.Swap{insert("sent")})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		replica.Kill()
		_, err = replica.Link(memory).Put(t.Context(), "default", nil, []store.Swap{insert("never sent")})
		require.ErrorIs(t, err, harness.ErrDown)
		time.Sleep(2 * time.Second)
		assert.Equal(t, []string{"sent"}, keysIn(t, memory))
	})
}

func TestALockedRowIsPassedOverOrWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, memory, began := t.Context(), harness.NewMemory(), time.Now()
		locked := insert("locked")
		_, err := memory.Swap(ctx, "default", []store.Swap{locked, insert("free")})
		require.NoError(t, err)
		time.AfterFunc(time.Minute, memory.Lock(locked.ID))

		claimed, err := memory.Claim(ctx, "default", store.ClaimRequest{Queue: "q", Limit: 2, Version: 2, Lease: time.Hour})
		require.NoError(t, err)
		require.Len(t, claimed.Rows, 1)
		assert.Equal(t, "free", claimed.Rows[0].Key)
		waiting, err := memory.Queued(ctx, "default", store.QueueQuery{Queue: "q", Limit: 2})
		require.NoError(t, err)
		assert.Equal(t, []store.Row{locked.Row}, waiting)

		locked.Replaces, locked.Version = 1, 3
		written, err := memory.Swap(ctx, "default", []store.Swap{locked})
		require.NoError(t, err)
		assert.Equal(t, []bool{false}, written)
		put, err := memory.Put(ctx, "default", nil, []store.Swap{locked})
		require.NoError(t, err)
		assert.Equal(t, []bool{true}, put)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}
