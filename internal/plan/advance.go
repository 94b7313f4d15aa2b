package plan

import (
	"cmp"

	"github.com/springtime/springtime/trigger"
)

// maxLateRounds bounds how many late occurrences of a custom trigger one step drops.
const maxLateRounds = 10_000

// Start finds a new task's first occurrence. It needs no Totals.
func (s *Step) Start() {
	d := trigger.Describe(s.Trigger)
	s.Follow(FirstOf(d.Kind, d.Expression))
	s.ask(s.Trigger, &d, Question{Now: s.Now})
}

// advance finds the occurrence after Last, now that nothing holds the schedule back.
func (s *Step) advance() {
	if !s.Changing() {
		s.follow(s.Trigger, Never)
	} else if c := s.Notes.Change; c.Old != nil {
		s.follow(c.Old, c.Until)
	}
	s.settle()
}

// settle does whatever was put off until the schedule was free to move, or until a
// replica that has the trigger came by.
func (s *Step) settle() {
	if s.Notes == nil && !s.asking() || s.blocked() {
		return
	}
	switch {
	case s.Changing():
		s.change()
	case s.asking() && s.Next.Due <= s.Now:
		s.follow(s.Trigger, Never)
	}
	if n := s.Notes; n != nil && n.Resumed != 0 && s.Trigger != nil {
		if !s.Changing() && s.dueButForCrashes() < n.Resumed {
			s.dropPaused(s.Trigger, n.Resumed)
		}
		n.Resumed = 0
		if !n.Paused {
			n.PausedAt = 0
		}
	}
}

// follow asks t for the occurrence after Last, and reports those up to until that it
// passes over.
func (s *Step) follow(t trigger.Trigger, until Time) {
	if t == nil {
		s.Next = Pending{Due: s.Now}
		return
	}
	d := trigger.Describe(t)
	s.forgetFuture(&d)
	from := s.Last.Scheduled
	if s.Notes != nil && s.Notes.Resumed != 0 {
		from = s.dropUpTo(t, &d, from, min(s.Notes.Resumed-1, until), true)
	}
	s.askAfter(t, &d, from, until)
}

// askAfter is follow from an occurrence that need not have run.
func (s *Step) askAfter(t trigger.Trigger, d *trigger.Description, from, until Time) {
	last := s.Last
	if from != last.Scheduled {
		last = Last{Scheduled: from, Start: max(from, last.Start), End: max(from, last.End)}
	}
	s.ask(t, d, Question{Now: s.Now, Last: last})
	if s.asking() {
		return
	}
	next := cmp.Or(s.Next.Scheduled, Never)
	ran := s.ranAhead(next)
	if d.Misfire != trigger.MisfireAll {
		s.dropUpTo(t, d, from, min(cmp.Or(ran.First, next)-1, max(last.Start, last.End), until), s.Paused())
	}
	if ran.Last != 0 {
		s.askAfter(t, d, ran.Last, until)
	}
}

// dropUpTo drops the occurrences after from and no later than to, and gives the last of them, or else from.
// A pause is not blamed for those that a slow run had lost before it began.
func (s *Step) dropUpTo(t trigger.Trigger, d *trigger.Description, from, to Time, paused bool) Time {
	dropAs := func(reason Reason, last Time) {
		passed := s.between(t, d, from, last)
		s.drop(passed, reason)
		from = max(from, passed.Last)
	}
	if !paused {
		dropAs(DropMisfire, to)
		return from
	}
	if d.Misfire != trigger.MisfireAll && s.Notes.PausedAt != 0 {
		dropAs(DropMisfire, min(to, s.Notes.PausedAt-1))
	}
	dropAs(DropPaused, to)
	return from
}

// passOver moves the schedule on as if that occurrence had run, and taken no time.
func (s *Step) passOver(occurrence Time) {
	s.Last, s.Next = Last{Scheduled: occurrence, Start: s.Now, End: s.Now}, Pending{}
	s.advance()
}

// dropLate drops the occurrences that would start later than MaxLateness. A backlog goes
// in one piece.
func (s *Step) dropLate() {
	limit, followsOn := s.Rules.MaxLateness, false
	for round := 0; limit > 0 && round < maxLateRounds; round++ {
		if s.Paused() || s.Next.Scheduled == 0 || s.pendingLateness() <= limit {
			return
		}
		late, t, until := one(s.Next.Scheduled), s.Trigger, Never
		if s.Changing() {
			t, until = s.Notes.Change.Old, s.Notes.Change.Until
		}
		if d := trigger.Describe(t); d.Misfire == trigger.MisfireAll {
			late = late.and(s.between(t, &d, late.First, min(s.Now.Add(-limit-s.Rules.Jitter)-1, until)))
		}
		if followsOn {
			s.dropMore(late)
		} else {
			s.drop(late, DropLate)
		}
		// A first time and a count name occurrences only within one schedule.
		events, changing := len(s.Events), s.Changing()
		s.passOver(late.Last)
		followsOn = len(s.Events) == events && s.Changing() == changing
	}
}

// dropPaused drops the pending occurrence and the others before end, whatever the misfire
// policy. An overdue fixed delay or one-time run stays: it is a single run.
func (s *Step) dropPaused(t trigger.Trigger, end Time) {
	d := trigger.Describe(t)
	if s.Next.Scheduled == 0 || d.Kind == trigger.KindFixedDelay || d.Kind == trigger.KindOneTime {
		return
	}
	// An occurrence at the very instant of the end runs.
	passed := one(s.Next.Scheduled).and(s.between(t, &d, s.Next.Scheduled, end-1))
	s.drop(passed, DropPaused)
	if d.Kind == trigger.KindCustom {
		passed.Last = end - 1
	}
	s.askAfter(t, &d, passed.Last, Never)
}
