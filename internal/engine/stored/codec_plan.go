package stored

import (
	"github.com/springtime/springtime/internal/plan"
)

type turnJSON struct {
	Scheduled Stamp `json:"at"`
	Due       Stamp `json:"due"`
	Previous  Stamp `json:"previous,omitempty"`
	Despite   Stamp `json:"despite,omitempty"`
	// Origin is stored as its number.
	Origin plan.Origin `json:"origin,omitempty"`
	Claim  claimJSON   `json:"claim,omitzero"`

	Retries        int32  `json:"retries,omitempty"`
	CutOffs        int32  `json:"cutOffs,omitempty"`
	Handovers      int32  `json:"handovers,omitempty"`
	EarlierCutOffs int32  `json:"earlierCutOffs,omitempty"`
	Shard          int32  `json:"shard,omitempty"`
	Shards         int32  `json:"shards,omitempty"`
	Snoozes        int32  `json:"snoozes,omitempty"`
	Nonce          uint64 `json:"nonce,omitempty"`

	Backfill    bool `json:"backfill,omitempty"`
	Blocking    bool `json:"blocking,omitempty"`
	NoRetry     bool `json:"noRetry,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
	Superseded  bool `json:"superseded,omitempty"`
	Overtaken   bool `json:"overtaken,omitempty"`
	Snoozed     bool `json:"snoozed,omitempty"`
	Saved       bool `json:"saved,omitempty"`
}

type claimJSON struct {
	ID      int64        `json:"id"`
	Holder  string       `json:"by"`
	Start   Stamp        `json:"start"`
	Until   Stamp        `json:"until,omitempty"`
	Expires Stamp        `json:"expires,omitempty"`
	Remains *remainsJSON `json:"remains,omitempty"`
}

func encodeTurn(t plan.Turn) turnJSON {
	c := t.Claim
	return turnJSON{
		Scheduled: StampOf(t.Scheduled), Due: StampOf(t.Due), Previous: StampOf(t.Previous), Despite: StampOf(t.Despite), Origin: t.Origin,
		Claim:   claimJSON{c.ID, c.Holder, StampOf(c.Start), StampOf(c.Until), StampOf(c.Expires), encodeRemains(c.Remains)},
		Retries: t.Retries, CutOffs: t.CutOffs, Handovers: t.Handovers, EarlierCutOffs: t.EarlierCutOffs, Shard: t.Shard, Shards: t.Shards,
		Backfill: t.Backfill, Blocking: t.Blocking, NoRetry: t.NoRetry, Interrupted: t.Interrupted, Superseded: t.Superseded, Overtaken: t.Overtaken,
		Snoozes: t.Snoozes, Snoozed: t.Snoozed, Nonce: t.Nonce, Saved: t.Saved,
	}
}

func (j turnJSON) decode() plan.Turn {
	c := j.Claim
	return plan.Turn{
		Scheduled: j.Scheduled.Time(), Due: j.Due.Time(), Previous: j.Previous.Time(), Despite: j.Despite.Time(), Origin: j.Origin,
		Claim:   plan.Claim{ID: c.ID, Holder: c.Holder, Start: c.Start.Time(), Until: c.Until.Time(), Expires: c.Expires.Time(), Remains: c.Remains.decode()},
		Retries: j.Retries, CutOffs: j.CutOffs, Handovers: j.Handovers, EarlierCutOffs: j.EarlierCutOffs, Shard: j.Shard, Shards: j.Shards,
		Backfill: j.Backfill, Blocking: j.Blocking, NoRetry: j.NoRetry, Interrupted: j.Interrupted, Superseded: j.Superseded, Overtaken: j.Overtaken,
		Snoozes: j.Snoozes, Snoozed: j.Snoozed, Nonce: j.Nonce, Saved: j.Saved,
	}
}

type notesJSON struct {
	Paused      bool   `json:"paused,omitempty"`
	PausedAt    Stamp  `json:"pausedAt,omitempty"`
	PauseReason string `json:"pauseReason,omitempty"`
	Resumed     Stamp  `json:"resumed,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`

	ChangedAt     Stamp     `json:"changedAt,omitempty"`
	ReplacedUntil Stamp     `json:"replacedUntil,omitempty"`
	Replaced      *Schedule `json:"replaced,omitempty"`

	Crashes    int      `json:"crashes,omitempty"`
	FailedAsks int      `json:"failedAsks,omitempty"`
	AskedAt    Stamp    `json:"askedAt,omitempty"`
	AskedAfter lastJSON `json:"askedAfter,omitzero"`
	StartRun   Stamp    `json:"startRun,omitempty"`
	Missed     [2]Stamp `json:"missed,omitzero"`
	Ran        [2]Stamp `json:"ran,omitzero"`

	PutAt    Stamp  `json:"putAt,omitempty"`
	Nonce    uint64 `json:"nonce,omitempty"`
	FailedAt Stamp  `json:"failedAt,omitempty"`
	Deleted  bool   `json:"deleted,omitempty"`
}

func encodeNotes(n *plan.Notes, replaced *Schedule) notesJSON {
	if n == nil {
		return notesJSON{}
	}
	if n.Change.At == 0 {
		replaced = nil
	}
	return notesJSON{
		Paused: n.Paused, PausedAt: StampOf(n.PausedAt), PauseReason: n.PauseReason, Resumed: StampOf(n.Resumed), Disabled: n.Disabled,
		ChangedAt: StampOf(n.Change.At), ReplacedUntil: StampOf(n.Change.Until), Replaced: replaced,
		FailedAsks: n.FailedAsks, AskedAt: StampOf(n.Asked.Now), AskedAfter: encodeLast(n.Asked.Last), StartRun: StampOf(n.StartRun),
		Missed: [2]Stamp{StampOf(n.Missed.First), StampOf(n.Missed.Last)}, Ran: [2]Stamp{StampOf(n.Ran.First), StampOf(n.Ran.Last)},
		Crashes: n.Crashes, PutAt: StampOf(n.PutAt), Nonce: n.Nonce, FailedAt: StampOf(n.FailedAt), Deleted: n.Deleted,
	}
}

func (j *notesJSON) decode() *plan.Notes {
	return &plan.Notes{
		Paused: j.Paused, PausedAt: j.PausedAt.Time(), PauseReason: j.PauseReason, Resumed: j.Resumed.Time(), Disabled: j.Disabled,
		Change:     plan.Change{At: j.ChangedAt.Time(), Until: j.ReplacedUntil.Time()},
		FailedAsks: j.FailedAsks, Asked: plan.Question{Now: j.AskedAt.Time(), Last: j.AskedAfter.decode()}, StartRun: j.StartRun.Time(),
		Missed: plan.Span{First: j.Missed[0].Time(), Last: j.Missed[1].Time()}, Ran: plan.Span{First: j.Ran[0].Time(), Last: j.Ran[1].Time()},
		Crashes: j.Crashes, PutAt: j.PutAt.Time(), Nonce: j.Nonce, FailedAt: j.FailedAt.Time(), Deleted: j.Deleted,
	}
}
