package check

import (
	"time"

	"github.com/springtime/springtime/scheduling"
)

// A History is what was done to a fleet, and what its users could see it do.
// Times count from its beginning. Logical times are by the store's clock, which
// may be stepped; all others are true.
type History struct {
	Workload Workload
	Lease    time.Duration
	// End is when the fleet, long since left in peace, was last looked at.
	End time.Duration

	Tasks        []string
	Processes    []*Process
	Faults       []Fault
	Declarations []*Declaration
	Controls     []*Control
	Runs         []*Run
	Drops        []Drop
	Takeovers    []Takeover
	Undecoded    []Undecoded
	Errors       []Error
	Statuses     []Status
	// Records are the long history of a workload of batches.
	Records []Record
	// Resumed and Saves are those of the workload of resumes.
	Resumed []*Resumed
	Saves   []*Save
	// Left are the instances that were there at the end.
	Left []Instance
	// Orphans are those that each process listed at the end, and OrphanErrors those that error handlers heard of.
	Orphans, OrphanErrors []Orphan
}

// Workload is what the fleet of a [History] runs.
type Workload string

// The workloads.
const (
	Tasks     Workload = "tasks"
	Batches   Workload = "batches"
	Chains    Workload = "chains"
	Instances Workload = "instances"
	Limits    Workload = "limits"
	// Both of these rename a method, the first with formerly and the second without.
	Renames Workload = "renames"
	Orphans Workload = "orphans"
)

// A Process is one life of a replica.
type Process struct {
	Name    string
	Workers int
	Life    Span
	// Stopping is when its shutdown began or it was killed.
	Stopping time.Duration
	Killed   bool
	// NewData marks one that puts data which only others like it can decode.
	NewData bool
	// Renamed marks one that has each task and method under its second name.
	Renamed bool
}

// A Fault troubles one process, or all alike if Process is empty.
type Fault struct {
	Kind    FaultKind
	Process string
	Span
	// By is how far a clock is stepped.
	By time.Duration
}

// FaultKind is what goes wrong during a [Fault].
type FaultKind string

// The kinds of fault.
const (
	Down         FaultKind = "the store is down"
	Hung         FaultKind = "the store hangs"
	ReadOnly     FaultKind = "the store refuses writes"
	Unanswered   FaultKind = "every reply to a write is lost"
	Lossy        FaultKind = "some requests and replies are lost"
	Slow         FaultKind = "requests and replies are delayed"
	Frozen       FaultKind = "the process is frozen"
	StoreStepped FaultKind = "the store's clock is stepped"
	Restored     FaultKind = "the store is restored from an older snapshot"
	WallStepped  FaultKind = "the process's clock is stepped"
)

// A Declaration is a task as one process's code has it, from its start or a reload.
type Declaration struct {
	Task, Process string
	Schedule      Schedule
	Policy        scheduling.Policy
	Concurrency   int
	GroupBy       string
	// Call lasts until Start or the reload has succeeded.
	Call   Span
	Reload bool
}

// A Control is an operator's call.
type Control struct {
	Kind          ControlKind
	Task, Process string
	// Key is set for a call about one instance, and Data is then its place in Controls, from 1.
	Key  string
	Data int
	// Tenant is that of a put in the workload of limits, from 1.
	Tenant int
	// By is set if a run writes its own key.
	By *Run
	// Schedule is that of a Reschedule or a put.
	Schedule Schedule
	// Range is that of a Backfill, without its end.
	Range Span
	// Declined marks a PutIfAbsent or Delete that reported that it changed nothing.
	Declined bool
	Call     Span
	// Failed marks a call that returned an error or never returned. It may have taken effect.
	Failed bool
}

// ControlKind is the method that a [Control] calls.
type ControlKind string

// The kinds of control.
const (
	Pause      ControlKind = "Pause"
	Resume     ControlKind = "Resume"
	RunNow     ControlKind = "RunNow"
	Interrupt  ControlKind = "Interrupt"
	Reschedule ControlKind = "Reschedule"
	Reset      ControlKind = "Reset"

	Backfill       ControlKind = "Backfill"
	CancelBackfill ControlKind = "CancelBackfill"
	Put            ControlKind = "Put"
	PutIfAbsent    ControlKind = "PutIfAbsent"
	Delete         ControlKind = "Delete"
)

// A Run is one call of a task's function.
type Run struct {
	Task, Process string
	Scheduled     time.Duration
	Attempt       int
	Manual        bool
	Backfill      bool
	Shard, Shards int
	Previous      time.Duration
	// Key and Data are those of an instance.
	Key   string
	Data  int
	Token int64
	Span
	Result Result
	// Cause is why its context was cancelled before it ended, if it was, and Cancelled when.
	Cause     Cause
	Cancelled time.Duration
}

// Result is how a [Run] ended.
type Result string

// The results of a run.
const (
	Succeeded  Result = "succeeded"
	Failed     Result = "failed" // or panicked
	GaveUp     Result = "failed for good"
	Unfinished Result = "never returned"
)

// Cause is why the context of a [Run] was cancelled.
type Cause string

// The causes of a cancellation.
const (
	TimedOut    Cause = "its timeout"
	Interrupted Cause = "an interrupt"
	LeaseLost   Cause = "a lost lease"
	ShutDown    Cause = "a shutdown"
)

// A Drop is a report, in an event or a task's stored history, of occurrences that will not run.
type Drop struct {
	Task   string
	First  time.Duration
	Count  int
	Reason scheduling.DropReason
	At     time.Duration
}

// A Takeover is a stored record which says that a process crashed while it held an occurrence.
type Takeover struct {
	Task, Key, Process string
	Scheduled          time.Duration
	Shard              int
	Manual             bool
	// Claimed is when the process took the occurrence, by the store's clock.
	Claimed time.Duration
	At      time.Duration
}

// An Undecoded is an attempt that failed before it reached the method, since its process could not decode the data.
type Undecoded struct {
	Task, Key, Process string
	At                 time.Duration
}

// An Error is an error event.
type Error struct {
	Process, Text string
	At            time.Duration
}

// A Status is what a process says of a task at the end.
type Status struct {
	Task, Process string
	State         scheduling.State
	// Schedule is zero if the process named one that the history never used.
	Schedule Schedule
	Backfill scheduling.BackfillProgress
	Overdue  time.Duration
	Health   error
}

// A Record is an entry of a long history. Its times are by the store's clock.
type Record struct {
	Task, Process          string
	Scheduled, Start       time.Duration
	Attempt, Shard, Shards int
	Manual, Backfill       bool
	Outcome                scheduling.Outcome
	Reason                 scheduling.DropReason
}

// An Orphan is a process's word that no live replica has a name.
type Orphan struct {
	Task, Process string
	// Renamed is set for the task's second name.
	Renamed     bool
	At, Overdue time.Duration
	// Keys are those of a method's instances.
	Keys []string
}

// An Instance is one that is stored. Its data tells which call put it.
type Instance struct {
	Key   string
	Data  int
	State scheduling.State
}
