package stored

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

const (
	keptRecords  = 10
	maxErrorText = 500
)

// A History is a task's latest records, oldest first. Each is a line of JSON, which a run
// need not parse.
type History []string

// A line leaves out a first attempt's number and a success.
type line struct {
	Scheduled Stamp         `json:"at"`
	Delay     time.Duration `json:"delay"`             // from Scheduled to the start
	Planned   time.Duration `json:"planned,omitempty"` // the part of Delay that is not lateness
	Duration  time.Duration `json:"took,omitempty"`
	Replica   string        `json:"by,omitempty"`
	Attempt   int           `json:"attempt,omitempty"`
	Manual    bool          `json:"manual,omitempty"`
	Backfill  bool          `json:"backfill,omitempty"`
	Shard     int32         `json:"shard,omitempty"`
	Shards    int32         `json:"shards,omitempty"`
	Outcome   plan.Outcome  `json:"outcome,omitempty"`
	Error     string        `json:"error,omitempty"`
	Reason    plan.Reason   `json:"reason,omitempty"`
	Count     int           `json:"count,omitempty"`
	Snoozes   int32         `json:"snoozes,omitempty"`
	Report    *reportJSON   `json:"report,omitempty"`
}

// EncodeRecord gives a record's line. Of an error it keeps the start of the text.
func EncodeRecord(r plan.Record) string {
	delay := r.Start.Sub(r.Scheduled)
	l := line{
		Scheduled: StampOf(r.Scheduled), Delay: delay, Planned: delay - r.Lateness, Duration: r.Duration,
		Replica: r.Holder, Manual: r.Manual, Backfill: r.Backfill, Shard: r.Shard, Shards: r.Shards, Reason: r.Reason, Count: r.Count,
		Snoozes: r.Snoozes, Report: encodeReport(r.Report),
	}
	if r.Attempt > 1 {
		l.Attempt = r.Attempt
	}
	if r.Outcome != plan.Succeeded {
		l.Outcome = r.Outcome
	}
	if r.Err != nil {
		l.Error = fmt.Sprintf("%.*v", maxErrorText, r.Err)
	}
	text, _ := json.Marshal(l) // it has only numbers and strings
	return string(text)
}

// DecodeRecord reads a line.
func DecodeRecord(text string) (plan.Record, error) {
	var l line
	err := json.Unmarshal([]byte(text), &l)
	r := plan.Record{
		Scheduled: l.Scheduled.Time(), Start: l.Scheduled.Time().Add(l.Delay), Duration: l.Duration, Lateness: l.Delay - l.Planned,
		Attempt: max(l.Attempt, 1), Manual: l.Manual, Backfill: l.Backfill, Shard: l.Shard, Shards: l.Shards,
		Outcome: cmp.Or(l.Outcome, plan.Succeeded), Reason: l.Reason, Count: l.Count, Holder: l.Replica,
		Snoozes: l.Snoozes, Report: l.Report.decode(),
	}
	if l.Error != "" {
		r.Err = errors.New(l.Error)
	}
	return r, err
}

// Add appends records, and forgets the oldest. However many drops follow it, the latest
// attempt stays for the status.
func (h *History) Add(records ...plan.Record) {
	for _, r := range records {
		if *h = append(*h, EncodeRecord(r)); len(*h) > keptRecords {
			oldest := 0
			if h.latestAttempt() == 0 {
				oldest = 1
			}
			*h = slices.Delete(*h, oldest, oldest+1)
		}
	}
}

// latestAttempt gives its index, or -1.
func (h History) latestAttempt() int {
	for i, text := range slices.Backward(h) {
		if !strings.Contains(text, `"reason":`) {
			return i
		}
	}
	return -1
}

// Records decodes the history.
func (h History) Records() (records []plan.Record, err error) {
	records = make([]plan.Record, len(h))
	for i, text := range h {
		if records[i], err = DecodeRecord(text); err != nil {
			return nil, err
		}
	}
	return records, nil
}
