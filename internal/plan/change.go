package plan

import (
	"cmp"

	"github.com/springtime/springtime/internal/times/zone"
	"github.com/springtime/springtime/trigger"
)

// Same reports that two descriptions are of one schedule. Custom triggers cannot be told
// apart, and so are never the same.
func Same(a, b trigger.Description) bool {
	return a.Kind != trigger.KindCustom && a.String() == b.String() && zone.Same(a.Zone, b.Zone)
}

// Reschedule is Deploy by hand, which also abandons the retries of the old schedule.
func (s *Step) Reschedule(old trigger.Trigger) {
	s.noteChange(old)
	s.abandonRetries(func(t *Turn) bool { return !t.belated() })
	s.settle()
}

// Deploy moves the task from old, which is nil if it cannot be had, to the step's
// trigger. The old schedule holds until this instant: what has come due by it runs first.
func (s *Step) Deploy(old trigger.Trigger) {
	s.noteChange(old)
	s.settle()
}

func (s *Step) noteChange(old trigger.Trigger) {
	s.tell(EventRescheduled)
	if next := trigger.Describe(s.Trigger); s.Trigger != nil {
		s.Follow(FirstOf(next.Kind, next.Expression))
	}
	c, d := &s.Note().Change, trigger.Describe(old)
	switch {
	case c.At != 0: // the state never got as far as following old
		s.drop(s.between(old, &d, s.gridPointBefore(&d, c.At), s.Now), DropMisfire)
		c.At = s.Now
	case hasGrid(&d):
		*c = Change{At: s.Now, Until: s.Now, Old: old}
	default:
		*c = Change{At: s.Now, Until: s.Now}
	}
}

// gridPointBefore gives the time from which to count the occurrences of a schedule that came
// into force at that time. For a rate, that must be a period before the first of them.
func (s *Step) gridPointBefore(d *trigger.Description, at Time) Time {
	switch start := TimeOf(d.At); {
	case d.Kind != trigger.KindFixedRate:
		return at
	case start == 0:
		return max(s.Last.Scheduled, at.Add(-d.Period))
	case start >= at:
		return start.Add(-d.Period)
	default:
		return gridPointBy(start, at-1, d.Period)
	}
}

// change moves to the schedule in force, unless the old one is still owed a run.
func (s *Step) change() {
	c := s.Notes.Change
	s.dropBeforeStart(&c)
	if owed := s.Next.Scheduled; owed != 0 && owed <= c.Until {
		if !s.Paused() && s.Notes.Resumed <= owed {
			return
		}
		d := trigger.Describe(c.Old)
		s.drop(one(owed).and(s.between(c.Old, &d, owed, c.Until)), DropPaused)
	}
	if s.Trigger == nil {
		s.Next = Pending{Due: s.Now}
		return
	}
	s.Notes.Change = Change{}
	s.forgetSuccesses(&c)
	s.adopt(c.At)
}

// dropBeforeStart drops what the old schedule is owed from before the start of the one in force.
// An instance that is put with other times keeps that, since its start may only be their anchor.
func (s *Step) dropBeforeStart(c *Change) {
	d, old := trigger.Describe(s.Trigger), trigger.Describe(c.Old)
	if !recurs(&d) || d.At.IsZero() || s.Method != nil && !sameTimes(old, d) {
		return
	}
	owed, last := s.Next.Scheduled, min(TimeOf(d.At)-1, c.Until)
	if owed == 0 || owed > last {
		return
	}
	early := one(owed).and(s.between(c.Old, &old, owed, last))
	s.drop(early, DropBeforeStart)
	s.Next = Pending{}
	if c.Old != nil {
		s.askAfter(c.Old, &old, early.Last, c.Until)
	}
}

// adopt finds the first occurrence of a schedule that came into force at that time. A rate
// or delay carries on from the last run, and anything else starts afresh. No occurrence
// that has begun comes again.
func (s *Step) adopt(at Time) {
	d, last := trigger.Describe(s.Trigger), s.Last.Scheduled
	start := TimeOf(d.At)
	s.Zone, s.Notes.FailedAsks = nil, 0
	switch {
	case s.Method != nil && d.Kind == trigger.KindOneTime:
		// Each Put of a one-time trigger asks for a run, whatever has run before.
		s.Totals.MadeUpTo = 0
		s.ask(s.Trigger, &d, Question{Now: at})
	case last == 0:
		s.ask(s.Trigger, &d, Question{Now: at})
	case d.Kind == trigger.KindCron:
		s.askAfter(s.Trigger, &d, max(at, last), Never)
	case d.Kind == trigger.KindFixedRate && start <= last:
		next := last.Add(d.Period)
		if start != 0 {
			next = gridPointBy(start, max(last, at-1), d.Period).Add(d.Period)
		}
		s.carryOn(&d, max(next, at))
	case d.Kind == trigger.KindFixedDelay && start <= last:
		if s.ask(s.Trigger, &d, Question{Now: at, Last: s.Last}); s.Next.Scheduled != 0 {
			s.carryOn(&d, max(s.Next.Scheduled, at))
		}
	default:
		if s.ask(s.Trigger, &d, Question{Now: at}); s.Next.Scheduled != 0 && s.Next.Scheduled <= last {
			s.ask(s.Trigger, &d, Question{Now: at, Last: s.Last})
		}
	}
}

// carryOn expects an occurrence that the trigger did not give, if it is within bounds.
func (s *Step) carryOn(d *trigger.Description, next Time) {
	if s.Next = (Pending{}); d.EndAt.IsZero() || next <= TimeOf(d.EndAt) {
		s.expect(next)
	}
}

// Recheck puts the question that gave the pending occurrence to the trigger again, in
// case its code or its calendar has changed. The same answer moves nothing.
func (s *Step) Recheck() {
	d, before := trigger.Describe(s.Trigger), s.Next
	if s.Trigger == nil || !CallsUser(&d) || s.Changing() || s.blocked() || s.asking() || before.Due != 0 && before.Scheduled <= s.Now {
		return
	}
	q := s.Note().Asked
	if q.Now == 0 {
		return
	}
	switch s.ask(s.Trigger, &d, q); {
	case s.asking() || s.Next.Scheduled == before.Scheduled:
		s.Next, s.Notes.FailedAsks = before, 0
		return
	case s.Next.Scheduled != 0 && s.Next.Scheduled < s.Now:
		passed := s.Next.Scheduled
		s.adopt(s.Now) // the new code was not in force then
		if d.Roll != "" && before.Scheduled != 0 && cmp.Or(s.Next.Scheduled, Never) > before.Scheduled {
			s.drop(one(passed), DropMisfire) // the calendar has moved the pending occurrence there
		}
	}
	s.tell(EventRescheduled)
}

// followCalendar asks again if the pending occurrence is no longer one by its calendar. It is
// for tasks that are too many for a Recheck when the calendar changes.
func (s *Step) followCalendar() {
	if s.Next.Scheduled == 0 || s.Notes == nil || s.Notes.Asked.Now == 0 {
		return
	}
	if d := trigger.Describe(s.Trigger); d.Roll != "" && s.firstAfter(0, s.Next.Scheduled-1) != s.Next.Scheduled {
		s.ask(s.Trigger, &d, s.Notes.Asked)
	}
}
