package springriver

import (
	"errors"
	"fmt"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// DropCancelled is the reason given for an occurrence whose job was cancelled in
// River before it began.
const DropCancelled scheduling.DropReason = "cancelled"

// maxRemedies is more than the longest sequence of remedies that a row can need.
const maxRemedies = 8

// needsRepair spares most rows a transaction.
func (st *step) needsRepair() bool {
	asks := st.Next.Scheduled == 0 && st.Next.Due != 0 && st.Next.Due <= st.Now && st.Trigger != nil && st.Active() == 0
	return st.row.blank() || st.clockWasSetBack() || st.stateRemedy() != nil || st.current() && (asks || st.jobRemedy() != nil)
}

func (st *step) repair() error {
	for range maxRemedies {
		if remedy := st.stateRemedy(); remedy != nil {
			remedy()
			continue
		}
		if st.current() && st.Active() == 0 {
			st.Prepare() // so that what is dropped gets no job
		}
		remedy := st.jobRemedy()
		if remedy == nil {
			break
		}
		if err := remedy(); err != nil {
			return err
		}
	}
	return nil
}

// stateRemedy gives the next thing that a process which has the task should do to its row, or nil.
func (st *step) stateRemedy() func() {
	switch r := st.row; {
	case st.f.passive():
		return nil
	case st.Note().Disabled:
		return func() { st.Notes.Disabled = false }
	case st.current() && st.Active() > 0 && r.now.After(r.leaseUntil) && st.f.s.watch.SilenceCounts():
		return st.expire
	default:
		return st.versionRemedy()
	}
}

// expire ends a run whose lease has run out, long before River would rescue its job.
func (st *step) expire() {
	st.ExpireClaims()
	st.row.claim = ""
	st.row.job.spent = true
}

// jobRemedy sees that a job is on its way to run the work that is next in line, and no other.
func (st *step) jobRemedy() func() error {
	r, job := st.row, st.row.job
	work, found := st.Upcoming()
	switch {
	case st.Active() > 0 || !found && r.jobID == 0:
		return nil
	case !found:
		return st.revoke
	case job.spent || job.scheduled != work.Scheduled:
		return st.issue
	}
	switch due := work.Due <= st.Now; job.state {
	case rivertype.JobStateCompleted, rivertype.JobStateDiscarded:
		return st.issue
	case rivertype.JobStateCancelled:
		// Until then, a retry in River can take the cancellation back.
		if due {
			return st.skip
		}
	case rivertype.JobStateRunning:
		// Its process died between River's fetch and the claim, or just after an attempt.
		if r.now.Sub(job.attemptedAt) > st.f.s.lease && r.now.After(r.leaseUntil) {
			return st.issue
		}
	default:
		if job.queue != r.Current.Queue || job.cancelMark {
			return st.issue
		}
		// River has no leader to make it available, or a process without the task put it off.
		if due && (job.state != rivertype.JobStateAvailable || job.scheduledAt.Sub(r.now) > shortSnooze) {
			return st.hasten
		}
	}
	return nil
}

// skip passes over the work whose job someone cancelled.
func (st *step) skip() error {
	st.Skip(plan.Reason(DropCancelled))
	st.detach()
	return nil
}

// issue gives the work that is next in line a job, in place of any that the row had.
func (st *step) issue() error {
	if err := st.revoke(); err != nil {
		return err
	}
	r := st.row
	work, _ := st.Upcoming()
	opts := &river.InsertOpts{Queue: r.Current.Queue, ScheduledAt: utc(work.Due), MaxAttempts: 1}
	if work.Origin != plan.FromRunNow {
		opts.MaxAttempts += max(st.Rules.Retries-int(work.Retries), 0)
	}
	args := jobArgs{Format: format, Task: r.name, Scheduled: utc(work.Scheduled), soon: work.Due.Sub(st.Now) < soon}
	inserted, err := st.f.s.store.client.InsertTx(st.ctx, st.tx, args, opts)
	if err != nil {
		return fmt.Errorf("inserting its job: %w", err)
	}
	r.jobID = inserted.Job.ID
	r.job = jobStatus{state: rivertype.JobStateAvailable, queue: opts.Queue, scheduled: work.Scheduled, scheduledAt: opts.ScheduledAt}
	return nil
}

// revoke cancels the row's job, unless it is gone. The fetched job is left to its worker, which
// tells River why.
func (st *step) revoke() error {
	if r := st.row; r.job.state != "" && r.jobID != st.fetchedJob {
		if _, err := st.f.s.store.client.JobCancelTx(st.ctx, st.tx, r.jobID); err != nil && !errors.Is(err, river.ErrNotFound) {
			return fmt.Errorf("cancelling job %d: %w", r.jobID, err)
		}
	}
	st.detach()
	return nil
}

// detach leaves the row's job to River.
func (st *step) detach() { st.row.jobID, st.row.job = 0, jobStatus{} }

// hasten makes the row's job available now.
func (st *step) hasten() error {
	r := st.row
	if _, err := st.f.s.store.client.JobRetryTx(st.ctx, st.tx, r.jobID); err != nil {
		return fmt.Errorf("making job %d available: %w", r.jobID, err)
	}
	r.job.state, r.job.scheduledAt = rivertype.JobStateAvailable, r.now
	return nil
}
