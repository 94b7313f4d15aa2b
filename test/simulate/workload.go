package simulate

import (
	"slices"

	"github.com/springtime/springtime/test/simulate/check"
)

// A workload is what the fleet of a history runs, and what its users and operators do to that.
// The faults are the same for all.
type workload struct {
	firstRelease func(*world) release
	// change gives a task its definition in the next release.
	change func(w *world, d dice, task *definition)
	// ownSteps join the faults, from which a seed takes a few kinds. Every seed also takes one of the mainSteps.
	ownSteps, mainSteps []step
	// traffic, unless it is nil, is taken again and again in every seed.
	traffic step
	// read adds to the history what a process can tell at the end.
	read func(*process)
}

func workloadOf(name check.Workload) workload {
	edits := []step{putWhenDue, raceOwnWrites, changeDataType, poisonAmongHealthy}
	instances := workload{
		firstRelease: (*world).firstInstances, change: changeMethod, read: (*process).recordInstances, traffic: useInstance,
		ownSteps: append([]step{pause, pauseInstance, control(check.Interrupt)}, edits...), mainSteps: edits,
	}
	renames := instances
	renames.mainSteps = []step{rename}
	return map[check.Workload]workload{
		check.Tasks: {
			firstRelease: (*world).firstTasks, change: (*world).changeTask, read: (*process).recordStatuses,
			ownSteps: []step{pause, pause, reschedule, rescheduleWhenDue, control(check.Reset), control(check.RunNow), control(check.Interrupt), disable, rename},
		},
		check.Batches: {
			firstRelease: (*world).firstBatches, change: changeBatch, read: (*process).recordBatches,
			ownSteps: []step{pause, pause, control(check.RunNow), control(check.Interrupt), deploy, cancelBackfill}, traffic: backfill,
		},
		check.Chains: {
			firstRelease: (*world).firstChain, change: changeLink, read: (*process).recordBatches,
			ownSteps: []step{pause, control(check.RunNow), control(check.Interrupt)}, mainSteps: []step{changeChain}, traffic: backfill,
		},
		check.Instances: instances,
		check.Renames:   renames,
		check.Limits:    limitsWorkload(),
		check.Resumes:   resumesWorkload(),
		check.Orphans: {
			firstRelease: (*world).firstOrphans, change: changeMethod, read: (*process).recordOrphans,
			mainSteps: []step{rename}, traffic: putOnce,
		},
	}[name]
}

// sendTraffic lasts as long as the disorder.
func (w *world) sendTraffic(d dice) {
	for w.wait(d.upTo(lease / 3)); !closed(w.calm); w.wait(d.upTo(lease / 3)) {
		if live, own := w.live(), d.fork(); len(live) > 0 {
			w.steps.Go(func() { w.traffic(w, oneOf(own, live...), own) })
		}
	}
}

// nextRelease changes some tasks.
func (w *world) nextRelease(d dice) release {
	r := w.current().enabled()
	for i := range r {
		w.change(w, d, &r[i])
	}
	return r
}

// failToStart ends a process whose Start needed the store, and starts another, as an orchestrator would.
func (p *process) failToStart(err error) {
	var troubled bool
	p.w.locked(func() {
		troubled = slices.ContainsFunc(p.w.history.Faults, func(f check.Fault) bool { return f.To >= p.Life.From })
	})
	if !troubled || p.w.history.Workload == check.Tasks {
		panic(err)
	}
	if p.retire() {
		p.stop()
		p.w.replace(p, newDice(p.w.seed, uint64(p.w.now())))
	}
}
