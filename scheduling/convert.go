package scheduling

import (
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// A converter gives users' types for those of package plan, for tasks and instances alike.
type converter struct{}

var convert converter

// Status fills in all that a state and its totals tell. That leaves the schedules, Last and Overdue.
func (converter) Status(state *plan.State, totals *plan.Totals) Status {
	zone := state.Zone
	s := Status{
		State: State(state.Phase()), Active: state.Active(), Next: state.NextAttempt().In(zone), Failed: state.Retryable(totals).Scheduled.In(zone),
		LastSuccess: totals.LastSuccess.In(zone), Runs: totals.Runs, Failures: totals.Failures, Dropped: totals.Dropped,
		Shards: ShardProgress(state.ShardProgress()), Backfill: BackfillProgress(state.BackfillProgress()), Snoozes: int(state.Snoozes()),
		Pending: state.Next.Scheduled.In(zone), RunningSince: state.RunningSince().In(zone), RunRequested: state.RunRequested(),
	}
	if state.Paused() {
		s.PausedAt, s.PauseReason = state.Notes.PausedAt.In(zone), state.Notes.PauseReason
	}
	return s
}

// Record converts a record of the named task, or of its instance with that key.
func (converter) Record(name, key string, r plan.Record, zone *time.Location) Record {
	return Record{
		Run: Run{
			Name: name, Key: key, Scheduled: r.Scheduled.In(zone), Attempt: r.Attempt, Lateness: r.Lateness,
			Manual: r.Manual, Backfill: r.Backfill, Shard: int(r.Shard), Shards: int(r.Shards), Snoozes: int(r.Snoozes),
		},
		Start: r.Start.In(zone), Duration: r.Duration, Outcome: Outcome(r.Outcome), Err: r.Err,
		Reason: DropReason(r.Reason), Count: r.Count, Replica: r.Holder, Report: (*Report)(r.Report),
	}
}

// Records is Record for several.
func (converter) Records(name, key string, records []plan.Record, zone *time.Location) (converted []Record) {
	for _, r := range records {
		converted = append(converted, convert.Record(name, key, r, zone))
	}
	return converted
}

// Event converts an event of a step.
func (converter) Event(key string, e *plan.Event, zone *time.Location) Event {
	return Event{Kind: EventKind(e.Kind), Key: key, Scheduled: e.Scheduled.In(zone), Reason: DropReason(e.Reason), Count: e.Count, Err: e.Err}
}

// MethodStatus fills in all that is kept of a method of instances. That leaves what only its instances can tell:
// RunningSince, Limited, Next and Overdue.
func (converter) MethodStatus(name string, method *plan.Method, summary *instance.Summary, active int, cancelled bool) Status {
	s := convert.Status(&plan.State{}, &summary.Totals)
	s.Schedule, s.Declared = instance.Schedule(), instance.Schedule()
	s.State, s.Active = State(method.Phase(active)), active
	if last := summary.Last; last.Outcome != "" {
		s.Last = convert.Record(name, last.Key, last.Record, nil)
	}
	if cancelled {
		s.State = StateCancelled
	} else if method.Paused() {
		s.PausedAt, s.PauseReason = method.PausedAt.In(nil), method.PauseReason
	}
	return s
}

// MethodHistory gives the latest records of all a method's instances.
func (converter) MethodHistory(name string, summary *instance.Summary) (records []Record) {
	for _, r := range summary.History {
		records = append(records, convert.Record(name, r.Key, r.Record, nil))
	}
	return records
}
