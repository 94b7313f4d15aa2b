package migration

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/times/schedule"
)

const (
	// claimedPhase is the Phase of a claimed row. The others follow from the state.
	claimedPhase = 2
	// manualClaim is the bit that is set in the ID of a claim for manual runs.
	manualClaim = 1
)

// instanceJSON is an instance's State, which is empty until a replica had something to note. Neither
// a Put nor a claim wrote it, so it may be behind both.
type instanceJSON struct {
	// Generation is that of the Put which it follows, and Begun the latest claim whose turn it has.
	Generation int64 `json:"generation"`
	Begun      int64 `json:"begun"`
	Token      int64 `json:"token"`
	Paused     bool  `json:"paused"`
	workJSON
	totalsJSON
	Notes    format1.Notes     `json:"notes"`
	FailedAt stored.Stamp      `json:"failedAt"`
	History  []json.RawMessage `json:"history"`
}

// instance reports false for one that was deleted, or is over.
func (c *converter) instance(old Instance, method *methodJSON) (_ store.Row, keep bool) {
	if old.Schedule == "" {
		return store.Row{}, false
	}
	id := store.ID{Name: c.part.Name, Key: old.Key}
	declaration, err := decodeInstanceSchedule(old.Schedule)
	if err != nil {
		row := c.carryOver(id, old.Schedule+"\n"+old.State, err)
		row.Data, row.Failed = old.Data, true
		return row, true
	}
	j, err := decodeInstanceState(old.State)
	if err != nil {
		c.damage = append(c.damage, damage{id, fmt.Errorf("its schedule starts afresh, without the state %q: %w", old.State, err)})
	}
	s := j.decode()
	s.Variants = []stored.Variant{{Declaration: declaration, Since: stored.StampOf(plan.TimeOf(old.Since))}}

	// The rules are in the code of the replicas, so these steps have none.
	step := &plan.Step{State: &s.Plan, Totals: &s.Totals, Rules: &plan.Rules{}, Method: &plan.Method{Resumed: method.Resumed.Time()}}
	step.Trigger, _ = declaration.Schedule.Trigger(nil) // It is nil if it needs a calendar, or a zone that this process lacks.
	if j.Generation != old.Generation {
		followPut(step, old, declaration.Schedule)
	}
	if claim := old.Claim; old.Phase == claimedPhase {
		s.Token = max(s.Token+1, claim.Start.UnixMicro())
		// A Put that came after the claim has replaced the work that it was for.
		if claim.ID != j.Begun && claim.Generation == old.Generation {
			followClaim(step, claim)
		}
		if t := step.Turn(claim.ID); t != nil {
			t.Claim.Expires = max(plan.TimeOf(old.Due), method.renewedUntil(claim.ID))
		}
	}
	s.History.Add(step.Records...)

	row := store.Row{ID: id, Version: firstVersion, Data: old.Data}
	step.Now = c.now
	keep = stored.Place(&row, step)
	row.State = s.Encode()
	return row, keep
}

func decodeInstanceSchedule(text string) (stored.Declaration, error) {
	var j scheduleJSON
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return stored.Declaration{}, err
	}
	return j.declaration()
}

// decodeInstanceState gives an empty state for a damaged one, as the release did.
func decodeInstanceState(text string) (*instanceJSON, error) {
	var j instanceJSON
	if text == "" {
		return &j, nil
	}
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return &instanceJSON{}, err
	}
	return &j, nil
}

func (j *instanceJSON) decode() *stored.State {
	s := &stored.State{Totals: j.totals(), Token: j.Token}
	j.Notes.Apply(&s.Plan, &s.Totals, time.UTC)
	j.apply(&s.Plan)
	n := s.Plan.Note()
	n.Paused, n.FailedAt = j.Paused, j.FailedAt.Time()
	for _, line := range j.History {
		s.History = append(s.History, string(line))
	}
	return s
}

// followPut starts the schedule afresh at the time of its Put. Of the state before, only a pause stays.
func followPut(step *plan.Step, old Instance, put stored.Schedule) {
	before := step.Note()
	*step.State = plan.State{Notes: &plan.Notes{Paused: before.Paused, PausedAt: before.PausedAt, PauseReason: before.PauseReason}}
	step.Totals.MadeUpTo, step.Totals.OwedSince = 0, 0
	step.Now = plan.TimeOf(old.Since)
	if step.Trigger != nil {
		step.Start()
		step.RunAtStart(0)
	} else {
		leaveToAReplica(step, old, put)
	}
	if step.Next.Due < step.Now {
		step.Notes.PutAt = step.Now
	}
}

// leaveToAReplica has the first replica that looks at the instance work its first occurrence out.
func leaveToAReplica(step *plan.Step, old Instance, put stored.Schedule) {
	step.Notes.Change = plan.Change{At: step.Now, Until: step.Now}
	step.Next.Due = step.Now
	if old.Phase != claimedPhase && !old.Due.IsZero() {
		step.Next.Due = plan.TimeOf(old.Due)
	}
	// A run at start takes only the description, which needs no calendar.
	described := *step
	described.Trigger, _ = put.Trigger(schedule.ByName)
	described.RunAtStart(0)
}

// followClaim gives a claim the turn that its holder worked out and never stored.
func followClaim(step *plan.Step, claim Claim) {
	step.Now = plan.TimeOf(claim.Start)
	if claim.ID&manualClaim != 0 {
		step.Method.PausedAt = step.Now // As during a pause of the method, only a manual run could begin.
		defer func() { step.Method.PausedAt = 0 }()
	}
	step.Claim(plan.Claim{ID: claim.ID, Holder: claim.Holder})
}
