package springriver

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/drain"
	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// complaintInterval keeps an outage from filling the log.
const complaintInterval = time.Minute

// A future is this process's part in a task.
type future struct {
	s          *Scheduler
	task       scheduling.Task
	schedule   trigger.Description
	definition definition
	rules      plan.Rules
	zone       *time.Location
	// ctx is a parent of the runs, which abort interrupts.
	ctx   context.Context
	abort context.CancelCauseFunc
	done  chan struct{}

	// waiting is the job that was last seen unfetched. Only the reconciler uses these.
	waiting      jobStatus
	waitingSince time.Time

	mu   sync.Mutex
	view row
	// ended is StateCancelled or StateFinished, once no run will begin here.
	ended      scheduling.State
	visitors   int
	alarm      *time.Timer
	complained time.Time
}

func (s *Scheduler) newFuture(task scheduling.Task) *future {
	d := trigger.Describe(task.Trigger)
	f := &future{
		s: s, task: task, schedule: d, zone: cmp.Or(d.Zone, time.Local), done: make(chan struct{}),
		definition: definition{Schedule: scheduleKey(d), Queue: cmp.Or(s.taskQueues[task.Name], s.queue)},
		rules:      plan.Rules{Trigger: task.Trigger, Jitter: task.Jitter, Retries: task.Retries, Backoff: task.Backoff},
	}
	f.ctx, f.abort = context.WithCancelCause(context.Background())
	return f
}

// Cancel withdraws this process. The stored schedule and its job stay.
func (f *future) Cancel() bool {
	f.mu.Lock()
	live := f.end(scheduling.StateCancelled)
	lastRun := f.schedule.Kind == trigger.KindOneTime && f.view.claim != ""
	f.mu.Unlock()
	if live {
		f.report(scheduling.Event{Kind: scheduling.EventCancelled})
	}
	return live && !lastRun
}

func (f *future) Done() <-chan struct{} { return f.done }

// Status is that of the task in all processes, as last read.
func (f *future) Status() scheduling.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	r := &f.view
	status := scheduling.Status{
		Schedule: f.schedule, State: f.ended, Last: r.Last.public(f.task.Name, f.zone), LastSuccess: r.LastSuccess,
		Runs: r.Runs, Failures: r.Failures, Dropped: r.Dropped,
	}
	if r.claim != "" && !drain.Closed(f.done) {
		status.Active = 1
	}
	switch {
	case f.ended != "":
	case r.claim != "":
		status.State = scheduling.StateRunning
	case r.begun():
		status.State, status.Next = scheduling.StateRetrying, r.Cursor.Due.In(f.zone)
	case r.Cursor.Scheduled.IsZero():
		status.State = scheduling.StateScheduled
	default:
		status.State, status.Next = scheduling.StateScheduled, r.Cursor.Due.In(f.zone)
	}
	return status
}

// observe takes in a row that was just read or written.
func (f *future) observe(r *row) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Changed.Before(f.view.Changed) {
		return
	}
	known := r.jobID == f.view.jobID && r.Cursor.Due.Equal(f.view.Cursor.Due) && r.job.scheduledAt.Equal(f.view.job.scheduledAt)
	f.view = *r
	switch {
	case r.finished():
		f.end(scheduling.StateFinished)
	case f.ended == "" && !known && r.jobID != 0 && r.claim == "":
		if f.alarm != nil {
			f.alarm.Stop()
		}
		queue := r.job.queue
		f.alarm = time.AfterFunc(max(r.Cursor.Due.Sub(r.now), r.job.scheduledAt.Sub(r.now)), func() { f.s.waker.wake(queue) })
	}
}

// end reports whether the future was live. The lock is held.
func (f *future) end(state scheduling.State) bool {
	if f.ended != "" {
		return false
	}
	f.ended = state
	if f.alarm != nil {
		f.alarm.Stop()
	}
	f.closeIfIdle()
	return true
}

func (f *future) closeIfIdle() {
	if f.ended != "" && f.visitors == 0 {
		f.s.forget(f)
		close(f.done)
	}
}

func (f *future) withdrawn() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ended != ""
}

// enter admits a worker, and holds Done open until it leaves.
func (f *future) enter() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended == "" {
		f.visitors++
	}
	return f.ended == ""
}

func (f *future) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.visitors--
	f.closeIfIdle()
}

// taskDone is closed when the task's own context ends, as the registrar's does once
// the grace period is over.
func (f *future) taskDone() <-chan struct{} {
	return cmp.Or(f.task.Context, context.Background()).Done()
}

func (f *future) report(events ...scheduling.Event) {
	for _, e := range events {
		isolate(func() { f.task.Report(e) })
	}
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
		f.report(scheduling.Event{Kind: scheduling.EventError, Err: taskError(f.task.Name, err)})
	}
}

// isolate keeps a runtime.Goexit in a user's code from ending the caller's goroutine.
func isolate(fn func()) {
	var wg sync.WaitGroup
	wg.Go(fn)
	wg.Wait()
}
