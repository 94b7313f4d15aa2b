package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// annex is how a row stores its shards, notices and backfill. They are kept beside the row,
// since the first release erases what it does not know whenever it writes one.
type annex struct {
	Turns    []annexTurn   `json:"turns,omitempty"`
	Split    split         `json:"split,omitzero"`
	Backfill backfill      `json:"backfill,omitzero"`
	Outbox   []notice      `json:"outbox,omitempty"`
	Inbox    []notice      `json:"inbox,omitempty"`
	Sent     int64         `json:"sent,omitempty"`
	Received int64         `json:"received,omitempty"`
	Taken    map[int64]int `json:"taken,omitempty"` // the split's shards, by member
}

type annexTurn struct {
	Origin      string       `json:"origin"`
	Scheduled   stored.Stamp `json:"at"`
	Due         stored.Stamp `json:"due"`
	Previous    stored.Stamp `json:"previous,omitempty"`
	Shard       int32        `json:"shard,omitempty"`
	Shards      int32        `json:"shards,omitempty"`
	Backfill    bool         `json:"backfill,omitempty"`
	Blocking    bool         `json:"blocking,omitempty"`
	Retries     int32        `json:"retries,omitempty"`
	EarlierCutOffs int32        `json:"earlierCuts,omitempty"`
	Attempt     storedTurn   `json:"attempt"`
}

type split struct {
	Whole  annexTurn    `json:"whole"`
	Count  int32        `json:"count"`
	Begun  int32        `json:"begun"`
	Failed int32        `json:"failed,omitempty"`
	At     stored.Stamp `json:"at"`
}

type backfill struct {
	Left      [][4]int64   `json:"left,omitempty"` // the fields of each plan.Series
	First     stored.Stamp `json:"first"`
	Last      stored.Stamp `json:"last"`
	Since     stored.Stamp `json:"since"`
	Total     int          `json:"total"`
	Done      int          `json:"done"`
	Failed    int          `json:"failed,omitempty"`
	Cancelled bool         `json:"cancelled,omitempty"`
}

type notice struct {
	Number    int64        `json:"n"`
	Scheduled stored.Stamp `json:"at"`
	Previous  stored.Stamp `json:"previous,omitempty"`
	Ended     stored.Stamp `json:"ended"`
	Backfill  bool         `json:"backfill,omitempty"`
	Failure   string       `json:"failure,omitempty"`
}

// originNames are in the order of the constants.
func originNames() []string { return []string{"schedule", "runNow", "start", "notice", "backfill"} }

// inAnnex reports a turn that the row itself has no place for.
func inAnnex(t *plan.Turn) bool {
	return t.Shards > 0 || t.Origin == plan.FromNotice || t.Origin == plan.FromBackfill
}

// mayHaveAnnex reports a row that says it has one, or that the first release has rewritten
// without saying. A quote in anyone's text is escaped, and so cannot match.
func mayHaveAnnex(row Row) bool {
	return hasAnnex(row) || strings.HasPrefix(row.Data, `{"variants":`) && !strings.Contains(row.Data, `"notes":`)
}

func hasAnnex(row Row) bool { return strings.Contains(row.Data, `"annex":true`) }

func convert[From, To any](all []From, one func(From) To) (converted []To) {
	converted = slices.Grow(converted, len(all))
	for _, from := range all {
		converted = append(converted, one(from))
	}
	return converted
}

// encodeAnnex gives no text for a state that needs none.
func (st *state) encodeAnnex() string {
	b := st.plan.Batch()
	if b == nil {
		return ""
	}
	f := &b.Backfill
	a := annex{Outbox: convert(b.Outbox, noticeOf), Inbox: convert(b.Inbox, noticeOf), Sent: b.Sent, Received: b.Received, Backfill: backfill{
		Left: convert(f.Left, func(s plan.Series) [4]int64 {
			return [4]int64{s.First.UnixNano(), int64(s.Every), int64(s.Count), int64(s.Back)}
		}),
		First: stored.StampOf(f.First), Last: stored.StampOf(f.Last), Since: stored.StampOf(f.Since),
		Total: f.Total, Done: f.Done, Failed: f.Failed, Cancelled: f.Cancelled,
	}}
	if s := &b.Split; s.Count > 0 {
		a.Split, a.Taken = split{annexTurnOf(s.Whole), s.Count, s.Begun, s.Failed, stored.StampOf(s.At)}, st.taken
	}
	for _, t := range st.plan.Turns {
		if inAnnex(&t) {
			a.Turns = append(a.Turns, annexTurnOf(t))
		}
	}
	if text := stored.Encode(&a, st.annexUnknown); text != "{}" {
		return text
	}
	return ""
}

