package plan

import (
	"slices"
	"time"
)

// A Batch is what a task has if it runs in shards, has or is a follower, or was backfilled.
type Batch struct {
	// Split is the turn that is being run in shards. No other turn begins until it is over.
	Split Split
	// Backfill is the latest, which may be over.
	Backfill Backfill

	// First is the task whose notices it takes in, if any.
	First string
	Move  Move
	// Outbox has the notices that this task's followers may not have yet, and Inbox those that
	// this task has received and not yet acted on. Both are oldest first.
	Outbox []Notice
	Inbox  [2]Lane
	// Issued has the latest serial that the task gave in each lane, and Open that of the latest notice that it took from each.
	Issued, Open [2]Serial
	// Heard has the latest serial received from each source, and Latest is the last live occurrence among them.
	Heard  []Serial
	Latest Time
	// ErrandsAt puts off errands that have been tried.
	ErrandsAt Time
}

// Batch gives the task's batch, or nil.
func (s *State) Batch() *Batch {
	if s.Notes == nil {
		return nil
	}
	return s.Notes.Batch
}

// batch gives the batch to write in, and makes it if need be.
func (s *State) batch() *Batch {
	if n := s.Note(); n.Batch == nil {
		n.Batch = &Batch{}
	}
	return s.Notes.Batch
}

func (b *Batch) clone() *Batch {
	if b == nil {
		return nil
	}
	c := *b
	c.Outbox, c.Heard, c.Backfill.Left = slices.Clone(b.Outbox), slices.Clone(b.Heard), slices.Clone(b.Backfill.Left)
	c.Inbox = [2]Lane{b.Inbox[liveLane].clone(), b.Inbox[backfillLane].clone()}
	c.Split.Retrying = slices.Clone(b.Split.Retrying)
	return &c
}

// busy reports that more may come of the batch.
func (b *Batch) busy() bool {
	return b != nil && (b.First != "" || b.Split.Count > 0 || len(b.Outbox)+b.waiting()+len(b.Backfill.Left) > 0)
}

// dueWithBatch adds the batch's work to due, the time of the other work that is first in line.
func (s *State) dueWithBatch(due Time) Time {
	if split := s.split(); split != nil {
		_, due = s.firstShard(split)
		return due
	}
	_, backfill := s.firstBackfill()
	return Earliest(due, Earliest(s.noticeDue(), backfill))
}

// concluded passes on how a turn ended, whether it was run whole or in shards.
func (s *Step) concluded(t *Turn, failure error) {
	if t.Origin == FromBackfill {
		s.backfilled(t.Scheduled, failure == nil)
	}
	if failure == nil && t.belated() {
		s.makeUpFor(t.Scheduled)
	}
	// The followers have heard already that an occurrence which is retried had failed.
	if len(s.Rules.Followers) > 0 && t.Origin.occurrence() && (failure == nil || t.Origin != FromRetry) {
		s.send(t, failure)
	}
}

// ShardProgress converts to its namesake in package scheduling.
type ShardProgress struct {
	Scheduled                time.Time
	Total, Succeeded, Failed int
}

// BackfillProgress converts to its namesake in package scheduling.
type BackfillProgress struct {
	First, Last         time.Time
	Total, Done, Failed int
	Active, Cancelled   bool
}

// ShardProgress tells of the turn that is being run in shards.
func (s *State) ShardProgress() ShardProgress {
	split := s.split()
	if split == nil {
		return ShardProgress{}
	}
	return ShardProgress{
		Scheduled: split.Whole.Scheduled.In(s.Zone), Total: int(split.Count),
		Succeeded: int(split.Begun-split.Failed) - s.openShards(split), Failed: int(split.Failed),
	}
}

// BackfillProgress tells of the latest backfill.
func (s *State) BackfillProgress() BackfillProgress {
	b := s.Batch()
	if b == nil {
		return BackfillProgress{}
	}
	f := &b.Backfill
	return BackfillProgress{
		First: f.First.In(s.Zone), Last: f.Last.In(s.Zone), Total: f.Total, Done: f.Done, Failed: f.Failed,
		Active: s.backfilling(), Cancelled: f.Cancelled,
	}
}
