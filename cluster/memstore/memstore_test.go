package memstore_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
)

func TestContract(t *testing.T) {
	shared := memstore.New()
	storetest.Run(t, func(*testing.T) store.Store { return shared })
}

func put(t *testing.T, s store.Store, key string, replaces int64) {
	t.Helper()
	at := time.Unix(1000, 0)
	written, err := s.Put(t.Context(), "default", nil, []store.Swap{{
		Row:      store.Row{ID: store.ID{Name: "mail", Key: key}, Version: replaces + 1, Queue: "q", Due: at},
		Replaces: replaces,
		Entries:  []store.Entry{{Position: store.Position{Scheduled: at, Serial: replaces + 1, Key: key}, Recorded: at}},
	}})
	require.NoError(t, err)
	require.Equal(t, []bool{true}, written)
}

type contents struct {
	rows, queued []store.Row
	history      []store.Entry
}

func contentsOf(t *testing.T, s store.Store) (c contents) {
	t.Helper()
	var err error
	c.rows, err = s.List(t.Context(), "default", store.ListQuery{Name: "mail", Limit: 10})
	require.NoError(t, err)
	c.queued, err = s.Queued(t.Context(), "default", store.QueueQuery{Queue: "q", Limit: 10})
	require.NoError(t, err)
	c.history, err = s.History(t.Context(), "default", store.HistoryQuery{Name: "mail", From: time.Unix(1, 0), Before: store.Position{Scheduled: time.Now()}, Limit: 10})
	require.NoError(t, err)
	return c
}

func TestACloneAndItsOriginalGoTheirOwnWays(t *testing.T) {
	for _, changed := range []string{"original", "clone"} {
		t.Run(changed, func(t *testing.T) {
			s := memstore.New()
			for _, key := range []string{"a", "b", "c"} {
				put(t, s, key, 0)
			}
			want := contentsOf(t, s)
			require.Len(t, want.history, 3)
			other := s.Clone()
			if changed == "clone" {
				s, other = other, s
			}

			put(t, s, "b", 1)
			put(t, s, "d", 0)
			_, err := s.Claim(t.Context(), "default", store.ClaimRequest{Queue: "q", Limit: 2, Version: 9})
			require.NoError(t, err)
			_, err = s.Prune(t.Context(), "default", time.Now(), 2)
			require.NoError(t, err)
			assert.NotEqual(t, want, contentsOf(t, s))
			assert.Equal(t, want, contentsOf(t, other))
		})
	}
}

func TestTheClockIsVirtualOrGiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plain := memstore.New()
		ahead := memstore.NewWithClock(func() time.Time { return time.Now().Add(time.Minute + time.Nanosecond) })
		time.Sleep(time.Hour)
		for s, offset := range map[*memstore.Store]time.Duration{plain: 0, ahead: time.Minute, ahead.Clone(): time.Minute} {
			now, _, err := s.Peek(t.Context(), "default", nil)
			require.NoError(t, err)
			assert.Equal(t, offset, time.Until(now))
		}
	})
}

func TestACallWhoseContextHasEndedWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := memstore.New()
	_, err := s.Put(ctx, "default", nil, []store.Swap{{Row: store.Row{ID: store.ID{Name: "mail"}, Version: 1}}})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, contentsOf(t, s).rows)
}
