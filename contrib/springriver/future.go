package springriver

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// complaintInterval keeps an outage from filling the log.
const complaintInterval = time.Minute

// A future is this process's part in a task.
type future struct {
	s    *Scheduler
	name string
	// standby is set if this process only reads and controls the row.
	standby bool
	def     atomic.Pointer[definition]
	// ctx is a parent of the runs, which abort interrupts.
	ctx   context.Context
	abort context.CancelCauseFunc
	done  chan struct{}
	// stopping is closed once ended is set.
	stopping chan struct{}
	// changing is held through each transaction, so that they are seen in order and the
	// trigger is asked by one at a time.
	changing chan struct{}
	// newerCode is set if this process's trigger corrected the stored time when it came by.
	// checked is the latest stored question that its trigger has answered.
	newerCode atomic.Bool
	checked   atomic.Pointer[plan.Question]

	// waiting is the job that was last seen unfetched. Only the poll uses these.
	waiting      jobStatus
	waitingSince time.Time

	mu sync.Mutex
	// view is the row as it was at viewAt. It is nil until Schedule has stored the task.
	view   *step
	viewAt time.Time
	// ended is StateCancelled or StateFinished, once no run will begin here.
	ended scheduling.State
	// attempts has the jobs that River's workers are busy with, and holds Done open.
	attempts   map[*attempt]bool
	alarm      *time.Timer
	complained time.Time
}

func (s *Scheduler) newFuture(d *definition) *future {
	f := &future{
		s: s, name: d.Name, standby: d.Standby, attempts: map[*attempt]bool{},
		done: make(chan struct{}), stopping: make(chan struct{}), changing: make(chan struct{}, 1),
	}
	f.def.Store(d)
	f.ctx, f.abort = context.WithCancelCause(context.Background())
	return f
}

// Cancel withdraws this process. The stored schedule and its job stay.
func (f *future) Cancel() bool {
	if !f.end(scheduling.StateCancelled) {
		return false
	}
	st, _ := f.latest()
	f.report(scheduling.Event{Kind: scheduling.EventCancelled})
	return st == nil || st.Active() == 0 || trigger.Describe(st.Trigger).Kind != trigger.KindOneTime
}

// Disable is Cancel for a task that was set to "-". It tells the database so in the
// background, so that what passes until the task is scheduled again does not run.
func (f *future) Disable() {
	if f.withdrawn() {
		return
	}
	f.Cancel()
	if f.standby {
		return
	}
	f.s.inBackground(func(ctx context.Context) {
		for !f.s.wanted(f.name) {
			err := f.change(context.WithoutCancel(ctx), func(st *step) error { st.Disable(); return nil })
			if !transient(err) || !lease.Sleep(ctx, f.s.watch.Timing.PollEvery(), nil) {
				return
			}
		}
	})
}

func (f *future) Done() <-chan struct{} { return f.done }

func (f *future) latest() (*step, time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.view, f.viewAt
}

// observe takes in a row as it was at that time, and reports whether that is news.
func (f *future) observe(st *step, at time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	before, r := f.view, st.row
	if at.Before(f.viewAt) || r.blank() {
		return false
	}
	f.view, f.viewAt = st, at
	if t := st.Turn(theClaim); t != nil && t.Interrupted {
		for a := range f.attempts {
			if a.holds(r) {
				a.cancel(scheduling.ErrInterrupted)
			}
		}
	}
	known := before != nil && before.row.jobID == r.jobID && before.Due(false) == st.Due(false) && before.row.job.scheduledAt.Equal(r.job.scheduledAt)
	if f.ended == "" && !known && r.jobID != 0 && st.Active() == 0 {
		if f.alarm != nil {
			f.alarm.Stop()
		}
		f.alarm = time.AfterFunc(max(st.Due(false).Sub(st.Now), r.job.scheduledAt.Sub(r.now)), func() { f.s.waker.wake(r.job.queue) })
	}
	return true
}

func (f *future) endIfFinished(st *step) {
	if st.finished() {
		f.end(scheduling.StateFinished)
	}
}

// end reports whether the future was live.
func (f *future) end(state scheduling.State) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended != "" {
		return false
	}
	f.ended = state
	close(f.stopping)
	if f.alarm != nil {
		f.alarm.Stop()
	}
	f.closeIfIdle()
	return true
}

// closeIfIdle is called with the lock held. Observers hear of the finish only after Done
// has closed, since they may wait for that.
func (f *future) closeIfIdle() {
	if f.ended == "" || len(f.attempts) > 0 {
		return
	}
	f.s.forget(f)
	close(f.done)
	if f.ended == scheduling.StateFinished {
		f.s.inBackground(func(context.Context) { f.report(scheduling.Event{Kind: scheduling.EventFinished}) })
	}
}

func (f *future) endedAs() scheduling.State {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ended
}

func (f *future) withdrawn() bool { return f.endedAs() != "" }

// passive reports that this process neither runs the task, nor has a say in its version.
func (f *future) passive() bool { return f.standby || f.withdrawn() }

// enter admits an attempt, unless the future has ended or Schedule has yet to store the task.
func (f *future) enter(a *attempt) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended == "" && f.view != nil && !f.standby {
		f.attempts[a] = true
	}
	return f.attempts[a]
}

func (f *future) leave(a *attempt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.attempts, a)
	f.closeIfIdle()
}

func (f *future) report(events ...scheduling.Event) {
	stored.Report(f.def.Load().Task, time.Now(), events...)
}

// complain reports a failure outside any run, unless one was reported lately.
func (f *future) complain(err error) {
	if err == nil {
		return
	}
	f.mu.Lock()
	quiet := time.Since(f.complained) < complaintInterval
	if !quiet {
		f.complained = time.Now()
	}
	f.mu.Unlock()
	if !quiet {
		f.report(scheduling.Event{Kind: scheduling.EventError, Err: taskError(f.name, err)})
	}
}

func (f *future) forgetComplaint() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.complained = time.Time{}
}
