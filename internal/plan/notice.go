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
	Serial
	Scheduled, Previous Time
	// At is when the occurrence ended.
	At       Time
	Backfill bool
	// Failure says why it did not succeed.
	Failure string
}

func (s *Step) send(t *Turn, failure error) {
	b, lane := s.batch(), laneOf(t.Backfill)
	n := Notice{Serial: b.Open[lane], Scheduled: t.Scheduled, Previous: Previous(s.GridOf(t), t.Scheduled, t.Previous), At: s.Now, Backfill: t.Backfill}
	if t.Origin != FromNotice || n.Source == 0 {
		n.Serial = s.issue(lane)
	}
	if failure != nil {
		n.Failure = fmt.Sprintf("%.200v", failure)
	}
	b.Outbox, b.ErrandsAt = append(b.Outbox, n), 0
	if len(b.Outbox) > maxNotices {
		s.fail(fmt.Errorf("%d of its occurrences have yet to reach a follower, so that for %s is given up", maxNotices, s.format(b.Outbox[0].Scheduled)))
		b.Outbox = b.Outbox[1:]
	}
}

// Outbox gives the notices to deliver.
func (s *State) Outbox() []Notice {
	if b := s.Batch(); b != nil {
		return slices.Clone(b.Outbox)
	}
	return nil
}

// Delivered notes that every follower has received these notices, which began the outbox.
func (s *State) Delivered(notices []Notice) {
	if b := s.Batch(); b != nil && len(notices) > 0 {
		last := slices.IndexFunc(b.Outbox, func(n Notice) bool { return n.Serial == notices[len(notices)-1].Serial })
		b.Outbox, b.ErrandsAt = slices.Delete(b.Outbox, 0, last+1), 0
	}
}

// Receive takes in those of the notices that are new, and the zone of the task that sent them.
// It needs no trigger and no rules.
func (s *Step) Receive(notices []Notice, zone *time.Location) {
	s.Zone = zone
	for _, n := range notices {
		s.receive(n)
	}
	s.dropOverflow()
}

func (s *Step) receive(n Notice) {
	b := s.batch()
	if b.has(n) {
		return
	}
	if n.Serial != (Serial{}) {
		b.hear(n.Serial)
	}
	if n.Source == 0 {
		n.Number = 0
	}
	if !n.Backfill {
		b.Latest = n.Scheduled
	}
	b.Inbox[laneOf(n.Backfill)].add(n)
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

// nextLane gives the lane whose first notice is next, or nil if all must wait.
// Those of the live schedule are run in order, and those of a backfill in the time left over.
func (s *State) nextLane() *Lane {
	b := s.Batch()
	if b == nil || s.Paused() {
		return nil
	}
	live := b.Inbox[liveLane].Count > 0
	lane := &b.Inbox[laneOf(!live)]
	if len(lane.Head) == 0 || slices.ContainsFunc(s.Turns, func(t Turn) bool { return t.Origin == FromNotice && (!live || !t.Backfill) }) {
		return nil
	}
	return lane
}

// noticeDue gives the time of the notice that is next, or zero.
func (s *State) noticeDue() Time {
	if lane := s.nextLane(); lane != nil {
		return lane.Head[0].At
	}
	return 0
}

// openNotice makes a turn of the first notice that calls for a run, and drops those before it.
func (s *Step) openNotice() {
	for due := s.noticeDue(); due != 0 && due <= s.Now; due = s.noticeDue() {
		n := s.nextLane().take()
		s.batch().Open[laneOf(n.Backfill)] = n.Serial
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
