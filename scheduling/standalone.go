package scheduling

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/trigger"
)

// NewReschedulingRunnable readies a task for a scheduler of your own, and asks its
// trigger for the first time. The pool size and grace period options do nothing here.
func NewReschedulingRunnable(task Task, opts ...Option) (*ReschedulingRunnable, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if len(task.Followers) > 0 || trigger.Describe(task.Trigger).Kind == trigger.KindAfterTask {
		return nil, taskError(task.Name, fmt.Errorf("%w: a lone runnable cannot reach the other task of an after; use the pool or a cluster scheduler", errors.ErrUnsupported))
	}
	if task.Instances != nil {
		return nil, taskError(task.Name, fmt.Errorf("%w: a lone runnable cannot run Instances; use the pool or a cluster scheduler", errors.ErrUnsupported))
	}
	if len(task.limits()) > 0 {
		return nil, taskError(task.Name, fmt.Errorf("%w: a lone runnable keeps no limit; use the pool or a cluster scheduler", errors.ErrUnsupported))
	}
	n, alone := &runner{}, &standalone{changed: make(chan struct{}, 1)}
	n.init(c, alone)
	alone.task = n.ofTasks.newRunnable(task.Name)
	if err := alone.task.start(&task, n.clock.read(), n.clock.skew); err != nil {
		return nil, err
	}
	return alone.task, nil
}

// standalone is the dispatcher of a runnable that no pool holds.
type standalone struct {
	task    *ReschedulingRunnable
	changed chan struct{}
}

func (s *standalone) requeue(*ReschedulingRunnable) {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// attend has nothing to do, since the user's scheduler calls Run.
func (*standalone) attend(instant) {}

func (s *standalone) followClock(step time.Duration) {
	s.task.followClock(step)
	s.requeue(s.task)
}

// Due gives the time at which to call Run. It is not ok while no run may start:
// the task is running, paused or ended.
func (r *ReschedulingRunnable) Due() (at time.Time, ok bool) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	r.runner.now()
	due, zone := r.due(), r.ensureProgress().Zone
	return due.In(zone), due != 0
}

// untilDue gives how long it is until the task is due, if it is to be.
func (r *ReschedulingRunnable) untilDue(now instant) (wait time.Duration, ok bool) {
	due := r.due()
	return due.Sub(now.in(r.onWall, r.runner.clock.skew)), due != 0
}

// Changed delivers a value, to one receiver, when Due may have a new answer.
func (r *ReschedulingRunnable) Changed() <-chan struct{} {
	if alone, ok := r.runner.dispatcher.(*standalone); ok {
		return alone.changed
	}
	return nil
}

// Wait blocks until Run has something to do, through pauses and steps of the
// clock. It returns false once the task is done or ctx ends.
func (r *ReschedulingRunnable) Wait(ctx context.Context) bool {
	for ctx.Err() == nil {
		r.runner.mu.Lock()
		wait, ok := r.untilDue(r.runner.now())
		if r.onWall && !r.runner.clock.single() {
			wait = min(wait, wallPoll)
		}
		done := r.done()
		r.runner.mu.Unlock()

		var alarm <-chan time.Time
		if ok {
			if wait <= 0 {
				return true
			}
			alarm = time.After(wait)
		}
		select {
		case <-alarm:
		case <-r.Changed():
		case <-ctx.Done():
		case <-done:
			return false
		}
	}
	return false
}

// Run makes the attempt that is due and waits for it, or returns at once if none
// is. The end of ctx interrupts the attempt; its values come from [Task.Context].
// Neither a panic nor runtime.Goexit in the task reaches the caller.
func (r *ReschedulingRunnable) Run(ctx context.Context) {
	isolate(func() {
		r.runner.mu.Lock()
		defer r.runner.mu.Unlock()
		now := r.runner.now()
		var c claim
		if wait, ok := r.untilDue(now); ok && wait <= 0 && r.claim(&c, &now) {
			defer context.AfterFunc(ctx, func() { c.ctx.interrupt(context.Cause(ctx)) })()
			c.run(&now)
		}
	})
}
