package conformance

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// standBy starts a registrar with these tasks as scheduling.enabled=false does.
func (r *replica) standBy(tasks ...task) service {
	s := service{registrar.New(), r.fleet}
	r.connect(s.ScheduledTaskRegistrar)
	r.fleet.Cleanup(func() { _ = s.Destroy(context.Background()) })
	for _, t := range tasks {
		t = r.define(t)
		r.fleet.ok(s.AddTriggerTask(t.Name, t.Run, t.Trigger))
	}
	r.fleet.ok(s.StartStandby(context.Background()))
	return s
}

func TestAProcessThatStandsByControlsWhatIsStoredAndRunsNothing(t *testing.T) {
	conform(t, func(f *fleet) {
		ctx, stored := f.Context(), task{Trigger: rate(tick)}
		before := f.start()
		before.serve(stored)
		f.awaitRuns(1)
		before.exit()
		ran := len(f.runs())

		idle := f.start()
		s := idle.standBy(task{Trigger: rate(second)}, task{Name: "unknown", Trigger: rate(tick)})
		s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Positive(s.Runs) })
		f.ok(s.Update(ctx, registrar.TriggerTask{Name: "job", Run: succeed, Trigger: rate(2 * second)}))
		f.linger()
		f.ok(s.Pause(ctx, "job"))
		status := s.await("job", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StatePaused, s.State) })
		assert.Equal(f, tick, status.Schedule.Period, "it declares nothing")
		assert.ErrorContains(f, s.Pause(ctx, "unknown"), "nothing is stored")
		assert.Empty(f, must(s.History(ctx, "unknown")))
		s.await("unknown", func(a *assert.Assertions, s scheduling.Status) { a.Equal(scheduling.StateNew, s.State) })

		f.start().serve(stored)
		f.linger()
		assert.Len(f, f.runs(), ran)
		f.ok(s.Resume(ctx, "job"))
		f.awaitRuns(ran + 2)
		assert.Empty(f, f.runsWhere(on(idle)))
	}, shared)
}

func TestAProcessThatStandsByPutsNothingOnAPool(t *testing.T) {
	conform(t, func(f *fleet) {
		o := f.start().declareOrders(ordersTask{})
		f.ok(o.tasks.AddTriggerTask("job", succeed, after(0)))
		f.ok(o.tasks.StartStandby(f.Context()))
		assert.ErrorContains(f, o.Put(f.Context(), "a", after(0), ""), "would never run")
		assert.ErrorIs(f, o.tasks.Pause(f.Context(), "job"), registrar.ErrInactive)
		f.linger()
		assert.Empty(f, f.runs())
	}, only("pool"))
}

func TestHungInstancesThatStarveAnotherMethodAreNamed(t *testing.T) {
	conformEach(t, map[string]int{"one worker": 1, "several": workers}, func(f *fleet, size int) {
		r, g := f.start(), f.gate()
		f.ok(r.scheduler.(*scheduling.PoolScheduler).SetPoolSize(size))
		hung, other := r.orders(ordersTask{Run: doing(g.wait)}), r.orders(ordersTask{Name: "mails"})
		for i := range 40 {
			hung.put(fmt.Sprint(i), after(0))
		}
		f.linger()
		assert.Empty(f, f.events(scheduling.EventStarved), "a method does not starve itself")
		other.put("a", after(second))
		f.sleep(10 * second)
		starved := f.events(scheduling.EventStarved)
		if assert.Len(f, starved, 1) {
			assert.Equal(f, []string{"mails", methodName}, []string{starved[0].Task, starved[0].Blocker})
		}
		g.open()
		f.awaitRunsWhere(1, named("mails"))
	}, only("pool"))
}
