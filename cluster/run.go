package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/gate"
	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// ErrLeaseLost is the [context.Cause] of a run whose replica could not renew its lease
// in time, and is wrapped by the error that tells of a refused result.
var ErrLeaseLost = lease.ErrLost

type runKey struct{}

// TokenFrom gives the fencing token of the run that ctx belongs to. Each claim of a
// task has a larger one, so a system that refuses a token smaller than one it has seen
// is safe from a holder that froze and woke.
func TokenFrom(ctx context.Context) (token int64, ok bool) {
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return 0, false
	}
	return r.token, true
}

// A run is this replica's claim on a task, a shard or an instance. It lasts until after the write that
// gives the claim up.
type run struct {
	*entry
	claim  int64
	began  time.Time
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  chan struct{}
	lease  lease.Lease
	// patience is how long its result may wait to be written with others.
	patience time.Duration

	// taken, unless it is nil, is told whether it got a turn.
	taken chan<- bool

	// givesBack is set if it was claimed ahead and got no worker.
	givesBack bool

	// from is the kind of queue that it was claimed from.
	from queueKind
	// pass is nil unless the task has limits, and so is refusal unless one of them is full.
	pass    *gate.Pass
	refusal limit.Answer
	// working is set while it holds a worker, and recorded once its result is written. They are
	// guarded by the scheduler's lock.
	working, recorded bool

	// These are what take found. The turn is not Claimed if there was none to have.
	turn       plan.Turn
	described  scheduling.Run
	token      int64
	data       *instance.Data
	trace      string
	definition *stored.Definition

	// The rest is for host.go.
	saves      saved.Writer
	reporter   inside.LazyReporter
	publishing sync.Once
}

// start gives a worker to r, whose claim was asked for at that time. The lock is held.
func (n *entry) start(r *run, asked time.Time) {
	n.hold(r, asked)
	r.work()
}

// hold counts r among the replica's claims. The lock is held.
func (n *entry) hold(r *run, asked time.Time) {
	t, s := n.task, n.task.s
	r.entry, r.ended = n, make(chan struct{})
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.lease.Timing, r.lease.Since, r.lease.Renew = s.link.Timing, asked, r.renew
	r.saves.Link, r.saves.Claim = s.link, r.claim
	s.runs[r] = struct{}{}
	t.claims++
	t.taking++
}

// work gives the run a worker. The lock is held.
func (r *run) work() {
	r.began, r.working = time.Now(), true
	r.task.addWorking(1)
	go r.do()
}

// do takes a turn if one is due, makes its attempt, and stores the result.
func (r *run) do() {
	growStack()
	defer r.end()
	defer r.runErrands()
	if !r.begin() {
		return
	}
	result := r.attempt()
	r.freeWorker()         // The next claim need not wait for this result.
	if r.settle(&result) { // Otherwise the claim expires.
		r.finish(result)
	}
	r.claimShards()
}

// begin reports whether there is a turn to run. If not, the claim has been given up.
func (r *run) begin() bool {
	t, s := r.task, r.task.s
	r.askForPass()
	taking := &request{change: r.take, takes: r.claim}
	patience := s.lifetime
	if r.taken != nil { // The poller waits for it, and the row is another replica's to see to.
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(patience, s.link.Timing.Linger())
		defer cancel()
	}
	try := func() error {
		if err := link.RetryLocked(patience, func() error { return r.try(taking) }); err != nil || !r.turn.Saved {
			return err
		}
		return r.saves.Resume()
	}
	err := try()
	// After a failure only the row can tell what was written. A slow answer may have outlasted the lease.
	for (link.IsOutage(err) || err == nil && r.turn.Claimed() && !r.leaseIsYoung()) && lease.Sleep(s.lifetime, s.link.Timing.RetryEvery(), nil) {
		taking.fresh = true
		err = try()
	}
	taken := err == nil && r.turn.Claimed()
	s.mu.Lock()
	t.taking--
	r.takeTicket()
	s.mu.Unlock()
	if taken {
		r.claimShards()
	} else {
		r.freeWorker()
	}
	if r.taken != nil {
		r.taken <- taken
	}
	r.report(taking)

	switch {
	case taken && t.live() && r.pass.Begin():
		return true
	case taken || errors.Is(err, link.ErrLocked):
		r.freeWorker()
		release := &request{change: func(e *edit) error { e.Release(r.claim); return nil }}
		_ = r.persist(s.lifetime, r.keepLease, release) // Otherwise the claim expires.
		r.report(release)
	case errors.Is(err, errDamaged):
		r.putAsideDamaged(err)
	}
	return false
}

