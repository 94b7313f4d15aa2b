package springriver

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river/rivertype"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// format is the version of the rows and of the job args.
	format = 1
	// maxErrorText bounds the bytes of an error that are stored.
	maxErrorText = 4096
)

// A row is a task's line in the table. It, and not River's jobs, says which
// occurrence comes next: River deletes jobs, and people may too.
type row struct {
	name   string
	format int
	// jobID is the one job that may run the pending occurrence; 0 if there is none.
	jobID int64
	// claim identifies the run in flight, which is alive until leaseUntil.
	claim      string
	leaseUntil time.Time
	// seenAt is when a process that has the Current definition was last alive.
	seenAt time.Time
	state

	// now and job are read with the row: the database's clock, and jobID in River.
	now time.Time
	job jobStatus
	// damage is why state could not be decoded.
	damage error
}

// state is the part of a row that is stored as JSON.
type state struct {
	// Current is the definition in force, and Previous the one that it replaced.
	Current  definition `json:"current"`
	Previous definition `json:"previous,omitzero"`
	// Planned is the schedule that the cursor follows. It trails Current until the
	// occurrence that was owed is over.
	Planned string    `json:"planned"`
	Cursor  cursor    `json:"cursor"`
	Changed time.Time `json:"changed"`

	Last        record    `json:"last,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Runs        int64     `json:"runs"`
	Failures    int64     `json:"failures"`
	Dropped     int64     `json:"dropped"`
}

// A definition is what the processes that share a task must agree on.
type definition struct {
	Schedule string `json:"schedule"`
	Queue    string `json:"queue"`
}

// scheduleKey tells schedules apart. It is not Description.String, whose wording may
// improve: a new key would run a one-time task again.
func scheduleKey(d trigger.Description) string {
	zone := ""
	if d.Zone != nil {
		zone = d.Zone.String()
	}
	return fmt.Sprintf("%s %q zone=%q followClock=%t period=%v initialDelay=%v at=%s misfire=%s fromStart=%t",
		d.Kind, d.Expression, zone, d.FollowClock, d.Period, d.InitialDelay, d.At.UTC().Format(time.RFC3339Nano), d.Misfire, d.FromStart)
}

// cursor is a [plan.Cursor] whose stored names do not depend on that package.
type cursor struct {
	Due            time.Time `json:"due,omitzero"`
	Scheduled      time.Time `json:"scheduled,omitzero"`
	Attempt        int       `json:"attempt"`
	LastScheduled  time.Time `json:"last_scheduled,omitzero"`
	LastStart      time.Time `json:"last_start,omitzero"`
	LastCompletion time.Time `json:"last_completion,omitzero"`
}

// record is a stored [scheduling.Record].
type record struct {
	Scheduled time.Time          `json:"scheduled"`
	Attempt   int                `json:"attempt"`
	Lateness  time.Duration      `json:"lateness"`
	Start     time.Time          `json:"start"`
	Duration  time.Duration      `json:"duration"`
	Outcome   scheduling.Outcome `json:"outcome"`
	Error     string             `json:"error,omitzero"`
	Replica   string             `json:"replica,omitzero"`
}

// jobStatus is what River holds of a job. The state is empty if there is no such job.
type jobStatus struct {
	state                    rivertype.JobState
	queue                    string
	scheduledAt, attemptedAt time.Time
}

func (r *row) cursor() *plan.Cursor { return (*plan.Cursor)(&r.Cursor) }

// begun reports that the pending occurrence has had an attempt.
func (r *row) begun() bool {
	return !r.Cursor.Scheduled.IsZero() && r.Cursor.Scheduled.Equal(r.Cursor.LastScheduled)
}

// owed reports that the pending occurrence's time has come, so that a deploy must not drop it.
func (r *row) owed() bool {
	return r.begun() || !r.Cursor.Scheduled.IsZero() && !r.Cursor.Scheduled.After(r.now)
}

func (r *row) due() bool { return !r.Cursor.Due.After(r.now) }

func (r *row) finished() bool { return r.cursor().Ended() && r.Planned == r.Current.Schedule }

// check refuses a row that this version must not act on.
func (r *row) check() error {
	if r.damage != nil {
		return fmt.Errorf("its row in %s is damaged; delete the row to start its schedule afresh: %w", tableName, r.damage)
	}
	if r.format > format {
		return fmt.Errorf("its row in %s has format %d, and this version reads up to %d; upgrade springtime", tableName, r.format, format)
	}
	return nil
}

// count adds an attempt that ended.
func (r *row) count(rec scheduling.Record) {
	r.Runs++
	r.Last = record{
		Scheduled: rec.Scheduled, Attempt: rec.Attempt, Lateness: rec.Lateness,
		Start: rec.Start, Duration: rec.Duration, Outcome: rec.Outcome, Replica: rec.Replica,
	}
	if rec.Err == nil {
		r.LastSuccess = r.now
		return
	}
	r.Failures++
	r.Last.Error = errorText(rec.Err)
}

func (r record) public(name string, zone *time.Location) scheduling.Record {
	if r.Outcome == "" {
		return scheduling.Record{}
	}
	rec := scheduling.Record{
		Run:   scheduling.Run{Name: name, Scheduled: r.Scheduled.In(zone), Attempt: r.Attempt, Lateness: r.Lateness},
		Start: r.Start.In(zone), Duration: r.Duration, Outcome: r.Outcome, Replica: r.Replica,
	}
	if r.Outcome != scheduling.OutcomeSucceeded {
		rec.Err = errors.New(r.Error)
	}
	return rec
}

// errorText makes an error storable: jsonb refuses NUL. fmt survives an Error
// method that panics.
func errorText(err error) string {
	text := fmt.Sprint(err)
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxErrorText)], "\x00", "\uFFFD"), "\uFFFD")
}
