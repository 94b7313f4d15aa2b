package instance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

const (
	// Retention is how long an instance stays after it has failed for good.
	Retention = 14 * 24 * time.Hour
	// KeptRecords is the length of an instance's history.
	KeptRecords = 10
)

// A Definition is the schedule that a Put gave.
type Definition struct {
	Trigger trigger.Trigger
	// Generation is positive, and new for each Put that starts the schedule afresh. Since is
	// the time of that Put.
	Generation int64
	Since      plan.Time
}

// Recurring reports that putting t again keeps the instance's place.
func Recurring(t trigger.Trigger) bool {
	kind := trigger.Describe(t).Kind
	return kind != trigger.KindOneTime && kind != trigger.KindCustom
}

// A State is all that schedulers have made of an instance.
type State struct {
	Plan    plan.State
	Totals  plan.Totals
	History []plan.Record
	// Generation is that of the definition which Plan follows.
	Generation int64
	// FailedAt is when the schedule ended without a success.
	FailedAt plan.Time
}

// Clone gives a copy that no step on s will change.
func (s *State) Clone() State {
	c := *s
	c.Plan, c.History = s.Plan.Clone(), slices.Clone(s.History)
	return c
}

// A Step changes an instance at one instant. It ends with [Step.Conclude].
type Step struct {
	plan.Step
	instance   *State
	definition Definition
	resumed    plan.Time
	succeeded  bool // an attempt for this definition has
}

// NewStep begins a step. Resumed is when the latest pause of the whole method ended.
func NewStep(state *State, d Definition, rules *plan.Rules, resumed, now plan.Time) *Step {
	s := &Step{instance: state, definition: d, resumed: resumed}
	s.Step = plan.Step{State: &state.Plan, Totals: &state.Totals, Trigger: d.Trigger, Rules: rules, Now: d.Since}
	if state.Generation != d.Generation {
		s.restart()
	}
	s.Now = now
	return s
}

// restart forgets all of the earlier schedule, a run in flight included, but for a pause.
func (s *Step) restart() {
	old := s.instance.Plan
	s.instance.Plan, s.instance.Generation, s.instance.FailedAt = plan.State{}, s.definition.Generation, 0
	s.Totals.Met, s.Totals.Unmet = 0, 0
	if old.Paused() {
		s.Notes = &plan.Notes{Paused: true, PausedAt: old.Notes.PausedAt, PauseReason: old.Notes.PauseReason}
	}
	s.Start()
	s.RunAtStart(0)
	s.fixJitter()
}

// fixJitter takes the chance out of the pending time, since replicas work it out each for itself.
func (s *Step) fixJitter() {
	if jitter := s.Rules.Jitter; jitter > 0 && s.Next.Scheduled != 0 {
		s.Next.Due = s.Next.Scheduled.Add(time.Duration(s.definition.Generation) % jitter)
	}
}

// followResume has the occurrences that passed during a pause of the method dropped.
func (s *Step) followResume() {
	if max(s.definition.Since, s.Last.Scheduled) < s.resumed && s.resumed <= s.Now && !s.Paused() {
		s.Note().Resumed = max(s.Note().Resumed, s.resumed)
	}
}

// CatchUp drops what will not run, so that the pending occurrence is one that may.
func (s *Step) CatchUp() {
	before := s.Next.Scheduled
	s.followResume()
	s.FollowCalendar()
	if s.DropPassed(); s.Next.Scheduled != before {
		s.fixJitter()
	}
}

// Begin claims the work that is due, which while the method is paused must be a manual run.
// The turn has the Previous of its run. The same state and time give the same result on every replica, so it need not be stored.
func (s *Step) Begin(c plan.Claim, methodPaused bool) (plan.Turn, bool) {
	if !methodPaused {
		s.CatchUp()
	} else if n := s.Note(); !n.Paused {
		n.Paused = true
		defer func() { n.Paused = false }()
	}
	if turn := s.Claim(c); turn != nil {
		begun := *turn
		begun.Previous = plan.Previous(s.GridOf(turn), turn.Scheduled, turn.Previous)
		return begun, true
	}
	return plan.Turn{}, false
}

