package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/trigger"
)

// This file has the few rules in which an instance differs from a declared task: it is put and
// deleted, its whole method can be paused, and it goes away when it is over.

// Retention is how long an instance stays after it has failed for good.
const Retention = 14 * 24 * time.Hour

// A Method is what all the instances of one method have in common.
type Method struct {
	// PausedAt is zero unless the method is paused. Resumed is the end of the latest pause
	// whose occurrences are dropped.
	PausedAt, Resumed Time
	// ResumedAfter is the start of that pause.
	ResumedAfter Time
	PauseReason  string
}

// Paused reports that only manual runs of its instances may begin. A nil method is never paused.
func (m *Method) Paused() bool { return m != nil && m.PausedAt != 0 }

// Pause reports whether the method was running. Pausing again changes only the reason.
func (m *Method) Pause(reason string, now Time) (changed bool) {
	changed = !m.Paused()
	m.PausedAt, m.PauseReason = cmp.Or(m.PausedAt, now), cmp.Or(reason, m.PauseReason)
	return changed
}

// Resume reports whether the method was paused.
func (m *Method) Resume(now Time) (changed bool) {
	changed = m.Paused()
	if changed {
		*m = Method{Resumed: now, ResumedAfter: m.PausedAt}
	}
	return changed
}

// ResumeAndCatchUp is Resume after which each instance takes the pause for downtime.
func (m *Method) ResumeAndCatchUp() (changed bool) {
	changed = m.Paused()
	*m = Method{Resumed: m.Resumed, ResumedAfter: m.ResumedAfter}
	return changed
}

// Overdue gives the method's, from the earliest time since which any of its instances has waited
// for a worker or owed a success. Nothing was owed during a pause.
func (m *Method) Overdue(earliest, now Time) time.Duration {
	if earliest == 0 || m.Paused() {
		return 0
	}
	return max(now.Sub(max(earliest, m.Resumed)), 0)
}

// Phase tells what a method with that many runs in flight is doing.
func (m *Method) Phase(active int) Phase {
	switch {
	case m.Paused():
		return PhasePaused
	case active > 0:
		return PhaseRunning
	}
	return PhaseScheduled
}

// Put gives an instance the step's trigger. Before, which is nil for a new key, describes the schedule
// that the instance had, and old is that schedule's trigger if it can be had.
//
// A recurring schedule changes as by Reschedule, so what it has made due runs first. Any other is
// simply replaced. After an error nothing has changed.
func (s *Step) Put(before *trigger.Description, old trigger.Trigger) error {
	fresh := Step{State: &State{}, Totals: &Totals{}, Trigger: s.Trigger, Rules: s.Rules, Now: s.Now, Seed: s.Seed}
	fresh.Start()
	fresh.RunAtStart(0)
	d := trigger.Describe(s.Trigger)
	switch {
	case d.Kind == trigger.KindAfterTask:
		return errors.New("an instance cannot follow a task; have that task put it")
	case len(fresh.Events) > 0:
		return fresh.Events[0].Err
	case fresh.Ended():
		return fmt.Errorf("its trigger, %v, gives no time from now on; pass one that does, or call Delete", d)
	}

	switch {
	case before == nil || s.Deleted() || !recurs(before) && !s.Changing():
		s.replace(fresh.State)
	case recurs(&d) && Same(*before, d):
		return nil
	default:
		for i := range s.Turns {
			// A manual run that has begun has the earlier data, so it cannot stand in for what is put now.
			if t := &s.Turns[i]; t.Origin == FromRunNow && t.Claimed() {
				t.Superseded = true
			}
		}
		s.followResume()
		s.Reschedule(old)
		s.RunAtStart(0)
		s.Notes.FailedAt = 0
	}
	s.Totals.OwedSince = 0
	return nil
}

// ErrRunOver is the error for a run's write to its own key once it no longer has its claim.
var ErrRunOver = errors.New("the run whose context this is has ended or lost its claim, so it cannot write its own key; use another context")

// Write makes a Put or a Delete. Claim is that of the instance's own run if the write is that run's, and
// otherwise zero. Such a write counts as made when the run began, so it is left out if anyone else has written since.
func (s *Step) Write(claim int64, write func() error) (made bool, err error) {
	switch own := s.Turn(claim); {
	case claim != 0 && own == nil:
		return false, ErrRunOver
	case claim != 0 && own.Overtaken:
		return false, nil
	}
	if err := write(); err != nil {
		return false, err
	}
	for i := range s.Turns {
		t := &s.Turns[i]
		t.Overtaken = t.Claimed() && t.Claim.ID != claim
	}
	return true, nil
}

func recurs(d *trigger.Description) bool {
	return hasGrid(d) || d.Kind == trigger.KindFixedDelay
}

