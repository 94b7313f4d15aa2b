package compat

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// Reports are what the release said of each task and method at the time of a dump, by name.
type Reports struct {
	Dumped time.Time
	// Tasks has those of the default namespace.
	Tasks   map[string]Report
	Billing map[string]Report `json:",omitempty"`
}

// A Report is the status and history of a task, method or instance, in a form that JSON keeps whole.
type Report struct {
	Schedule                string
	State                   scheduling.State
	Next, LastSuccess       time.Time `json:",omitzero"`
	Runs, Failures, Dropped int64     `json:",omitzero"`
	Last                    Record    `json:",omitzero"`
	History                 []Record  `json:",omitempty"`
	Details
}

// Details are the parts of a report that the dumps of 27d1dae lack.
type Details struct {
	// Declared is set only while a Reschedule is in force.
	Declared    string                      `json:",omitzero"`
	Active      int                         `json:",omitzero"`
	Overdue     time.Duration               `json:",omitzero"`
	PausedAt    time.Time                   `json:",omitzero"`
	PauseReason string                      `json:",omitzero"`
	Shards      scheduling.ShardProgress    `json:",omitzero"`
	Backfill    scheduling.BackfillProgress `json:",omitzero"`
	// Searched is all that SearchHistory gives, in the namespace that has a long history.
	Searched []Record `json:",omitempty"`
	// Instances are those of a method, by key.
	Instances map[string]Report `json:",omitempty"`
	// Data is that of an instance.
	Data Order `json:",omitzero"`
}

// A Record is a [scheduling.Record], with times in UTC and the error as text.
type Record struct {
	Key                           string `json:",omitzero"`
	Scheduled, Start              time.Time
	Attempt, Count, Shard, Shards int                   `json:",omitzero"`
	Lateness, Duration            time.Duration         `json:",omitzero"`
	Manual, Backfill              bool                  `json:",omitzero"`
	Outcome                       scheduling.Outcome    `json:",omitzero"`
	Reason                        scheduling.DropReason `json:",omitzero"`
	Error, Replica                string                `json:",omitzero"`
}

// pageSize is small, so that a report takes several pages.
const pageSize = 7

// Status gives that of a task or method.
func (r Replica) Status(name string) scheduling.Status {
	task, _ := r.Find(name)
	return task.Status
}

// Report gives all that the replica says of a task or method.
func (r Replica) Report(ctx context.Context, name string) Report {
	status := r.Status(name)
	for status.State == scheduling.StateNew || !status.StaleSince.IsZero() {
		Check(ctx.Err())
		time.Sleep(100 * time.Millisecond)
		status = r.Status(name)
	}
	report := reportOf(status, Must(r.History(ctx, name)))
	if r.namespace == Billing {
		report.Searched = r.search(ctx, name)
	}
	if instances, ok := r.Instances(name); ok {
		report.Instances = instanceReports(ctx, instances)
	}
	return report
}

func (r Replica) search(ctx context.Context, name string) (records []Record) {
	query := scheduling.HistoryQuery{Limit: pageSize}
	for {
		page := Must(r.SearchHistory(ctx, name, query))
		records = append(records, recordsOf(page.Records)...)
		if page.Next == "" {
			return records
		}
		query.Page = page.Next
	}
}

func instanceReports(ctx context.Context, instances *scheduling.Instances[json.RawMessage]) map[string]Report {
	reports, query := map[string]Report{}, scheduling.InstanceQuery{Limit: pageSize}
	for {
		page := Must(instances.List(ctx, query))
		for _, instance := range page {
			Check(instance.Err)
			history, err := instances.History(ctx, instance.Key)
			if errors.Is(err, scheduling.ErrNoInstance) {
				continue // It has ended since it was listed.
			}
			report := reportOf(instance.Status, Must(history, err))
			Check(json.Unmarshal(instance.Data, &report.Data))
			reports[instance.Key] = report
		}
		if len(page) < pageSize {
			return reports
		}
		query.After = page[pageSize-1].Key
	}
}

func reportOf(s scheduling.Status, history []scheduling.Record) Report {
	r := Report{
		Schedule: s.Schedule.String(), State: s.State, Next: s.Next.UTC(), LastSuccess: s.LastSuccess.UTC(),
		Runs: s.Runs, Failures: s.Failures, Dropped: s.Dropped, Last: recordOf(s.Last), History: recordsOf(history),
		Details: Details{
			Active: s.Active, Overdue: s.Overdue, PausedAt: s.PausedAt.UTC(), PauseReason: s.PauseReason, Shards: s.Shards, Backfill: s.Backfill,
		},
	}
	if s.Rescheduled {
		r.Declared = s.Declared.String()
	}
	r.Shards.Scheduled = r.Shards.Scheduled.UTC()
	r.Backfill.First, r.Backfill.Last = r.Backfill.First.UTC(), r.Backfill.Last.UTC()
	return r
}

func recordsOf(all []scheduling.Record) (records []Record) {
	for _, r := range all {
		records = append(records, recordOf(r))
	}
	return records
}

func recordOf(r scheduling.Record) Record {
	record := Record{
		Key: r.Key, Scheduled: r.Scheduled.UTC(), Start: r.Start.UTC(), Attempt: r.Attempt, Count: r.Count, Shard: r.Shard, Shards: r.Shards,
		Lateness: r.Lateness, Duration: r.Duration, Manual: r.Manual, Backfill: r.Backfill, Outcome: r.Outcome, Reason: r.Reason, Replica: r.Replica,
	}
	if r.Err != nil {
		record.Error = r.Err.Error()
	}
	return record
}
