package plan

import (
	"fmt"
	"slices"

	"github.com/springtime/springtime/trigger"
)

// This file has the rules for a follower whose first task changes. It hears one task at a time, and goes on
// hearing the old one until the scheduler moves it. The move takes over what is under way along the old chain.

// A Move is a change of the task that a follower hears. Since is zero unless one is waiting to be made.
type Move struct {
	// To is empty if it is to have times of its own.
	To    string
	Since Time
}

// A Link is what a move needs to know of another task.
type Link struct {
	// Name is the one that it has now, which may not be the one by which it was asked for.
	Name string
	// State has none of its notices in pages. It is empty if there is no such task.
	State *State
	// Tells names the tasks to which it delivers.
	Tells []string
}

// Links has a follower's old and new first tasks and all before them, by the names by which they are followed.
// Notices flow down a chain, so each must be read after the one before it, or a notice could slip between the two.
type Links map[string]Link

// Follow notes the task that is to be followed from now on, which is none if first is empty.
func (s *Step) Follow(first string) {
	if first == "" && s.Batch() == nil {
		return
	}
	switch b := s.batch(); {
	case b.First == "" || b.First == first:
		b.First, b.Move = first, Move{}
	case b.Move.Since == 0 || b.Move.To != first:
		b.Move, b.ErrandsAt = Move{To: first, Since: s.Now}, 0
	}
}

// FirstOf gives the task that such a schedule follows, or nothing.
func FirstOf(kind trigger.Kind, expression string) string {
	if kind != trigger.KindAfterTask {
		return ""
	}
	return expression
}

// First gives the task whose notices this one takes in, or nothing.
func (s *State) First() string {
	if b := s.Batch(); b != nil {
		return b.First
	}
	return ""
}

// Moving reports that a move is waiting to be made.
func (s *State) Moving() bool { return s.Batch() != nil && s.Batch().Move.Since != 0 }

// A fork is a follower's two chains. Each is listed upwards, and ends before the first task that both have.
type fork struct {
	old, next []Link
	// shared is that task. Its State is nil if there is none.
	shared Link
}

func (links Links) fork(self string, b *Batch) fork {
	f := fork{old: links.upFrom(b.First, self), next: links.upFrom(b.Move.To, self)}
	for i, link := range f.old {
		if j := slices.IndexFunc(f.next, link.is); j >= 0 {
			return fork{f.old[:i], f.next[:j], link}
		}
	}
	return f
}

// upFrom stops at a cycle, which two tasks that change places can make for a moment.
func (links Links) upFrom(name, self string) (chain []Link) {
	for name != "" {
		link := links[name]
		if link.Name == self || slices.ContainsFunc(chain, link.is) {
			break
		}
		chain, name = append(chain, link), link.State.First()
	}
	return chain
}

func (l Link) is(other Link) bool { return l.Name == other.Name }

// MayMove reports that each task along the new chain tells the next, so that no later occurrence can be missed.
func (s *State) MayMove(self string, links Links) bool {
	follower := self
	for _, link := range links.upFrom(s.Batch().Move.To, self) {
		if !slices.Contains(link.Tells, follower) || link.State.Moving() {
			return false
		}
		follower = link.Name
	}
	return true
}

// MakeMove has the follower hear its new first task. Of the occurrences that are under way along the old chain,
// it takes in those that the new one will not bring. It runs them if it has moved up its chain, since its new
// first task has then ended them. Otherwise neither chain can tell, and they are dropped.
func (s *Step) MakeMove(self string, links Links) {
	b := s.batch()
	f := links.fork(self, b)
	movedUp := f.shared.State != nil && len(f.next) == 0
	comes := f.brings()
	take := func(notices []Notice, stand bool, from string) {
		for _, n := range notices {
			// Times that are later than the change are the new schedule's to give.
			if comes(n) || f.shared.State == nil && n.Scheduled > b.Move.Since {
				continue
			}
			if !stand && n.Failure == "" {
				n.Failure = fmt.Sprintf("%q had not ended it when the chain changed", from)
			}
			s.receive(n)
		}
	}
	for i, link := range f.old {
		take(link.State.Outbox(), movedUp || i == 0, b.First)
		take(link.State.unended(s.Now), movedUp, b.First)
	}
	if f.shared.State != nil {
		take(f.shared.State.Outbox(), movedUp || len(f.old) == 0, b.First)
	}
	if len(f.next) > 0 { // It may have offered these before the follower would hear it.
		for _, n := range f.next[0].State.Outbox() {
			s.receive(n)
		}
	}
	b.First, b.Move, b.ErrandsAt = b.Move.To, Move{}, 0
	s.dropOverflow()
}

// brings gives a test for the notices that have yet to come down the new chain.
func (f fork) brings() func(Notice) bool {
	if f.shared.State == nil || len(f.next) == 0 {
		return func(Notice) bool { return false }
	}
	onNext, onShared := underWayOn(f.next...), underWayOn(f.shared)
	has := func(l Link, n Notice) bool { return l.State.Batch() != nil && l.State.Batch().has(n) }
	return func(n Notice) bool {
		leftShared := has(f.shared, n) && !onShared[n.Serial]
		return n.Source != 0 && (onNext[n.Serial] || !leftShared && !has(f.next[len(f.next)-1], n))
	}
}

func underWayOn(links ...Link) map[Serial]bool {
	serials := map[Serial]bool{}
	for _, link := range links {
		for _, n := range append(link.State.Outbox(), link.State.unended(Never)...) {
			serials[n.Serial] = true
		}
	}
	return serials
}

// unended gives the notices that the task has received and not passed on, in the order of each lane. None is
// dated later than now.
func (s *State) unended(now Time) (notices []Notice) {
	b := s.Batch()
	if b == nil {
		return nil
	}
	open := slices.Clone(s.Turns)
	if split := s.split(); split != nil {
		open = append(open, split.Whole)
	}
	for _, t := range open {
		if t.Origin == FromNotice && t.Shards == 0 {
			notices = append(notices, Notice{Serial: b.Open[laneOf(t.Backfill)], Scheduled: t.Scheduled, Previous: t.Previous, At: min(t.Due, now), Backfill: t.Backfill})
		}
	}
	for i := range b.Inbox {
		for lane := b.Inbox[i].clone(); len(lane.Head) > 0; {
			notices = append(notices, lane.take())
		}
	}
	return notices
}
