package migration_test

import (
	"context"
	"flag"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/test/compat"
)

var stride = flag.Int64("stride", 7, "the distance between the points of TestKilledAtAnyPoint; 1 tries them all")

// A countingContext acts when Done is called for the nth time. Drivers call that several times for
// each statement, so counting up reaches the moments before, during and after every one.
type countingContext struct {
	context.Context
	calls atomic.Int64
	nth   int64
	act   func()
}

func (c *countingContext) Done() <-chan struct{} {
	if c.calls.Add(1) == c.nth {
		c.act()
	}
	return c.Context.Done()
}

// The migration cleans nothing up when its context ends, so to the server that is a process dying.
func TestKilledAtAnyPoint(t *testing.T) {
	on(t, allServers, func(t *testing.T, s *server) {
		want, d := s.migrated(t), s.restored(t)
		left := map[int64]bool{}
		for nth := int64(1); ; nth += *stride {
			require.Less(t, nth, int64(5000), "it gets no further")
			ctx, kill := context.WithCancel(t.Context())
			err := d.openApart(&countingContext{Context: ctx, nth: nth, act: kill})
			killed := ctx.Err() != nil
			kill()
			if err == nil {
				t.Logf("killed %d times", nth / *stride)
				break
			}
			require.True(t, killed, "it failed by itself: %v", err)
			left[d.oldRows()] = true
		}
		assert.Greater(t, len(left), 3, "too few kills came between two pages")
		d.assertMigrated(want)
	})
}

func TestSeveralAtOnce(t *testing.T) {
	on(t, allServers, func(t *testing.T, s *server) {
		want, d := s.migrated(t), s.restored(t)
		var all sync.WaitGroup
		for range 6 {
			all.Go(func() {
				assert.NoError(t, d.openApart(t.Context()))
				assert.Zero(t, d.oldRows(), "a store has opened before all was moved")
			})
		}
		all.Wait()
		d.assertMigrated(want)
	})
}

func TestALateMigratorChangesNothing(t *testing.T) {
	on(t, allServers, func(t *testing.T, s *server) {
		whole := &countingContext{Context: t.Context()}
		require.NoError(t, s.restored(t).openApart(whole))
		const points = 4
		overtaken := 0
		for i := range int64(points) {
			if overtake(t, s.restored(t), whole.calls.Load()*(2*i+1)/(2*points)) {
				overtaken++
			}
		}
		assert.Positive(t, overtaken)
	})
}

// overtake freezes a migrator, and has a second migrate and then change the store. It reports false if
// the first had to be woken for that, since it held a lock.
func overtake(t *testing.T, d database, nth int64) (overtaken bool) {
	frozen, wake := context.WithCancel(t.Context())
	defer wake()
	reached, reach := context.WithCancel(t.Context())
	defer reach()
	late := make(chan error, 1)
	go func() {
		defer reach()
		late <- d.openApart(&countingContext{Context: t.Context(), nth: nth, act: func() { reach(); <-frozen.Done() }})
	}()
	<-reached.Done()
	impatience := time.AfterFunc(3*time.Second, wake)

	s := d.open()
	removed, changed := store.ID{Name: compat.Orders, Key: compat.KeyDue}, store.ID{Name: compat.HalfDone}
	_, rows, err := s.Get(t.Context(), compat.Billing, nil, []store.ID{removed, changed})
	require.NoError(t, err)
	require.Len(t, rows, 2)
	for _, row := range rows {
		swap := store.Swap{Row: store.Row{ID: row.ID, Version: 99, State: "changed"}, Replaces: row.Version, Remove: row.ID == removed}
		require.True(t, compat.Must(s.Put(t.Context(), compat.Billing, nil, []store.Swap{swap}))[0])
	}
	compat.Must(s.Prune(t.Context(), compat.Billing, compat.Distant(), 1000))
	want := d.contents(s)

	overtaken = impatience.Stop()
	wake()
	require.NoError(t, <-late)
	d.assertMigrated(want)
	return overtaken
}
