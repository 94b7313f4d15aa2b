package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	plan "github.com/springtime/springtime/internal/oldplan"
	"github.com/springtime/springtime/internal/zone"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// This file is the stored format, version 1: a line of JSON with the task's state,
// then a line for each record of its history, which a run need not parse.
// Users' rows must stay readable, so a field is never renamed or given a new meaning.

const (
	keptRecords  = 10
	maxErrorText = 500
)

type state struct {
	// Variants are the schedules that live replicas declare, the one in force last.
	Variants []variant `json:"variants"`
	Override *schedule `json:"override,omitempty"` // set by Reschedule
	// Changed is set until the cursor has been moved to the schedule in force.
	Changed bool `json:"changed,omitempty"`
	// Backlog is set while Changed waits for a replaced schedule to catch up.
	Backlog *backlog `json:"backlog,omitempty"`
	Cursor  cursor   `json:"cursor"`
	Paused  bool     `json:"paused,omitempty"`
	Manual  stamp    `json:"manual,omitempty"` // when RunNow was asked for
	Token   int64    `json:"token,omitempty"`  // of the latest claim
	Claim   *claim   `json:"claim,omitempty"`
	// Cuts sums those of the pending occurrence's closed claims, so that attempts count on.
	Cuts int `json:"cuts,omitempty"`

	Runs        int64 `json:"runs,omitempty"`
	Failures    int64 `json:"failures,omitempty"`
	Dropped     int64 `json:"dropped,omitempty"`
	LastSuccess stamp `json:"success,omitempty"`

	history []string
	events  []scheduling.Event // to report once the state is stored
}

type variant struct {
	Schedule schedule `json:"schedule"`
	Since    stamp    `json:"since"`
	Members  []int64  `json:"members"`
}

// A backlog is a schedule under MisfireAll, whose occurrences are owed until it was replaced.
type backlog struct {
	Schedule schedule `json:"schedule"`
	Until    stamp    `json:"until"`
}

// A claim is a turn that was begun and is not yet closed. It outlives a holder that
// dies, which is how the next one knows.
type claim struct {
	Nonce   int64  `json:"nonce"` // tells its holder from a rival that made the same claim
	Replica string `json:"replica"`
	Start   stamp  `json:"start"`
	Expires stamp  `json:"expires"`
	Manual  stamp  `json:"manual,omitempty"`
	// Cuts counts the earlier runs of this turn that were cut off.
	Cuts int `json:"cuts,omitempty"`
	// Handovers counts those of the cuts that a shutdown made. They are not bounded.
	Handovers int  `json:"handovers,omitempty"`
	Interrupt bool `json:"interrupt,omitempty"`
	// Released is set by a holder that hands the turn on.
	Released bool `json:"released,omitempty"`
}

// A stamp is a time by the store's clock in Unix nanoseconds; 0 is none.
type stamp int64

func stampOf(t time.Time) stamp {
	if t.IsZero() {
		return 0
	}
	const limit = 9_000_000_000 // the year 2255
	// The epoch itself must not read as none.
	return cmp.Or(stamp(min(max(t.Unix(), -limit), limit)*1e9+int64(t.Nanosecond())), 1)
}

func (s stamp) in(zone *time.Location) time.Time {
	if s == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(s)).In(zone)
}

type cursor struct {
	Due            stamp `json:"due,omitempty"`
	Scheduled      stamp `json:"at,omitempty"`
	Attempt        int   `json:"attempt,omitempty"`
	LastScheduled  stamp `json:"lastAt,omitempty"`
	LastStart      stamp `json:"lastStart,omitempty"`
	LastCompletion stamp `json:"lastEnd,omitempty"`
}

// move lets a function of package plan change the cursor.
func (c *cursor) move(zone *time.Location, change func(*plan.Cursor)) {
	p := plan.Cursor{
		Due: c.Due.in(zone), Scheduled: c.Scheduled.in(zone), Attempt: c.Attempt,
		LastScheduled: c.LastScheduled.in(zone), LastStart: c.LastStart.in(zone), LastCompletion: c.LastCompletion.in(zone),
	}
	change(&p)
	*c = cursor{
		stampOf(p.Due), stampOf(p.Scheduled), p.Attempt,
		stampOf(p.LastScheduled), stampOf(p.LastStart), stampOf(p.LastCompletion),
	}
}

