package cluster

import (
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/plan"
)

// spreadTime is how long each replica takes only its even part of an occurrence's shards. The
// first to come would otherwise take them all before the others had polled.
const spreadTime = 2 * time.Second

// freeShards counts the shards that this replica may claim at that time.
func (st *state) freeShards(m *members, now plan.Time) int {
	free := st.plan.FreeShards(now)
	if free == 0 {
		return 0
	}
	split, replicas := &st.plan.Batch().Split, 0
	for _, member := range st.variants[len(st.variants)-1].Members {
		if !m.left(member) {
			replicas++
		}
	}
	if replicas < 2 || now.Sub(split.At).Abs() >= spreadTime {
		return free
	}
	part := (int(split.Count) + replicas - 1) / replicas
	return max(min(free, part-st.taken[m.self]), 0)
}

// hasHadItsPart reports that the shards that are free are kept for other replicas.
func (e *edit) hasHadItsPart(m *members) bool {
	return e.FreeShards(e.Now) > 0 && e.freeShards(m, e.Now) == 0
}

func (e *edit) countShard(m *members, t *plan.Turn) {
	if t.Shards == 0 || t.Attempt() > 1 {
		return
	}
	if t.Shard == 0 || e.taken == nil {
		e.taken = map[int64]int{}
	}
	e.taken[m.self]++
}

// claimShards gives free workers the shards that the row was last seen to have free, without
// waiting for a poll. Their claims are written together.
func (t *task) claimShards() {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	for t.deciding < t.freeShards && s.working < s.size && s.tasks[t.name] == t && !s.stopped {
		go s.newClaim(t).run(false, func(bool) {})
	}
}

// watchForShards reads the row often for a while, and claims the shards that it finds. It follows
// a short shard of a backfill, whose next occurrence would else wait for this replica's next poll.
func (t *task) watchForShards() {
	s, pollEvery := t.s, t.s.client.timing.PollEvery()
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.watchUntil.IsZero() {
		go func() {
			for lease.Sleep(t.session.ctx, pollEvery/20, nil) && t.watchesForShards() {
				if s.refresh(t.session.ctx, []*task{t}) == nil {
					t.claimShards()
				}
			}
		}()
	}
	t.watchUntil = time.Now().Add(pollEvery + pollEvery/2)
}

func (t *task) watchesForShards() bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if time.Now().After(t.watchUntil) {
		t.watchUntil = time.Time{}
	}
	return !t.watchUntil.IsZero()
}
