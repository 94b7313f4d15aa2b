package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/stack"
	"github.com/springtime/springtime/scheduling"
)

// ErrLeaseLost is the [context.Cause] of a run whose replica could not renew its lease
// in time, and is wrapped by the error that tells of a refused result.
var ErrLeaseLost = lease.ErrLost

type tokenKey struct{}

// TokenFrom gives the fencing token of the run that ctx belongs to. Each claim of a
// task has a larger one, so a system that refuses a token smaller than one it has seen
// is safe from a holder that froze and woke.
func TokenFrom(ctx context.Context) (token int64, ok bool) {
	token, ok = ctx.Value(tokenKey{}).(int64)
	return token, ok
}

// A claim is this replica's hold on a turn, from before the write that takes it until after
// the one that gives it up.
type claim struct {
	task   *task
	id     int64
	began  time.Time
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  chan struct{}
	// working is set while it holds a worker, and stored once its result is written. They are
	// guarded by the scheduler's lock.
	working, stored bool
	// arrive ends the wait of lingering results for this claim's write.
	arrive func()

	// These are what take found. The turn is not Claimed if there was none to have.
	turn       plan.Turn
	described  scheduling.Run
	token      int64
	definition *stored.Definition
	lease      lease.Lease
}

// newClaim gives a task a worker. The lock is held.
func (s *Scheduler) newClaim(t *task) *claim {
	c := &claim{task: t, id: 1 + rand.Int64N(1<<62), began: time.Now(), ended: make(chan struct{}), working: true}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.lease.Timing, c.lease.Renew = t.s.client.timing, c.renew
	c.arrive = s.client.swaps.announce()
	s.claims[t.name] = append(s.claims[t.name], c)
	s.working++
	t.deciding++
	return c
}

// run takes a turn if one is due, makes its attempt, and stores the result. It calls decided
// once the poller may look at the row again.
func (c *claim) run(fresh bool, decided func(won bool)) {
	stack.Grow()
	t, s := c.task, c.task.s
	defer c.end()
	defer t.deliver()
	r := &request{change: c.take, fresh: fresh, arrive: c.arrive}
	err := t.try(r)
	c.arrive()
	// After a failure the claim may have been written, and only the row can tell.
	for unsure := isStoreError(err); unsure && (isStoreError(err) || errors.Is(err, errLocked)); err = t.try(r) {
		if !lease.Sleep(s.lifetime, s.client.timing.RetryEvery(), nil) {
			break
		}
	}
	won := err == nil && c.turn.Claimed()
	s.mu.Lock()
	t.deciding--
	s.mu.Unlock()
	if won {
		t.claimShards()
	} else {
		c.freeWorker()
		t.passOver(err)
	}
	decided(won)
	t.report(r)
	if !won || c.lease.Confirm(s.lifetime) != nil {
		return
	}
	if !t.live() {
		release := c.whileHeld(func(e *edit, _ *plan.Turn) { e.Release(c.id) })
		_ = t.persist(s.lifetime, nil, release) // else it expires
		t.report(release)
		return
	}
	result := c.attempt()
	c.freeWorker() // the next claim need not wait for this result
	c.store(result)
	t.claimShards()
	if c.turn.Backfill && c.turn.Shards > 0 && result.Duration < s.client.timing.PollEvery() {
		t.watchForShards()
	}
}

// take is the change that claims a turn.
func (c *claim) take(e *edit) error {
	t, s := c.task, c.task.s
	c.turn = plan.Turn{}
	turn := e.Turn(c.id) // from a write whose answer was lost
	if turn == nil {
		if !t.live() || len(e.variants) == 0 {
			return errUnchanged
		}
		if t.declare(e, (*plan.Step).Deploy); e.Trigger == nil {
			return nil
		}
		if s.client.watch.SilenceCounts() {
			e.ExpireClaims()
		}
		members := t.session.members()
		if e.hasHadItsPart(members) {
			return nil
		}
		if turn = e.Claim(plan.Claim{ID: c.id, Holder: s.replica}); turn == nil {
			return nil
		}
		e.countShard(members, turn)
		// Tokens are times, so that they go on rising even after a store has lost its data.
		e.token = max(e.token+1, e.Now.In(nil).UnixMicro())
		c.token = e.token
	}
	c.lease.Since = time.Now()
	c.extend(turn)
	c.turn, c.described, c.definition = *turn, stored.Run(&e.Step, turn), e.definition
	return nil
}

// extend counts the lease from now, by the latest that the store's clock may say.
func (c *claim) extend(turn *plan.Turn) {
	_, now := c.task.s.client.clock.read()
	turn.Claim.Expires = now.Add(c.task.s.lease)
}

// whileHeld makes a request that fails unless the claim is still this one.
func (c *claim) whileHeld(change func(*edit, *plan.Turn)) *request {
	return &request{change: func(e *edit) error {
		turn := e.Turn(c.id)
		if turn == nil {
			return ErrLeaseLost
		}
		change(e, turn)
		return nil
	}}
}

func (c *claim) renew(ctx context.Context) error {
	return await(ctx, func() error {
		return c.task.try(c.whileHeld(func(_ *edit, turn *plan.Turn) {
			if c.extend(turn); turn.Interrupted {
				c.cancel(scheduling.ErrInterrupted)
			}
		}))
	})
}

func (c *claim) attempt() plan.Result {
	if c.turn.Interrupted {
		c.cancel(scheduling.ErrInterrupted)
	}
	start := c.task.s.client.clock.now()
	run := c.described
	run.Lateness = start.Sub(c.turn.Due)
	ctx := context.WithValue(c.ctx, tokenKey{}, c.token)
	return c.lease.Attempt(ctx, c.definition.Task, run, start, func() bool { return !c.task.live() })
}

// store writes the attempt's result, however long the store is away.
func (c *claim) store(result plan.Result) {
	var record plan.Record
	r := &request{once: true, lingers: true, change: func(e *edit) error {
		switch {
		case e.Finish(c.id, result):
			record = e.Records[0]
		case !slices.Contains(e.history, stored.EncodeRecord(record)): // else it was written, and the row has forgotten the request
			return ErrLeaseLost
		}
		return nil
	}}
	s := c.task.s
	err := c.task.persist(s.lifetime, nil, r)
	s.mu.Lock()
	c.stored = err == nil
	s.mu.Unlock()
	if c.task.report(r); err != nil {
		scheduled := c.described.Scheduled.Format(time.RFC3339)
		c.task.tellError(fmt.Errorf("the result of the run for %s is refused: %w", scheduled, err))
	}
}

func (c *claim) freeWorker() {
	s := c.task.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.working {
		c.working = false
		s.working--
		c.task.session.poller.workerFreed()
	}
}

func (c *claim) end() {
	c.cancel(nil)
	c.freeWorker()
	t, s := c.task, c.task.s
	s.mu.Lock()
	if s.claims[t.name] = slices.DeleteFunc(s.claims[t.name], func(other *claim) bool { return other == c }); len(s.claims[t.name]) == 0 {
		delete(s.claims, t.name)
	}
	close(c.ended)
	t.session.poller.claimEnded(t)
	s.mu.Unlock()
	t.closeIfOver()
}
