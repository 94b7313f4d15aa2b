package stored

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// stateJSON is how a [State] is stored. Whatever is zero is left out, so most rows have few of its fields.
type stateJSON struct {
	Variants        []Variant `json:"variants,omitempty"`
	FormerFollowers []string  `json:"formerFollowers,omitempty"`
	Override        *Schedule `json:"override,omitempty"`
	LocalZone       Zone      `json:"local,omitzero"`
	RefusedBy       []int64   `json:"refusedBy,omitempty"`
	Trace           string    `json:"trace,omitempty"`
	Calendars       Calendars `json:"calendars,omitzero"`
	WaitsFor        string    `json:"waitsFor,omitempty"`

	// Next and Last are the pending occurrence and the latest to have begun. Jitter is how much
	// later than Next that is due. AskAt is set in place of Next while the trigger has yet to answer.
	Next   Stamp         `json:"next,omitempty"`
	Jitter time.Duration `json:"jitter,omitempty"`
	AskAt  Stamp         `json:"askAt,omitempty"`
	Last   lastJSON      `json:"last,omitzero"`
	Zone
	Turns []turnJSON `json:"turns,omitempty"`
	Notes notesJSON  `json:"notes,omitzero"`
	Batch *batchJSON `json:"batch,omitempty"`

	Failures  []Failure      `json:"failures,omitempty"`
	Successes *successesJSON `json:"successes,omitempty"`

	Totals totalsJSON  `json:"totals,omitzero"`
	Token  int64       `json:"token,omitempty"`
	Writes []int32     `json:"writes,omitempty"`
	Method *methodJSON `json:"method,omitempty"`

	ForgottenClaim int64      `json:"forgottenClaim,omitempty"`
	Takeovers      []Takeover `json:"takeovers,omitempty"`
}

type lastJSON struct {
	Scheduled Stamp `json:"at,omitempty"`
	Start     Stamp `json:"start,omitempty"`
	End       Stamp `json:"end,omitempty"`
}

type totalsJSON struct {
	Runs        int64 `json:"runs,omitempty"`
	Failures    int64 `json:"failures,omitempty"`
	Dropped     int64 `json:"dropped,omitempty"`
	LastSuccess Stamp `json:"success,omitempty"`
	MadeUpTo    Stamp `json:"madeUpTo,omitempty"`
	OwedSince   Stamp `json:"owedSince,omitempty"`
}

type methodJSON struct {
	PausedAt     Stamp       `json:"pausedAt,omitempty"`
	PauseReason  string      `json:"pauseReason,omitempty"`
	Resumed      Stamp       `json:"resumed,omitempty"`
	ResumedAfter Stamp       `json:"resumedAfter,omitempty"`
	Totals       totalsJSON  `json:"totals,omitzero"`
	Last         keyedJSON   `json:"last,omitzero"`
	History      []keyedJSON `json:"history,omitempty"`
	Marks        []markJSON  `json:"marks,omitempty"`
}

type markJSON struct {
	Length int   `json:"length"`
	Sum    int   `json:"sum"`
	At     Stamp `json:"at"`
}

func encodeMark(m instance.Mark) markJSON { return markJSON{m.Length, m.Sum, StampOf(m.At)} }

func (j markJSON) decode() instance.Mark {
	return instance.Mark{Length: j.Length, Sum: j.Sum, At: j.At.Time()}
}

type keyedJSON struct {
	Key    string `json:"key"`
	Record string `json:"record"`
}

// Encode gives a line of JSON, and then a line for each record of the history.
func (s *State) Encode() string {
	p := &s.Plan
	j := stateJSON{
		Variants: s.Variants, Override: s.Override, Last: encodeLast(p.Last), Turns: convert(p.Turns, encodeTurn),
		Notes: encodeNotes(p.Notes, s.Replaced), Batch: encodeBatch(p.Batch()),
		FormerFollowers: s.FormerFollowers, Failures: FailuresOf(p), Successes: encodeSuccesses(p.Successes()),
		Totals: encodeTotals(s.Totals), Token: s.Token, Writes: s.Writes, WaitsFor: s.WaitsFor, Method: s.encodeMethod(),
		LocalZone: s.LocalZone, RefusedBy: s.RefusedBy, Calendars: s.Calendars, ForgottenClaim: s.ForgottenClaim, Takeovers: s.Takeovers,
		Trace: s.Trace,
	}
	if p.Next.Scheduled == 0 {
		j.AskAt = StampOf(p.Next.Due)
	} else {
		j.Next, j.Jitter = StampOf(p.Next.Scheduled), p.Next.Due.Sub(p.Next.Scheduled)
	}
	if p.Zone != time.Local {
		j.Zone = ZoneOf(p.Zone, cmp.Or(p.Next.Scheduled, p.Last.Scheduled))
	}
	head, _ := json.Marshal(&j) // It has only numbers and strings.
	return strings.Join(append([]string{string(head)}, s.History...), "\n")
}

