package cluster

import (
	"cmp"
	"slices"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// work is how a row stores the pending occurrence and the turns. The first release reads
// it as one occurrence, one request for a manual run, and a claim on either.
type work struct {
	// Cursor has the open occurrence, or else the pending one.
	Cursor cursor `json:"cursor"`
	// CutOffs is the open occurrence's EarlierCutOffs.
	CutOffs int `json:"cuts,omitempty"`
	// Previous is the open occurrence's.
	Previous stored.Stamp `json:"previous,omitempty"`
	// Manual is when RunNow was asked for, until that has had an attempt.
	Manual stored.Stamp `json:"manual,omitempty"`
	// Claim is a turn that is claimed or, failing that, one that the fields above cannot
	// tell all about. Others are more of those.
	Claim  *storedTurn  `json:"claim,omitempty"`
	Others []storedTurn `json:"others,omitempty"`
}

type cursor struct {
	Due       stored.Stamp `json:"due,omitempty"`
	Scheduled stored.Stamp `json:"at,omitempty"`
	// Attempt is one more than the retries used. Without Scheduled it counts the failed asks.
	Attempt       int          `json:"attempt,omitempty"`
	LastScheduled stored.Stamp `json:"lastAt,omitempty"`
	LastStart     stored.Stamp `json:"lastStart,omitempty"`
	LastEnd       stored.Stamp `json:"lastEnd,omitempty"`
}

// A storedTurn is the cursor's occurrence unless it has Manual.
type storedTurn struct {
	ID        int64        `json:"nonce"`
	Replica   string       `json:"replica"`
	Start     stored.Stamp `json:"start"`
	Expires   stored.Stamp `json:"expires"`
	Manual    stored.Stamp `json:"manual,omitempty"`
	CutOffs      int32        `json:"cuts,omitempty"`
	Handovers int32        `json:"handovers,omitempty"`
	Interrupt bool         `json:"interrupt,omitempty"`
	// Waiting is set if nobody holds it. Start is then when it is due.
	Waiting bool      `json:"released,omitempty"`
	NoRetry bool      `json:"noRetry,omitempty"`
	AtStart *startRun `json:"atStart,omitempty"`
}

// A startRun is what a run at start has beyond a manual one, since it may be retried.
type startRun struct {
	Due         stored.Stamp `json:"due"`
	Retries     int32        `json:"retries,omitempty"`
	EarlierCutOffs int32        `json:"earlierCuts,omitempty"`
}

func workOf(s *plan.State) work {
	w := work{Cursor: cursor{
		Due: stored.StampOf(s.Next.Due), Scheduled: stored.StampOf(s.Next.Scheduled), Attempt: s.Note().FailedAsks,
		LastScheduled: stored.StampOf(s.Last.Scheduled), LastStart: stored.StampOf(s.Last.Start), LastEnd: stored.StampOf(s.Last.End),
	}}
	if s.Next.Scheduled != 0 {
		w.Cursor.Attempt = 1
	}
	for _, t := range s.Turns {
		if inAnnex(&t) {
			continue
		}
		if t.Origin == plan.FromSchedule {
			w.Previous = stored.StampOf(t.Previous)
			w.Cursor.Due, w.Cursor.Scheduled = stored.StampOf(t.Due), stored.StampOf(t.Scheduled)
			w.Cursor.Attempt, w.CutOffs = int(t.Retries)+1, int(t.EarlierCutOffs)
		}
		switch {
		case t.Claimed():
			w.Others = slices.Insert(w.Others, 0, storedTurnOf(&t))
		case t.CutOffs > 0 || t.Interrupted || t.Origin == plan.FromStart:
			w.Others = append(w.Others, storedTurnOf(&t))
		case t.Origin == plan.FromRunNow:
			w.Manual = stored.StampOf(t.Scheduled)
		}
	}
	if len(w.Others) > 0 {
		w.Claim, w.Others = &w.Others[0], w.Others[1:]
	}
	return w
}

// attemptOf gives the fields that tell of the turn's current attempt.
func attemptOf(t *plan.Turn) storedTurn {
	return storedTurn{
		ID: t.Claim.ID, Replica: t.Claim.Holder, Start: stored.StampOf(cmp.Or(t.Claim.Start, t.Due)), Expires: stored.StampOf(t.Claim.Expires),
		CutOffs: t.CutOffs, Handovers: t.Handovers, Interrupt: t.Interrupted, Waiting: !t.Claimed(), NoRetry: t.NoRetry,
	}
}

func storedTurnOf(t *plan.Turn) storedTurn {
	s := attemptOf(t)
	if t.Origin != plan.FromSchedule {
		s.Manual = stored.StampOf(t.Scheduled)
	}
	if t.Origin == plan.FromStart {
		s.AtStart = &startRun{stored.StampOf(t.Due), t.Retries, t.EarlierCutOffs}
	}
	return s
}

func (w *work) apply(s *plan.State) {
	c := w.Cursor
	s.Next = plan.Pending{Due: c.Due.Time(), Scheduled: c.Scheduled.Time()}
	s.Last = plan.Last{Scheduled: c.LastScheduled.Time(), Start: c.LastStart.Time(), End: c.LastEnd.Time()}
	turns := w.Others
	if w.Claim != nil && w.Claim.ID != shieldID {
		turns = slices.Insert(turns, 0, *w.Claim)
	}
	for _, t := range turns {
		if t.Manual != 0 {
			asked := t.turn()
			asked.Previous = s.Last.Scheduled
			s.Turns = append(s.Turns, asked)
		} else if s.Next.Scheduled != 0 { // else the first release claimed it only to ask the trigger
			w.open(s, t.turn())
		}
	}
	switch {
	case c.Scheduled == 0:
		s.Note().FailedAsks = c.Attempt
	case s.Next.Scheduled != 0 && c.Attempt > 1:
		w.open(s, plan.Turn{})
	}
	if w.Manual != 0 {
		s.Turns = append(s.Turns, plan.Turn{Scheduled: w.Manual.Time(), Due: w.Manual.Time(), Previous: s.Last.Scheduled, Origin: plan.FromRunNow})
	}
}

// open makes t the turn of the cursor's occurrence.
func (w *work) open(s *plan.State, t plan.Turn) {
	t.Scheduled, t.Due, t.Previous, t.Blocking = s.Next.Scheduled, s.Next.Due, w.Previous.Time(), true
	if w.Cursor.Attempt > 1 {
		t.Retries, t.EarlierCutOffs = int32(w.Cursor.Attempt-1), int32(w.CutOffs)
	}
	if s.Last.Scheduled != t.Scheduled { // the first release notes the start only at the end
		t.Previous, s.Last.Scheduled, s.Last.Start = s.Last.Scheduled, t.Scheduled, cmp.Or(t.Claim.Start, t.Due)
	}
	s.Next, s.Turns = plan.Pending{}, append(s.Turns, t)
}

func (s *storedTurn) turn() plan.Turn {
	t := plan.Turn{CutOffs: s.CutOffs, Handovers: s.Handovers, Interrupted: s.Interrupt, NoRetry: s.NoRetry}
	if !s.Waiting {
		t.Claim = plan.Claim{ID: cmp.Or(s.ID, 1), Holder: s.Replica, Start: s.Start.Time(), Expires: s.Expires.Time()}
	}
	if s.Manual != 0 {
		t.Scheduled, t.Due, t.Origin = s.Manual.Time(), s.Manual.Time(), plan.FromRunNow
	}
	if r := s.AtStart; r != nil {
		t.Origin, t.Due, t.Retries, t.EarlierCutOffs = plan.FromStart, r.Due.Time(), r.Retries, r.EarlierCutOffs
	}
	return t
}
