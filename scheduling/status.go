package scheduling

import (
	"time"

	"github.com/springtime/springtime/trigger"
)

// Status is a task at one moment.
type Status struct {
	// Schedule is the schedule in force, and Declared the one in the code. Rescheduled
	// reports that a Reschedule has put the first in place of the second.
	Schedule, Declared trigger.Description
	Rescheduled        bool
	State              State
	// Active counts the runs in flight. A paused or cancelled task may have some.
	Active int
	// Limited tells of due work that waits for one of [Policy.Limit].
	Limited LimitWait
	// RunningSince is when the oldest of them began.
	RunningSince time.Time
	// RunRequested reports a RunNow whose run has not begun.
	RunRequested bool
	// Pending is the logical time of the occurrence that is next, even if a pause holds it back.
	Pending time.Time
	// Next is when the next scheduled attempt is due, jitter and backoff included.
	// It is zero when the task is paused or ended, or waits for a run to end.
	Next time.Time
	// Last is the latest attempt to have ended; its Outcome is empty before the first.
	Last Record
	// LastSuccess is when the latest successful attempt ended.
	LastSuccess time.Time
	// Runs counts the attempts that ended, Failures those that neither succeeded nor snoozed,
	// and Dropped the occurrences that never ran.
	Runs, Failures, Dropped int64
	// Snoozes is how often the occurrence that is open has been put off; of shards, the most of any.
	Snoozes int
	// Overdue is the time since the oldest occurrence that has come due with no success
	// for it or a later one. It is zero if there is none, or the task is paused or
	// disabled. A successful manual run clears it, and what a pause dropped never counts.
	Overdue time.Duration
	// Failed is the latest occurrence that failed for good and has not succeeded since, which is
	// the one that Retry makes again. It is zero if there is none.
	Failed time.Time
	// PausedAt and PauseReason tell of the pause in force, where they are known.
	PausedAt    time.Time
	PauseReason string
	// StaleSince is zero while the status is current. While a store is out of reach it
	// is when the status was last known to be true.
	StaleSince time.Time
	Shards     ShardProgress
	Backfill   BackfillProgress
}

// State is what a task is doing.
type State string

// The states of a task.
const (
	StateNew       State = "new"       // registered, and waiting for the start
	StateDisabled  State = "disabled"  // registered with "-" as its schedule
	StateScheduled State = "scheduled" // waiting for an occurrence or a worker
	StateRunning   State = "running"
	StateRetrying  State = "retrying" // waiting out a backoff
	StateSnoozed   State = "snoozed"  // waiting out a Snooze
	StatePaused    State = "paused"
	StateFinished  State = "finished" // its trigger has no more occurrences
	StateCancelled State = "cancelled"
)

// A Record tells of one attempt, or of occurrences that were dropped together.
type Record struct {
	Run
	// Start is when the attempt began, or when the drop was decided.
	Start    time.Time
	Duration time.Duration
	Outcome  Outcome
	Err      error
	// Reason says why, and Count how many, occurrences from Scheduled on were dropped.
	Reason DropReason
	Count  int
	// Replica names the process that made the attempt, on a shared scheduler.
	Replica string
	// Report is set for an attempt that is in flight or did not succeed, if that has anything to tell.
	// Do not change it.
	Report *Report
}

// Retryable reports whether the attempt failed in a way that retries apply to.
func (r Record) Retryable() bool {
	failed := r.Outcome == OutcomeFailed || r.Outcome == OutcomePanicked || r.Outcome == OutcomeTimedOut
	return failed && !r.Manual && !isPermanent(r.Err)
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt.
const (
	OutcomeSucceeded   Outcome = "succeeded"
	OutcomeSnoozed     Outcome = "snoozed" // asked to be run again later
	OutcomeFailed      Outcome = "failed"
	OutcomePanicked    Outcome = "panicked"    // or called runtime.Goexit
	OutcomeTimedOut    Outcome = "timedOut"    // failed after its timeout
	OutcomeInterrupted Outcome = "interrupted" // failed after its context was cancelled
	OutcomeCrashed     Outcome = "crashed"     // its process died or lost its claim
	OutcomeDropped     Outcome = "dropped"     // never began
)

// DropReason is why an occurrence did not run.
type DropReason string

// The reasons to drop an occurrence.
const (
	DropMisfire     DropReason = "misfire"     // it passed while a run was slow or late
	DropLate        DropReason = "maxLateness" // it would have started too late
	DropPaused      DropReason = "paused"      // it passed during a pause
	DropFirstFailed DropReason = "firstFailed" // the task that it follows did not succeed
	DropBeforeStart DropReason = "startAt"     // a change of schedule moved the start past it
)

// A HistoryQuery asks for a page of a task's records. The zero value asks for the latest.
type HistoryQuery struct {
	// From and To bound the logical times; To is not included. Either may be zero.
	From, To time.Time
	// Key, unless it is empty, is the only instance whose records to give.
	Key string
	// Outcome, unless it is empty, is the only one to give.
	Outcome Outcome
	// Limit is the most records to give: 100 if zero, and at most 1,000.
	Limit int
	// Page is the Next of the page before, or empty for the first.
	Page string
}

// A HistoryPage is the answer to a [HistoryQuery].
type HistoryPage struct {
	Records []Record
	// Next names the page that follows. It is empty on the last.
	Next string
}
