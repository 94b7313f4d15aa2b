package scheduling

import (
	"context"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// progress is all that changes as a task runs and is controlled.
type progress struct {
	plan.State
	totals  plan.Totals
	history history
	extras  *extras // nil until one is needed
	// labelled is the parent of a task's runs. Making it for each would add half to the cost of a firing.
	labelled context.Context
	// stepping is set while a step is being made without the lock.
	stepping bool
	// final is set by a Cancel after the task has finished, so that nothing can bring it back.
	final bool
}

// extras are what most tasks never have.
type extras struct {
	// declared is the trigger that a Reschedule has replaced, for as long as that is in force.
	declared trigger.Trigger
	// done and stepped are nil until someone waits for the task's end, or for that of a step.
	done, stepped chan struct{}
}

func (p *progress) ensureExtras() *extras {
	if p.extras == nil {
		p.extras = &extras{}
	}
	return p.extras
}

// declared is nil unless a Reschedule is in force.
func (p *progress) declared() trigger.Trigger {
	if p.extras == nil {
		return nil
	}
	return p.extras.declared
}

// isOver reports a schedule that has ended. A paused task is kept from that by a Reschedule, so that Reset finds it paused.
func (p *progress) isOver() bool { return p.Ended() && (p.declared() == nil || !p.Paused()) }

// copyOfProgress gives a shallow copy to read, and so makes none for a task that only waits.
func (r *ReschedulingRunnable) copyOfProgress() progress {
	if r.progress == nil {
		return progress{State: plan.State{Next: r.first, Zone: r.zone}}
	}
	return *r.progress
}

// ensureProgress gives the progress to change, and makes it if need be.
func (r *ReschedulingRunnable) ensureProgress() *progress {
	if r.progress == nil {
		r.progress = &progress{State: plan.State{Next: r.first, Zone: r.zone}}
	}
	return r.progress
}

// shedProgress undoes ensureProgress, if the task still only waits for its first occurrence.
func (r *ReschedulingRunnable) shedProgress() {
	p := r.progress
	if p != nil && p.OnlyWaits() && p.totals == (plan.Totals{}) && p.history.count == 0 && p.extras == nil && !p.stepping {
		r.progress, r.first, r.zone = nil, p.Next, p.Zone
	}
}
