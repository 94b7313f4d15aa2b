package simulate

import (
	"slices"
	"time"

	"github.com/springtime/springtime/test/simulate/check"
)

// This file has the workload in which releases move the last task of a chain.

// firstChain gives a task with fixed times, its follower, and the task "c", which moves.
func (w *world) firstChain() release {
	r := w.firstBatches()[:2]
	last := definition{name: "c", schedule: chainEnd(r, w.dice), policy: batchPolicy(w.dice)}
	last.policy.Shards = 0
	return append(r, last)
}

// chainEnd follows either task before it, or has times of its own that are none of theirs.
func chainEnd(r release, d dice) check.Schedule {
	own := r[0].schedule
	own.Offset = 2 * time.Second
	afterA, afterB := check.Schedule{Kind: check.Follower, After: "a"}, check.Schedule{Kind: check.Follower, After: "b"}
	return oneOf(d, afterA, afterA, afterB, afterB, own)
}

// changeLink leaves the last task's policy alone: with other shards, the same schedule would count as a new one.
func changeLink(w *world, d dice, task *definition) {
	if task.name != "c" {
		changeBatch(w, d, task)
	}
}

// changeChain often tries the release on one process first, so that both chains are declared for longer than a lease.
func changeChain(w *world, p *process, d dice) {
	r := slices.Clone(w.current())
	r[2].schedule = chainEnd(r, d)
	w.publish(r)
	if d.chance(50) && p.retire() {
		w.start(r)
		p.stop()
		w.wait(4 * lease)
	}
	w.roll(r, d)
}