// Decode reads what Encode gave.
func Decode(text string) (*State, error) {
	lines := strings.Split(text, "\n")
	var j stateJSON
	if err := json.Unmarshal([]byte(lines[0]), &j); err != nil {
		return nil, err
	}
	s := &State{
		Plan:   plan.State{Next: plan.Pending{Due: j.AskAt.Time()}, Last: j.Last.decode(), Turns: convert(j.Turns, turnJSON.decode)},
		Totals: j.Totals.decode(), History: lines[1:], FormerFollowers: j.FormerFollowers,
		Variants: j.Variants, Override: j.Override, Replaced: j.Notes.Replaced, Token: j.Token, Writes: j.Writes, WaitsFor: j.WaitsFor,
		LocalZone: j.LocalZone, RefusedBy: j.RefusedBy, Calendars: j.Calendars, ForgottenClaim: j.ForgottenClaim, Takeovers: j.Takeovers,
		Trace: j.Trace,
	}
	if next := j.Next.Time(); next != 0 {
		s.Plan.Next = plan.Pending{Scheduled: next, Due: next.Add(j.Jitter)}
	}
	// The zone only says how times are shown, so one that this process lacks is no error.
	s.Plan.Zone, _ = j.Location()
	if j.Notes != (notesJSON{}) {
		s.Plan.Notes = j.Notes.decode()
	}
	if j.Batch != nil {
		batch, err := j.Batch.decode()
		if err != nil {
			return nil, err
		}
		s.Plan.Note().Batch = batch
	}
	ApplyFailures(&s.Plan, j.Failures)
	if j.Successes != nil {
		j.Successes.applyTo(&s.Plan)
	}
	if m := j.Method; m != nil {
		s.Method = plan.Method{PausedAt: m.PausedAt.Time(), Resumed: m.Resumed.Time(), ResumedAfter: m.ResumedAfter.Time(), PauseReason: m.PauseReason}
		s.Summary = instance.Summary{Totals: m.Totals.decode(), Last: m.Last.decode(), History: convert(m.History, keyedJSON.decode)}
		s.Summary.Marks = convert(m.Marks, markJSON.decode)
	}
	return s, nil
}

func (s *State) encodeMethod() *methodJSON {
	m, summary := &s.Method, &s.Summary
	if *m == (plan.Method{}) && summary.Totals == (plan.Totals{}) && summary.Marks == nil {
		return nil
	}
	return &methodJSON{
		PausedAt: StampOf(m.PausedAt), PauseReason: m.PauseReason, Resumed: StampOf(m.Resumed), ResumedAfter: StampOf(m.ResumedAfter),
		Totals: encodeTotals(summary.Totals), Last: encodeKeyed(summary.Last), History: convert(summary.History, encodeKeyed),
		Marks: convert(summary.Marks, encodeMark),
	}
}

func encodeKeyed(r instance.Record) keyedJSON {
	if r.Outcome == "" {
		return keyedJSON{}
	}
	return keyedJSON{r.Key, EncodeRecord(r.Record)}
}

func (j keyedJSON) decode() instance.Record {
	if j.Record == "" {
		return instance.Record{}
	}
	r, err := DecodeRecord(j.Record)
	r.Err = cmp.Or(err, r.Err)
	return instance.Record{Key: j.Key, Record: r}
}

func encodeLast(l plan.Last) lastJSON {
	return lastJSON{StampOf(l.Scheduled), StampOf(l.Start), StampOf(l.End)}
}

func (j lastJSON) decode() plan.Last {
	return plan.Last{Scheduled: j.Scheduled.Time(), Start: j.Start.Time(), End: j.End.Time()}
}

func encodeTotals(t plan.Totals) totalsJSON {
	return totalsJSON{t.Runs, t.Failures, t.Dropped, StampOf(t.LastSuccess), StampOf(t.MadeUpTo), StampOf(t.OwedSince)}
}

func (j totalsJSON) decode() plan.Totals {
	return plan.Totals{
		Runs: j.Runs, Failures: j.Failures, Dropped: j.Dropped,
		LastSuccess: j.LastSuccess.Time(), MadeUpTo: j.MadeUpTo.Time(), OwedSince: j.OwedSince.Time(),
	}
}

// convert gives nil for an empty list.
func convert[From, To any](all []From, one func(From) To) (converted []To) {
	converted = slices.Grow(converted, len(all))
	for _, from := range all {
		converted = append(converted, one(from))
	}
	return converted
}