// replace starts from a fresh state. It keeps a pause, and the run in flight that the next must wait for.
func (s *Step) replace(fresh *State) {
	s.supersede()
	fresh.Turns = append(s.Turns, fresh.Turns...)
	if s.Paused() {
		n := fresh.Note()
		n.Paused, n.PausedAt, n.PauseReason = true, s.Notes.PausedAt, s.Notes.PauseReason
		fresh.Turns = slices.DeleteFunc(fresh.Turns, func(t Turn) bool { return !t.Claimed() })
	}
	*s.State = *fresh
	s.Totals.MadeUpTo = 0
	if s.Next.Due < s.Now {
		s.Note().PutAt = s.Now
	}
}

// Delete ends an instance. A run in flight goes on, and the instance is removed after it.
// The scheduler forgets its history.
func (s *Step) Delete() {
	s.supersede()
	*s.State = State{Turns: s.Turns, Zone: s.Zone, Notes: &Notes{Deleted: true}}
	*s.Totals = Totals{}
}

// Deleted reports an instance that stays only until its run in flight is over.
func (s *State) Deleted() bool { return s.Notes != nil && s.Notes.Deleted }

func (s *State) supersede() {
	s.End()
	for i := range s.Turns {
		s.Turns[i].Superseded = true
	}
}

// followResume has the occurrences that passed during a pause of the whole method dropped.
func (s *Step) followResume() {
	if s.Method == nil || s.Paused() || s.Method.Resumed > s.Now {
		return
	}
	resumed := s.Method.Resumed
	if s.Last.Scheduled < resumed && (s.dueButForCrashes() < resumed || s.blocked()) && s.Note().PutAt < resumed && s.Notes.Resumed < resumed {
		s.Notes.PausedAt, s.Notes.Resumed = s.Method.ResumedAfter, resumed
	}
}

// CatchUp drops what an instance will not run, so that its pending occurrence is one that may.
// Instances are too many to visit when their method resumes or a calendar changes, so each catches
// up when it is next claimed or looked at.
func (s *Step) CatchUp() {
	if s.Method == nil || s.Method.Paused() {
		return
	}
	s.followResume()
	s.followCalendar()
	s.DropPassed()
}

func (s *Step) isOneTimeInstance() bool {
	return s.Method != nil && !s.Changing() && trigger.Describe(s.Trigger).Kind == trigger.KindOneTime
}

// endOneTime follows a success of a manual run, which stands in for a one-time instance's occurrence.
func (s *Step) endOneTime() {
	if s.isOneTimeInstance() {
		s.Next = Pending{}
		s.Turns = slices.DeleteFunc(s.Turns, func(t Turn) bool { return t.Origin != FromRunNow })
	}
}

// A Standing is where an instance stands after a step.
type Standing struct {
	// Remove is set if it is over. Ended is set if it stays only to be seen or retried, and Failed
	// then and whenever else its latest occurrence has failed for good.
	Remove, Ended, Failed bool
	// Urgent is set if its work is due even while the method is paused.
	Urgent bool
	// Due is when to make the next step, or zero for never.
	Due Time
	// OwedSince is its oldest occurrence that failed or was dropped, with no success since.
	OwedSince Time
}

// Conclude ends a step on an instance. It needs no trigger and no rules.
func (s *Step) Conclude() Standing {
	// An observer would take the events of a control for the whole method's.
	s.Events = slices.DeleteFunc(s.Events, func(e Event) bool {
		return e.Kind == EventPaused || e.Kind == EventResumed || e.Kind == EventRescheduled
	})
	owed := s.Totals.OwedSince
	switch {
	case !s.Ended():
		if s.Notes != nil {
			s.Notes.FailedAt = 0
		}
		for i := range s.Turns {
			if t := &s.Turns[i]; t.Origin == FromSchedule && !t.Superseded && (t.Claim.Expires != 0 || t.CutOffs > 0 || t.Snoozes > 0) {
				owed = Earliest(owed, t.Scheduled)
			}
		}
		if s.keepsCrashing() {
			owed = Earliest(owed, s.Next.Scheduled)
		}
		if s.Paused() {
			owed = 0
		}
		standing := Standing{Due: s.Due(false), Urgent: s.urgent(), Failed: s.LatestFailed(), OwedSince: owed}
		if standing.Urgent {
			s.underMethodPause(func() { standing.Due = s.Due(false) })
		}
		return standing
	case owed == 0:
		return Standing{Remove: true}
	}
	n := s.Note()
	n.FailedAt = cmp.Or(n.FailedAt, s.Now)
	until := n.FailedAt.Add(Retention)
	return Standing{Remove: until <= s.Now, Ended: true, Failed: true, Due: until, OwedSince: owed}
}
