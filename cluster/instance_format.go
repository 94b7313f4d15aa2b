package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// This file is the stored format of instances: each one's state, and the row of their method.

// instanceHead is an instance's State. That is empty until a replica has something to note.
type instanceHead struct {
	Generation int64 `json:"generation"`
	// Begun is the latest claim whose turn has been worked out. See [basis.open].
	Begun int64 `json:"begun,omitempty"`
	// Token is the fencing token of the latest claim.
	Token  int64 `json:"token,omitempty"`
	Paused bool  `json:"paused,omitempty"`
	work
	storedTotals
	Notes    stored.Notes      `json:"notes"`
	FailedAt stored.Stamp      `json:"failedAt,omitempty"`
	History  []json.RawMessage `json:"history,omitempty"`
}

type storedTotals struct {
	Runs        int64        `json:"runs,omitempty"`
	Failures    int64        `json:"failures,omitempty"`
	Dropped     int64        `json:"dropped,omitempty"`
	LastSuccess stored.Stamp `json:"success,omitempty"`
}

func storedTotalsOf(t *plan.Totals) storedTotals {
	return storedTotals{t.Runs, t.Failures, t.Dropped, stored.StampOf(t.LastSuccess)}
}

func (t storedTotals) totals() plan.Totals {
	return plan.Totals{Runs: t.Runs, Failures: t.Failures, Dropped: t.Dropped, LastSuccess: t.LastSuccess.Time()}
}

// triggerOf makes the trigger of an instance's stored schedule.
func triggerOf(text string, d *stored.Definition) (t trigger.Trigger, err error) {
	var s stored.Schedule
	if err = json.Unmarshal([]byte(text), &s); err == nil {
		t, err = s.Trigger(d.Calendars)
	}
	if err != nil {
		return nil, fmt.Errorf("this replica cannot follow its stored schedule %.200s; put it again, or delete it: %w", text, err)
	}
	return t, nil
}

// decode reads the row's state. It leaves a damaged one empty, so that the definition starts afresh.
func (e *instanceEdit) decode() (err error) {
	if e.row.State == "" {
		return nil
	}
	var h instanceHead
	if e.unknown, err = stored.Decode(e.row.State, &h); err != nil {
		return fmt.Errorf("its stored state %.60q is damaged, so its schedule starts afresh: %w", e.row.State, err)
	}
	st := &e.state
	e.begun, e.token, st.Generation, st.FailedAt, st.Totals = h.Begun, h.Token, h.Generation, h.FailedAt.Time(), h.totals()
	h.Notes.Apply(&st.Plan, &st.Totals, time.UTC)
	h.apply(&st.Plan)
	st.Plan.Note().Paused = h.Paused
	for _, line := range h.History {
		if r, err := stored.DecodeRecord(string(line)); err == nil {
			st.History = append(st.History, r)
		}
	}
	return nil
}

func (e *instanceEdit) encode() string {
	st := &e.state
	h := instanceHead{
		Generation: st.Generation, Begun: e.begun, Token: e.token, Paused: st.Plan.Paused(), work: workOf(&st.Plan), storedTotals: storedTotalsOf(&st.Totals),
		Notes: stored.NotesOf(&st.Plan, &st.Totals, time.UTC), FailedAt: stored.StampOf(st.FailedAt),
	}
	for _, r := range st.History {
		h.History = append(h.History, json.RawMessage(stored.EncodeRecord(r)))
	}
	return stored.Encode(&h, e.unknown)
}

// methodPrefix begins the name of a method's row among those of tasks. The row is never due, so a
// replica that lacks the method, or is of the first release, never meets it.
const methodPrefix = "instances:"

// A methodRow is what a method's instances have in common.
type methodRow struct {
	PausedAt    stored.Stamp `json:"pausedAt,omitempty"`
	PauseReason string       `json:"pauseReason,omitempty"`
	Resumed     stored.Stamp `json:"resumed,omitempty"`
	// Leases has the ends of the claims that have been renewed. They are kept here, and not in the
	// instances' rows, since a caller's transaction may have those locked for any length of time.
	Leases []claimLease `json:"leases,omitempty"`
	// Interrupted has the claims that were in flight at the latest Interrupt.
	Interrupted []int64 `json:"interrupted,omitempty"`

	storedTotals
	Last    keyedRecord   `json:"last,omitzero"`
	History []keyedRecord `json:"history,omitempty"`
	Failing []string      `json:"failing,omitempty"`
	// Added has the ids of the latest summaries that were added to the totals.
	Added []int32 `json:"added,omitempty"`
}

type claimLease struct {
	Claim   int64        `json:"claim"`
	Expires stored.Stamp `json:"expires"`
}

type keyedRecord struct {
	Key    string `json:"key"`
	Record string `json:"record"`
}

func decodeMethod(row Row) (r *methodRow, unknown stored.Unknown, err error) {
	r = &methodRow{}
	if unknown, err = stored.Decode(cmp.Or(row.Data, "{}"), r); err != nil {
		return nil, unknown, fmt.Errorf("the stored row %q %w", row.Name, errDamaged)
	}
	return r, unknown, nil
}

func (r *methodRow) pause() instance.Pause {
	return instance.Pause{Since: r.PausedAt.Time(), Resumed: r.Resumed.Time(), Reason: r.PauseReason}
}

func (r *methodRow) setPause(p instance.Pause) {
	r.PausedAt, r.Resumed, r.PauseReason = stored.StampOf(p.Since), stored.StampOf(p.Resumed), p.Reason
}

func (r *methodRow) summary() instance.Summary {
	s := instance.Summary{Totals: r.totals(), Failing: r.Failing}
	if r.Last.Record != "" {
		s.Last = r.Last.record()
	}
	for _, k := range r.History {
		s.History = append(s.History, k.record())
	}
	return s
}

func (r *methodRow) add(more *instance.Summary) {
	s := r.summary()
	s.Merge(more, instance.KeptRecords)
	if r.storedTotals, r.History, r.Failing = storedTotalsOf(&s.Totals), nil, s.Failing; s.Last.Outcome != "" {
		r.Last = keyedRecord{s.Last.Key, stored.EncodeRecord(s.Last.Record)}
	}
	for _, k := range s.History {
		r.History = append(r.History, keyedRecord{k.Key, stored.EncodeRecord(k.Record)})
	}
}

func (k keyedRecord) record() instance.Record {
	r, err := stored.DecodeRecord(k.Record)
	r.Err = cmp.Or(err, r.Err)
	return instance.Record{Key: k.Key, Record: r}
}

// dueAt rounds up, so that a row is never due before its work is.
func dueAt(t plan.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.In(nil).Add(time.Microsecond - 1).Truncate(time.Microsecond)
}
