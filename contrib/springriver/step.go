package springriver

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// minTransactionTime keeps a short lease from failing the calls of a busy database.
const minTransactionTime = 10 * time.Second

// A step is a task's row as a state. In a transaction it changes the row and its jobs;
// outside one it is only looked at.
type step struct {
	plan.Step
	row *row
	def *definition
	// rechecked is set once this process has checked the pending occurrence with its trigger.
	rechecked bool
	// fetchedJob is the job whose worker makes this step to claim its work, if any.
	fetchedJob int64

	f   *future
	ctx context.Context
	tx  pgx.Tx
}

// change applies fn to the task's locked row, and then whatever the row lacks, such
// as a job for the next occurrence. The events are reported once that has committed.
func (f *future) change(ctx context.Context, fn func(*step) error) error {
	st, err := f.commit(ctx, fn)
	if err != nil {
		return err
	}
	events := stored.Events(&st.Step)
	for i, e := range events {
		if e.Kind == scheduling.EventError {
			events[i].Err = taskError(f.name, e.Err)
		}
	}
	f.report(events...)
	f.endIfFinished(st)
	return nil
}

func (f *future) commit(ctx context.Context, fn func(*step) error) (st *step, err error) {
	ctx, cancel := context.WithTimeout(ctx, max(f.s.lease, minTransactionTime))
	defer cancel()
	select {
	case f.changing <- struct{}{}:
		defer func() { <-f.changing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	var read plan.Question
	err = f.s.store.transact(ctx, func(tx pgx.Tx) error {
		r, err := f.s.store.lock(ctx, tx, f.name)
		if err != nil {
			return err
		}
		st = f.decode(r)
		st.ctx, st.tx, read = ctx, tx, st.Note().Asked
		return st.apply(fn)
	})
	if err == nil {
		f.def.Store(st.def)
		if asked := st.Note().Asked; st.rechecked || asked != read {
			f.checked.Store(&asked)
		}
		f.observe(st, time.Now())
	}
	return st, err
}

func (f *future) decode(r *row) *step {
	st := decode(r, f.def.Load())
	st.f = f
	return st
}

func (st *step) apply(fn func(*step) error) error {
	r := st.row
	if r.blank() {
		if st.f.standby {
			return stored.ErrUndeclared
		}
		if st.f.withdrawn() {
			return scheduling.ErrEnded
		}
		if seen, _ := st.f.latest(); seen != nil {
			stored.ReportRowGone(&st.Step)
		}
		r.Current, st.Trigger = st.def.version, st.def.Trigger
		st.Start()
	}
	if st.clockWasSetBack() {
		st.rewind()
	}
	if err := fn(st); err != nil {
		return err
	}
	if err := st.repair(); err != nil {
		return err
	}
	if st.current() && !st.f.passive() {
		r.Current, r.seenAt = st.def.version, r.now
	}
	if r.contested() && r.Deployed == 0 {
		r.Deployed = stored.StampOf(st.Now)
	}
	st.encode()
	return st.f.s.store.save(st.ctx, st.tx, r)
}

// current reports that this process has the version in force, and so may run the task.
func (st *step) current() bool { return st.row.Current.is(st.def.version) }

// finished reports that the declared schedule is over. An operator's may yet be undone.
func (st *step) finished() bool { return st.Ended() && !st.row.rescheduled() }

// clockWasSetBack reports that the row was written in what is now the future.
func (st *step) clockWasSetBack() bool { return st.row.Changed.Sub(st.row.now) > time.Second }

func (st *step) rewind() {
	r := st.row
	st.Rewind()
	if r.leaseUntil.After(r.now) {
		r.leaseUntil = r.now.Add(st.f.s.lease)
	}
	if r.seenAt.After(r.now) {
		r.seenAt = r.now
	}
	r.Changed = r.now
}
