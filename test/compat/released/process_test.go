package released

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/compat"
)

func TestReplicaOfTheRelease(t *testing.T) {
	tree, err := Extract(t.Context(), t.TempDir())
	require.NoError(t, err)
	program, err := tree.Build(t.Context(), "compat/oldreplica")
	require.NoError(t, err)
	d := compat.NewDatabase(t.Context(), compat.SQLite, t.TempDir(), 0)
	t.Cleanup(d.Close)
	start := func() *Process {
		p, err := Start(t.Context(), program, d, compat.Default, t.Output())
		require.NoError(t, err)
		t.Cleanup(p.Kill)
		return p
	}
	await := func(p *Process, kind EventKind, key string) {
		t.Helper()
		require.Eventually(t, func() bool {
			return slices.ContainsFunc(p.Events(), func(e Event) bool { return e.Kind == kind && e.Key == key })
		}, 2*time.Minute, 50*time.Millisecond, "%s %q", kind, key)
	}

	first := start()
	await(first, Ran, "")
	require.NoError(t, first.Freeze())
	require.NoError(t, first.Put("order"))
	require.NoError(t, first.Thaw())
	await(first, Accepted, "order")
	await(first, Ran, "order")
	require.NoError(t, first.Put(""))
	await(first, Refused, "")
	require.NoError(t, first.Stop())

	second := start()
	await(second, Ran, "")
	second.Kill()
	require.Error(t, second.Stop())
}