func (r *run) leaseIsYoung() bool { return time.Since(r.lease.Since) <= r.task.s.lease/2 }

// take is the change that makes a turn of the claim. Most often that is the one which the claim in the
// row stands for, and then nothing is written.
func (r *run) take(e *edit) error {
	t, s := r.task, r.task.s
	r.turn = plan.Turn{}
	holdsRow, claimedAt := e.row.Version == r.claim, e.Now
	if holdsRow {
		claimedAt = plan.TimeOf(e.row.ClaimedAt)
	}
	declared := e.state.Declared()
	plain, isPlain := e.Plain(claimedAt)
	holdsTurn := e.Turn(r.claim) != nil // Another writer has spelt the claim out, or an answer was lost.
	e.Release(r.claim)
	if r.givesBack || !t.live() {
		t.retract(e)
		return nil
	}
	if e.row.Key == "" {
		if !e.state.Exists() {
			return errUnchanged
		}
		e.Enable()
		isPlain = !t.declare(e, (*plan.Step).Deploy) && isPlain
	}
	if e.unfollowed != nil {
		r.putAside(e)
		if !holdsRow && !holdsTurn && e.state.Declared().Equal(declared) {
			return errUnchanged // It is another replica's, which can follow it.
		}
		return nil
	}
	e.ExpireClaims()
	if r.waitsForLimit(e) {
		return nil
	}
	waited := e.state.WaitsFor != ""
	isPlain = isPlain && !waited
	e.state.WaitsFor = ""
	// A place that it has waited for would go to a rival before another replica had looked.
	if !waited && e.leavesShardsToOthers() {
		return nil
	}
	lastBegun := e.Last.Scheduled
	turn := e.Claim(plan.Claim{ID: r.claim, Holder: s.replica, Until: plan.TimeOf(e.row.Due)})
	if turn == nil {
		e.BeginErrands(s.link.Timing.RetryEvery(), link.RemindEvery) // This run does them next.
		return nil
	}
	if r.putsOff(e, turn) {
		return nil
	}
	// Followers are told its Previous, which a reader of the row takes to be the occurrence that began last.
	tellsPrevious := len(e.Rules.Followers) > 0 && turn.Previous != lastBegun
	e.implied = holdsRow && isPlain && !tellsPrevious && r.leaseIsYoung() && len(e.Records)+len(e.Events) == 0 &&
		turn.Scheduled == plain.Scheduled && turn.Origin == plain.Origin && turn.Shards == 0
	if !e.implied {
		r.lease.Since, turn.Claim.Until = time.Now(), s.link.Clock.Latest().Add(s.lease)
	}
	e.state.Token = e.state.NextToken(claimedAt)
	// An earlier try may have had another turn, and have read what was saved for that.
	r.saves.TurnTo(e.attemptOf(turn).Ref)
	r.trace = e.state.Trace
	if e.implied {
		r.saves.Confirm(claimedAt)
	} else {
		r.saves.Confirm(e.Now)
	}
	r.turn, r.described, r.token, r.definition = *turn, stored.Run(&e.Step, turn), e.state.Token, e.definition
	return nil
}

// putAside leaves a row whose schedule this replica cannot follow to another, or to the next release.
// The longer it has been due, the longer it waits.
func (r *run) putAside(e *edit) {
	s, overdue := r.task.s, e.Now.Sub(e.Due(false))
	e.notBefore = e.Now.Add(min(max(overdue/4, s.link.Timing.RetryEvery()), link.RemindEvery))
	switch {
	case e.row.Key != "":
		r.complain(e.unfollowedError())
	case overdue > s.lease:
		r.complain(fmt.Errorf("it is due, but this replica cannot follow the stored schedule %q, and no other has run it; "+
			"start one that can, or reset the task: %w", e.describe(e.state.InForce()), e.unfollowed))
	}
}