// End takes in the result of the turn that Begin gave. After a Put that started the schedule
// afresh it is only recorded.
func (s *Step) End(turn plan.Turn, r plan.Result) {
	s.followResume()
	if s.Finish(turn.Claim.ID, r) {
		s.succeeded = r.Outcome == plan.Succeeded
		return
	}
	record, owed := RecordOf(turn, r), *s.Totals
	s.Totals.Add(&record, plan.FromRunNow)
	s.Totals.Met, s.Totals.Unmet = owed.Met, owed.Unmet // it makes up for nothing of the new schedule
	s.Records = append(s.Records, record)
}

// RecordOf gives the record of an attempt whose instance has been replaced or deleted.
func RecordOf(turn plan.Turn, r plan.Result) plan.Record {
	turn.Blocking, turn.Interrupted = false, true
	s := plan.Step{State: &plan.State{Turns: []plan.Turn{turn}}, Totals: &plan.Totals{}, Rules: &plan.Rules{}}
	s.Finish(turn.Claim.ID, r)
	return s.Records[0]
}

// A Fate is what a scheduler is to do with an instance after a step.
type Fate struct {
	// Remove is set if it is over. Failed is set if it stays only to be seen or retried.
	Remove, Failed bool
	// Manual is set if a manual run waits, which is due even while the method is paused.
	Manual bool
	// Due is when to make the next step, or zero for never.
	Due plan.Time
}

// Conclude puts the step's records in the history, and gives the instance's fate.
func (s *Step) Conclude() Fate {
	in := s.instance
	asked := func(t plan.Turn) bool { return t.Origin == plan.FromRunNow && !t.Claimed() }
	if s.succeeded && trigger.Describe(s.Trigger).Kind == trigger.KindOneTime {
		// Whichever run it was, the one occurrence is done.
		s.Next, s.Turns = plan.Pending{}, slices.DeleteFunc(s.Turns, func(t plan.Turn) bool { return !asked(t) })
	}
	// What a pause dropped leaves nothing owed.
	if s.Ended() && (s.succeeded || s.Totals.Unmet == 0 && in.FailedAt == 0) {
		return Fate{Remove: true}
	}
	in.History = Keep(in.History, KeptRecords, s.Records...)
	if !s.Ended() {
		in.FailedAt = 0
		return Fate{Due: s.Due(false), Manual: slices.ContainsFunc(s.Turns, asked)}
	}
	in.FailedAt = cmp.Or(in.FailedAt, s.Now)
	until := in.FailedAt.Add(Retention)
	return Fate{Remove: until <= s.Now, Failed: true, Due: until}
}

// Keep appends to a history, and forgets what is older than the latest n.
func Keep[T any](history []T, n int, more ...T) []T {
	history = append(history, more...)
	return slices.Delete(history, 0, max(len(history)-n, 0))
}

// News gives the step's events that hooks hear of. Those of controls are left out, since an
// observer would take them for the whole method's.
func (s *Step) News() []plan.Event {
	return slices.DeleteFunc(s.Events, func(e plan.Event) bool { return e.Kind == plan.EventPaused || e.Kind == plan.EventResumed })
}

// View ends a step on a copy of the state, which is not to be stored.
func (s *Step) View(key, data string, methodPaused bool) View {
	if !methodPaused {
		s.CatchUp()
	}
	v := View{Key: key, Data: data, Schedule: trigger.Describe(s.Trigger), Failed: s.Conclude().Failed}
	if v.State = *s.instance; !methodPaused {
		v.Overdue = s.Overdue()
	}
	return v
}

// Refusal gives why the trigger of a step that has just begun afresh cannot be put.
func (s *Step) Refusal() error {
	switch {
	case trigger.Describe(s.Trigger).Kind == trigger.KindAfterTask:
		return errors.New("an instance cannot follow a task; have that task put it")
	case len(s.Events) > 0:
		return s.Events[0].Err
	case s.Ended():
		return fmt.Errorf("its trigger, %v, gives no time from now on; pass one that does, or call Delete", trigger.Describe(s.Trigger))
	}
	return nil
}
