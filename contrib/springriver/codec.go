package springriver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// This file turns a row into a [plan.State] and back.

// theClaim is the ID of a task's claim. It has only one, which the row's text identifies.
const theClaim = 1

// newClaim names the origin too, which the column keeps if the first release erases the turn.
func newClaim(origin plan.Origin) string { return fmt.Sprintf("%d:%s", origin, rand.Text()) }

func originOf(claim string) plan.Origin {
	for _, origin := range []plan.Origin{plan.FromRunNow, plan.FromStart} {
		if strings.HasPrefix(claim, fmt.Sprintf("%d:", origin)) {
			return origin
		}
	}
	return plan.FromSchedule
}

// decode readies a step on the row, at the time that it was read.
func decode(r *row, d *definition) *step {
	c, inForce := r.Cursor, d.schedule(r.inForce())
	st := &step{row: r, def: d, Step: plan.Step{
		State:   &plan.State{Last: plan.Last{Scheduled: plan.TimeOf(c.LastScheduled), Start: plan.TimeOf(c.LastStart), End: plan.TimeOf(c.LastCompletion)}},
		Totals:  &plan.Totals{Runs: r.Runs, Failures: r.Failures, Dropped: r.Dropped, LastSuccess: plan.TimeOf(r.LastSuccess)},
		Trigger: d.TriggerFor(inForce), Rules: &d.Rules, Now: plan.TimeOf(r.now),
	}}
	r.Notes.Apply(st.State, st.Totals, d.Zone(inForce))
	notes := st.Note()
	notes.Paused, notes.Change.Until = r.Paused, r.OldUntil.Time()
	switch {
	case r.Old != (scheduleKey{}):
		notes.Change.Old = d.TriggerFor(d.schedule(r.Old))
	case !st.Changing() && r.Planned != r.inForce().Text: // the first release notes no more of a change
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
		r.History.Recall(st.Totals)
	}
	return st
}

// begun reports that the cursor's occurrence has had an attempt.
func (r *row) begun() bool {
	return !r.Cursor.Scheduled.IsZero() && r.Cursor.Scheduled.Equal(r.Cursor.LastScheduled)
}

// openTurns gives the stored turns or, if the first release wrote the row, those that the
// cursor and the claim tell of.
func (r *row) openTurns() (turns []turn) {
	if len(r.Turns) > 0 {
		return r.Turns
	}
	stamp := func(t time.Time) stored.Stamp { return stored.StampOf(plan.TimeOf(t)) }
	c, origin, start := r.Cursor, originOf(r.claim), stamp(r.job.attemptedAt)
	if start == 0 {
		start = stamp(r.Changed)
	}
	if r.begun() {
		t := turn{Scheduled: stamp(c.Scheduled), Due: stamp(c.Due), Retries: int32(max(c.Attempt-1, 0))}
		if r.claim != "" && origin == plan.FromSchedule {
			t.Start = start
		} else if t.Retries == 0 { // it waits for neither a first attempt nor a retry
			t.CutOffs, t.Handovers = 1, 1
		}
		turns = append(turns, t)
	}
	if origin != plan.FromSchedule {
		turns = append(turns, turn{Origin: origin, Scheduled: start, Due: start, Start: start})
	}
	return turns
}

func (t turn) decode(leaseUntil time.Time) plan.Turn {
	decoded := plan.Turn{
		Origin: t.Origin, Scheduled: t.Scheduled.Time(), Due: t.Due.Time(), Previous: t.Previous.Time(), Blocking: t.Origin == plan.FromSchedule,
		Retries: t.Retries, CutOffs: t.CutOffs, Handovers: t.Handovers, EarlierCutOffs: t.EarlierCutOffs, NoRetry: t.NoRetry, Interrupted: t.Interrupted,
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
	r.Notes = stored.NotesOf(st.State, totals, st.def.Zone(st.def.schedule(r.inForce())))
	if r.Old, r.OldUntil = (scheduleKey{}), stored.StampOf(change.Until); change.Old != nil {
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
			Start: stored.StampOf(t.Claim.Start), Holder: t.Claim.Holder,
		})
	}
	r.Cursor, r.Pending = c, cursor{}
	if st.Active() > 0 && st.Next.Scheduled != 0 {
		// The first release takes every claim for the cursor's, and after a crash would run that
		// occurrence at once. To it, the trigger has yet to be asked.
		r.Pending = cursor{Due: c.Due, Scheduled: c.Scheduled}
		r.Cursor.Due, r.Cursor.Scheduled, r.Cursor.Attempt = r.now, time.Time{}, 0
	}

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
