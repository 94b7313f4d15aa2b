package plan

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"
	"time"
)

const (
	// mostWaitingShards is how many shards wait for a retry as turns of their own. Further ones
	// wait in groups, so that the cost of a step does not grow with the number that have failed.
	mostWaitingShards = 32
	// groupsPerBackoff sets how far a group's retry is put off: by an eighth of its backoff at most.
	groupsPerBackoff = 8
)

// A RetryGroup is shards that have failed and snoozed equally often, and wait for the same time.
type RetryGroup struct {
	Due                     Time
	Retries, EarlierCutOffs int32
	Snoozes                 int32
	Snoozed                 bool
	// Shards has a bit set for each of the Count shards. It is replaced, and never changed.
	Shards *big.Int
	Count  int32
}

// groupShard moves a shard that is to wait that long into a group, if many are waiting already.
func (s *Step) groupShard(t *Turn, wait time.Duration) {
	split := s.split()
	if t.Shards == 0 || split == nil || len(s.Turns)-s.Active() <= mostWaitingShards {
		return
	}
	step := max(Time(wait/groupsPerBackoff), 1)
	if t.Snoozed { // Each shard may choose another wait, and they must still meet.
		step = 1 << (bits.Len64(uint64(step)) - 1)
	}
	split.Retrying = append(split.Retrying, RetryGroup{
		Due: (t.Due + step - 1) / step * step, Retries: t.Retries, EarlierCutOffs: t.EarlierCutOffs, Snoozes: t.Snoozes, Snoozed: t.Snoozed,
		Shards: new(big.Int).SetBit(new(big.Int), int(t.Shard), 1), Count: 1,
	})
	s.remove(t)
	split.mergeGroups(s.Now)
}

// mergeGroups joins the groups that differ only in how long they have been due, and sorts them by time.
func (split *Split) mergeGroups(now Time) {
	slices.SortStableFunc(split.Retrying, func(a, b RetryGroup) int { return cmp.Compare(a.Due, b.Due) })
	merged := split.Retrying[:0]
	for _, g := range split.Retrying {
		i := slices.IndexFunc(merged, func(m RetryGroup) bool {
			return m.Retries == g.Retries && m.EarlierCutOffs == g.EarlierCutOffs && m.Snoozes == g.Snoozes && m.Snoozed == g.Snoozed &&
				max(m.Due, now) == max(g.Due, now)
		})
		if i < 0 {
			merged = append(merged, g)
			continue
		}
		merged[i].Shards = new(big.Int).Or(merged[i].Shards, g.Shards)
		merged[i].Count += g.Count
	}
	split.Retrying = merged
}

// ungroupShard makes a turn of the lowest shard in the earliest group.
func (s *State) ungroupShard(split *Split) *Turn {
	g := &split.Retrying[0]
	shard := int(g.Shards.TrailingZeroBits())
	t := s.addShard(split, int32(shard))
	t.Due, t.Retries, t.EarlierCutOffs, t.CutOffs, t.Handovers = g.Due, g.Retries, g.EarlierCutOffs, 0, 0
	t.Snoozes, t.Snoozed, t.Saved = g.Snoozes, g.Snoozed, split.Whole.Saved
	g.Shards = new(big.Int).SetBit(g.Shards, shard, 0)
	g.Count--
	if g.Count == 0 {
		split.Retrying = split.Retrying[1:]
	}
	return t
}

// grouped counts the shards that wait in groups and are due by then.
func (split *Split) grouped(by Time) (n int32) {
	for _, g := range split.Retrying {
		if g.Due <= by {
			n += g.Count
		}
	}
	return n
}

// groupDue gives the time of the earliest group, or zero.
func (s *State) groupDue() Time {
	if split := s.split(); split != nil && len(split.Retrying) > 0 {
		return split.Retrying[0].Due
	}
	return 0
}

// abandonGroups counts the shards that wait in groups as failed.
func (split *Split) abandonGroups() {
	for _, g := range split.Retrying {
		split.fail(g.Shards)
	}
	split.Retrying = nil
}
