package plan

import (
	"slices"
	"time"
)

const (
	// maxInbox bounds the occurrences that wait for a follower which is paused or stuck.
	maxInbox = 10_000
	// mostSingleNotices is how many notices wait one by one. Further ones join a run where they
	// can, so that the cost of a step does not grow with the number that wait.
	mostSingleNotices = 32
)

// A NoticeRun is a notice, and More that follow it at even steps and ended in the same way.
type NoticeRun struct {
	Notice
	More  int
	Every time.Duration
	// LastAt is when the last ended. Those between are taken to have ended at even steps.
	LastAt Time
}

func (b *Batch) addNotice(n Notice) {
	if len(b.Inbox) >= mostSingleNotices {
		// Those of a backfill and of the live schedule are two sequences, which may be interleaved.
		for i := len(b.Inbox) - 1; i >= 0; i-- {
			if run := &b.Inbox[i]; run.Backfill == n.Backfill {
				if run.extend(n) {
					return
				}
				break
			}
		}
	}
	b.Inbox = append(b.Inbox, NoticeRun{Notice: n})
}

// extend adds the notice to the run if it is the next in it.
func (r *NoticeRun) extend(n Notice) bool {
	last := r.Scheduled.Add(time.Duration(r.More) * r.Every)
	step := n.Scheduled.Sub(last)
	if n.Previous != last || n.Failure != r.Failure || r.More > 0 && step != r.Every {
		return false
	}
	r.More, r.Every, r.LastAt = r.More+1, step, n.At
	return true
}

// takeNotice removes the first notice of the run at that place in the inbox.
func (b *Batch) takeNotice(i int) Notice {
	run := &b.Inbox[i]
	n := run.Notice
	if run.More == 0 {
		b.Inbox = slices.Delete(b.Inbox, i, i+1)
		return n
	}
	run.Previous, run.Scheduled = n.Scheduled, n.Scheduled.Add(run.Every)
	run.At = n.At.Add(run.LastAt.Sub(n.At) / time.Duration(run.More))
	run.More--
	return n
}

// notices counts those in the inbox.
func (b *Batch) notices() (n int) {
	for i := range b.Inbox {
		n += 1 + b.Inbox[i].More
	}
	return n
}

// firstNoticeAfter gives the time of the first live occurrence in the inbox that is later than t, or zero.
func (b *Batch) firstNoticeAfter(t Time) Time {
	for i := range b.Inbox {
		switch run := &b.Inbox[i]; {
		case run.Backfill:
		case run.Scheduled > t:
			return run.Scheduled
		case run.Scheduled.Add(time.Duration(run.More)*run.Every) > t:
			return gridPointBy(run.Scheduled, t, run.Every).Add(run.Every)
		}
	}
	return 0
}
