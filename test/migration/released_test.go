package migration_test

import (
	"context"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/test/compat/released"
)

func TestAProcessOfTheRelease(t *testing.T) {
	tree, err := released.Extract(t.Context(), t.TempDir())
	require.NoError(t, err)
	program, err := tree.Build(t.Context(), "compat/oldreplica")
	require.NoError(t, err)

	on(t, allServers, func(t *testing.T, s *server) {
		const namespace = "tenant 7"
		d := s.empty(t)
		start := func(namespace string) *released.Process {
			p, err := released.Start(t.Context(), program, d.Database, namespace, io.Discard)
			require.NoError(t, err)
			t.Cleanup(p.Kill)
			return p
		}
		old := start(namespace)
		awaitEvent(t, old, "", released.Ran)
		require.NoError(t, old.Put("before"))
		awaitEvent(t, old, "before", released.Ran)

		// While it lives nothing changes.
		_, err := open(t.Context(), d.Database)
		require.ErrorContains(t, err, `in the namespace "tenant 7"`)
		assert.ErrorContains(t, err, `by the replica "released"`)
		assert.ErrorContains(t, err, "stop every process of that release")
		require.NoError(t, old.Put("after the refusal"))
		awaitEvent(t, old, "after the refusal", released.Ran)

		aliveAt := time.Now() // Finding a moment to freeze it may take much of a lease.
		freeze(t, d, old)
		frozenAt := time.Now()
		today := d.NewReplica(t.Context(), compat.Config{Name: "today", Namespace: namespace, Workers: 2})
		defer today.Stop()
		assert.Greater(t, time.Since(aliveAt), compat.Lease/2, "it did not wait for the lease")

		require.NoError(t, old.Thaw())
		require.NoError(t, old.Put("after the freeze"))
		assert.Equal(t, released.Refused, awaitEvent(t, old, "after the freeze", released.Accepted, released.Refused).Kind)
		for _, namespace := range []string{namespace, "a new one"} {
			restarted := start(namespace)
			assert.Error(t, restarted.Stop(), "a restart in the namespace %q", namespace)
			assert.Empty(t, restarted.Events())
		}

		// Today's replica takes the task over, which gives the old one time to try too.
		runs := make(chan struct{}, 100)
		require.NoError(t, today.Add(compat.TaskNamed(compat.EverySecond).With(func(context.Context, compat.Order) error {
			runs <- struct{}{}
			return nil
		})))
		require.NoError(t, today.Start(t.Context()))
		require.Eventually(t, func() bool { return len(runs) >= 3 }, waitLimit, pollInterval)
		for _, e := range old.Events() {
			assert.False(t, e.Kind == released.Ran && e.Scheduled.After(frozenAt), "the old process ran %+v", e)
		}
	})
}

func awaitEvent(t *testing.T, p *released.Process, key string, kinds ...released.EventKind) released.Event {
	t.Helper()
	matches := func(e released.Event) bool { return e.Key == key && slices.Contains(kinds, e.Kind) }
	require.Eventually(t, func() bool { return slices.ContainsFunc(p.Events(), matches) }, waitLimit, pollInterval, "%v %q", kinds, key)
	events := p.Events()
	return events[slices.IndexFunc(events, matches)]
}

// freeze picks a moment at which the process has no lock on a SQLite file, since nothing could take that from it.
func freeze(t *testing.T, d database, p *released.Process) {
	require.Eventually(t, func() bool {
		assert.NoError(t, p.Freeze())
		if d.Engine != compat.SQLite {
			return true
		}
		_, err := d.SQL.ExecContext(t.Context(), "BEGIN EXCLUSIVE; COMMIT")
		if err != nil {
			assert.NoError(t, p.Thaw())
		}
		return err == nil
	}, waitLimit, pollInterval)
}
