package scheduling

import (
	"context"

	plan "github.com/springtime/springtime/internal/oldplan"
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
	// The fields fill 128 bytes. What a task needs only once it has run
	// belongs in the ledger.
	name string
	host *host

	// The rest is guarded by the host's lock.
	run     func(context.Context) error
	trigger trigger.Trigger
	rules   *rules
	parent  context.Context // fixed from the first turn on
	ledger  *ledger
	occurrence

	seq       uint64 // breaks ties in the pool's queue
	index     uint32 // in its place
	place     place
	kind      kind
	paused    bool
	cancelled bool
}

var _ Controller = (*ReschedulingRunnable)(nil)

func (r *ReschedulingRunnable) frame() frame {
	if r.kind.onWallClock() {
		return frame{wall: true, zone: r.zone}
	}
	return frame{shift: r.host.clock.skew, zone: r.zone}
}

func (r *ReschedulingRunnable) cursor(f frame) plan.Cursor {
	return r.occurrence.cursor(r.book().past, f)
}

// next gives the time of the task's next turn, or never while none may start.
func (r *ReschedulingRunnable) next() int64 {
	if r.cancelled || r.active() > 0 && !r.rules.AllowOverlap {
		return never
	}
	if x := r.extras(); x != nil && x.manual != none {
		return min(x.manual, r.nextScheduled())
	}
	return r.nextScheduled()
}

func (r *ReschedulingRunnable) nextScheduled() int64 {
	at := int64(never)
	if r.paused || r.cancelled {
		return at
	}
	if !r.busy() && r.due != none {
		at = r.due
	}
	if x := r.extras(); x != nil {
		for _, waiting := range x.retries {
			at = min(at, waiting.due)
		}
	}
	return at
}

func (r *ReschedulingRunnable) active() int {
	if r.ledger == nil {
		return 0
	}
	return int(r.ledger.active)
}

func (r *ReschedulingRunnable) busy() bool { return r.ledger != nil && r.ledger.busy }

// aside reports whether a run waits apart from the pending occurrence.
func (r *ReschedulingRunnable) aside() bool {
	x := r.extras()
	return x != nil && (x.manual != none || len(x.retries) > 0)
}

// over reports that no run is in flight and none will start.
func (r *ReschedulingRunnable) over() bool {
	return (r.cancelled || r.due == none && !r.aside()) && r.active() == 0
}

// closeIfOver lets go of those who wait on Done.
func (r *ReschedulingRunnable) closeIfOver() bool {
	if !r.over() {
		return false
	}
	if x := r.extras(); x != nil && x.done != nil && !x.closed {
		x.closed = true
		close(x.done)
	}
	return true
}

// rewind brings a cron task forward after the clock was set back, to the first
// occurrence by the new clock that has not run. Cron triggers are pure and quick,
// so this may ask one under the lock.
func (r *ReschedulingRunnable) rewind(now instant) {
	if r.busy() || r.attempt != 1 || r.kind != kindCron {
		return
	}
	f := r.frame()
	c := r.cursor(f)
	pending := c.Scheduled
	if err := c.Replace(r.rules.with(r.trigger), f.time(now.wall)); err == nil && !c.Ended() && c.Scheduled.Before(pending) {
		r.occurrence = pendingOf(&c, f)
	}
}

// Cancel implements [Future].
func (r *ReschedulingRunnable) Cancel() bool {
	r.host.mu.Lock()
	if r.cancelled || r.over() {
		r.host.mu.Unlock()
		return false
	}
	lastRunBegun := r.busy() && (r.kind == kindAfter || r.kind == kindAt)
	stopped := r.aside() || r.due != none && !lastRunBegun
	r.cancelled = true
	r.host.dispatcher.requeue(r)
	events := r.reporter()
	r.host.mu.Unlock()
	events.report(Event{Kind: EventCancelled})
	return stopped
}

// Done implements [Future].
func (r *ReschedulingRunnable) Done() <-chan struct{} {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	return r.done()
}

func (r *ReschedulingRunnable) done() <-chan struct{} {
	x := r.book().more()
	if x.done == nil {
		x.done = make(chan struct{})
		r.closeIfOver()
	}
	return x.done
}

// Status implements [Future].
func (r *ReschedulingRunnable) Status() Status {
	r.host.mu.Lock()
	r.host.now()
	s := Status{State: r.state(), Active: r.active()}
	if at := r.nextScheduled(); at != never {
		s.Next = r.frame().time(at)
	}
	if r.ledger != nil {
		r.ledger.summarise(&s, r)
	}
	t := r.trigger
	r.host.mu.Unlock()
	s.Schedule = trigger.Describe(t)
	return s
}

func (r *ReschedulingRunnable) state() State {
	x := r.extras()
	switch {
	case r.cancelled:
		return StateCancelled
	case r.over():
		return StateFinished
	case r.paused:
		return StatePaused
	case r.active() > 0:
		return StateRunning
	case r.attempt > 1 && r.scheduled != none, x != nil && len(x.retries) > 0:
		return StateRetrying
	default:
		return StateScheduled
	}
}
