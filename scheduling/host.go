package scheduling

import (
	"maps"
	"slices"

	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/plan"
)

// This file is the runner's side of what a task calls while it runs. An attempt gets a host only when
// it asks for one, and a task has checkpoints only while an attempt may need them.

// checkpoints are those that a task's ended attempts have left.
type checkpoints = map[plan.Work]string

// host gives the attempt's. The lock is not held.
func (c *runContext) host() inside.Host {
	if c.task == nil {
		return c.parent.(*execution).host
	}
	live := c.materialise()
	if live.host.Load() == nil {
		live.host.CompareAndSwap(nil, c.task.hostFor(c))
	}
	return live.host.Load()
}

// hooks gives those of the attempt's task. The lock is not held.
func (c *runContext) hooks() *Hooks {
	if c.task == nil {
		return c.parent.(*execution).hooks
	}
	return c.task.defined().settings.hooks
}

// hostFor makes the host of one of the task's attempts, unless it has one. The lock is not held.
func (r *ReschedulingRunnable) hostFor(ctx *runContext) *inside.Memory {
	n := r.runner
	n.mu.Lock()
	defer n.mu.Unlock()
	i := slices.IndexFunc(n.running, func(c *claim) bool { return c.ctx == ctx })
	if i < 0 {
		ended := inside.NewMemory("", r.settings.ignoreTx)
		ended.End()
		return ended
	}
	return n.running[i].ensureHost()
}

// ensureHost is called with the lock, as are all that follow.
func (c *claim) ensureHost() *inside.Memory {
	if c.host == nil {
		c.host = inside.NewMemory(c.checkpoint(), c.task.settings.ignoreTx)
		if c.task.cancelled {
			c.host.Stop()
		}
	}
	return c.host
}

func (c *claim) checkpoint() string {
	if c.host != nil {
		return c.host.Saved()
	}
	turn := c.task.progress.Turn(c.id)
	if turn == nil {
		return ""
	}
	return c.task.runner.checkpoints[c.task][turn.Work()]
}

// reportSoFar gives nil if the attempt has nothing to tell.
func (c *claim) reportSoFar() *plan.Report {
	var report *plan.Report
	if c.host != nil {
		report = c.host.Report()
	}
	return inside.WithCheckpoint(report, c.checkpoint())
}

// closeHost adds to a result what the attempt has saved and told, and keeps its checkpoint for the next.
func (c *claim) closeHost(result *plan.Result) {
	r, n := c.task, c.task.runner
	if c.ensureHost().End() {
		result.Complete()
	}
	work, checkpoint := r.progress.Turn(c.id).Work(), c.checkpoint()
	if result.Outcome == plan.Succeeded {
		delete(n.checkpoints[r], work)
		return
	}
	result.Report = c.reportSoFar()
	if checkpoint != "" {
		if n.checkpoints[r] == nil {
			n.checkpoints[r] = checkpoints{}
		}
		n.checkpoints[r][work] = checkpoint
	}
}

// dropCheckpoints forgets those that no attempt can need. It waits for the last of an occurrence's
// shards, so that it does not look at them all after each.
func (r *ReschedulingRunnable) dropCheckpoints() {
	saved := r.runner.checkpoints[r]
	if saved == nil || r.progress.ShardProgress().Total > 0 {
		return
	}
	maps.DeleteFunc(saved, func(w plan.Work, _ string) bool { return !r.progress.Needs(w) })
	if len(saved) == 0 || r.over() {
		delete(r.runner.checkpoints, r)
	}
}

// moveCheckpoints follows a shift of the turns' times, which were those of before.
func (r *ReschedulingRunnable) moveCheckpoints(before []plan.Turn) {
	saved := r.runner.checkpoints[r]
	for i := range before {
		if checkpoint, found := saved[before[i].Work()]; found {
			delete(saved, before[i].Work())
			saved[r.progress.Turns[i].Work()] = checkpoint
		}
	}
}

// tellStopping follows the cancellation of a task that has attempts in flight.
func (r *ReschedulingRunnable) tellStopping() {
	for _, c := range r.runner.running {
		if c.task == r && c.host != nil {
			c.host.Stop()
		}
	}
}
