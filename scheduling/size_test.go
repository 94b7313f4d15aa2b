package scheduling_test

import (
	"context"
	"reflect"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
)

func TestALargePoolKeepsTheSameHistory(t *testing.T) {
	inBubble(t, func(r *rig) {
		idle := r.task("idle", after(time.Hour), nothing)
		for range 25_000 {
			must(r.pool.Schedule(idle))
		}
		task := r.add("job", rate(second), nothing)
		r.until(15)
		history := must(task.History(r.Context()))
		require.Len(r, history, 10)
		assert.WithinDuration(r, r.began.Add(6*second), history[0].Scheduled, 0)
		assert.Equal(r, task.Status().Last, history[9])
	})
}

// With its trigger and its cell in the queue, that keeps a pending task within 256 bytes.
func TestARunnableFitsTwoCacheLines(t *testing.T) {
	assert.LessOrEqual(t, int(reflect.TypeFor[scheduling.ReschedulingRunnable]().Size()), 128)
}

func TestCancelFreesATask(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.add("stays", rate(second), nothing)
		var tasks []weak.Pointer[scheduling.ReschedulingRunnable]
		for range 100 {
			tasks = append(tasks, weak.Make(r.add("goes", rate(second), nothing).(*scheduling.ReschedulingRunnable)))
		}
		r.until(2)
		for _, task := range tasks {
			task.Value().Cancel()
		}
		runtime.GC()
		for _, task := range tasks {
			require.Nil(r, task.Value())
		}
	})
}

// A context of this type makes == panic.
type uncomparable struct {
	context.Context
	values []string
}

func (c uncomparable) Value(k any) any {
	if k == (key{}) {
		return c.values[0]
	}
	return c.Context.Value(k)
}

func TestTasksShareNoContext(t *testing.T) {
	inBubble(t, func(r *rig) {
		var got []any
		for _, parent := range []context.Context{
			uncomparable{r.Context(), []string{"a"}}, uncomparable{r.Context(), []string{"b"}}, nil, context.WithValue(r.Context(), key{}, "c"),
		} {
			task := r.task("job", after(0), func(ctx context.Context, _ int) error { got = append(got, ctx.Value(key{})); return nil })
			task.Context = parent
			<-must(r.pool.Schedule(task)).Done()
		}
		assert.Equal(r, []any{"a", "b", nil, "c"}, got)
	})
}
