package plan

import (
	"log/slog"
	"time"
)

// A Report is what an attempt has told of itself. It converts to its namesake in package scheduling.
type Report struct {
	Done, Total  int64
	Lines        []Line
	EarlierLines int64
	Checkpoint   string
}

// A Line is the same type as its namesake in package scheduling.
type Line = struct {
	Time  time.Time
	Level slog.Level
	Text  string
}

// Running begins the record of the turn's attempt in flight.
func (t *Turn) Running(report *Report) Record {
	record := t.record("", nil)
	record.Report = report
	return record
}
