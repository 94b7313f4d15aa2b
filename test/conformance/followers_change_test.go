package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/registrar"
)

func TestAFollowerRunsWhileAnyReplicaHasIt(t *testing.T) {
	conform(t, func(f *fleet) {
		first := task{Trigger: f.hourlyFrom(10 * second)}
		f.start().serve(first, follower("post", "job"))
		f.sleep(second)
		f.ok(f.start().serve(first, follower("post", "job")).Remove(f.Context(), "post"))
		f.awaitRunsWhere(1, named("post"))
	}, hasFollowers, shared, virtual)
}

func TestAFollowerThatCameInAnOutageRunsAfterTheNextUpdate(t *testing.T) {
	conform(t, func(f *fleet) {
		r := f.start()
		s := r.serve(task{Trigger: f.hourlyFrom(10 * second)})
		post := registrar.TriggerTask{Name: "post", Run: succeed, Trigger: follower("post", "job").Trigger}
		r.cut()
		require.Error(f, s.Update(f.Context(), post))
		r.mend()
		f.linger()
		f.ok(s.Update(f.Context(), post))
		f.awaitRunsWhere(1, named("post"))
	}, hasFollowers, shared, virtual)
}
