package cluster_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func (f *fleet) row(name string) cluster.Row {
	return must(f.store.Load(f.Context(), "default", []string{name}))[0]
}

func TestReplicasThatCannotFollowADueRowLeaveItAlone(t *testing.T) {
	inBubble(t, func(f *fleet) {
		f.start("old1").add(every(time.Hour), nothing)
		f.start("old2").add(every(time.Hour), nothing)
		f.until(1)
		busy := f.start("new", cluster.WithPoolSize(1))
		must(busy.Schedule(busy.task("long", after(0), takes(40*second))))
		busy.add(every(10*second), nothing)

		f.until(12)
		before := f.row("job")
		f.until(39)
		assert.Equal(t, before.Version, f.row("job").Version)
		assert.Contains(t, f.reported(), "cannot follow the stored schedule")
	})
}

func TestAStoreThatHidesAnAnnexStopsOnlyThatTask(t *testing.T) {
	inBubble(t, func(f *fleet) {
		r := f.start("wrapped")
		whole := must(cluster.NewScheduler(f.store))
		job := r.task("job", rate(10, trigger.StartAt(f.began.Add(10*second))), nothing)
		backfiller := must(whole.Schedule(job)).(interface {
			Backfill(context.Context, []time.Time) error
		})
		f.ok(backfiller.Backfill(f.Context(), []time.Time{f.began.Add(-time.Hour)}))
		f.ok(whole.Shutdown(f.Context()))

		hidden := must(r.Schedule(job)).(scheduling.Controller)
		must(r.Schedule(r.task("other", after(5), nothing)))
		f.until(20)
		assert.Equal(t, []float64{0, 5}, f.starts())
		assert.Contains(t, f.reported(), "make it a cluster.BatchStore")
		assert.ErrorContains(t, hidden.Pause(f.Context()), "make it a cluster.BatchStore")
	})
}
