package scheduling

import (
	"context"

	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/plan"
)

// A claim is an attempt that a runner has in flight.
type claim struct {
	attempt
	task *ReschedulingRunnable
	id   int64
	// start and end are in steady time. The end is read early only if there is an error to report.
	start, end plan.Time
	retryable  bool
	// interrupted and host are guarded by the runner's lock. The host is nil until the attempt asks for it.
	interrupted bool
	host        *inside.Memory
	// spareTurns is an empty list that a worker lends to one task after another.
	spareTurns []plan.Turn
}

// claim takes the task's work that is due, and reports false if nothing may begin after all.
// The lock is held.
func (r *ReschedulingRunnable) claim(c *claim, now *instant) bool {
	n := r.runner
	n.claims++
	id, start := n.claims, now.steady
	p := r.ensureProgress()
	if p.Turns == nil {
		p.Turns, c.spareTurns = c.spareTurns, nil
	}
	events := r.step(now, func(s *plan.Step) { s.Claim(plan.Claim{ID: id}) })
	turn := p.Turn(id)
	switch {
	case turn == nil:
	case r.cancelled: // while its trigger was being asked
		turn.Claim, turn = plan.Claim{}, nil
	default:
		c.task, c.id, c.start, c.end, c.retryable, c.interrupted, c.host = r, id, start, 0, false, false, nil
		c.attempt = attempt{fn: r.run, hooks: r.settings.hooks, timeout: r.settings.Timeout, ctx: r.contextFor(turn)}
		n.running = append(n.running, c)
	}
	r.publish(now, events)
	return turn != nil
}

// contextFor makes the context of a turn's attempt.
func (r *ReschedulingRunnable) contextFor(turn *plan.Turn) *runContext {
	p := r.progress
	c := &runContext{
		task: r, zone: p.Zone, grid: (&plan.Step{State: &p.State, Trigger: r.trigger}).GridOf(turn),
		scheduled: turn.Scheduled, previous: turn.Previous, lateness: turn.Claim.Start.Sub(turn.Due),
		attempt: int32(turn.Attempt()), snoozes: turn.Snoozes, shard: int16(turn.Shard), shards: int16(turn.Shards),
		manual: turn.Origin == plan.FromRunNow, backfill: turn.Backfill,
	}
	if in := r.instance(); in != nil {
		c.parent = in.parentContext()
		return c
	}
	if p.labelled == nil {
		p.labelled = labelled(r.settings.parent, r.name)
	}
	c.parent = p.labelled
	return c
}

// run makes the attempt without the lock, and records it. The later parts are deferred, so
// that a runtime.Goexit in the task or a hook skips none of them.
func (c *claim) run(now *instant) {
	defer c.finish(now)
	n := c.task.runner
	n.unlocked(now, func() {
		defer func() {
			if c.err != nil {
				c.end, c.retryable = n.clock.read().steady, Record{Outcome: c.outcome, Err: c.err}.Retryable()
				c.report()
			}
		}()
		c.perform()
	})
}

// finish hands the attempt's result to the state machine. The lock is held.
func (c *claim) finish(now *instant) {
	r, n := c.task, c.task.runner
	if c.end == 0 {
		c.end = now.steady
	}
	_ = r.awaitStep(context.Background(), now)

	result := plan.Result{
		Duration: c.end.Sub(c.start), Lateness: c.ctx.lateness, Outcome: plan.Outcome(c.outcome), Err: c.err, Retryable: c.retryable,
	}
	if c.cancelled || c.interrupted {
		result.Stop = plan.StoppedByUser
	}
	if c.outcome == OutcomeSnoozed {
		result.Snooze, _ = Snoozed(c.err)
		result.Err = nil
	}
	if c.host != nil || n.checkpoints[r] != nil {
		c.closeHost(&result)
	}
	events := r.step(now, func(s *plan.Step) {
		result.Start = s.Turn(c.id).Claim.Start
		s.Finish(c.id, result)
	})
	if p := r.progress; len(p.Turns) == 0 {
		p.Turns, c.spareTurns = nil, p.Turns
	}
	n.running = without(n.running, c)
	r.publish(now, events)
}

// interrupt cancels the contexts of the task's attempts, and reports whether there are any.
func (r *ReschedulingRunnable) interrupt(cause error) bool {
	return r.runner.interrupt(func(other *ReschedulingRunnable) bool { return other == r }, cause)
}

// interrupt cancels the contexts of the chosen runnables' attempts, and reports whether there are any.
func (n *runner) interrupt(chosen func(*ReschedulingRunnable) bool, cause error) bool {
	var contexts []*runContext
	n.mu.Lock()
	for _, c := range n.running {
		if chosen(c.task) {
			c.interrupted = true
			contexts = append(contexts, c.ctx)
		}
	}
	n.mu.Unlock()
	for _, ctx := range contexts {
		ctx.interrupt(cause)
	}
	return len(contexts) > 0
}
