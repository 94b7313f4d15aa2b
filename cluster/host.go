package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/plan"
)

// This file is the cluster's side of what a task calls while it runs: a run is its attempt's [inside.Host].

func (r *run) Checkpoint(ctx context.Context, state string, o instance.Options) error {
	return r.save(func() error { return r.saves.Checkpoint(ctx, o.Tx, state) })
}

func (r *run) Complete(ctx context.Context, o instance.Options) error {
	return r.save(func() error { return r.saves.Complete(ctx, o.Tx) })
}

func (r *run) LastCheckpoint(ctx context.Context) (string, error) { return r.saves.LastCheckpoint(ctx) }

// save makes a write, unless the claim is known to be lost. If the write finds that out, the attempt is
// cut off, so that its error uses no retry.
func (r *run) save(write func() error) error {
	if r.lostClaim() {
		return fmt.Errorf("%w; roll back, and return", ErrLeaseLost)
	}
	lease.Signal(r.task.session.saves)
	err := write()
	if errors.Is(err, ErrLeaseLost) {
		r.cancel(ErrLeaseLost)
	}
	return err
}

func (r *run) lostClaim() bool {
	return r.lease.Lapsed() || errors.Is(context.Cause(r.ctx), ErrLeaseLost)
}

func (r *run) Stopping() <-chan struct{} {
	t := r.task
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.stopping == nil {
		t.stopping = make(chan struct{})
	}
	if !t.liveLocked() {
		closeOnce(t.stopping)
	}
	return t.stopping
}

func (r *run) Reporter() *inside.Reporter {
	r.publishing.Do(func() { r.task.s.background.Go(r.publish) })
	return r.reporter.Reporter()
}

// publish stores the attempt's report once in each poll, if it has changed. So a short run writes none.
func (r *run) publish() {
	l, reporter := r.task.s.link, r.reporter.Reporter()
	attempt := saved.Attempt{Ref: r.saves.Ref, Claim: r.claim}
	published, behind := false, false
	for lease.Sleep(r.ctx, l.Timing.PollEvery(), nil) && !r.lostClaim() {
		if reporter.Changed() || behind {
			published = true
			behind = attempt.Publish(l, reporter.Report()) != nil // The link reports a failure.
		}
	}
	if published {
		attempt.Withdraw(l)
	}
}

// settle adds to a result what the attempt has saved and told. Before anything but a success is written, it
// learns whether the attempt has completed its work after all. It reports false if it could not.
func (r *run) settle(result *plan.Result) bool {
	wrote, _ := r.saves.End()
	result.Saved = wrote
	checkpoint := r.saves.Resumed().Data
	if wrote && result.Outcome != plan.Succeeded && !r.claimIsGone() {
		row, err := r.fenceSelf()
		if err != nil {
			return false
		}
		checkpoint = row.Data
		if row.Completed != 0 {
			result.Complete()
		}
	}
	if result.Outcome != plan.Succeeded {
		result.Report = inside.WithCheckpoint(r.reporter.Report(), checkpoint)
	}
	return true
}

// fenceSelf goes on for as long as the store fails, or a transaction of the attempt's stays open.
func (r *run) fenceSelf() (saved.Row, error) {
	s, timing := r.task.s, r.lease.Timing
	for began := time.Now(); ; {
		r.keepLease()
		row, err := saved.Fence(context.Background(), s.link, r.saves.Ref, r.claim, max(timing.RenewEvery(), shortestFence))
		if err == nil || !lease.Sleep(s.lifetime, timing.RetryEvery(), nil) {
			return row, err
		}
		if errors.Is(err, link.ErrLocked) && time.Since(began) > timing.CallTimeout() {
			r.complain(errors.New("its run has returned, and the transaction that it gave to Checkpoint or Complete seems to be open still; " +
				"commit or roll that back before the method returns"))
		}
	}
}

// clearSaved follows the result that ended the turn's work. A completion stays for a while, unless its instance was deleted.
func (r *run) clearSaved(deleted bool) {
	if wrote, completing := r.saves.End(); (wrote || r.turn.Saved) && (deleted || !completing) {
		saved.Remove(r.task.s.link, r.saves.Ref, deleted)
	}
}
