package admin

import (
	"errors"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	maxErrorText = 2000
	maxStackText = 16 << 10
)

// A stamp is a time in RFC 3339, in UTC. Unlike time.Time, one past the year 9999
// does not fail the whole answer.
type stamp time.Time

func (s stamp) IsZero() bool { return time.Time(s).IsZero() }

func (s stamp) MarshalText() ([]byte, error) {
	return time.Time(s).UTC().AppendFormat(nil, time.RFC3339Nano), nil
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

type taskJSON struct {
	Name        string           `json:"name"`
	Scheduler   string           `json:"scheduler,omitempty"`
	Schedule    scheduleJSON     `json:"schedule"`
	Policy      policyJSON       `json:"policy,omitzero"`
	State       scheduling.State `json:"state"`
	Active      int              `json:"active"`
	Next        stamp            `json:"next,omitzero"`
	Last        recordJSON       `json:"last,omitzero"`
	LastSuccess stamp            `json:"lastSuccess,omitzero"`
	Runs        int64            `json:"runs"`
	Failures    int64            `json:"failures"`
	Dropped     int64            `json:"dropped"`
	Verbs       []Verb           `json:"verbs"`

	// Failed is the occurrence that a retry would make again.
	Failed stamp `json:"failed,omitzero"`

	// OverdueMS is Status.Overdue, which any run in flight has some of. Problems says
	// whether it is too much.
	OverdueMS   float64          `json:"overdueMs,omitempty"`
	Problems    []problem        `json:"problems,omitempty"`
	StaleSince  stamp            `json:"staleSince,omitzero"`
	PausedAt    stamp            `json:"pausedAt,omitzero"`
	PauseReason string           `json:"pauseReason,omitempty"`
	SharedState scheduling.State `json:"sharedState,omitempty"`
	// Declared is the code's schedule, while a reschedule is in force.
	Declared scheduleJSON `json:"declared,omitzero"`

	// Instances marks a method of instances.
	Instances    bool         `json:"instances,omitempty"`
	Shards       shardsJSON   `json:"shards,omitzero"`
	Backfill     backfillJSON `json:"backfill,omitzero"`
	Backfillable bool         `json:"backfillable,omitempty"`

	Running      []runJSON    `json:"running,omitempty"`
	RunningError string       `json:"runningError,omitempty"`
	History      []recordJSON `json:"history,omitempty"`
	HistoryError string       `json:"historyError,omitempty"`
	Coming       []stamp      `json:"coming,omitempty"`
	MoreComing   bool         `json:"moreComing,omitempty"`
}

func (h *handler) rowOf(task registrar.ScheduledTask, now time.Time) taskJSON {
	s := task.Status
	row := taskJSON{
		Name: task.Name, Scheduler: task.Scheduler, Schedule: scheduleOf(s.Schedule), Policy: policyOf(task.Policy),
		State: s.State, Active: s.Active, Next: stamp(s.Next), Last: h.recordOf(s.Last, false), LastSuccess: stamp(s.LastSuccess),
		Runs: s.Runs, Failures: s.Failures, Dropped: s.Dropped, Verbs: h.verbsFor(task), Failed: stamp(s.Failed),
		OverdueMS: millis(s.Overdue), Problems: problemsOf(&task, now), StaleSince: stamp(s.StaleSince),
		PausedAt: stamp(s.PausedAt), PauseReason: h.text(s.PauseReason), SharedState: task.SharedState,
		Shards: shardsOf(s.Shards), Backfill: backfillOf(s.Backfill), Backfillable: h.backfillable(task),
	}
	if method := task.Instances; method != nil {
		row.Instances, row.Schedule.Words, row.Policy.Concurrency = true, words.Instances, method.Concurrency
	}
	if s.State == stateOrphaned {
		row.Schedule.Words = orphanWords
	}
	if s.Rescheduled {
		row.Declared = scheduleOf(s.Declared)
	}
	return row
}

// policyJSON has the keys and values of a tag.
type policyJSON struct {
	MaxLateness  string `json:"maxLateness,omitempty"`
	Overlap      string `json:"overlap,omitempty"`
	Timeout      string `json:"timeout,omitempty"`
	Retries      int    `json:"retries,omitempty"`
	Backoff      string `json:"backoff,omitempty"`
	Jitter       string `json:"jitter,omitempty"`
	OnCrash      string `json:"onCrash,omitempty"`
	OverdueAfter string `json:"overdueAfter,omitempty"`
	Shards       int    `json:"shards,omitempty"`
	Concurrency  int    `json:"concurrency,omitempty"`
}

func policyOf(p scheduling.Policy) policyJSON {
	text := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return words.Duration(d)
	}
	j := policyJSON{
		MaxLateness: text(p.MaxLateness), Timeout: text(p.Timeout), Shards: p.Shards,
		Retries: p.Retries, Backoff: text(p.Backoff), Jitter: text(p.Jitter), OverdueAfter: text(p.OverdueAfter),
	}
	if p.AllowOverlap {
		j.Overlap = "allow"
	}
	if p.OnCrash == scheduling.CrashSkip {
		j.OnCrash = "skip"
	}
	return j
}

