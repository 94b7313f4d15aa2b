package plan

import (
	"fmt"
	"math/big"
	"math/bits"
	"slices"
)

// A Split is a turn that is run in shards. Each shard becomes a turn of its own when it is
// first claimed, so that the state grows with the shards in flight and not with their number.
type Split struct {
	Whole Turn
	// Count is the number of shards, and zero if no turn is split. Begun have had a turn, and
	// Failed of those did not succeed.
	Count, Begun, Failed int32
	// FailedShards has a bit for each of those, or is nil. It is replaced, and never changed.
	FailedShards *big.Int
	// At is when the first was claimed.
	At Time
	// Retrying has the shards that wait for a retry and have no turn, earliest first.
	Retrying []RetryGroup
}

// split gives the turn that is being run in shards, or nil.
func (s *State) split() *Split {
	if b := s.Batch(); b != nil && b.Split.Count > 0 {
		return &b.Split
	}
	return nil
}

// divide splits a turn, and gives its first shard.
func (s *Step) divide(whole *Turn) *Turn {
	split := &s.batch().Split
	*split = Split{Whole: *whole, Count: int32(s.Rules.Shards), At: s.Now}
	s.remove(whole)
	f := s.failedShardsOf(&split.Whole)
	if f == nil {
		return s.beginShard(split)
	}
	// The work was divided by the count of that time, whatever it is now.
	split.Count, split.Begun = f.Shards, f.Shards
	split.Retrying = []RetryGroup{{Due: s.Now, Shards: f.FailedShards, Count: countShards(f.FailedShards)}}
	return s.ungroupShard(split)
}

// shardsFrom gives the set of the shards from first up to but not including end.
func shardsFrom(first, end int32) *big.Int {
	set := new(big.Int).SetBit(new(big.Int), int(end), 1)
	return set.Sub(set, new(big.Int).SetBit(new(big.Int), int(first), 1))
}

func countShards(set *big.Int) (n int32) {
	if set == nil {
		return 0
	}
	for _, word := range set.Bits() {
		n += int32(bits.OnesCount(uint(word)))
	}
	return n
}

// fail counts a set of shards as over without a success.
func (split *Split) fail(set *big.Int) {
	split.Failed += countShards(set)
	if split.FailedShards != nil {
		set = new(big.Int).Or(set, split.FailedShards)
	}
	split.FailedShards = set
}

// beginShard counts on from any attempts that the turn had whole, before a deploy gave it shards.
func (s *State) beginShard(split *Split) *Turn {
	split.Begun++
	return s.addShard(split, split.Begun-1)
}

func (s *State) addShard(split *Split, shard int32) *Turn {
	w := &split.Whole
	s.Turns = append(s.Turns, Turn{
		Scheduled: w.Scheduled, Due: w.Due, Previous: w.Previous, Origin: w.Origin, Backfill: w.Backfill, NoRetry: w.NoRetry,
		Nonce: w.Nonce, Snoozes: w.Snoozes,
		Shard: shard, Shards: split.Count, Retries: w.Retries, EarlierCutOffs: w.EarlierCutOffs, CutOffs: w.CutOffs, Handovers: w.Handovers,
	})
	return &s.Turns[len(s.Turns)-1]
}

// firstShard gives the shard that is next in line, and its time. The turn is nil for one that
// has not begun, or waits in a group.
func (s *State) firstShard(split *Split) (turn *Turn, due Time) {
	if s.held(&split.Whole) {
		return nil, 0
	}
	turn, due = s.firstWaiting(func(t *Turn) bool { return t.Shards > 0 })
	if grouped := s.groupDue(); grouped != 0 && (turn == nil || grouped < due) {
		turn, due = nil, grouped
	}
	if split.Begun < split.Count && (due == 0 || due > split.Whole.Due) {
		return nil, split.Whole.Due
	}
	return turn, due
}

// pickShard gives the shard to claim, or nil.
func (s *Step) pickShard(split *Split) *Turn {
	switch turn, due := s.firstShard(split); {
	case due == 0 || due > s.Now:
		return nil
	case turn == nil && due == s.groupDue():
		return s.ungroupShard(split)
	case turn == nil:
		return s.beginShard(split)
	default:
		return turn
	}
}

// FreeShards counts the shards that could be claimed at that time.
func (s *State) FreeShards(now Time) (n int) {
	split := s.split()
	if split == nil {
		return 0
	}
	if _, due := s.firstShard(split); due == 0 || due > now {
		return 0
	}
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Shards > 0 && !t.Claimed() && t.Due <= now {
			n++
		}
	}
	return n + int(split.grouped(now)+split.Count-split.Begun)
}

// openShards counts the shards that have begun and are not over.
func (s *State) openShards(split *Split) int {
	n := int(split.grouped(Never))
	for i := range s.Turns {
		if s.Turns[i].Shards > 0 {
			n++
		}
	}
	return n
}

// shardClosed counts a shard that is over, and closes the whole turn after the last.
func (s *Step) shardClosed(shard int32, succeeded bool) {
	split := s.split()
	if split == nil { // the task was cancelled
		return
	}
	if !succeeded {
		split.fail(shardsFrom(shard, shard+1))
	}
	if split.Begun < split.Count || s.openShards(split) > 0 {
		return
	}
	over, failure := *split, error(nil)
	if split.Failed > 0 {
		failure = fmt.Errorf("%d of its %d shards did not succeed", split.Failed, split.Count)
	} else if !over.Whole.belated() {
		s.Totals.succeeded(over.Whole.Origin, over.Whole.Scheduled, s.Now)
	}
	*split = Split{}
	s.closed(&over.Whole, &over, failure)
}

// abandonShards gives up the shards that are not in flight, while at least one is.
func (s *Step) abandonShards(split *Split) {
	split.abandonGroups()
	waits := func(t Turn) bool { return t.Shards > 0 && !t.Claimed() }
	for _, t := range s.Turns {
		if waits(t) {
			split.fail(shardsFrom(t.Shard, t.Shard+1))
		}
	}
	s.Turns = slices.DeleteFunc(s.Turns, waits)
	if left := split.Count - split.Begun; left > 0 {
		split.fail(shardsFrom(split.Begun, split.Count))
		split.Begun = split.Count
		s.fail(fmt.Errorf("%d of the %d shards for %s were given up, since the run was interrupted", left, split.Count, s.format(split.Whole.Scheduled)))
	}
}
