package api

import "github.com/springtime/springtime/scheduling"

// A Run is one attempt.
type Run struct {
	Scheduled Time   `json:"scheduled,omitzero"`
	Start     Time   `json:"start,omitzero"`
	Attempt   int    `json:"attempt,omitempty"`
	Manual    bool   `json:"manual,omitempty"`
	Backfill  bool   `json:"backfill,omitempty"`
	Replica   string `json:"replica,omitempty"`
	Key       string `json:"key,omitempty"`
	Snoozes   int    `json:"snoozes,omitempty"`
	// A list of tasks has only the progress of a Report.
	Report *Report `json:"report,omitempty"`
	// Shard is nil unless there are Shards.
	Shard  *int `json:"shard,omitempty"`
	Shards int  `json:"shards,omitempty"`
}

// A Report is what a run has told of itself.
type Report struct {
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
	// Checkpoint is the beginning of its JSON.
	Checkpoint   string `json:"checkpoint,omitempty"`
	Lines        []Line `json:"lines,omitempty"`
	EarlierLines int64  `json:"earlierLines,omitempty"`
}

// A Line was logged by a run.
type Line struct {
	Time  Time   `json:"time"`
	Level string `json:"level"`
	Text  string `json:"text"`
}

// A Record is a run that has ended, or occurrences that were dropped together.
type Record struct {
	Outcome scheduling.Outcome `json:"outcome"`
	Run
	DurationMS Millis                `json:"durationMs"`
	LatenessMS Millis                `json:"latenessMs"`
	Error      string                `json:"error,omitempty"`
	Stack      string                `json:"stack,omitempty"`
	Reason     scheduling.DropReason `json:"reason,omitempty"`
	Count      int                   `json:"count,omitempty"`
}

// History answers ?api=history.
type History struct {
	Records []Record `json:"records"`
	Next    string   `json:"next,omitempty"`
}

// Month answers ?api=month.
type Month struct {
	Month string `json:"month"`
	Zone  string `json:"zone"`
	Today string `json:"today"`
	// Days has the worst of failed, dropped and succeeded, for each date that has a record.
	Days map[string]scheduling.Outcome `json:"days"`
	// Busy is set if there are too many records to match failures with later successes.
	Busy bool `json:"busy,omitempty"`
}

// Shards counts those of the occurrence that is being run.
type Shards struct {
	Scheduled Time `json:"scheduled"`
	Total     int  `json:"total"`
	Succeeded int  `json:"succeeded"`
	Failed    int  `json:"failed"`
}

// A Backfill is the progress of the latest.
type Backfill struct {
	First     Time `json:"first"`
	Last      Time `json:"last"`
	Total     int  `json:"total"`
	Done      int  `json:"done"`
	Failed    int  `json:"failed"`
	Active    bool `json:"active"`
	Cancelled bool `json:"cancelled"`
}

// BackfillTimes are its occurrences: those that are over, the one that is open, and those that have not begun.
type BackfillTimes struct {
	Ran  Days `json:"ran,omitzero"`
	Open Days `json:"open,omitzero"`
	Left Days `json:"left,omitzero"`
}

// Days sums up occurrences by their dates in the task's zone.
type Days struct {
	Count int `json:"count"`
	// Words names the dates, as in "1–3 Mar 2027 and 5 Mar 2027".
	Words string `json:"words"`
}

// BackfillPreview answers ?api=backfill.
type BackfillPreview struct {
	Zone  string `json:"zone"`
	Times []Time `json:"times"`
	Days  Days   `json:"days"`
}

// A Stage is how far an occurrence or one of its shards has come.
type Stage string

// The stages. The first five are also the states of a shard.
const (
	StageWaiting   Stage = "waiting"
	StageRunning   Stage = "running"
	StageRetrying  Stage = "retrying"
	StageSucceeded Stage = "succeeded"
	StageFailed    Stage = "failed"
	StageSnoozed   Stage = "snoozed"
	StageDropped   Stage = "dropped"
	// StageSkipped is that of a follower of a manual run, which is no occurrence.
	StageSkipped Stage = "skipped"
	// StageUnknown is that of one whose records have left the history.
	StageUnknown Stage = "unknown"
)

// An Occurrence answers ?api=occurrence. It is one logical time of a task, and of those that follow it.
type Occurrence struct {
	Task      string  `json:"task"`
	Scheduled Time    `json:"scheduled,omitzero"`
	Manual    bool    `json:"manual,omitempty"`
	Stage     Stage   `json:"stage"`
	Shards    []Stage `json:"shards,omitempty"`
	Error     string  `json:"error,omitempty"`
	// Retry is set if the verb retry would make this one again.
	Retry     bool         `json:"retry,omitempty"`
	Followers []Occurrence `json:"followers,omitempty"`
}