// partJSON says what a run is a part of.
type partJSON struct {
	Key      string `json:"key,omitempty"`
	Shard    *int   `json:"shard,omitempty"`
	Shards   int    `json:"shards,omitempty"`
	Backfill bool   `json:"backfill,omitempty"`
}

func (p privacy) partOf(r scheduling.Run) partJSON {
	j := partJSON{Shards: r.Shards, Backfill: r.Backfill}
	if !p.withheld {
		j.Key = r.Key
	}
	if r.Shards > 0 {
		j.Shard = &r.Shard
	}
	return j
}

// runJSON is a run in flight.
type runJSON struct {
	Scheduled stamp  `json:"scheduled,omitzero"`
	Start     stamp  `json:"start,omitzero"`
	Attempt   int    `json:"attempt,omitempty"`
	Manual    bool   `json:"manual,omitempty"`
	Replica   string `json:"replica,omitempty"`
	partJSON
}

func (p privacy) runOf(r scheduling.Record) runJSON {
	return runJSON{Scheduled: stamp(r.Scheduled), Start: stamp(r.Start), Attempt: r.Attempt, Manual: r.Manual, Replica: r.Replica, partJSON: p.partOf(r.Run)}
}

type recordJSON struct {
	Outcome    scheduling.Outcome    `json:"outcome"`
	Scheduled  stamp                 `json:"scheduled,omitzero"`
	Start      stamp                 `json:"start,omitzero"`
	DurationMS float64               `json:"durationMs"`
	LatenessMS float64               `json:"latenessMs"`
	Attempt    int                   `json:"attempt,omitempty"`
	Manual     bool                  `json:"manual,omitempty"`
	Replica    string                `json:"replica,omitempty"`
	Error      string                `json:"error,omitempty"`
	Stack      string                `json:"stack,omitempty"`
	Reason     scheduling.DropReason `json:"reason,omitempty"`
	Count      int                   `json:"count,omitempty"`
	partJSON
}

func (p privacy) recordOf(r scheduling.Record, stack bool) recordJSON {
	if r.Outcome == "" {
		return recordJSON{}
	}
	j := recordJSON{
		Outcome: r.Outcome, Scheduled: stamp(r.Scheduled), Start: stamp(r.Start), partJSON: p.partOf(r.Run),
		DurationMS: millis(r.Duration), LatenessMS: millis(r.Lateness),
		Attempt: r.Attempt, Manual: r.Manual, Replica: r.Replica, Error: p.errorText(r.Err), Reason: r.Reason, Count: r.Count,
	}
	if panicked := new(scheduling.PanicError); stack && !p.withheld && r.Outcome == scheduling.OutcomePanicked && errors.As(r.Err, &panicked) {
		j.Stack = clip(string(panicked.Stack), maxStackText)
	}
	return j
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
