package main

import (
	"context"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat"
)

// recordBatches gives each batch a replica of its own, whose workers decide how far it gets.
func (r *recording) recordBatches(ctx context.Context) {
	r.recordShards(ctx)
	r.recordInboxes(ctx)
	r.recordOutbox(ctx)
	r.recordBackfill(ctx)

	claims := r.start(ctx, compat.Billing, "claims", 2)
	claims.add(block, compat.ClaimedToSkip, compat.ClaimedManual, compat.Manual)
	compat.Check(claims.RunNow(ctx, compat.ClaimedManual))
	claims.await(compat.ClaimedToSkip, stuckAfter(0))
	claims.await(compat.ClaimedManual, stuckAfter(0))
}

// script gives a function whose runs succeed, fail or get stuck as the given one says.
func script(outcome func(run scheduling.Run) (stuck bool, err error)) compat.Work {
	return func(ctx context.Context, order compat.Order) error {
		run, _ := scheduling.RunFrom(ctx)
		stuck, err := outcome(run)
		if stuck {
			return block(ctx, order)
		}
		return err
	}
}

func (r *recording) recordShards(ctx context.Context) {
	halfDone := r.start(ctx, compat.Billing, "half done", 1)
	halfDone.add(script(func(run scheduling.Run) (bool, error) {
		failures := map[int]error{2: scheduling.Permanent(awkwardError()), 3: awkwardError()}
		return run.Shard == 4, failures[run.Shard]
	}), compat.HalfDone, compat.AfterHalfDone)
	halfDone.await(compat.HalfDone, stuckAfter(4))

	sharded := r.start(ctx, compat.Billing, "sharded", 1)
	sharded.add(script(func(run scheduling.Run) (bool, error) { return run.Shard == 1, nil }), compat.Sharded, compat.AfterSharded)
	sharded.await(compat.Sharded, stuckAfter(1))
}

func (r *recording) recordInboxes(ctx context.Context) {
	paused := make(chan struct{})
	nightly := r.start(ctx, compat.Billing, "nightly", 2)
	nightly.add(script(func(run scheduling.Run) (bool, error) {
		<-paused
		if run.Scheduled.Equal(compat.Night(3)) {
			return false, awkwardError()
		}
		return run.Name == compat.BusyFollower, nil
	}), compat.Nightly, compat.PausedFollower, compat.BusyFollower)
	compat.Check(nightly.PauseWithReason(ctx, compat.PausedFollower, pauseReason))
	close(paused)
	nightly.await(compat.Nightly, ran(4))
	nightly.await(compat.BusyFollower, stuckAfter(0))
}

// recordOutbox stops a replica between storing a result and telling the follower of it. The
// observers hear in between of what the slow run made the task miss, and this one does not return.
func (r *recording) recordOutbox(ctx context.Context) {
	stuck, stick := context.WithTimeout(ctx, time.Minute)
	defer stick()
	teller := r.start(ctx, compat.Billing, "teller", 1, func(e scheduling.Event) {
		if e.Kind == scheduling.EventDropped {
			stick()
			<-r.dumped
		}
	})
	teller.add(func(context.Context, compat.Order) error {
		time.Sleep(1500 * time.Millisecond)
		return nil
	}, compat.Undelivered, compat.Untold)
	<-stuck.Done()
}

func (r *recording) recordBackfill(ctx context.Context) {
	filler := r.start(ctx, compat.Billing, "filler", 2)
	filler.add(script(func(run scheduling.Run) (bool, error) {
		if run.Scheduled.Equal(compat.Night(2)) {
			return false, awkwardError()
		}
		return run.Scheduled.Equal(compat.Night(13)), nil
	}), compat.Backfilled, compat.AfterBackfilled)
	compat.Check(filler.Backfill(ctx, compat.Backfilled, compat.Night(1), compat.Night(16)))
	filler.await(compat.Backfilled, stuckAfter(12))
	filler.await(compat.AfterBackfilled, ran(11))
}
