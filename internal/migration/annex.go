package migration

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// annexJSON has a task's shards, notices and backfill, which were kept beside its row.
type annexJSON struct {
	Turns []annexTurnJSON `json:"turns"`
	Split struct {
		Whole  annexTurnJSON `json:"whole"`
		Count  int32         `json:"count"`
		Begun  int32         `json:"begun"`
		Failed int32         `json:"failed"`
		At     stored.Stamp  `json:"at"`
	} `json:"split"`
	Backfill backfillJSON `json:"backfill"`
	Outbox   []noticeJSON `json:"outbox"`
	Inbox    []noticeJSON `json:"inbox"`
	Received int64        `json:"received"`
}

type annexTurnJSON struct {
	Origin         string       `json:"origin"`
	Scheduled      stored.Stamp `json:"at"`
	Due            stored.Stamp `json:"due"`
	Previous       stored.Stamp `json:"previous"`
	Shard          int32        `json:"shard"`
	Shards         int32        `json:"shards"`
	Backfill       bool         `json:"backfill"`
	Blocking       bool         `json:"blocking"`
	Retries        int32        `json:"retries"`
	EarlierCutOffs int32        `json:"earlierCuts"`
	Attempt        turnJSON     `json:"attempt"`
}

type backfillJSON struct {
	// Left has the fields of each [plan.Series].
	Left      [][4]int64   `json:"left"`
	First     stored.Stamp `json:"first"`
	Last      stored.Stamp `json:"last"`
	Since     stored.Stamp `json:"since"`
	Total     int          `json:"total"`
	Done      int          `json:"done"`
	Failed    int          `json:"failed"`
	Cancelled bool         `json:"cancelled"`
}

type noticeJSON struct {
	Number    int64        `json:"n"`
	Scheduled stored.Stamp `json:"at"`
	Previous  stored.Stamp `json:"previous"`
	Ended     stored.Stamp `json:"ended"`
	Backfill  bool         `json:"backfill"`
	Failure   string       `json:"failure"`
}

// applyAnnex adds an annex to the state that its row gave.
func applyAnnex(text string, s *plan.State) error {
	var j annexJSON
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return err
	}
	b := &plan.Batch{Backfill: j.Backfill.decode(), Outbox: decodeNotices(j.Outbox)}
	s.Note().Batch = b
	// Receiving the notices again packs a long inbox, as format 2 does.
	(&plan.Step{State: s, Totals: &plan.Totals{}}).Receive(decodeNotices(j.Inbox), s.Zone)
	b.Heard = []plan.Serial{{Number: j.Received}}

	if split := &j.Split; split.Count > 0 {
		whole := split.Whole.decode()
		// After a rollback, the first release may have moved the schedule on without the shards.
		whole.Blocking = whole.Blocking && s.Next.Scheduled == 0 && s.Last.Scheduled == whole.Scheduled
		if whole.Blocking {
			s.Next = plan.Pending{}
		}
		b.Split = plan.Split{Whole: whole, Count: split.Count, Begun: split.Begun, Failed: split.Failed, At: split.At.Time()}
	}
	for _, t := range j.Turns {
		s.Turns = append(s.Turns, t.decode())
	}
	return nil
}

func (j *annexTurnJSON) decode() plan.Turn {
	origins := []string{plan.FromSchedule: "schedule", plan.FromRunNow: "runNow", plan.FromStart: "start", plan.FromNotice: "notice", plan.FromBackfill: "backfill"}
	t := j.Attempt.decode()
	t.Origin = plan.Origin(max(slices.Index(origins, j.Origin), 0))
	t.Scheduled, t.Due, t.Previous = j.Scheduled.Time(), j.Due.Time(), j.Previous.Time()
	t.Shard, t.Shards, t.Backfill, t.Blocking = j.Shard, j.Shards, j.Backfill, j.Blocking
	t.Retries, t.EarlierCutOffs = j.Retries, j.EarlierCutOffs
	return t
}

func (j *backfillJSON) decode() plan.Backfill {
	b := plan.Backfill{First: j.First.Time(), Last: j.Last.Time(), Since: j.Since.Time(), Total: j.Total, Done: j.Done, Failed: j.Failed, Cancelled: j.Cancelled}
	for _, s := range j.Left {
		b.Left = append(b.Left, plan.Series{First: plan.UnixNano(s[0]), Every: time.Duration(s[1]), Count: int(s[2]), Back: time.Duration(s[3])})
	}
	return b
}

func decodeNotices(all []noticeJSON) (notices []plan.Notice) {
	for _, j := range all {
		notices = append(notices, plan.Notice{
			Serial:    plan.Serial{Number: j.Number},
			Scheduled: j.Scheduled.Time(), Previous: j.Previous.Time(), At: j.Ended.Time(), Backfill: j.Backfill, Failure: j.Failure,
		})
	}
	return notices
}
