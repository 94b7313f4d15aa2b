package scheduling

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/queue"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// A ReschedulingRunnable is a task with the rules of running it: recover, time
// out, retry, report, and ask the trigger again. It is the task's [Controller].
// A [TaskScheduler] only decides when and where to call [ReschedulingRunnable.Run]:
//
//	for r.Wait(ctx) {
//		r.Run(ctx)
//	}
//
// One that keeps its own queue uses Due and Changed instead of Wait.
type ReschedulingRunnable struct {
	name string
	*owner

	// The rest is guarded by the runner's lock.
	definition
	entry queue.Entry[*ReschedulingRunnable]
	// progress is nil while the task has done nothing but wait for its first occurrence, which
	// first and zone then give. That keeps a pending task to a fraction of the size.
	progress *progress
	first    plan.Pending
	zone     *time.Location

	traits
	cancelled, finished bool
	// setBack is set from a step back of the wall clock until the state has followed it.
	setBack bool
	place   place
}

var _ Controller = (*ReschedulingRunnable)(nil)

// An owner is what a runnable belongs to. All the tasks of a runner share one, and each instance has its own.
type owner struct {
	runner *runner
	part   instancePart // zero for a task
}

// newRunnable makes one that has a number, and nothing to run yet. The lock is held.
func (o *owner) newRunnable(name string) *ReschedulingRunnable {
	o.runner.runnables++
	r := &ReschedulingRunnable{name: name, owner: o}
	r.entry.Value, r.entry.Order = r, o.runner.runnables
	return r
}

// seed gives each runnable, in each process, jitter of its own.
func (r *ReschedulingRunnable) seed() uint64 { return r.runner.seed + r.entry.Order }

// start checks a task, and finds its first occurrence. The lock is not held.
func (r *ReschedulingRunnable) start(task *Task, now instant, skew time.Duration) (err error) {
	if task.Standby {
		return taskError(task.Name, fmt.Errorf("%w: Standby is for a scheduler with a store, and this one has none", errors.ErrUnsupported))
	}
	n := r.runner
	r.definition, r.traits, err = n.define(task, now.wall)
	if err != nil {
		return taskError(task.Name, err)
	}
	d := n.newDraft()
	defer n.discard(d)
	s := &d.step
	s.Trigger, s.Rules, s.Now, s.Seed, s.ForCaller = r.trigger, &r.settings.rules, now.in(r.onWall, skew), r.seed(), true
	s.Start()
	if err := failure(s); err != nil {
		return taskError(task.Name, err)
	}
	s.RunAtStart(0)
	r.first, r.zone = s.Next, s.Zone
	if !s.OnlyWaits() {
		r.progress = &progress{State: *s.State}
	}
	r.finished = s.Ended()
	if r.finished {
		r.settings.hooks.logger().WarnContext(r.settings.parent, "scheduled task will never run: its trigger gave no first time", "task", r.name)
		n.report(r.name, r.settings, Event{Kind: EventFinished})
	}
	return nil
}

// due gives when a worker should next come to the task. It is zero while none need.
func (r *ReschedulingRunnable) due() (at plan.Time) {
	switch p := r.progress; {
	case r.ended() || r.stepping():
	case r.instance() != nil:
		at = r.instance().standing.Due
	case p == nil:
		at = r.first.Due
	default:
		at = p.Due(r.settings.AllowOverlap)
	}
	if r.setBack {
		return min(at, r.runner.clock.setBack)
	}
	return at
}

func (r *ReschedulingRunnable) ended() bool { return r.cancelled || r.finished }

// over reports that no run is in flight and none will start.
func (r *ReschedulingRunnable) over() bool { return r.ended() && !r.stepping() && r.active() == 0 }

// active counts the runs in flight.
func (r *ReschedulingRunnable) active() int {
	if r.progress == nil {
		return 0
	}
	return r.progress.Active()
}

// Cancel implements [Future].
func (r *ReschedulingRunnable) Cancel() bool {
	r.runner.mu.Lock()
	if r.ended() {
		if r.finishedOnPool() {
			r.progress.final = true
		}
		r.runner.mu.Unlock()
		return false
	}
	stopped, settings := !r.onLastRun(), r.settings
	r.cancelled = true
	r.changed()
	r.runner.mu.Unlock()
	r.runner.report(r.name, settings, Event{Kind: EventCancelled})
	return stopped
}

// onLastRun reports that the runs in flight are known to be the last.
func (r *ReschedulingRunnable) onLastRun() bool {
	p := r.progress
	return p != nil && p.Next.Due == 0 && !p.Changing() &&
		!slices.ContainsFunc(p.Turns, func(t plan.Turn) bool { return !t.Claimed() || t.Blocking && !r.once })
}

// Done implements [Future].
func (r *ReschedulingRunnable) Done() <-chan struct{} {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	return r.done()
}

func (r *ReschedulingRunnable) done() <-chan struct{} {
	x := r.ensureProgress().ensureExtras()
	if x.done == nil {
		x.done = make(chan struct{})
		if r.over() {
			close(x.done)
		}
	}
	return x.done
}

// Status implements [Future].
func (r *ReschedulingRunnable) Status() Status {
	r.runner.mu.Lock()
	now := r.runner.now().in(r.onWall, r.runner.clock.skew)
	p := r.copyOfProgress()
	p.State = p.Clone()
	declared := p.declared()
	var last Record
	if p.totals.Runs > 0 {
		last = convert.Record(r.name, "", p.history.last(), p.Zone)
	}
	limited := r.limitWait(now)
	inForce, callsUser, cancelled := r.trigger, r.callsUser, r.cancelled
	r.runner.mu.Unlock()

	s := convert.Status(&p.State, &p.totals)
	s.Schedule = trigger.Describe(inForce)
	s.Declared, s.Limited, s.Last = s.Schedule, limited, last
	if declared != nil {
		s.Declared, s.Rescheduled = trigger.Describe(declared), true
	}
	if cancelled {
		s.State, s.Next, s.PausedAt, s.PauseReason = StateCancelled, time.Time{}, time.Time{}, ""
		s.Shards, s.Backfill = ShardProgress{}, BackfillProgress{}
		return s
	}
	step := plan.Step{State: &p.State, Totals: &p.totals, Now: now, Seed: r.seed()}
	if !callsUser { // A worker may be asking the user's code, which is never asked twice at once.
		step.Trigger = inForce
	}
	s.Overdue = step.Overdue()
	return s
}
