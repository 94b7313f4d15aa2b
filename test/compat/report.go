package compat

import (
	"context"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// Reports are what the release said of each task at the time of a dump.
type Reports struct {
	Dumped time.Time
	Tasks  map[string]Report
}

// A Report is a task's status and history, in a form that JSON keeps whole.
type Report struct {
	Schedule                string
	State                   scheduling.State
	Next, LastSuccess       time.Time `json:",omitzero"`
	Runs, Failures, Dropped int64     `json:",omitzero"`
	Last                    Record    `json:",omitzero"`
	History                 []Record  `json:",omitempty"`
}

// A Record is a [scheduling.Record], with times in UTC and the error as text.
type Record struct {
	Scheduled, Start   time.Time
	Attempt, Count     int                   `json:",omitzero"`
	Lateness, Duration time.Duration         `json:",omitzero"`
	Manual             bool                  `json:",omitzero"`
	Outcome            scheduling.Outcome    `json:",omitzero"`
	Reason             scheduling.DropReason `json:",omitzero"`
	Error, Replica     string                `json:",omitzero"`
}

// ReportOf asks a future, through the public API alone.
func ReportOf(ctx context.Context, f scheduling.Future) Report {
	s := f.Status()
	r := Report{
		Schedule: s.Schedule.String(), State: s.State, Next: s.Next.UTC(), LastSuccess: s.LastSuccess.UTC(),
		Runs: s.Runs, Failures: s.Failures, Dropped: s.Dropped, Last: recordOf(s.Last),
	}
	if c, ok := f.(scheduling.Controller); ok {
		for _, record := range Must(c.History(ctx)) {
			r.History = append(r.History, recordOf(record))
		}
	}
	return r
}

func recordOf(r scheduling.Record) Record {
	record := Record{
		Scheduled: r.Scheduled.UTC(), Start: r.Start.UTC(), Attempt: r.Attempt, Count: r.Count, Lateness: r.Lateness,
		Duration: r.Duration, Manual: r.Manual, Outcome: r.Outcome, Reason: r.Reason, Replica: r.Replica,
	}
	if r.Err != nil {
		record.Error = r.Err.Error()
	}
	return record
}
