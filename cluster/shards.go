package cluster

import (
	"time"
)

// spreadTime is how long each replica takes no more than its even part of an occurrence's shards. The
// first to come would otherwise take them all before the others had peeked.
const spreadTime = 2 * time.Second

// shardsToTake counts the free shards that this replica may claim, if it has run those.
func (e *edit) shardsToTake(run map[int32]bool) int {
	free := e.FreeShards(e.Now)
	if free == 0 {
		return 0
	}
	split, replicas := &e.Batch().Split, len(e.candidates(e.task.session.view(), true))
	if replicas < 2 || e.Now.Sub(split.At).Abs() >= spreadTime {
		return free
	}
	part := (int(split.Count)+replicas-1)/replicas - len(run)
	for i := range e.Turns {
		// A shard that has run stays in the row until its result is written.
		if t := &e.Turns[i]; t.Claim.Holder == e.task.s.replica && !run[t.Shard] {
			part--
		}
	}
	return max(min(free, part), 0)
}

// leavesShardsToOthers reports that the shards which are free are kept for other replicas.
func (e *edit) leavesShardsToOthers() bool {
	if e.FreeShards(e.Now) == 0 {
		return false
	}
	e.task.s.mu.Lock()
	defer e.task.s.mu.Unlock()
	return e.shardsToTake(e.task.shardsRunOf(e)) == 0
}

// shardsRunOf gives those of the edit's open occurrence. For a backfill only the shards in flight
// count, or each of its many occurrences would wait for the others to peek. The lock is held.
func (t *task) shardsRunOf(e *edit) map[int32]bool {
	b := e.Batch()
	if b == nil || b.Split.Whole.Backfill {
		return nil
	}
	if t.splitAt != b.Split.At {
		t.splitAt, t.shardsRun = b.Split.At, map[int32]bool{}
	}
	return t.shardsRun
}

// claimShards gives free workers the shards that the row was last seen to have free. A claim in the
// store would take one at a time, whereas these are written together.
func (n *entry) claimShards() {
	if n.id.Key != "" {
		return
	}
	t, s := n.task, n.task.s
	s.mu.Lock()
	defer s.mu.Unlock()
	for t.taking < t.freeShards && s.working+s.reserved < s.size && s.tasks[t.name] == t && !s.stopped {
		// Under a limit each run that gets a pass starts the next.
		if len(t.definition.Limits) > 0 && (t.taking > 0 || t.ticket.Refused()) {
			return
		}
		n.start(&run{claim: s.link.Random.Version()}, time.Now())
	}
}
