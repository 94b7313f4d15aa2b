package migration

import (
	"cmp"
	"slices"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// workJSON is how the row of a task or an instance stores the pending occurrence and the turns.
type workJSON struct {
	// Cursor has the open occurrence, or else the pending one.
	Cursor cursorJSON `json:"cursor"`
	// EarlierCutOffs and Previous are the open occurrence's.
	EarlierCutOffs int32        `json:"cuts"`
	Previous       stored.Stamp `json:"previous"`
	// Manual is when RunNow was asked for, until that has had an attempt.
	Manual stored.Stamp `json:"manual"`
	// Claim is a turn that is claimed, or one that the fields above cannot tell all about. Others are more of those.
	Claim  *turnJSON  `json:"claim"`
	Others []turnJSON `json:"others"`
}

type cursorJSON struct {
	Due       stored.Stamp `json:"due"`
	Scheduled stored.Stamp `json:"at"`
	// Attempt is one more than the retries used. Without Scheduled it counts the failed asks.
	Attempt       int          `json:"attempt"`
	LastScheduled stored.Stamp `json:"lastAt"`
	LastStart     stored.Stamp `json:"lastStart"`
	LastEnd       stored.Stamp `json:"lastEnd"`
}

// A turnJSON is the cursor's occurrence unless it has Manual.
type turnJSON struct {
	ID          int64        `json:"nonce"`
	Holder      string       `json:"replica"`
	Start       stored.Stamp `json:"start"`
	Expires     stored.Stamp `json:"expires"`
	Manual      stored.Stamp `json:"manual"`
	CutOffs     int32        `json:"cuts"`
	Handovers   int32        `json:"handovers"`
	Interrupted bool         `json:"interrupt"`
	// Waiting is set if nobody holds it.
	Waiting bool `json:"released"`
	NoRetry bool `json:"noRetry"`
	// AtStart is set for a run at start, whose time is in Manual.
	AtStart *struct {
		Due            stored.Stamp `json:"due"`
		Retries        int32        `json:"retries"`
		EarlierCutOffs int32        `json:"earlierCuts"`
	} `json:"atStart"`
}

// shieldID marks a claim that is no turn. It kept the first release away from rows with an annex.
const shieldID = -1

func (w *workJSON) apply(s *plan.State) {
	c := w.Cursor
	s.Next = plan.Pending{Due: c.Due.Time(), Scheduled: c.Scheduled.Time()}
	s.Last = plan.Last{Scheduled: c.LastScheduled.Time(), Start: c.LastStart.Time(), End: c.LastEnd.Time()}
	turns := w.Others
	if w.Claim != nil && w.Claim.ID != shieldID {
		turns = slices.Insert(turns, 0, *w.Claim)
	}
	for _, t := range turns {
		// A claim with neither is one that the first release made only to ask the trigger.
		switch {
		case t.Manual != 0:
			asked := t.decode()
			asked.Previous = s.Last.Scheduled
			s.Turns = append(s.Turns, asked)
		case s.Next.Scheduled != 0:
			w.open(s, t.decode())
		}
	}
	switch {
	case c.Scheduled == 0:
		s.Note().FailedAsks = c.Attempt
	case s.Next.Scheduled != 0 && c.Attempt > 1:
		w.open(s, plan.Turn{})
	}
	if asked := w.Manual.Time(); asked != 0 {
		s.Turns = append(s.Turns, plan.Turn{Scheduled: asked, Due: asked, Previous: s.Last.Scheduled, Origin: plan.FromRunNow})
	}
}

// open makes t the turn of the cursor's occurrence.
func (w *workJSON) open(s *plan.State, t plan.Turn) {
	t.Scheduled, t.Due, t.Previous, t.Blocking = s.Next.Scheduled, s.Next.Due, w.Previous.Time(), true
	if w.Cursor.Attempt > 1 {
		t.Retries, t.EarlierCutOffs = int32(w.Cursor.Attempt-1), w.EarlierCutOffs
	}
	if s.Last.Scheduled != t.Scheduled { // The first release noted the start only at the end.
		t.Previous = s.Last.Scheduled
		s.Last.Scheduled, s.Last.Start = t.Scheduled, cmp.Or(t.Claim.Start, t.Due)
	}
	s.Next, s.Turns = plan.Pending{}, append(s.Turns, t)
}

// decode leaves a claim its Expires, by which the new replicas take its holder for dead.
func (j *turnJSON) decode() plan.Turn {
	t := plan.Turn{CutOffs: j.CutOffs, Handovers: j.Handovers, Interrupted: j.Interrupted, NoRetry: j.NoRetry}
	if !j.Waiting {
		t.Claim = plan.Claim{ID: cmp.Or(j.ID, 1), Holder: j.Holder, Start: j.Start.Time(), Expires: j.Expires.Time()}
	}
	if j.Manual != 0 {
		t.Scheduled, t.Due, t.Origin = j.Manual.Time(), j.Manual.Time(), plan.FromRunNow
	}
	if r := j.AtStart; r != nil {
		t.Origin, t.Due, t.Retries, t.EarlierCutOffs = plan.FromStart, r.Due.Time(), r.Retries, r.EarlierCutOffs
	}
	return t
}

type totalsJSON struct {
	Runs        int64        `json:"runs"`
	Failures    int64        `json:"failures"`
	Dropped     int64        `json:"dropped"`
	LastSuccess stored.Stamp `json:"success"`
}

func (j totalsJSON) totals() plan.Totals {
	return plan.Totals{Runs: j.Runs, Failures: j.Failures, Dropped: j.Dropped, LastSuccess: j.LastSuccess.Time()}
}
