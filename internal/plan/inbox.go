package plan

import (
	"slices"
	"time"
)

const (
	// maxNotices bounds those that wait for a follower which is paused, stuck or out of reach.
	maxNotices = 10_000
	// mostSingleNotices is how many notices wait one by one. Further ones join a run where they can.
	mostSingleNotices = 32
)

// A Lane is a queue of notices. An inbox has one for the live schedule, and one for backfills.
//
// Its order is Head, Pages, Tail. A scheduler that writes the whole state at each step keeps the middle
// elsewhere, so that the cost of a step does not grow with the number that wait. Tail is empty without pages.
type Lane struct {
	Head  []NoticeRun
	Pages Pages
	Tail  []NoticeRun
	// Count is the number of notices in all three.
	Count int
}

// These index whatever there is one of for each lane.
const liveLane, backfillLane = 0, 1

func laneOf(backfill bool) int {
	if backfill {
		return backfillLane
	}
	return liveLane
}

// A NoticeRun is a notice, and More that follow it at even steps and ended in the same way.
type NoticeRun struct {
	Notice
	More  int
	Every time.Duration
	// LastAt is when the last ended. Those between are taken to have ended at even steps.
	LastAt Time
}

func (l *Lane) clone() Lane {
	return Lane{Head: slices.Clone(l.Head), Pages: l.Pages, Tail: slices.Clone(l.Tail), Count: l.Count}
}

func (l *Lane) add(n Notice) {
	runs := &l.Head
	if l.Pages.Count > 0 {
		runs = &l.Tail
	}
	l.Count++
	if l.Count <= mostSingleNotices || len(*runs) == 0 || !(*runs)[len(*runs)-1].extend(n) {
		*runs = append(*runs, NoticeRun{Notice: n})
	}
}

// extend adds the notice to the run if it is the next in it.
func (r *NoticeRun) extend(n Notice) bool {
	last := r.Scheduled.Add(time.Duration(r.More) * r.Every)
	step := n.Scheduled.Sub(last)
	if n.Serial != r.plus(r.More+1) || n.Previous != last || n.Failure != r.Failure || r.More > 0 && step != r.Every {
		return false
	}
	r.More, r.Every, r.LastAt = r.More+1, step, n.At
	return true
}

// take removes the first notice. The head is not empty.
func (l *Lane) take() Notice {
	run := &l.Head[0]
	n := run.Notice
	l.Count--
	if run.More == 0 {
		l.Head = l.Head[1:]
		return n
	}
	run.Serial, run.Previous, run.Scheduled = n.plus(1), n.Scheduled, n.Scheduled.Add(run.Every)
	run.At = n.At.Add(run.LastAt.Sub(n.At) / time.Duration(run.More))
	run.More--
	return n
}

// rewind makes the notices due that a clock which was ahead has dated.
func (l *Lane) rewind(now Time) {
	for _, runs := range [...][]NoticeRun{l.Head, l.Tail} {
		for i := range runs {
			runs[i].At, runs[i].LastAt = min(runs[i].At, now), min(runs[i].LastAt, now)
		}
	}
}

// waiting counts the notices in the inbox.
func (b *Batch) waiting() int { return b.Inbox[liveLane].Count + b.Inbox[backfillLane].Count }

// dropOverflow drops the oldest notices beyond the limit. Any that are in a page go once that has been read.
func (s *Step) dropOverflow() {
	b := s.batch()
	for b.waiting() > maxNotices {
		oldest, other := &b.Inbox[liveLane], &b.Inbox[backfillLane]
		if len(oldest.Head) == 0 || len(other.Head) > 0 && other.Head[0].At < oldest.Head[0].At {
			oldest = other
		}
		if len(oldest.Head) == 0 {
			return
		}
		s.drop(one(oldest.take().Scheduled), DropMisfire)
	}
}

// firstNoticeAfter gives the time of the first live occurrence in the inbox that is later than t, or zero.
// For one that is in a page, it gives the earliest that it can be.
func (b *Batch) firstNoticeAfter(t Time) Time {
	live := &b.Inbox[liveLane]
	for i := range live.Head {
		switch run := &live.Head[i]; {
		case run.Scheduled > t:
			return run.Scheduled
		case run.Scheduled.Add(time.Duration(run.More)*run.Every) > t:
			return gridPointBy(run.Scheduled, t, run.Every).Add(run.Every)
		}
	}
	if live.Pages.Count > 0 && b.Latest > t {
		return max(t+1, live.Pages.Since)
	}
	return 0
}
