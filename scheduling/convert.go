package scheduling

import (
	"time"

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
