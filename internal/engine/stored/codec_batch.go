package stored

import (
	"cmp"
	"math/big"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

type batchJSON struct {
	Split     splitJSON     `json:"split,omitzero"`
	Backfill  backfillJSON  `json:"backfill,omitzero"`
	First     string        `json:"first,omitempty"`
	MoveTo    string        `json:"moveTo,omitempty"`
	MoveSince Stamp         `json:"moveSince,omitempty"`
	Outbox    []byte        `json:"outbox,omitempty"`
	Inbox     [2]laneJSON   `json:"inbox,omitzero"`
	Issued    [2]serialJSON `json:"issued,omitzero"`
	Open      [2]serialJSON `json:"open,omitzero"`
	Heard     []serialJSON  `json:"heard,omitempty"`
	Latest    Stamp         `json:"latest,omitempty"`
	ErrandsAt Stamp         `json:"errandsAt,omitempty"`
}

type splitJSON struct {
	Whole    turnJSON    `json:"whole"`
	Count    int32       `json:"count"`
	Begun    int32       `json:"begun"`
	Failed   int32       `json:"failed,omitempty"`
	At       Stamp       `json:"at"`
	Retrying []groupJSON `json:"retrying,omitempty"`

	FailedShards []byte `json:"failedShards,omitempty"`
}

type groupJSON struct {
	Due            Stamp `json:"due"`
	Retries        int32 `json:"retries"`
	EarlierCutOffs int32 `json:"earlierCutOffs,omitempty"`
	Snoozes        int32 `json:"snoozes,omitempty"`
	Snoozed        bool  `json:"snoozed,omitempty"`
	// Shards are the bytes of a number, shifted down by First bits.
	First  uint   `json:"first"`
	Shards []byte `json:"shards"`
	Count  int32  `json:"count"`
}

type backfillJSON struct {
	Left      []seriesJSON `json:"left,omitempty"`
	Ran       []seriesJSON `json:"ran,omitempty"`
	GivenUp   []seriesJSON `json:"givenUp,omitempty"`
	First     Stamp        `json:"first"`
	Last      Stamp        `json:"last"`
	Since     Stamp        `json:"since"`
	Despite   Stamp        `json:"despite,omitempty"`
	Total     int          `json:"total"`
	Done      int          `json:"done"`
	Failed    int          `json:"failed,omitempty"`
	Cancelled bool         `json:"cancelled,omitempty"`
}

type seriesJSON struct {
	First Stamp         `json:"at"`
	Every time.Duration `json:"every,omitempty"`
	Count int           `json:"count"`
	Back  time.Duration `json:"back,omitempty"`
}

func encodeBatch(b *plan.Batch) *batchJSON {
	if b == nil {
		return nil
	}
	f := &b.Backfill
	j := &batchJSON{
		Backfill: backfillJSON{
			Left: convert(f.Left, encodeSeries), Ran: convert(f.Ran, encodeSeries), GivenUp: convert(f.GivenUp, encodeSeries),
			First: StampOf(f.First), Last: StampOf(f.Last), Since: StampOf(f.Since), Despite: StampOf(f.Despite),
			Total: f.Total, Done: f.Done, Failed: f.Failed, Cancelled: f.Cancelled,
		},
		First: b.First, MoveTo: b.Move.To, MoveSince: StampOf(b.Move.Since), Latest: StampOf(b.Latest), ErrandsAt: StampOf(b.ErrandsAt),
		Inbox: [2]laneJSON(convert(b.Inbox[:], encodeLane)), Heard: convert(b.Heard, encodeSerial),
		Issued: [2]serialJSON(convert(b.Issued[:], encodeSerial)), Open: [2]serialJSON(convert(b.Open[:], encodeSerial)),
		Outbox: packNotices(convert(b.Outbox, func(n plan.Notice) plan.NoticeRun { return plan.NoticeRun{Notice: n} })),
	}
	if s := &b.Split; s.Count > 0 {
		j.Split = splitJSON{encodeTurn(s.Whole), s.Count, s.Begun, s.Failed, StampOf(s.At), convert(s.Retrying, encodeGroup), encodeShards(s.FailedShards)}
	}
	return j
}

func (j *batchJSON) decode() (*plan.Batch, error) {
	live, badLive := j.Inbox[0].decode()
	backfills, badBackfills := j.Inbox[1].decode()
	outbox, badOutbox := unpackNotices(j.Outbox)
	s, f := &j.Split, &j.Backfill
	return &plan.Batch{
		Split: plan.Split{
			Whole: s.Whole.decode(), Count: s.Count, Begun: s.Begun, Failed: s.Failed, At: s.At.Time(), Retrying: convert(s.Retrying, groupJSON.decode),
			FailedShards: decodeShards(s.FailedShards),
		},
		Backfill: plan.Backfill{
			Left: convert(f.Left, seriesJSON.decode), Ran: convert(f.Ran, seriesJSON.decode), GivenUp: convert(f.GivenUp, seriesJSON.decode),
			First: f.First.Time(), Last: f.Last.Time(), Since: f.Since.Time(), Despite: f.Despite.Time(),
			Total: f.Total, Done: f.Done, Failed: f.Failed, Cancelled: f.Cancelled,
		},
		First: j.First, Move: plan.Move{To: j.MoveTo, Since: j.MoveSince.Time()}, Latest: j.Latest.Time(), ErrandsAt: j.ErrandsAt.Time(),
		Inbox: [2]plan.Lane{live, backfills}, Heard: convert(j.Heard, serialJSON.decode),
		Issued: [2]plan.Serial(convert(j.Issued[:], serialJSON.decode)), Open: [2]plan.Serial(convert(j.Open[:], serialJSON.decode)),
		Outbox: convert(outbox, func(n plan.NoticeRun) plan.Notice { return n.Notice }),
	}, cmp.Or(badLive, badBackfills, badOutbox)
}

func encodeGroup(g plan.RetryGroup) groupJSON {
	first := g.Shards.TrailingZeroBits()
	return groupJSON{StampOf(g.Due), g.Retries, g.EarlierCutOffs, g.Snoozes, g.Snoozed, first, new(big.Int).Rsh(g.Shards, first).Bytes(), g.Count}
}

func (j groupJSON) decode() plan.RetryGroup {
	shards := new(big.Int).SetBytes(j.Shards)
	return plan.RetryGroup{
		Due: j.Due.Time(), Retries: j.Retries, EarlierCutOffs: j.EarlierCutOffs, Snoozes: j.Snoozes, Snoozed: j.Snoozed,
		Shards: shards.Lsh(shards, j.First), Count: j.Count,
	}
}

func encodeSeries(s plan.Series) seriesJSON {
	return seriesJSON{StampOf(s.First), s.Every, s.Count, s.Back}
}

func (j seriesJSON) decode() plan.Series {
	return plan.Series{First: j.First.Time(), Every: j.Every, Count: j.Count, Back: j.Back}
}