// putAsideDamaged keeps a row that cannot be decoded as it is, and has it reported again later.
func (n *entry) putAsideDamaged(damage error) {
	n.complain(damage)
	s, old := n.task.s, n.lastSeen()
	next := store.Row{ID: n.id, Version: s.link.Random.Version(), State: old.State, Due: stored.Micros(s.link.Clock.Now().Add(link.RemindEvery))}
	if n.id.Key != "" {
		next.Queue, next.Failed, next.OwedSince = stored.FailedQueue(n.id.Name), true, cmp.Or(old.OwedSince, old.ClaimedAt)
	} else if n.task.live() {
		next.Queue = stored.MemberQueue(n.task.session.view().Self)
	}
	_, _ = s.link.Swap(store.Swap{Row: next, Replaces: old.Version, KeepData: true}, 0) // Otherwise a sweep finds it.
}

func (r *run) attempt() plan.Result {
	start := max(r.task.s.link.Clock.Now(), r.turn.Claim.Start)
	r.lease.Since = r.pass.Since(r.lease.Since)
	described := r.described
	described.Key, described.Lateness = r.id.Key, start.Sub(r.turn.Due)
	if r.saves.Resumed().Completed != 0 { // The store has lost the result of the attempt that did it.
		return plan.Result{Start: start, Lateness: described.Lateness, Outcome: plan.Succeeded}
	}
	ctx := inside.WithHost(context.WithValue(r.ctx, runKey{}, r), r)
	if r.id.Key != "" {
		ctx = instance.WithTrace(instance.WithData(ctx, r.data), r.trace)
	}
	return r.lease.Attempt(ctx, r.definition.Task, described, start, func() bool { return !r.task.live() })
}

// finish writes the attempt's result, however long the store is away.
func (r *run) finish(result plan.Result) {
	var over, deleted bool
	finishing := &request{once: true, patience: r.patience}
	finishing.change = func(e *edit) error {
		deleted = e.Deleted() || e.state.ForgottenClaim == r.claim
		finished := e.Finish(r.claim, result)
		over = !e.Needs(r.saves.Ref.Under(e.row.Name).Work)
		if finished {
			return nil
		}
		// An earlier try may have been written, and the row have forgotten it or have been removed by it.
		// A success would have ended the work.
		if tried := finishing.latest.records; finishing.unsure && len(tried) > 0 && (over || result.Outcome != plan.Succeeded) &&
			(r.id.Key != "" || slices.Contains(e.state.History, stored.EncodeRecord(tried[0]))) {
			return errLanded
		}
		return ErrLeaseLost
	}
	s := r.task.s
	err := r.persist(s.lifetime, r.keepLease, finishing)
	s.mu.Lock()
	r.recorded = err == nil
	s.mu.Unlock()
	r.report(finishing)
	if err == nil && over {
		r.clearSaved(deleted)
	}
	if err != nil {
		scheduled := r.described.Scheduled.Format(time.RFC3339)
		r.tell(scheduling.Event{Kind: scheduling.EventError, Err: fmt.Errorf("the result of the run for %s is refused: %w", scheduled, err)})
	}
}

// freeWorker also gives back the run's places in its limits, which one that was claimed ahead has without a worker.
func (r *run) freeWorker() {
	r.task.s.mu.Lock()
	defer r.task.s.mu.Unlock()
	r.task.session.poller.endPass(r.pass)
	if r.working {
		r.working = false
		if r.turn.Shards > 0 && r.task.shardsRun != nil {
			r.task.shardsRun[r.turn.Shard] = true
		}
		r.task.addWorking(-1)
		r.task.session.poller.passWorkerOn(r)
	}
}

func (r *run) end() {
	r.cancel(nil)
	r.freeWorker()
	t, s := r.task, r.task.s
	s.mu.Lock()
	delete(s.runs, r)
	if s.suspect == r { // Until its result was written, another's crash would have been charged to it.
		s.suspect = nil
	}
	close(r.ended)
	t.claims--
	t.session.poller.roomMade()
	s.mu.Unlock()
	t.closeIfOver()
}
