package conformance

import (
	"testing"

	"github.com/springtime/springtime/scheduling"
)

func TestAnObserverOfADeployMayControlTheTask(t *testing.T) {
	conform(t, func(f *fleet) {
		old := f.start()
		old.schedule(task{Trigger: leapDay()})
		old.exit()

		scheduled := make(chan *job, 1)
		pause := func(e scheduling.Event) {
			if e.Kind == scheduling.EventRescheduled {
				_ = (<-scheduled).controller().Pause(f.Context()) // the status tells
			}
		}
		r := f.start()
		watched := task{Trigger: f.hourlyFrom(hour), Hooks: &scheduling.Hooks{Observers: []scheduling.Observer{pause}}}
		j := &job{Future: must(r.Schedule(r.define(watched))), fleet: f, replica: r}
		scheduled <- j
		j.awaitState(scheduling.StatePaused)
	}, shared, virtual)
}
