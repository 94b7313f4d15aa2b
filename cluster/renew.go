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
	asked, began, held := r.task.s.link.Clock.Now(), time.Now(), make(chan bool, 1)
	go func() { held <- r.check() }()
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
	go func() {
		// Neither is enough alone: a claim that is still there may be about to expire, and one that is gone can be renewed.
		if <-held {
			r.saves.Confirm(asked.Add(renewed.Sub(began)))
		}
	}()
	return r.pass.Since(renewed), nil
}

// check cancels the attempt if another replica has interrupted it, or its claim is gone. It reports
// whether it found the claim, and not expired.
func (r *run) check() (held bool) {
	turn, err := r.storedTurn()
	if err != nil {
		return false
	}
	if turn == nil {
		r.cancel(ErrLeaseLost)
		return false
	}
	if turn.Interrupted {
		r.cancel(scheduling.ErrInterrupted)
	}
	return turn.Claim.Expires == 0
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
