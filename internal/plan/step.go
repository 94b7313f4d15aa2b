package plan

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// A Step changes a state at one instant. Its methods are the transitions.
type Step struct {
	*State
	Totals *Totals
	// Trigger is the schedule in force. It is nil if only other replicas can follow that.
	Trigger trigger.Trigger
	Rules   *Rules
	// Method is nil for a declared task.
	Method *Method
	Now    Time
	// Seed is the step's only source of chance. It should differ from one task to the next.
	Seed uint64
	// ForCaller is set if the step is made on the goroutine of the user's own call, which a
	// runtime.Goexit in the trigger may then end. That spares a goroutine for each question.
	ForCaller bool

	// Records are for the task's history, and Events for its hooks.
	Records []Record
	Events  []Event
}

// Rules are the parts of a task's policy that decide what runs.
type Rules struct {
	MaxLateness, Backoff, Jitter time.Duration
	Retries                      int
	Overlap                      bool
	// SkipCrashed gives up a turn whose attempt was cut off.
	SkipCrashed bool
	// FixedCode is set if the state does not outlive the process, so that no later release of a custom
	// trigger has a question to answer again.
	FixedCode bool
	// Shards, unless it is zero, is how many each turn is split into.
	Shards int
	// Followers name the tasks that are sent a notice of each occurrence.
	Followers []string
}

// A Record tells of an attempt that ended, or of occurrences that were dropped together.
type Record struct {
	Scheduled, Start   Time
	Duration, Lateness time.Duration
	Attempt            int
	Shard, Shards      int32
	Snoozes            int32
	Manual, Backfill   bool
	Outcome            Outcome
	Err                error
	Reason             Reason
	Count              int
	Holder             string
	Report             *Report
}

// An Event is something for the task's hooks to hear of.
type Event struct {
	Kind      Kind
	Scheduled Time
	Reason    Reason
	Count     int
	Err       error
}

// Outcome, Reason, Kind and Phase have the values of their namesakes in package
// scheduling, which imports this one.
type (
	// An Outcome is how an attempt ended.
	Outcome string
	// A Reason is why an occurrence was dropped.
	Reason string
	// A Kind is what an event tells of.
	Kind string
	// A Phase is what a task is doing.
	Phase string
)

// The values that the rules give or look at.
const (
	Succeeded   Outcome = "succeeded"
	Snoozed     Outcome = "snoozed"
	Interrupted Outcome = "interrupted"
	Crashed     Outcome = "crashed"
	Dropped     Outcome = "dropped"

	DropMisfire     Reason = "misfire"
	DropLate        Reason = "maxLateness"
	DropPaused      Reason = "paused"
	DropFirstFailed Reason = "firstFailed"
	DropBeforeStart Reason = "startAt"

	EventDropped     Kind = "dropped"
	EventRetrying    Kind = "retrying"
	EventFailed      Kind = "failed"
	EventPaused      Kind = "paused"
	EventResumed     Kind = "resumed"
	EventRescheduled Kind = "rescheduled"
	EventError       Kind = "error"

	PhaseScheduled Phase = "scheduled"
	PhaseRunning   Phase = "running"
	PhaseRetrying  Phase = "retrying"
	PhaseSnoozed   Phase = "snoozed"
	PhasePaused    Phase = "paused"
	PhaseFinished  Phase = "finished"
)

// unwanted reports a drop that someone asked for, and that so leaves nothing owed.
func (r Reason) unwanted() bool { return r == DropPaused || r == DropBeforeStart }

func (s *Step) tell(kind Kind) { s.Events = append(s.Events, Event{Kind: kind}) }

func (s *Step) fail(err error) { s.Events = append(s.Events, Event{Kind: EventError, Err: err}) }

func (s *Step) format(t Time) string { return t.In(s.Zone).Format(time.RFC3339) }

func (s *Step) record(r Record, origin Origin) {
	s.Totals.Add(&r, origin)
	s.Records = append(s.Records, r)
}

// drop reports occurrences that will not run.
func (s *Step) drop(m stretch, reason Reason) {
	if m.count == 0 {
		return
	}
	if !reason.unwanted() {
		s.noteMissed(m.Span)
	}
	r := Record{Scheduled: m.First, Start: s.Now, Lateness: s.Now.Sub(m.First), Outcome: Dropped, Reason: reason, Count: m.count}
	s.record(r, FromSchedule)
	s.Events = append(s.Events, Event{Kind: EventDropped, Scheduled: m.First, Reason: reason, Count: m.count})
}

// dropMore adds the occurrences that follow on to the drop that the step has just reported.
func (s *Step) dropMore(m stretch) {
	s.drop(m, s.Records[len(s.Records)-1].Reason)
	s.Records, s.Events = s.Records[:len(s.Records)-1], s.Events[:len(s.Events)-1]
	s.Records[len(s.Records)-1].Count += m.count
	s.Events[len(s.Events)-1].Count += m.count
}
