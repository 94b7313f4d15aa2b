package springriver

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// This file turns a row into a [plan.State] and back.

// theClaim is the ID of a task's claim. It has only one, which the row's text identifies.
const theClaim = 1

// decode readies a step on the row, at the time that it was read.
func decode(r *row, d *definition) *step {
	c := r.Cursor
	st := &step{row: r, def: d, Step: plan.Step{
		State:   &plan.State{Last: plan.Last{Scheduled: plan.TimeOf(c.LastScheduled), Start: plan.TimeOf(c.LastStart), End: plan.TimeOf(c.LastCompletion)}},
		Totals:  &plan.Totals{Runs: r.Runs, Failures: r.Failures, Dropped: r.Dropped, LastSuccess: plan.TimeOf(r.LastSuccess)},
		Trigger: d.triggerFor(r, r.inForce()), Rules: &d.Rules, Now: plan.TimeOf(r.now), Seed: rand.Uint64(),
	}}
	r.Notes.Apply(st.State, st.Totals, d.zone(r.inForce()))
	stored.ApplyFailures(st.State, r.Failed)
	notes := st.Note()
	notes.Paused, notes.Change.Until = r.Paused, r.OldUntil.Time()
	switch {
	case r.Old != (scheduleKey{}):
		notes.Change.Old = d.triggerFor(r, r.Old)
	case !st.Changing() && r.Planned != r.inForce().Text: // The first release noted no more of a change.
		notes.Change = plan.Change{At: plan.TimeOf(r.Changed), Until: plan.TimeOf(r.Changed)}
	}
	if r.Pending != (cursor{}) {
		c = r.Pending
	}
	if !r.begun() {
		st.Next = plan.Pending{Due: plan.TimeOf(c.Due), Scheduled: plan.TimeOf(c.Scheduled)}
	}
	if c.Scheduled.IsZero() {
		notes.FailedAsks = c.Attempt
	}
	for _, t := range r.openTurns() {
		st.Turns = append(st.Turns, t.decode(r.leaseUntil))
	}
	if len(r.History) == 0 && r.Last.Outcome != "" {
		r.History.Add(r.Last.decode())
		format1.RecallOwed(st.Totals, r.History)
	}
	return st
}

// begun reports that the cursor's occurrence has had an attempt.
func (r *row) begun() bool {
	return !r.Cursor.Scheduled.IsZero() && r.Cursor.Scheduled.Equal(r.Cursor.LastScheduled)
}

// openTurns gives the stored turns. The first release stored none, and had only the one that the
// cursor and the claim tell of.
func (r *row) openTurns() []turn {
	if len(r.Turns) > 0 || !r.begun() {
		return r.Turns
	}
	stamp := func(t time.Time) stored.Stamp { return stored.StampOf(plan.TimeOf(t)) }
	c := r.Cursor
	t := turn{Scheduled: stamp(c.Scheduled), Due: stamp(c.Due), Retries: int32(max(c.Attempt-1, 0))}
	switch {
	case r.claim != "":
		t.Start = cmp.Or(stamp(r.job.attemptedAt), stamp(r.Changed))
	case t.Retries == 0: // It waits for neither a first attempt nor a retry.
		t.CutOffs, t.Handovers = 1, 1
	}
	return []turn{t}
}

func (t turn) decode(leaseUntil time.Time) plan.Turn {
	decoded := plan.Turn{
		Origin: t.Origin, Scheduled: t.Scheduled.Time(), Due: t.Due.Time(), Previous: t.Previous.Time(), Blocking: t.Origin == plan.FromSchedule,
		Retries: t.Retries, CutOffs: t.CutOffs, Handovers: t.Handovers, EarlierCutOffs: t.EarlierCutOffs, NoRetry: t.NoRetry, Interrupted: t.Interrupted,
		Despite: t.Despite.Time(), Snoozes: t.Snoozes, Snoozed: t.Snoozed,
	}
	if t.Start != 0 {
		decoded.Claim = plan.Claim{ID: theClaim, Holder: t.Holder, Start: t.Start.Time(), Expires: plan.TimeOf(leaseUntil)}
	}
	return decoded
}

func (r record) decode() plan.Record {
	decoded := plan.Record{
		Scheduled: plan.TimeOf(r.Scheduled), Attempt: r.Attempt, Lateness: r.Lateness,
		Start: plan.TimeOf(r.Start), Duration: r.Duration, Outcome: r.Outcome, Holder: r.Replica,
	}
	if r.Outcome != plan.Succeeded {
		decoded.Err = errors.New(r.Error)
	}
	return decoded
}

// encode puts the step's state and records in its row.
func (st *step) encode() {
	r, totals, change := st.row, st.Totals, st.Note().Change
	r.Changed, r.Paused = r.now, st.Paused()
	r.Runs, r.Failures, r.Dropped, r.LastSuccess = totals.Runs, totals.Failures, totals.Dropped, utc(totals.LastSuccess)
	r.Notes = format1.NotesOf(st.State, totals, st.def.zone(r.inForce()))
	r.Failed = stored.FailuresOf(st.State)
	r.Old, r.OldUntil = scheduleKey{}, stored.StampOf(change.Until)
	if change.Old != nil {
		r.Old = keyOf(change.Old)
	}
	if !st.Changing() {
		r.Planned = r.inForce().Text
	}

	c := cursor{
		Due: utc(st.Next.Due), Scheduled: utc(st.Next.Scheduled), Attempt: 1,
		LastScheduled: utc(st.Last.Scheduled), LastStart: utc(st.Last.Start), LastCompletion: utc(st.Last.End),
	}
	if st.Next.Scheduled == 0 {
		c.Attempt = st.Notes.FailedAsks
	}
	r.Turns = nil
	for _, t := range st.Turns {
		if t.Blocking {
			c.Due, c.Scheduled, c.LastScheduled, c.Attempt = utc(t.Due), utc(t.Scheduled), utc(t.Scheduled), int(t.Retries)+1
		}
		r.Turns = append(r.Turns, turn{
			Origin: t.Origin, Scheduled: stored.StampOf(t.Scheduled), Due: stored.StampOf(t.Due), Previous: stored.StampOf(t.Previous),
			Retries: t.Retries, CutOffs: t.CutOffs, Handovers: t.Handovers, EarlierCutOffs: t.EarlierCutOffs, NoRetry: t.NoRetry, Interrupted: t.Interrupted,
			Start: stored.StampOf(t.Claim.Start), Holder: t.Claim.Holder, Despite: stored.StampOf(t.Despite), Snoozes: t.Snoozes, Snoozed: t.Snoozed,
		})
	}
	r.Cursor, r.Pending = c, cursor{}

	r.History.Add(st.Records...)
	for _, last := range slices.Backward(st.Records) {
		if last.Outcome != plan.Dropped {
			r.Last = record{
				Scheduled: utc(last.Scheduled), Attempt: last.Attempt, Lateness: last.Lateness,
				Start: utc(last.Start), Duration: last.Duration, Outcome: last.Outcome, Error: errorText(last.Err), Replica: last.Holder,
			}
			break
		}
	}
}

func utc(t plan.Time) time.Time { return t.In(time.UTC) }

// errorText uses fmt, which survives an Error method that panics.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return storable(fmt.Sprint(err))
}
