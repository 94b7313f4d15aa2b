package springriver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/springtime/springtime/scheduling"
)

// DropCancelled is the reason given for an occurrence whose job was cancelled in
// River before it began.
const DropCancelled scheduling.DropReason = "cancelled"

var errCrashed = errors.New("the run's process died, or was silent for longer than the lease")

// A step is one transaction on a task's row and its jobs.
type step struct {
	*row
	f   *future
	ctx context.Context
	tx  pgx.Tx
	// events are reported once the transaction has committed.
	events []scheduling.Event
}

// change applies fn to the task's locked row, and then whatever the row lacks, such
// as a job for the next occurrence.
func (f *future) change(ctx context.Context, fn func(*step) error) error {
	ctx, cancel := context.WithTimeout(ctx, max(f.s.lease, minTransactionTime))
	defer cancel()
	st := &step{f: f, ctx: ctx}
	err := f.s.store.transact(ctx, func(tx pgx.Tx) (err error) {
		st.tx = tx
		if st.row, err = f.s.store.lock(ctx, tx, f.task.Name); err != nil {
			return err
		}
		st.localise(f.zone)
		if st.Current == f.definition {
			st.seenAt = st.now
		}
		if fn != nil {
			if err := fn(st); err != nil {
				return err
			}
		}
		if err := st.mend(); err != nil {
			return err
		}
		return f.s.store.save(ctx, tx, st.row)
	})
	if err != nil {
		return err
	}
	f.report(st.events...)
	f.observe(st.row)
	return nil
}

// localise puts back the zone that storage loses.
func (st *step) localise(zone *time.Location) {
	c := &st.Cursor
	for _, t := range []*time.Time{&st.now, &c.Due, &c.Scheduled, &c.LastScheduled, &c.LastStart, &c.LastCompletion} {
		if !t.IsZero() {
			*t = t.In(zone)
		}
	}
}

// adopt puts this process's definition in force.
func (st *step) adopt() error {
	st.Previous, st.Current, st.seenAt = st.Current, st.f.definition, st.now
	return nil
}

// replan moves the cursor to this process's trigger.
func (st *step) replan() error {
	st.consult(func() error { return st.cursor().Replace(st.f.rules, st.now) })
	return st.revoke()
}

// ask tries again a trigger that failed.
func (st *step) ask() error {
	st.consult(func() error { return st.cursor().Ask(st.f.rules, st.now) })
	return nil
}

// advance closes the pending occurrence and lets go of its job.
func (st *step) advance() {
	st.consult(func() error {
		missed, err := st.cursor().Advance(st.f.rules, st.now)
		st.drop(missed.First, missed.Count, scheduling.DropMisfire)
		return err
	})
	st.jobID, st.job = 0, jobStatus{}
}

// consult moves the cursor by this process's trigger.
func (st *step) consult(move func() error) {
	err := errors.New("the trigger called runtime.Goexit")
	isolate(func() { err = move() })
	if st.Planned != "" && st.Planned != st.f.definition.Schedule {
		st.tell(scheduling.Event{Kind: scheduling.EventRescheduled})
	}
	st.Planned = st.f.definition.Schedule
	if err != nil {
		st.tell(scheduling.Event{Kind: scheduling.EventError, Err: taskError(st.name, err)})
	}
	if st.finished() {
		st.tell(scheduling.Event{Kind: scheduling.EventFinished})
	}
}

// skip passes over an occurrence whose job someone cancelled.
func (st *step) skip() error {
	if !st.begun() {
		st.drop(st.Cursor.Scheduled, 1, DropCancelled)
		st.cursor().Begin(st.now)
	}
	st.advance()
	return nil
}

// bury ends a run whose lease has expired, long before River would rescue its job.
func (st *step) bury() error {
	c := st.Cursor
	st.count(scheduling.Record{
		Run: scheduling.Run{Scheduled: c.Scheduled, Attempt: c.Attempt}, Start: st.job.attemptedAt,
		Outcome: scheduling.OutcomeCrashed, Err: errCrashed,
	})
	st.tell(scheduling.Event{Kind: scheduling.EventError, Scheduled: c.Scheduled, Err: taskError(st.name,
		fmt.Errorf("occurrence %s: %w", c.Scheduled.Format(time.RFC3339Nano), errCrashed))})
	err := st.revoke()
	st.claim, st.Cursor.Due = "", st.now
	if st.f.task.OnCrash == scheduling.CrashSkip {
		st.advance()
	}
	return err
}

// issue gives the pending occurrence a job, in place of any that it had.
func (st *step) issue() error {
	if err := st.revoke(); err != nil {
		return err
	}
	c := st.Cursor
	args := jobArgs{Format: format, Task: st.name, Scheduled: c.Scheduled.UTC(), soon: c.Due.Sub(st.now) < soon}
	inserted, err := st.f.s.store.client.InsertTx(st.ctx, st.tx, args, &river.InsertOpts{
		Queue: st.Current.Queue, ScheduledAt: c.Due, MaxAttempts: max(st.f.task.Retries+1-(c.Attempt-1), 1),
	})
	if err != nil {
		return fmt.Errorf("inserting its job: %w", err)
	}
	st.jobID = inserted.Job.ID
	st.job = jobStatus{state: rivertype.JobStateAvailable, queue: st.Current.Queue, scheduledAt: c.Due}
	return nil
}

// revoke cancels the row's job, unless it is over already.
func (st *step) revoke() error {
	if st.job.state != "" {
		if _, err := st.f.s.store.client.JobCancelTx(st.ctx, st.tx, st.jobID); err != nil && !errors.Is(err, river.ErrNotFound) {
			return fmt.Errorf("cancelling job %d: %w", st.jobID, err)
		}
	}
	st.jobID, st.job = 0, jobStatus{}
	return nil
}

// hasten makes the row's job available now.
func (st *step) hasten() error {
	if _, err := st.f.s.store.client.JobRetryTx(st.ctx, st.tx, st.jobID); err != nil {
		return fmt.Errorf("making job %d available: %w", st.jobID, err)
	}
	st.job.state, st.job.scheduledAt = rivertype.JobStateAvailable, st.now
	return nil
}

func (st *step) drop(first time.Time, count int, reason scheduling.DropReason) {
	if count > 0 {
		st.Dropped += int64(count)
		st.tell(scheduling.Event{Kind: scheduling.EventDropped, Scheduled: first, Count: count, Reason: reason})
	}
}

func (st *step) tell(e scheduling.Event) { st.events = append(st.events, e) }
