package springriver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/springtime/springtime/internal/ctxjoin"
	"github.com/springtime/springtime/scheduling"
)

const settleRetry = 200 * time.Millisecond

var (
	errSuperseded = errors.New("springriver: this job's occurrence is over, or was given to another job")
	errClaimLost  = errors.New("the run lost its lease, and another process may repeat it")
)

// An attempt is one visit of a River worker to a task.
type attempt struct {
	f   *future
	job *river.Job[jobArgs]
	// claim is set once the attempt may run.
	claim string
	run   scheduling.Run
	// verdict is what River is told: nil completes the job.
	verdict error
}

func (f *future) work(ctx context.Context, job *river.Job[jobArgs]) error {
	a := &attempt{f: f, job: job}
	asked := time.Now()
	// A commit that is cut short may still take effect, and would look like a crash.
	if err := f.change(context.WithoutCancel(ctx), a.begin); err != nil {
		f.complain(fmt.Errorf("claiming job %d: %w", job.ID, err))
		return river.JobSnooze(reconcileInterval)
	}
	if a.claim == "" {
		return a.verdict
	}
	asked, err := a.confirm(ctx, asked)
	if err != nil {
		return err
	}

	runCtx, release := ctxjoin.Join(ctx, f.ctx)
	defer release()
	runCtx, interrupt := context.WithCancelCause(runCtx)
	defer interrupt(nil)
	defer a.keepLease(asked, interrupt)()

	rec := f.task.Execute(runCtx, a.run)
	rec.Replica = f.s.store.client.ID()
	stopping := errors.Is(ctx.Err(), context.Canceled) || f.withdrawn() || errors.Is(context.Cause(runCtx), errClaimLost)
	cutShort := rec.Outcome == scheduling.OutcomeInterrupted && stopping && !errors.Is(context.Cause(ctx), river.ErrJobCancelledRemotely)

	// An outcome that is not stored means a second run, so this outlasts an outage.
	for {
		err := f.change(context.WithoutCancel(ctx), func(st *step) error { return a.settle(st, rec, cutShort) })
		if err == nil {
			return a.verdict
		}
		f.complain(fmt.Errorf("storing the outcome of job %d: %w", job.ID, err))
		select {
		case <-time.After(settleRetry):
			continue
		case <-ctx.Done():
		case <-f.ctx.Done():
		case <-f.taskDone():
		}
		return river.JobSnooze(reconcileInterval)
	}
}

// begin claims the pending occurrence, if the job is the one for it.
func (a *attempt) begin(st *step) error {
	if err := st.mend(); err != nil {
		return err
	}
	c := st.Cursor
	switch {
	case st.jobID != a.job.ID:
		a.verdict = river.JobCancel(errSuperseded)
	case st.claim != "": // River rescued the job of a long run that is alive
		a.verdict = river.JobSnooze(a.f.s.lease)
	case st.Current != a.f.definition || a.f.withdrawn():
		a.verdict = passOn(a.job)
	case !st.due():
		a.verdict = river.JobSnooze(c.Due.Sub(st.now))
	default:
		a.claim = rand.Text()
		a.run = scheduling.Run{Scheduled: c.Scheduled, Attempt: c.Attempt, Lateness: st.now.Sub(c.Due)}
		st.claim, st.leaseUntil = a.claim, st.now.Add(a.f.s.lease)
		st.cursor().Begin(st.now)
	}
	return nil
}

// confirm renews a claim whose answer was slow, since another process may have taken it
// meanwhile. It gives the time that the lease counts from, or else River's verdict.
func (a *attempt) confirm(ctx context.Context, since time.Time) (time.Time, error) {
	for s := a.f.s; time.Since(since) > s.lease/2; {
		since = time.Now()
		call, done := context.WithTimeout(context.WithoutCancel(ctx), s.lease/2)
		held, err := s.store.renew(call, a.f.task.Name, a.claim, s.lease)
		done()
		if err != nil {
			a.f.complain(fmt.Errorf("confirming the claim of job %d: %w", a.job.ID, err))
			return since, river.JobSnooze(reconcileInterval)
		}
		if !held {
			return since, river.JobCancel(errClaimLost)
		}
	}
	return since, nil
}

// keepLease renews the claim until stop is called. It interrupts the run when the
// claim is gone, or may be.
func (a *attempt) keepLease(since time.Time, interrupt context.CancelCauseFunc) (stop func()) {
	s := a.f.s
	ctx, cancel := context.WithCancel(context.Background())
	safe := s.lease - s.lease/6 // the run needs time to stop before another may start
	expiry := time.AfterFunc(safe-time.Since(since), func() { interrupt(errClaimLost) })
	var renewing sync.WaitGroup
	renewing.Go(func() {
		ticker := time.NewTicker(s.lease / 4)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			asked := time.Now()
			call, done := context.WithTimeout(ctx, s.lease/2)
			held, err := s.store.renew(call, a.f.task.Name, a.claim, s.lease)
			done()
			if held {
				expiry.Reset(safe - time.Since(asked))
			} else if err == nil {
				interrupt(errClaimLost)
				return
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
		expiry.Stop()
	}
}

// settle stores the outcome, and plans a retry or the next occurrence.
func (a *attempt) settle(st *step, rec scheduling.Record, cutShort bool) error {
	if st.claim != a.claim {
		a.verdict = river.JobCancel(errClaimLost)
		return nil
	}
	// The lease now covers the time that River takes to store the verdict.
	st.claim, st.leaseUntil = "", st.now.Add(a.f.s.lease)
	if rec.Outcome == scheduling.OutcomeDropped {
		st.Dropped++
		st.advance()
		a.verdict = river.JobCancel(fmt.Errorf("springriver: dropped: it would start %v late, and maxLateness is %v", rec.Lateness, a.f.task.MaxLateness))
		return nil
	}
	st.count(rec)
	// River gets the text alone, so that no error of a task's can steer the job.
	failure := errors.New(st.Last.Error)
	switch {
	case rec.Err == nil:
		a.verdict = nil
		st.advance()
	case cutShort && a.f.task.OnCrash == scheduling.CrashRerun:
		a.verdict, st.Cursor.Due = river.JobSnooze(0), st.now
	case rec.Retryable() && st.cursor().Retry(a.f.rules, st.now):
		a.verdict, a.job.Args.retryAt = failure, st.Cursor.Due
		st.tell(scheduling.Event{Kind: scheduling.EventRetrying, Scheduled: rec.Scheduled, Err: rec.Err})
	case a.job.Attempt < a.job.MaxAttempts:
		a.verdict = river.JobCancel(failure)
		st.advance()
	default:
		a.verdict = failure
		st.advance()
	}
	return nil
}
