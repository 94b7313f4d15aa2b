package cluster

import (
	"context"
	"time"

	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file keeps a run's claim while its attempt goes on.

// renew counts the lease afresh. Meanwhile it looks at the row, but a slow read must not cost the lease.
func (r *run) renew(ctx context.Context) (since time.Time, err error) {
	go r.check()
	var renewed time.Time
	err = link.Await(ctx, func() (err error) {
		if renewed, err = r.task.session.lease.Renew(r.claim); err != nil {
			return err
		}
		return r.pass.Renew()
	})
	if err != nil {
		return time.Time{}, err
	}
	return r.pass.Since(renewed), nil
}

// check cancels the attempt if another replica has interrupted it, or its claim is gone.
func (r *run) check() {
	asked := r.task.s.link.Clock.Now()
	turn, err := r.storedTurn()
	if err != nil {
		return
	}
	if turn == nil {
		r.cancel(ErrLeaseLost)
		return
	}
	if turn.Claim.Expires == 0 {
		r.saves.Confirm(asked)
	}
	if turn.Interrupted {
		r.cancel(scheduling.ErrInterrupted)
	}
}

// storedTurn reads the turn that has the run's claim, which is nil if none has.
func (r *run) storedTurn() (*plan.Turn, error) {
	row, err := r.follow()
	if err != nil || row.Version == r.claim {
		return &r.turn, err
	}
	state, err := decode(row)
	if err != nil {
		return nil, err
	}
	return state.Plan.Turn(r.claim), nil
}

func (r *run) claimIsGone() bool {
	turn, err := r.storedTurn()
	return turn == nil && err == nil
}

// keepLease renews the lease while a write waits for a lock on the row.
func (r *run) keepLease() {
	if time.Since(r.lease.Since) < r.lease.Timing.RenewEvery() {
		return
	}
	if since, err := r.task.session.lease.Renew(r.claim); err == nil {
		r.lease.Since = since
	}
}