func (st *state) decodeAnnex(text string) (err error) {
	var a annex
	if st.annexUnknown, err = stored.Decode(text, &a); err != nil {
		return err
	}
	f := &a.Backfill
	b := &plan.Batch{Outbox: convert(a.Outbox, notice.plan), Inbox: convert(a.Inbox, notice.plan), Sent: a.Sent, Received: a.Received, Backfill: plan.Backfill{
		Left: convert(f.Left, func(s [4]int64) plan.Series {
			return plan.Series{First: plan.UnixNano(s[0]), Every: time.Duration(s[1]), Count: int(s[2]), Back: time.Duration(s[3])}
		}),
		First: f.First.Time(), Last: f.Last.Time(), Since: f.Since.Time(), Total: f.Total, Done: f.Done, Failed: f.Failed, Cancelled: f.Cancelled,
	}}
	if s := &a.Split; s.Count > 0 {
		b.Split, st.taken = plan.Split{Whole: s.Whole.plan(), Count: s.Count, Begun: s.Begun, Failed: s.Failed, At: s.At.Time()}, a.Taken
	}
	if whole := &b.Split.Whole; whole.Blocking {
		// After a rollback the first release may have moved the schedule on without it.
		if whole.Blocking = st.plan.Next.Scheduled == 0 && st.plan.Last.Scheduled == whole.Scheduled; whole.Blocking {
			st.plan.Next = plan.Pending{}
		}
	}
	st.plan.Note().Batch, st.plan.Turns = b, append(st.plan.Turns, convert(a.Turns, annexTurn.plan)...)
	return nil
}

// shield keeps the first release from doing harm with a row whose work is in its annex. That
// release runs the cursor's occurrence whenever the row is due, unless it finds a claim.
func (w *work) shield(s *plan.State, due plan.Time) {
	b := s.Batch()
	if b == nil {
		return
	}
	if b.Split.Whole.Blocking {
		// To that release the occurrence has run, and the trigger is yet to be asked.
		w.Cursor.Due = stored.StampOf(b.Split.At)
	}
	// It gives up an interrupted manual run without making it.
	stand := storedTurn{ID: shieldID, Start: stored.StampOf(cmp.Or(due, s.Last.Start, plan.UnixNano(0))), Interrupt: true}
	stand.Manual = stand.Start
	for _, t := range s.Turns {
		if inAnnex(&t) && t.Claimed() {
			stand.Replica, stand.Expires = t.Claim.Holder, max(stand.Expires, stored.StampOf(t.Claim.Expires))
		}
	}
	stand.Waiting = stand.Expires == 0
	switch {
	case w.Claim == nil && (!stand.Waiting || due != 0 && stored.StampOf(due) != w.Cursor.Due):
		w.Claim = &stand
	case w.Claim != nil && w.Claim.Waiting && !stand.Waiting:
		w.Claim, w.Others = &stand, slices.Insert(w.Others, 0, *w.Claim)
	}
}

// shieldID marks the claim that shield adds, which is no turn.
const shieldID = -1

func annexTurnOf(t plan.Turn) annexTurn {
	return annexTurn{
		Origin: originNames()[t.Origin], Scheduled: stored.StampOf(t.Scheduled), Due: stored.StampOf(t.Due), Previous: stored.StampOf(t.Previous),
		Shard: t.Shard, Shards: t.Shards, Backfill: t.Backfill, Blocking: t.Blocking, Retries: t.Retries, EarlierCutOffs: t.EarlierCutOffs, Attempt: attemptOf(&t),
	}
}

func (a annexTurn) plan() plan.Turn {
	t := a.Attempt.turn()
	t.Origin = plan.Origin(max(slices.Index(originNames(), a.Origin), 0))
	t.Scheduled, t.Due, t.Previous = a.Scheduled.Time(), a.Due.Time(), a.Previous.Time()
	t.Shard, t.Shards, t.Backfill, t.Blocking, t.Retries, t.EarlierCutOffs = a.Shard, a.Shards, a.Backfill, a.Blocking, a.Retries, a.EarlierCutOffs
	return t
}

func noticeOf(n plan.Notice) notice {
	return notice{n.Number, stored.StampOf(n.Scheduled), stored.StampOf(n.Previous), stored.StampOf(n.At), n.Backfill, n.Failure}
}

func (n notice) plan() plan.Notice {
	return plan.Notice{Number: n.Number, Scheduled: n.Scheduled.Time(), Previous: n.Previous.Time(), At: n.Ended.Time(), Backfill: n.Backfill, Failure: n.Failure}
}
