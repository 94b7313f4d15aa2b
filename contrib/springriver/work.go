package springriver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/springtime/springtime/internal/engine/ctxjoin"
	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

var (
	errSuperseded = errors.New("springriver: this job's occurrence is over, was dropped, or was given to another job")
	errClaimLost  = errors.New("springriver: the run lost its lease, and another process may repeat it")
)

// An attempt is what a River worker does with one job of a task.
type attempt struct {
	f      *future
	job    *river.Job[jobArgs]
	cancel context.CancelCauseFunc

	// claim is set, under the future's lock, once a transaction has tried to store it.
	claim string
	// granted is the step that last found the claim to be this attempt's, if the latest did.
	granted *step
	// verdict is what River is told: nil completes the job.
	verdict error
}

func (f *future) work(riverCtx context.Context, job *river.Job[jobArgs]) error {
	ctx, release := ctxjoin.Join(riverCtx, f.ctx)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a := &attempt{f: f, job: job, cancel: cancel}
	if !f.enter(a) {
		return passOn(job)
	}
	defer f.leave(a)
	defer f.s.suspect.CompareAndSwap(a, nil)

	s, later := f.s, river.JobSnooze(time.Second)
	held := &lease.Lease{Timing: s.watch.Timing, Since: time.Now(), Renew: func(ctx context.Context) (time.Time, error) {
		ctx, cancel := context.WithTimeout(ctx, s.watch.Timing.CallTimeout())
		defer cancel()
		asked := time.Now()
		return asked, s.store.renew(ctx, f.name, a.claim, s.lease)
	}}
	if !a.persist(riverCtx, "claiming", a.begin) {
		return later
	}
	st := a.granted
	if st == nil {
		return a.verdict
	}
	if err := held.Confirm(ctx); errors.Is(err, lease.ErrLost) {
		return river.JobCancel(errClaimLost)
	} else if err != nil {
		return later
	}

	turn := &st.Turns[slices.IndexFunc(st.Turns, func(t plan.Turn) bool { return t.Claimed() })]
	// A delay or a backoff counts from the end of the run, so the time that the claim took must count too.
	run, start := stored.Run(&st.Step, turn), st.Now.Add(time.Since(st.row.askedAt))
	run.Lateness = start.Sub(turn.Due)
	host := &inside.Bare{Scheduler: "River", Stop: f.stopping}
	result := held.Attempt(inside.WithHost(ctx, host), st.def.Task, run, start, func() bool {
		stopping := errors.Is(riverCtx.Err(), context.Canceled) || f.withdrawn()
		return stopping && !errors.Is(context.Cause(riverCtx), river.ErrJobCancelledRemotely)
	})
	if result.Outcome != plan.Succeeded {
		result.Report = host.Report()
	}
	a.verdict = river.JobCancel(errClaimLost)
	if !a.persist(riverCtx, "storing the outcome of", func(st *step) error { return a.finish(st, result) }) {
		return later
	}
	return a.verdict
}

// persist makes a change, and reports whether it is stored. Once there may be a claim it
// outlasts an outage, since a claim that is left behind looks like a crash.
func (a *attempt) persist(riverCtx context.Context, doing string, fn func(*step) error) bool {
	f := a.f
	for {
		err := f.change(context.WithoutCancel(riverCtx), fn)
		if err == nil {
			return true
		}
		f.complain(fmt.Errorf("%s job %d: %w", doing, a.job.ID, err))
		// The registrar ends the task's context when the grace period is over.
		leaving := f.withdrawn() && cmp.Or(f.def.Load().Context, f.ctx).Err() != nil ||
			riverCtx.Err() != nil && !errors.Is(context.Cause(riverCtx), river.ErrJobCancelledRemotely)
		if a.claim == "" || leaving || !transient(err) || !lease.Sleep(f.ctx, f.s.watch.Timing.RetryEvery(), nil) {
			return false
		}
	}
}

func (a *attempt) holds(r *row) bool { return a.claim != "" && a.claim == r.claim }

// begin claims the work that is next in line, if the job is the one for it.
func (a *attempt) begin(st *step) error {
	r, s := st.row, a.f.s
	a.granted = nil
	if a.holds(r) { // the answer to an earlier commit was lost
		a.granted, r.leaseUntil = st, r.now.Add(s.lease)
		return nil
	}
	if r.jobID == a.job.ID && bytes.Contains(a.job.Metadata, []byte(`"`+cancelMark+`"`)) {
		r.job.spent = true
	}
	st.fetchedJob = a.job.ID
	if err := st.repair(); err != nil {
		return err
	}
	switch {
	case r.jobID != a.job.ID:
		a.verdict = river.JobCancel(errSuperseded)
	case st.Active() > 0: // River rescued the job of a long run that is alive
		a.verdict = river.JobSnooze(s.lease)
	case !st.current() || a.f.withdrawn():
		a.verdict = passOn(a.job)
	case !a.standsApart(st):
		a.verdict = river.JobSnooze(s.watch.Timing.PollEvery())
	default:
		t := st.Claim(plan.Claim{ID: theClaim, Holder: s.store.client.ID()})
		if t == nil {
			a.verdict = river.JobSnooze(max(st.Due(false).Sub(st.Now), 0))
			break
		}
		a.f.mu.Lock()
		defer a.f.mu.Unlock()
		a.claim, a.granted = rand.Text(), st
		r.claim, r.leaseUntil = a.claim, r.now.Add(s.lease)
	}
	return nil
}

// standsApart reports false if the work may be what kills its process, and another such is running here.
func (a *attempt) standsApart(st *step) bool {
	work, _ := st.Upcoming()
	return !st.Suspect(&work) || a.f.s.suspect.CompareAndSwap(nil, a) || a.f.s.suspect.Load() == a
}

// finish stores the result, and has the job follow it.
func (a *attempt) finish(st *step, result plan.Result) error {
	r, claimed := st.row, st.Turn(theClaim)
	if claimed == nil || !a.holds(r) { // it was lost, or the answer to an earlier commit was
		return nil
	}
	origin, scheduled := claimed.Origin, claimed.Scheduled
	st.Finish(theClaim, result)
	r.claim = ""
	// The lease now covers the time that River takes to store the verdict.
	r.leaseUntil = r.now.Add(a.f.s.lease)

	// River gets the text alone, so that no error of a task's can steer the job.
	failure := errors.New(errorText(result.Err))
	open := slices.IndexFunc(st.Turns, func(t plan.Turn) bool { return t.Origin == origin && t.Scheduled == scheduled })
	switch {
	case open >= 0 && st.Turns[open].CutOffs > 0:
		a.verdict = river.JobSnooze(0)
	case open >= 0 && st.Turns[open].Snoozed:
		a.verdict = river.JobSnooze(max(st.Turns[open].Due.Sub(st.Now), 0))
	case open >= 0:
		a.verdict, a.job.Args.retryAt = failure, utc(st.Turns[open].Due)
	case result.Outcome == plan.Dropped:
		a.verdict = river.JobCancel(errSuperseded)
	case result.Err == nil:
		a.verdict = nil
	case a.job.Attempt < a.job.MaxAttempts:
		a.verdict = river.JobCancel(failure)
	default:
		a.verdict = failure
	}
	if open < 0 {
		st.detach()
	}
	return nil
}
