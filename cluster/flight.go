package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// ErrLeaseLost is the [context.Cause] of a run whose replica could not renew its lease
// in time, and is wrapped by the error that tells of a refused result.
var ErrLeaseLost = errors.New("the lease was lost")

type tokenKey struct{}

// TokenFrom gives the fencing token of the run that ctx belongs to. Each claim of a
// task has a larger one, so a system that refuses a token smaller than one it has seen
// is safe from a holder that froze and woke.
func TokenFrom(ctx context.Context) (token int64, ok bool) {
	token, ok = ctx.Value(tokenKey{}).(int64)
	return token, ok
}

// A flight is one claim on this replica, from the write that takes it to the one
// that gives it up.
type flight struct {
	task       *task
	definition *definition
	claim      Swap
	nonce      int64
	zone       *time.Location
	row        Row    // as last seen
	taken      *state // the claim's state, until the first edit uses it up
	working    bool   // it holds a worker; guarded by the scheduler's lock

	ctx    context.Context // the run's
	cancel context.CancelCauseFunc
	landed chan struct{}
}

// newFlight prepares to claim a due row. It gives nil if the schedule in force is one
// that only other replicas can follow.
func newFlight(t *task, d *definition, row Row) (*flight, error) {
	st, err := decode(row)
	if err != nil {
		return nil, err
	}
	r := d.rules(st)
	if r.Trigger == nil {
		return nil, nil
	}
	st.take(t.s.replica, t.s.link.now(), t.s.lease, r.zone)
	f := &flight{task: t, definition: d, claim: replacing(row, st.encode(row.Name)), nonce: st.Claim.Nonce, taken: st, zone: r.zone, landed: make(chan struct{})}
	f.row = f.claim.Row
	f.ctx, f.cancel = context.WithCancelCause(context.WithValue(context.Background(), tokenKey{}, st.Token))
	return f, nil
}

// fly runs the claimed turn and stores what came of it. If the claim's answer was
// lost, it first finds out whose the row is.
func (f *flight) fly(sure bool) {
	defer f.land(true)
	s, ctx := f.task.s, context.Background()
	if !sure && s.link.persist(ctx, func() error { _, err := s.link.swaps.call(ctx, f.claim); return err }) != nil {
		return
	}
	st, start := f.taken, f.taken.Claim.Start.in(f.zone)
	run, ok := st.run(f.zone)
	spent, paused := !ok || st.spent(f.definition.OnCrash), st.Paused && !run.Manual && st.Manual == 0
	events := st.events
	st.events = nil
	for ; !sure || f.left() <= 0; sure = true {
		if f.renew(ctx) != nil {
			return
		}
	}
	s.report(f.definition.Task, events...)

	switch {
	case spent:
		_ = f.edit(ctx, f.giveUp)
	case paused || !f.task.live():
		_ = f.edit(ctx, func(st *state, _ time.Time) { st.handOn() })
	default:
		run.Lateness += s.link.now().Sub(start)
		record := f.perform(run)
		s.mu.Lock()
		f.freeWorker() // the next claim need not wait for this result
		s.mu.Unlock()
		signal(s.wake)
		f.store(record)
	}
}

func (f *flight) giveUp(st *state, now time.Time) {
	if c := st.Claim; c.Cuts-c.Handovers > maxReruns {
		st.fail(fmt.Errorf("cluster: a run was cut off %d times and is given up; if it kills its process, mend that", c.Cuts))
	}
	st.conclude(f.definition.rules(st), now, false)
}

// left gives how long the run may go on without a renewal.
func (f *flight) left() time.Duration {
	return f.task.s.link.surelyBefore(f.row.Due) - f.task.s.margin()
}

func (f *flight) perform(run scheduling.Run) scheduling.Record {
	s := f.task.s
	// The timer, not the store, ends a run: the store may be what hangs.
	lapse := time.AfterFunc(f.left(), func() { f.cancel(ErrLeaseLost) })
	defer lapse.Stop()
	keeping, stop := context.WithCancel(context.Background())
	kept := make(chan struct{})
	keeper := time.AfterFunc(min(s.renewEvery(), f.left()/2), func() {
		defer close(kept)
		for f.renew(keeping) == nil {
			lapse.Reset(f.left())
			if !sleep(keeping, s.renewEvery(), nil) {
				return
			}
		}
	})

	start := s.link.now()
	record := f.definition.Execute(f.ctx, run)
	record.Start, record.Replica = start, s.replica
	if stop(); !keeper.Stop() {
		<-kept
	}
	return record
}

func (f *flight) renew(ctx context.Context) error {
	err := f.edit(ctx, func(st *state, now time.Time) {
		if st.Claim.Expires = stampOf(now.Add(f.task.s.lease)); st.Claim.Interrupt {
			f.cancel(scheduling.ErrInterrupted)
		}
	})
	if errors.Is(err, ErrLeaseLost) {
		f.cancel(err)
	}
	return err
}

// store writes a run's result, however long the store is away.
func (f *flight) store(record scheduling.Record) {
	end, leaving := record.Start.Add(record.Duration), !f.task.live()
	err := f.edit(context.Background(), func(st *state, _ time.Time) {
		st.record(record)
		st.Claim.Start = stampOf(record.Start)
		if record.Outcome == scheduling.OutcomeInterrupted && !st.Claim.Interrupt {
			// A shutdown or a lost lease cut it off, so the work is still to be done.
			if leaving {
				st.Claim.Handovers++
			}
			if st.Claim.Cuts++; st.spent(f.definition.OnCrash) {
				f.giveUp(st, end)
			} else {
				st.handOn()
			}
			return
		}
		retry := record.Retryable() && !st.Claim.Interrupt
		if st.conclude(f.definition.rules(st), end, retry); retry && st.Cursor.Scheduled == stampOf(record.Scheduled) {
			st.events = append(st.events, scheduling.Event{Kind: scheduling.EventRetrying, Scheduled: record.Scheduled, Err: record.Err})
		}
	})
	// When the answer to a write is lost, the next try finds the claim gone too.
	if err != nil && !hasRecord(f.row, record) {
		f.task.s.reportError(f.definition.Task, fmt.Errorf("the result of the run for %s is refused: %w", record.Scheduled.Format(time.RFC3339), err))
	}
}

// edit changes the row for as long as the claim is this flight's.
func (f *flight) edit(ctx context.Context, change func(*state, time.Time)) error {
	return f.task.s.link.persist(ctx, func() (err error) {
		parsed := f.taken
		f.taken = nil
		f.row, err = f.task.editFrom(ctx, f.row, parsed, func(st *state, now time.Time) error {
			if !st.held() || st.Claim.Nonce != f.nonce {
				return ErrLeaseLost
			}
			change(st, now)
			return nil
		})
		return err
	})
}

// freeWorker is called under the scheduler's lock.
func (f *flight) freeWorker() {
	if f.working {
		f.working = false
		f.task.s.working--
	}
}

// land ends the flight, and wakes the poller if the row's time has changed.
func (f *flight) land(flown bool) {
	f.cancel(nil)
	s, t := f.task.s, f.task
	s.mu.Lock()
	defer s.mu.Unlock()
	f.freeWorker()
	delete(s.flights, t.name)
	delete(s.skip, t.name)
	close(f.landed)
	t.closeIfOver()
	if flown {
		signal(s.wake)
	}
}
