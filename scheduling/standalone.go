package scheduling

import (
	"context"
	"time"
)

// NewReschedulingRunnable readies a task for a scheduler of your own, and asks its
// trigger for the first time. The pool size and grace period options do nothing here.
func NewReschedulingRunnable(task Task, opts ...Option) (*ReschedulingRunnable, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	h, alone := &host{}, &standalone{changed: make(chan struct{}, 1)}
	h.init(c, alone)
	alone.task, err = h.adopt(&task, h.clock.read())
	return alone.task, err
}

// standalone is the dispatcher of a runnable that no pool holds.
type standalone struct {
	task    *ReschedulingRunnable
	changed chan struct{}
}

func (s *standalone) requeue(r *ReschedulingRunnable) {
	r.closeIfOver()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *standalone) rewind(now instant) {
	s.task.rewind(now)
	s.requeue(s.task)
}

// Due gives the time at which to call Run. It is not ok while no run may start:
// the task is running, paused or ended.
func (r *ReschedulingRunnable) Due() (at time.Time, ok bool) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.host.now()
	if next := r.next(); next != never {
		return r.frame().time(next), true
	}
	return time.Time{}, false
}

// Changed delivers a value, to one receiver, when Due may have a new answer.
func (r *ReschedulingRunnable) Changed() <-chan struct{} {
	if alone, ok := r.host.dispatcher.(*standalone); ok {
		return alone.changed
	}
	return nil
}

// Wait blocks until Run has something to do, through pauses and steps of the
// clock. It returns false once the task is done or ctx ends.
func (r *ReschedulingRunnable) Wait(ctx context.Context) bool {
	for ctx.Err() == nil {
		r.host.mu.Lock()
		now := r.host.now()
		at, wait, done := r.next(), int64(0), r.done()
		if at != never {
			wait = at - r.frame().now(now)
		}
		if r.kind.onWallClock() && !r.host.clock.single {
			wait = min(wait, wallPoll)
		}
		r.host.mu.Unlock()

		var alarm <-chan time.Time
		if at != never {
			if wait <= 0 {
				return true
			}
			alarm = time.After(time.Duration(wait))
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
	h := r.host
	var t turn
	h.mu.Lock()
	if now := h.now(); r.next() <= r.frame().now(now) {
		t.begin(r, now)
		h.dispatcher.requeue(r)
	}
	h.mu.Unlock()
	if t.task == nil {
		return
	}
	if run := t.attempt.ctx; run != nil {
		defer context.AfterFunc(ctx, func() { run.interrupt(context.Cause(ctx)) })()
	}
	isolate(t.perform)
	h.mu.Lock()
	defer h.mu.Unlock()
	t.settle()
	h.dispatcher.requeue(r)
}
