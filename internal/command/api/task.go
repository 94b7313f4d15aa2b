package api

import (
	"cmp"
	"slices"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// These states are the API's own.
const (
	// Orphaned is that of stored work that no live replica has, which is listed among the tasks.
	Orphaned scheduling.State = "orphaned"
	// Gone is that of an instance of which at most records are left.
	Gone scheduling.State = "gone"
)

// A Problem is a reason to look at a task.
type Problem string

// The problems, the worst first.
const (
	Overdue  Problem = "overdue"
	Failing  Problem = "failing"
	Dropping Problem = "dropping"
	Stale    Problem = "stale"
)

// Status is what a task and an instance have in common.
type Status struct {
	Schedule     Schedule         `json:"schedule"`
	State        scheduling.State `json:"state"`
	Active       int              `json:"active"`
	RunningSince Time             `json:"runningSince,omitzero"`
	RunRequested bool             `json:"runRequested,omitempty"`
	Next         Time             `json:"next,omitzero"`
	Last         Record           `json:"last,omitzero"`
	LastSuccess  Time             `json:"lastSuccess,omitzero"`
	Runs         int64            `json:"runs"`
	Failures     int64            `json:"failures"`
	Dropped      int64            `json:"dropped"`
	Snoozes      int              `json:"snoozes,omitempty"`
	Limited      LimitWait        `json:"limited,omitzero"`
	// Failed is the occurrence that a retry would make again.
	Failed      Time     `json:"failed,omitzero"`
	PausedAt    Time     `json:"pausedAt,omitzero"`
	PauseReason string   `json:"pauseReason,omitempty"`
	Backfill    Backfill `json:"backfill,omitzero"`
	// Verbs are the plain controls that apply now. Backfillable stands for the one that needs a range.
	Verbs        []Verb `json:"verbs"`
	Backfillable bool   `json:"backfillable,omitempty"`

	// The rest is filled in only where it is asked for.
	Zone         string   `json:"zone,omitempty"`
	Running      []Run    `json:"running,omitempty"`
	RunningError string   `json:"runningError,omitempty"`
	History      []Record `json:"history,omitempty"`
	HistoryError string   `json:"historyError,omitempty"`
	Coming       []Time   `json:"coming,omitempty"`
	MoreComing   bool     `json:"moreComing,omitempty"`
}

// Records falls back on the last run, for a scheduler that keeps no history.
func (s Status) Records() []Record {
	if len(s.History) == 0 && s.Last.Outcome != "" {
		return []Record{s.Last}
	}
	return s.History
}

// A Task is a declared task, a method of instances or an orphan.
type Task struct {
	Name      string `json:"name"`
	Scheduler string `json:"scheduler,omitempty"`
	Status
	Policy Policy `json:"policy,omitzero"`
	// OverdueMS is Status.Overdue, which any run in flight has some of. Problems says whether it is too much.
	OverdueMS Millis    `json:"overdueMs,omitempty"`
	Problems  []Problem `json:"problems,omitempty"`
	// Trouble says in whole sentences what the problems are, and why.
	Trouble     string           `json:"trouble,omitempty"`
	StaleSince  Time             `json:"staleSince,omitzero"`
	SharedState scheduling.State `json:"sharedState,omitempty"`
	// Declared is the code's schedule, while a reschedule is in force.
	Declared Schedule `json:"declared,omitzero"`
	// Instances marks a method of instances.
	Instances bool     `json:"instances,omitempty"`
	Shards    Shards   `json:"shards,omitzero"`
	Follows   string   `json:"follows,omitempty"`
	Followers []string `json:"followers,omitempty"`
}

// Has reports that the task has that problem.
func (t Task) Has(problem Problem) bool { return slices.Contains(t.Problems, problem) }

// LiveState looks past a Cancel on the replica that answers, since the others go on.
func (t Task) LiveState() scheduling.State {
	if t.State == scheduling.StateCancelled {
		return cmp.Or(t.SharedState, t.State)
	}
	return t.State
}

// Service is what an answer says of the service as a whole.
type Service struct {
	Now      Time `json:"now"`
	ReadOnly bool `json:"readOnly"`
	// Withheld is set while the handler has no read authoriser.
	Withheld bool `json:"withheld,omitempty"`
	// Unhealthy is the error of the registrar's Health.
	Unhealthy string `json:"unhealthy,omitempty"`
}

// TaskDetail answers ?api=task.
type TaskDetail struct {
	Task
	Service
	Counts        *Counts       `json:"counts,omitempty"`
	BackfillTimes BackfillTimes `json:"backfillTimes,omitzero"`
}

// TaskList answers ?api=tasks.
type TaskList struct {
	Service
	Pools  []Pool  `json:"pools"`
	Limits []Limit `json:"limits,omitempty"`
	Total  int     `json:"total"`
	// Counts, Errors and Attention are of the tasks that match q, in whatever state.
	Counts    map[string]int `json:"counts"`
	Errors    []TaskError    `json:"errors"`
	Attention Attention      `json:"attention,omitzero"`
	Matched   int            `json:"matched"`
	Page      int            `json:"page"`
	Pages     int            `json:"pages"`
	Tasks     []Task         `json:"tasks"`
}

// A Pool is the workers of one scheduler in the process that answers.
type Pool struct {
	Scheduler string `json:"scheduler"`
	Size      int    `json:"size"`
	Active    int    `json:"active"`
}

// A TaskError is the last attempt of a task that is failing.
type TaskError struct {
	Task string `json:"task"`
	Record
}

// Attention tells of the tasks that have a problem.
type Attention struct {
	Total  int             `json:"total"`
	Counts map[Problem]int `json:"counts"`
	// Tasks are the worst few. One that is only stale is left out: the store is what is wrong.
	Tasks []Task `json:"tasks"`
}

// A Schedule says when a task runs.
type Schedule struct {
	Kind  string `json:"kind"`
	Words string `json:"words"`
	// Value is what a tag would hold under the key Kind, and Keys what it would hold under those that can be removed.
	Value   string            `json:"value,omitempty"`
	Zone    string            `json:"zone,omitempty"`
	Misfire trigger.Misfire   `json:"misfire,omitempty"`
	Keys    map[string]string `json:"keys,omitempty"`
}

func (s Schedule) String() string {
	switch s.Zone {
	case "":
		return s.Words
	case "Local":
		return s.Words + " (server time)"
	}
	return s.Words + " (" + s.Zone + ")"
}

// A Policy has the keys and values of a tag.
type Policy struct {
	MaxLateness  string `json:"maxLateness,omitempty"`
	Overlap      string `json:"overlap,omitempty"`
	Timeout      string `json:"timeout,omitempty"`
	Retries      int    `json:"retries,omitempty"`
	Backoff      string `json:"backoff,omitempty"`
	Jitter       string `json:"jitter,omitempty"`
	OnCrash      string `json:"onCrash,omitempty"`
	OverdueAfter string `json:"overdueAfter,omitempty"`
	Shards       int    `json:"shards,omitempty"`
	Limit        string `json:"limit,omitempty"`
	GroupBy      string `json:"groupBy,omitempty"`
	Concurrency  int    `json:"concurrency,omitempty"`
}

// SchedulePreview answers ?api=preview.
type SchedulePreview struct {
	Schedule Schedule `json:"schedule"`
	// Next assumes that runs take no time, and that one in flight ends now.
	Next []Time `json:"next,omitempty"`
	// AtOnce warns that the first of them is due as soon as the schedule is applied.
	AtOnce bool `json:"atOnce,omitempty"`
}

// ResumePreview answers ?api=resume.
type ResumePreview struct {
	// Passed counts the occurrences that a resume drops, and CatchUp the most of them that would run instead.
	Passed  int `json:"passed"`
	CatchUp int `json:"catchUp"`
	// Due counts the single runs that start at once either way or, of a method, the instances that are due.
	Due int `json:"due"`
	// More is set if the counting was stopped.
	More bool `json:"more,omitempty"`
	// Words says all this in whole sentences.
	Words string `json:"words"`
}
