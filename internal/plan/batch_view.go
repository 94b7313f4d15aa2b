package plan

import (
	"math/big"
	"slices"
	"time"
)

// This file spells out, for someone who looks at one task, what its state keeps packed.

// keptSeries bounds what a backfill remembers of the occurrences that are over.
const keptSeries = 64

// A ShardState has the values of its namesake in package scheduling.
type ShardState string

// The states of a shard.
const (
	ShardWaiting   ShardState = "waiting"
	ShardRunning   ShardState = "running"
	ShardRetrying  ShardState = "retrying"
	ShardSucceeded ShardState = "succeeded"
	ShardFailed    ShardState = "failed"
)

// ShardStates tells of each shard of the turn that is split or, if none is, of the latest failure.
func (s *State) ShardStates() (scheduled Time, states []ShardState) {
	mark := func(shards *big.Int, state ShardState) {
		for i := range states {
			if shards != nil && shards.Bit(i) == 1 {
				states[i] = state
			}
		}
	}
	split := s.split()
	if split == nil {
		failures := s.Failures()
		if len(failures) == 0 || failures[len(failures)-1].FailedShards == nil {
			return 0, nil
		}
		latest := failures[len(failures)-1]
		states = slices.Repeat([]ShardState{ShardSucceeded}, int(latest.Shards))
		mark(latest.FailedShards, ShardFailed)
		return latest.Scheduled, states
	}

	states = slices.Repeat([]ShardState{ShardSucceeded}, int(split.Count))
	mark(shardsFrom(split.Begun, split.Count), ShardWaiting)
	mark(split.FailedShards, ShardFailed)
	for _, group := range split.Retrying {
		mark(group.Shards, ShardRetrying)
	}
	for _, t := range s.Turns {
		switch {
		case t.Shards != split.Count:
		case t.Claimed():
			states[t.Shard] = ShardRunning
		case t.Attempt() > 1:
			states[t.Shard] = ShardRetrying
		default:
			states[t.Shard] = ShardWaiting
		}
	}
	return split.Whole.Scheduled, states
}

// BackfillTimes lists the latest backfill's occurrences: those that are over, the one that is open, and those that have not begun.
func (s *State) BackfillTimes() (ran []time.Time, open time.Time, left []time.Time) {
	b := s.Batch()
	if b == nil {
		return nil, open, nil
	}
	if turn := s.openBackfill(); turn != nil {
		open = turn.Scheduled.In(s.Zone)
	}
	return timesOf(b.Backfill.Ran, s.Zone), open, timesOf(slices.Concat(b.Backfill.Left, b.Backfill.GivenUp), s.Zone)
}

func timesOf(all []Series, zone *time.Location) (times []time.Time) {
	for _, series := range all {
		for i := max(series.Count-MaxBackfill, 0); i < series.Count; i++ {
			times = append(times, series.First.Add(time.Duration(i)*series.Every).In(zone))
		}
	}
	return times
}

// withTime gives a copy of the latest of those series that ends with t.
func withTime(all []Series, t Time) []Series {
	all = slices.Clone(all[max(len(all)-keptSeries, 0):])
	if len(all) > 0 {
		last := &all[len(all)-1]
		if last.Count == 1 {
			last.Every = t.Sub(last.First)
		}
		if t == last.First.Add(time.Duration(last.Count)*last.Every) {
			last.Count++
			return all
		}
	}
	return append(all, Series{First: t, Count: 1})
}

// RunningSince gives when the oldest attempt in flight began, or zero.
func (s *State) RunningSince() (since Time) {
	for i := range s.Turns {
		since = Earliest(since, s.Turns[i].Claim.Start)
	}
	return since
}
