package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/trigger"
)

// A Notice tells a follower how an occurrence of the task before it ended.
//
// It is put in the outbox by the step that ends the occurrence, and stays there until every
// follower has it. A scheduler may deliver it any number of times, so it needs no transaction
// across two tasks.
type Notice struct {
	Number              int64
	Scheduled, Previous Time
	// At is when the occurrence ended.
	At       Time
	Backfill bool
	// Failure says why it did not succeed.
	Failure string
}

func (s *Step) send(t *Turn, failure error) {
	b := s.batch()
	// Numbers are times, so that they go on rising even after a state has been lost.
	b.Sent = max(b.Sent+1, s.Now.UnixNano()/1000)
	n := Notice{Number: b.Sent, Scheduled: t.Scheduled, Previous: Previous(s.GridOf(t), t.Scheduled, t.Previous), At: s.Now, Backfill: t.Backfill}
	if failure != nil {
		n.Failure = fmt.Sprintf("%.200v", failure)
	}
	b.Outbox = append(b.Outbox, n)
}

// Outbox gives the notices to deliver.
func (s *State) Outbox() []Notice {
	if b := s.Batch(); b != nil {
		return slices.Clone(b.Outbox)
	}
	return nil
}

// Delivered notes that every follower has received these notices.
func (s *State) Delivered(notices []Notice) {
	if b := s.Batch(); b != nil && len(notices) > 0 {
		last := notices[len(notices)-1].Number
		b.Outbox = slices.DeleteFunc(b.Outbox, func(n Notice) bool { return n.Number <= last })
	}
}

// Receive takes in those of the notices that are new, and the zone of the task that sent them.
// It needs no trigger and no rules.
func (s *Step) Receive(notices []Notice, zone *time.Location) {
	b := s.batch()
	s.Zone = zone
	for _, n := range notices {
		// While a deploy changes a chain, an occurrence may come along the old one and the new.
		if n.Number <= b.Received || !n.Backfill && slices.Contains(b.Followed[:], n.Scheduled) {
			continue
		}
		b.Received = n.Number
		b.addNotice(n)
		if !n.Backfill && n.Failure == "" {
			b.Followed = [...]Time{b.Followed[1], b.Followed[2], b.Followed[3], n.Scheduled}
		}
	}
	for range b.notices() - maxInbox {
		s.drop(one(b.takeNotice(0).Scheduled), DropMisfire)
	}
}

// CheckOverride refuses a Reschedule into or out of a chain, which the other task would not know of.
func CheckOverride(declared, override trigger.Trigger) error {
	if d := trigger.Describe(declared); d.Kind == trigger.KindAfterTask {
		return fmt.Errorf("it follows %q, and has no schedule of its own to change; reschedule that task, or pause this one", d.Expression)
	}
	if d := trigger.Describe(override); d.Kind == trigger.KindAfterTask {
		return fmt.Errorf("it cannot be rescheduled to follow %q; declare that with the key after", d.Expression)
	}
	return nil
}

// noteFollowing notes whether the schedule that comes into force is to follow another task.
func (s *Step) noteFollowing(d *trigger.Description) {
	if follows := d.Kind == trigger.KindAfterTask; follows || s.Batch() != nil {
		s.batch().Follows = follows
	}
}

// firstNotice gives the place in the inbox of the notice that is next, or -1 if all must wait.
// Those of the live schedule are run in order, and those of a backfill in the time left over.
func (s *State) firstNotice() int {
	b := s.Batch()
	if b == nil || len(b.Inbox) == 0 || s.Paused() {
		return -1
	}
	live := slices.IndexFunc(b.Inbox, func(n NoticeRun) bool { return !n.Backfill })
	if slices.ContainsFunc(s.Turns, func(t Turn) bool { return t.Origin == FromNotice && (live < 0 || !t.Backfill) }) {
		return -1
	}
	return max(live, 0)
}

// noticeDue gives the time of the notice that is next, or zero.
func (s *State) noticeDue() Time {
	if i := s.firstNotice(); i >= 0 {
		return s.Batch().Inbox[i].At
	}
	return 0
}

// openNotice makes a turn of the first notice that calls for a run, and drops those before it.
func (s *Step) openNotice() {
	for due := s.noticeDue(); due != 0 && due <= s.Now; due = s.noticeDue() {
		n := s.batch().takeNotice(s.firstNotice())
		t := Turn{Scheduled: n.Scheduled, Due: n.At, Previous: n.Previous, Origin: FromNotice, Backfill: n.Backfill}
		if n.Backfill {
			t.Nonce = s.backfillNonce(n.At)
		}
		switch limit := s.Rules.MaxLateness; {
		case n.Failure != "":
			s.dropTurn(&t, DropFirstFailed, fmt.Errorf("the task that it follows failed: %s", n.Failure))
		case limit > 0 && !n.Backfill && s.Now.Sub(n.At) > limit:
			s.dropTurn(&t, DropLate, nil)
		default:
			s.Turns = append(s.Turns, t)
			if !n.Backfill {
				s.Last.Scheduled = max(s.Last.Scheduled, n.Scheduled) // It may be of a Retry.
			}
		}
	}
}

// dropTurn reports a follower's occurrence that will not run, also to its own followers.
func (s *Step) dropTurn(t *Turn, reason Reason, err error) {
	s.record(Record{
		Scheduled: t.Scheduled, Start: s.Now, Lateness: s.Now.Sub(t.Due), Backfill: t.Backfill, Outcome: Dropped, Reason: reason, Count: 1, Err: err,
	}, t.Origin)
	s.Events = append(s.Events, Event{Kind: EventDropped, Scheduled: t.Scheduled, Reason: reason, Count: 1, Err: err})
	s.concluded(t, fmt.Errorf("it was dropped (%s)", reason))
}
