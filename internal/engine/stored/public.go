package stored

import (
	"errors"
	"time"

	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// ErrUndeclared is the error for controlling a task that has no row, from a process that stands by.
var ErrUndeclared = errors.New("nothing is stored under its name, and this process declares nothing, as under scheduling.enabled=false; start one that runs it")

// Convert gives users' types for those of package plan, as on the pool.
var Convert = scheduling.Task{}.Convert

// Status gives all of a task's status that its state and history can tell. The schedules
// and StaleSince are the caller's to fill in.
func Status(name string, s *plan.Step, history History) scheduling.Status {
	status := Convert.Status(s.State, s.Totals)
	status.Overdue = s.Overdue()
	if i := history.latestAttempt(); i >= 0 {
		last, _ := DecodeRecord(history[i]) // whoever asks for the history hears of damage
		status.Last = Convert.Record(name, "", last, s.Zone)
	}
	return status
}

// Run describes the attempt of a turn that the step has just claimed.
func Run(s *plan.Step, t *plan.Turn) scheduling.Run {
	return scheduling.Run{
		Scheduled: t.Scheduled.In(s.Zone), Previous: plan.Previous(s.GridOf(t), t.Scheduled, t.Previous).In(s.Zone), Attempt: t.Attempt(),
		Lateness: s.Now.Sub(t.Due), Manual: t.Origin == plan.FromRunNow, Backfill: t.Backfill, Shard: int(t.Shard), Shards: int(t.Shards),
		Snoozes: int(t.Snoozes),
	}
}

// Events converts the events of a step.
func Events(s *plan.Step) (events []scheduling.Event) {
	for i := range s.Events {
		events = append(events, Convert.Event("", &s.Events[i], s.Zone))
	}
	return events
}

// ReportRowGone adds the event for a task whose row had to be made again, and notes that its past is not known.
func ReportRowGone(s *plan.Step) {
	err := errors.New("its stored row was gone, so its schedule starts afresh; unless it was removed on purpose, the store has lost data")
	s.Events = append(s.Events, plan.Event{Kind: plan.EventError, Err: err})
	s.Note().SuccessesSince = s.Now
}

// Report tells a task's hooks of events that happened at that time, on a goroutine that
// they are free to end.
func Report(task scheduling.Task, at time.Time, events ...scheduling.Event) {
	for _, e := range events {
		e.Time = at
		told := make(chan struct{})
		go func() {
			defer close(told)
			task.Report(e)
		}()
		<-told
	}
}
