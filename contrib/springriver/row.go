package springriver

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

const (
	// format is the version of the rows and of the job args.
	format = 1
	// maxText bounds the bytes of an error or a reason that are stored.
	maxText = 4096
)

// A row is a task's line in the table. It, and not River's jobs, says which
// occurrence comes next: River deletes jobs, and people may too.
type row struct {
	name   string
	format int
	// jobID is the one job that may run the work that is next in line; 0 if there is none.
	jobID int64
	// claim identifies the run in flight, which is alive until leaseUntil.
	claim      string
	leaseUntil time.Time
	// seenAt is when a process that has the Current version was last alive. It is kept up
	// only while there is a Previous.
	seenAt time.Time
	state

	// now and job are read with the row: the database's clock, and jobID in River.
	now time.Time
	job jobStatus
	// askedAt is this process's clock just before that.
	askedAt time.Time
	// damage is why state could not be decoded.
	damage error
}

// state is the part of a row that is stored as JSON.
type state struct {
	// Current is the version in force, and Previous the one that it replaced.
	Current  version `json:"current"`
	Previous version `json:"previous,omitzero"`
	// Planned is the schedule that the cursor follows. It trails the one in force until
	// the occurrences that were owed are over.
	Planned string    `json:"planned"`
	Cursor  cursor    `json:"cursor"`
	Changed time.Time `json:"changed"`

	Last        record    `json:"last,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Runs        int64     `json:"runs"`
	Failures    int64     `json:"failures"`
	Dropped     int64     `json:"dropped"`

	// Rows of the first release have none of the rest.

	// Deployed is when Previous was replaced.
	Deployed stored.Stamp `json:"deployed,omitempty"`
	Paused   bool         `json:"paused,omitempty"`
	// Override is the schedule that Reschedule put in place of Current's.
	Override scheduleKey `json:"override,omitzero"`
	// Old and OldUntil are those of a [plan.Change].
	Old      scheduleKey  `json:"old,omitzero"`
	OldUntil stored.Stamp `json:"old_until,omitempty"`
	// Pending is only read. In rows that have it, it stands for the pending occurrence of Cursor.
	Pending cursor           `json:"pending,omitzero"`
	Turns   []turn           `json:"turns,omitempty"`
	Failed  []stored.Failure `json:"failed,omitempty"`
	// LocalZone is what the zone "Local" means in the row's schedules.
	LocalZone stored.Zone    `json:"local_zone,omitzero"`
	Notes     format1.Notes  `json:"notes,omitzero"`
	History   stored.History `json:"history,omitempty"`
}

// A cursor is the pending occurrence, or the open one if Scheduled is LastScheduled.
type cursor struct {
	Due       time.Time `json:"due,omitzero"`
	Scheduled time.Time `json:"scheduled,omitzero"`
	// Attempt is one more than the retries used. Without Scheduled, it counts the failed asks.
	Attempt        int       `json:"attempt"`
	LastScheduled  time.Time `json:"last_scheduled,omitzero"`
	LastStart      time.Time `json:"last_start,omitzero"`
	LastCompletion time.Time `json:"last_completion,omitzero"`
}

// A turn is a stored [plan.Turn].
type turn struct {
	Origin         plan.Origin  `json:"origin,omitempty"`
	Scheduled      stored.Stamp `json:"scheduled"`
	Due            stored.Stamp `json:"due"`
	Previous       stored.Stamp `json:"previous,omitempty"`
	Despite        stored.Stamp `json:"despite,omitempty"`
	Retries        int32        `json:"retries,omitempty"`
	CutOffs        int32        `json:"cuts,omitempty"`
	Handovers      int32        `json:"handovers,omitempty"`
	EarlierCutOffs int32        `json:"earlier_cuts,omitempty"`
	Snoozes        int32        `json:"snoozes,omitempty"`
	Snoozed        bool         `json:"snoozed,omitempty"`
	NoRetry        bool         `json:"no_retry,omitempty"`
	Interrupted    bool         `json:"interrupted,omitempty"`
	// Start is set while it is claimed.
	Start  stored.Stamp `json:"start,omitempty"`
	Holder string       `json:"holder,omitempty"`
}

// A record is the latest attempt.
type record struct {
	Scheduled time.Time     `json:"scheduled"`
	Attempt   int           `json:"attempt"`
	Lateness  time.Duration `json:"lateness"`
	Start     time.Time     `json:"start"`
	Duration  time.Duration `json:"duration"`
	Outcome   plan.Outcome  `json:"outcome"`
	Error     string        `json:"error,omitzero"`
	Replica   string        `json:"replica,omitzero"`
}

// blank reports a row that no process has declared a task in.
func (r *row) blank() bool { return r.Current == version{} }

// contested reports that processes with another version may be alive.
func (r *row) contested() bool { return r.Previous != version{} }

func (r *row) rescheduled() bool { return r.Override != scheduleKey{} }

func (r *row) inForce() scheduleKey {
	if r.rescheduled() {
		return r.Override
	}
	return r.Current.scheduleKey
}

// An unreadable row is one that this release must not act on.
type unreadable struct{ error }

func (r *row) check() error {
	if r.damage != nil {
		return unreadable{fmt.Errorf("its row in %s is damaged; delete the row to start its schedule afresh: %w", tableName, r.damage)}
	}
	if r.format > format {
		return unreadable{fmt.Errorf("its row in %s has format %d, and this version reads up to %d; upgrade springtime", tableName, r.format, format)}
	}
	return nil
}

// transient reports a failure of a change that is worth another try.
func transient(err error) bool {
	return err != nil && !errors.Is(err, scheduling.ErrEnded) && !errors.As(err, new(unreadable))
}

// storable cuts a text to size, and replaces what jsonb refuses.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxText)], "\x00", "\uFFFD"), "\uFFFD")
}