// A schedule is a trigger.Description that can be stored and compared.
type schedule struct {
	Kind         trigger.Kind    `json:"kind"`
	Expression   string          `json:"expression,omitempty"`
	Zone         string          `json:"zone,omitempty"`
	FollowClock  bool            `json:"followClock,omitempty"`
	Period       time.Duration   `json:"period,omitempty"`
	InitialDelay time.Duration   `json:"initialDelay,omitempty"`
	At           stamp           `json:"at,omitempty"`
	Misfire      trigger.Misfire `json:"misfire,omitempty"`
	FromStart    bool            `json:"fromStart,omitempty"`
}

func scheduleOf(t trigger.Trigger) schedule {
	d := trigger.Describe(t)
	s := schedule{d.Kind, strings.ToValidUTF8(d.Expression, "?"), "", d.FollowClock, d.Period, d.InitialDelay, stampOf(d.At), d.Misfire, d.FromStart}
	if d.Zone != nil {
		s.Zone = d.Zone.String()
	}
	return s
}

func (s schedule) describe() (d trigger.Description, err error) {
	d = trigger.Description{
		Kind: s.Kind, Expression: s.Expression, FollowClock: s.FollowClock, Period: s.Period,
		InitialDelay: s.InitialDelay, At: s.At.in(time.Local), Misfire: s.Misfire, FromStart: s.FromStart,
	}
	if s.Kind == trigger.KindCron {
		d.Zone, err = zone.Parse(s.Zone)
	}
	return d, err
}

func (s schedule) trigger() (trigger.Trigger, error) {
	d, err := s.describe()
	if err != nil {
		return nil, err
	}
	return d.Trigger()
}

// An entry is a stored scheduling.Record. It leaves out a first attempt's number and
// a success.
type entry struct {
	Scheduled stamp                 `json:"at"`
	Delay     time.Duration         `json:"delay"`             // from Scheduled to the start
	Planned   time.Duration         `json:"planned,omitempty"` // the part of Delay that is not lateness
	Duration  time.Duration         `json:"took,omitempty"`
	Replica   string                `json:"by,omitempty"`
	Attempt   int                   `json:"attempt,omitempty"`
	Manual    bool                  `json:"manual,omitempty"`
	Outcome   scheduling.Outcome    `json:"outcome,omitempty"`
	Error     string                `json:"error,omitempty"`
	Reason    scheduling.DropReason `json:"reason,omitempty"`
	Count     int                   `json:"count,omitempty"`
}

func encodeRecord(r scheduling.Record) string {
	delay := r.Start.Sub(r.Scheduled)
	e := entry{
		Scheduled: stampOf(r.Scheduled), Delay: delay, Planned: delay - r.Lateness, Duration: r.Duration,
		Replica: r.Replica, Manual: r.Manual, Reason: r.Reason, Count: r.Count,
	}
	if r.Attempt > 1 {
		e.Attempt = r.Attempt
	}
	if r.Outcome != scheduling.OutcomeSucceeded {
		e.Outcome = r.Outcome
	}
	if r.Err != nil {
		e.Error = fmt.Sprintf("%.*v", maxErrorText, r.Err)
	}
	line, _ := json.Marshal(e) // it has only numbers and strings
	return string(line)
}

func isDrop(line string) bool { return strings.Contains(line, `"reason":`) }

func decodeRecord(line, name string, zone *time.Location) (scheduling.Record, error) {
	var e entry
	err := json.Unmarshal([]byte(line), &e)
	at := e.Scheduled.in(zone)
	r := scheduling.Record{
		Run:   scheduling.Run{Name: name, Scheduled: at, Attempt: max(e.Attempt, 1), Lateness: e.Delay - e.Planned, Manual: e.Manual},
		Start: at.Add(e.Delay), Duration: e.Duration, Outcome: cmp.Or(e.Outcome, scheduling.OutcomeSucceeded),
		Reason: e.Reason, Count: e.Count, Replica: e.Replica,
	}
	if e.Error != "" {
		r.Err = errors.New(e.Error)
	}
	return r, err
}

// decode reads a row. One that does not exist gives the empty state.
func decode(row Row) (*state, error) {
	st := &state{}
	if row.Version == 0 {
		return st, nil
	}
	lines := strings.Split(row.Data, "\n")
	if err := json.Unmarshal([]byte(lines[0]), st); err != nil || len(st.Variants) == 0 {
		return nil, fmt.Errorf("its stored row %.60q is damaged; remove it with Forget, and restart", row.Data)
	}
	st.history = lines[1:]
	return st, nil
}

func (st *state) encode(name string) Row {
	head, _ := json.Marshal(st) // it has only numbers and strings
	row := Row{Name: name, Data: strings.Join(slices.Concat([]string{string(head)}, st.history), "\n")}
	if due := st.due(); due != 0 {
		row.Due = time.UnixMicro((int64(due) + 999) / 1000)
	}
	return row
}
