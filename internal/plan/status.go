package plan

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// Totals sum a task's records.
type Totals struct {
	Runs, Failures, Dropped int64
	LastSuccess             Time
	// MadeUpTo is the time up to which a success has made up for every occurrence, and OwedSince the
	// oldest occurrence since then that failed or was dropped.
	MadeUpTo, OwedSince Time
}

// Add counts a record of a turn with that origin.
func (t *Totals) Add(r *Record, origin Origin) {
	switch r.Outcome {
	case Succeeded:
		t.Runs, t.LastSuccess = t.Runs+1, r.Start.Add(r.Duration)
		if r.Shards == 0 && !r.Backfill && origin != FromRetry {
			t.succeeded(origin, r.Scheduled, t.LastSuccess)
		}
		return
	case Snoozed:
		t.Runs++
		return
	case Dropped:
		t.Dropped += int64(r.Count)
	default:
		t.Runs, t.Failures = t.Runs+1, t.Failures+1
	}
	if origin.scheduled() && !r.Backfill && !r.Reason.unwanted() && r.Scheduled > t.MadeUpTo {
		t.OwedSince = Earliest(t.OwedSince, r.Scheduled)
	}
}

// scheduled reports an origin whose turns are occurrences that fall due.
func (o Origin) scheduled() bool { return o == FromSchedule || o == FromNotice }

// occurrence reports an origin whose turns are for times of the schedule, whenever they are run.
func (o Origin) occurrence() bool { return o != FromRunNow && o != FromStart }

// succeeded notes a whole turn that succeeded at that time.
func (t *Totals) succeeded(origin Origin, scheduled, at Time) {
	if !origin.scheduled() {
		t.MadeUpTo = at
	} else if scheduled > t.MadeUpTo || t.MadeUpTo > at { // the second, if the clock was set back
		t.MadeUpTo = scheduled
	}
	if t.OwedSince <= t.MadeUpTo {
		t.OwedSince = 0
	}
}

// Phase tells what the task is doing.
func (s *State) Phase() Phase {
	switch {
	case s.Ended():
		return PhaseFinished
	case s.Paused():
		return PhasePaused
	case s.Active() > 0:
		return PhaseRunning
	}
	return s.waitingPhase()
}

// NextAttempt gives when the next scheduled attempt is due. It is zero during a pause,
// and while the schedule waits for a run to end.
func (s *State) NextAttempt() Time {
	if s.Paused() {
		return 0
	}
	next := Earliest(s.Next.Due, s.groupDue())
	for i := range s.Turns {
		if t := &s.Turns[i]; !t.Claimed() && (t.Snoozed || t.Origin != FromRunNow && t.Origin != FromBackfill) {
			next = Earliest(next, t.Due)
		}
	}
	return next
}

// Running begins a record for each attempt in flight.
func (s *State) Running() (records []Record) {
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Claimed() {
			records = append(records, t.Running(nil))
		}
	}
	return records
}

// Overdue gives the time since the oldest occurrence that has come due with no success for
// it or a later one. It changes nothing but the step's events.
func (s *Step) Overdue() time.Duration {
	oldest := s.OldestOwed()
	if oldest == 0 {
		return 0
	}
	return max(s.Now.Sub(oldest), 0)
}

// OldestOwed gives the occurrence from which Overdue counts, or zero.
func (s *Step) OldestOwed() Time {
	if s.Paused() || s.Method.Paused() {
		return 0
	}
	oldest, madeUpTo, covered := s.Totals.OwedSince, s.Totals.MadeUpTo, Time(0)
	waits := func(occurrence Time) {
		if occurrence > madeUpTo {
			oldest = Earliest(oldest, occurrence)
		} else {
			covered = occurrence
		}
	}
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Origin.scheduled() && !t.Backfill && !t.Superseded {
			waits(t.Scheduled)
		}
	}
	if b := s.Batch(); b != nil {
		if whole := &b.Split.Whole; b.Split.Count > 0 && whole.Origin.scheduled() && !whole.Backfill {
			waits(whole.Scheduled)
		}
		if first := b.firstNoticeAfter(madeUpTo); first != 0 {
			waits(first)
		}
	}
	if s.Next.Scheduled != 0 && s.dueButForCrashes() <= s.Now {
		waits(s.Next.Scheduled)
	}
	if oldest == 0 && covered != 0 {
		// A manual run made up for the open work, but not for what has come due behind it.
		return s.firstAfter(covered, madeUpTo)
	}
	return oldest
}

// firstAfter gives the first occurrence after t of the grid through anchor, or zero.
func (s *Step) firstAfter(anchor, t Time) Time {
	d := trigger.Describe(s.Trigger)
	return s.gridPointAfter(&d, anchor, t)
}

// gridPointAfter is firstAfter for a caller that has described the trigger.
func (s *Step) gridPointAfter(d *trigger.Description, anchor, t Time) Time {
	switch {
	case d.Kind == trigger.KindFixedRate:
		next := gridPointBy(anchor, t, d.Period).Add(d.Period)
		if !d.EndAt.IsZero() && next > TimeOf(d.EndAt) {
			return 0
		}
		return next
	case d.Kind != trigger.KindCron:
		return 0
	case CallsUser(d):
		// A calendar that fails is reported when the schedule moves on.
		cron := s.Trigger
		next, _ := contain(func() Time { return cronAfter(cron, t) })
		return next
	default:
		return cronAfter(s.Trigger, t)
	}
}

// Merge adds the counts of another's runs.
func (t *Totals) Merge(other *Totals) {
	t.Runs += other.Runs
	t.Failures += other.Failures
	t.Dropped += other.Dropped
	t.LastSuccess = max(t.LastSuccess, other.LastSuccess)
}
