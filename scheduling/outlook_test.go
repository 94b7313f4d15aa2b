package scheduling_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/scheduling"
)

func TestAMethodsStatusFollowsItsInstancesAsTheyComeAndGo(t *testing.T) {
	inBubble(t, func(r *rig) {
		m := r.addMethod("inert", instance.Method{Inert: true}, scheduling.Policy{}, nothing)
		put := func(key string, delay time.Duration) { require.NoError(r, m.Put(r.Context(), key, after(delay), "")) }
		expect := func(next, overdue time.Duration) {
			r.Helper()
			status := m.future.Status()
			assert.WithinDuration(r, r.began.Add(next), status.Next, 0)
			assert.Equal(r, overdue, status.Overdue)
		}
		put("a", 2*second)
		put("b", 5*second)
		expect(2*second, 0)
		r.until(3)
		expect(2*second, second)
		must(m.Delete(r.Context(), "a"))
		expect(5*second, 0)
		put("c", second)
		expect(4*second, 0)
		put("c", time.Hour)
		r.until(8)
		expect(5*second, 3*second)
	})
}
