package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file is the stored format, version 1: a line of JSON with the task's state, then a
// line for each record of its history. See package stored for what may change in it.

var errDamaged = errors.New("is damaged; remove it with Forget, and restart")

// A state is a task's row, decoded.
type state struct {
	plan   plan.State
	totals plan.Totals
	// variants are the schedules that live replicas declare, the one in force last. There
	// are none only if there is no row.
	variants []variant
	override *stored.Schedule // set by Reschedule
	token    int64            // of the latest claim
	// writes are the ids of the latest requests that must not take effect unnoticed.
	writes  []int32
	history stored.History
	// recorded are the records that the history has gained since the row was read.
	recorded []plan.Record
	// taken counts the shards of the open occurrence that each member has begun.
	taken map[int64]int

	unknown, annexUnknown stored.Unknown
}

// head is the first line of a row.
type head struct {
	Variants []variant        `json:"variants"`
	Override *stored.Schedule `json:"override,omitempty"`
	// Changed is set until the cursor has been moved to the schedule in force, and Backlog
	// while the schedule that it replaced may be owed more runs.
	Changed bool     `json:"changed,omitempty"`
	Backlog *backlog `json:"backlog,omitempty"`
	Paused  bool     `json:"paused,omitempty"`
	Token   int64    `json:"token,omitempty"`
	work

	Runs        int64        `json:"runs,omitempty"`
	Failures    int64        `json:"failures,omitempty"`
	Dropped     int64        `json:"dropped,omitempty"`
	LastSuccess stored.Stamp `json:"success,omitempty"`

	// Notes is missing exactly when the first release wrote the row last.
	Notes  *stored.Notes `json:"notes,omitempty"`
	Annex  bool          `json:"annex,omitempty"`
	Writes []int32       `json:"writes,omitempty"`
}

type variant struct {
	Schedule   stored.Schedule `json:"schedule"`
	ZoneOffset string          `json:"zoneOffset,omitempty"` // the schedule's
	Since      stored.Stamp    `json:"since"`
	Members    []int64         `json:"members"`
}

type backlog struct {
	Schedule stored.Schedule `json:"schedule"`
	Until    stored.Stamp    `json:"until"`
}

// A parsedRow is a row's text, taken apart.
type parsedRow struct {
	head    head
	history stored.History
	unknown stored.Unknown
}

// decode reads a row at that time. One that does not exist gives the empty state.
func decode(row copyOfRow, d *stored.Definition, now plan.Time) (*state, error) {
	if row.Version == 0 {
		return &state{}, nil
	}
	var err error
	lines := strings.Split(row.Data, "\n")
	p := &parsedRow{history: lines[1:]}
	if p.unknown, err = stored.Decode(lines[0], &p.head); err != nil || len(p.head.Variants) == 0 {
		return nil, fmt.Errorf("its stored row %.60q %w", row.Data, errDamaged)
	}
	return p.state(row, d, now)
}

// state takes over the row's lists, so it may be called only once.
func (p *parsedRow) state(row copyOfRow, d *stored.Definition, now plan.Time) (*state, error) {
	h := &p.head
	st := &state{
		variants: h.Variants, override: h.Override, token: h.Token, writes: h.Writes, history: p.history, unknown: p.unknown,
		totals: plan.Totals{Runs: h.Runs, Failures: h.Failures, Dropped: h.Dropped, LastSuccess: h.LastSuccess.Time()},
	}
	for i := range st.variants {
		st.variants[i].Schedule.ZoneOffset = st.variants[i].ZoneOffset
	}
	cmp.Or(h.Notes, &stored.Notes{}).Apply(&st.plan, &st.totals, d.Zone(st.schedule()))
	h.apply(&st.plan)
	if h.Notes == nil {
		st.history.Recall(&st.totals)
	}
	n := st.plan.Note()
	if n.Paused = h.Paused; h.Changed {
		if h.Backlog != nil {
			n.Change.Old, n.Change.Until = d.TriggerFor(h.Backlog.Schedule), h.Backlog.Until.Time()
		}
		n.Change.At = cmp.Or(n.Change.At, n.Change.Until, now)
		n.Change.Until = cmp.Or(n.Change.Until, n.Change.At)
	}
	if row.annex != "" && (h.Annex || h.Notes == nil) && st.decodeAnnex(row.annex) != nil {
		return nil, fmt.Errorf("its stored annex %.60q %w", row.annex, errDamaged)
	}
	if !h.Changed && st.schedule().Plain().Kind == string(trigger.KindAfterTask) {
		n.Batch = cmp.Or(n.Batch, &plan.Batch{})
		n.Batch.Follows = true
	}
	return st, nil
}

// encode gives the state's row, without a version, and what parsing that would give.
func (st *state) encode(d *stored.Definition) (copyOfRow, *parsedRow) {
	annex, due := st.encodeAnnex(), st.due()
	notes := stored.NotesOf(&st.plan, &st.totals, d.Zone(st.schedule()))
	h := head{
		Variants: st.variants, Changed: st.plan.Changing(), Paused: st.plan.Paused(), Token: st.token, work: workOf(&st.plan),
		Runs: st.totals.Runs, Failures: st.totals.Failures, Dropped: st.totals.Dropped, LastSuccess: stored.StampOf(st.totals.LastSuccess),
		Notes: &notes, Annex: annex != "", Writes: st.writes,
	}
	if st.override != nil {
		override := st.schedule()
		h.Override = &override
	}
	h.shield(&st.plan, due)
	for i := range h.Variants {
		h.Variants[i].ZoneOffset = h.Variants[i].Schedule.ZoneOffset
	}
	if c := st.plan.Note().Change; c.Old != nil {
		h.Backlog = &backlog{stored.ScheduleOf(c.Old), stored.StampOf(c.Until)}
	}
	lines := append([]string{stored.Encode(&h, st.unknown)}, st.history...)
	row := Row{Name: d.Name, Data: strings.Join(lines, "\n")}
	if due != 0 {
		row.Due = due.In(nil).Add(time.Microsecond - 1).Truncate(time.Microsecond)
	}
	return copyOfRow{Row: row, annex: annex, annexRead: true}, &parsedRow{h, st.history, st.unknown}
}
