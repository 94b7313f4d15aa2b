package gate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
)

// This file is how a ledger is stored, which is part of the format.

// idOf gives a row with the empty name, which no task can have. Its key sorts before those of the leases,
// and does not tell the group.
func idOf(b limit.Bound) store.ID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d", b.Name, b.Task, b.Group, b.Period))
	return store.ID{Key: fmt.Sprintf("gate:%.16x", sum)}
}

type ledgerJSON struct {
	// A hold is its holder, count and end, and a start its count and end.
	Holds   [][3]int64   `json:"holds,omitempty"`
	Starts  [][2]int64   `json:"starts,omitempty"`
	Waiters []waiterJSON `json:"waiters,omitempty"`
}

type waiterJSON struct {
	Who   string       `json:"who"`
	Since stored.Stamp `json:"since"`
	Until stored.Stamp `json:"until"`
}

func encode(l *limit.Ledger) string {
	var j ledgerJSON
	for _, h := range l.Holds {
		j.Holds = append(j.Holds, [3]int64{h.Holder, int64(h.Count), int64(stored.StampOf(h.Until))})
	}
	for _, s := range l.Starts {
		j.Starts = append(j.Starts, [2]int64{int64(s.Count), int64(stored.StampOf(s.Until))})
	}
	for _, w := range l.Waiters {
		j.Waiters = append(j.Waiters, waiterJSON{w.Who, stored.StampOf(w.Since), stored.StampOf(w.Until)})
	}
	text, _ := json.Marshal(&j) // It has only numbers and strings.
	return string(text)
}

// decode takes a damaged ledger for an empty one, which its holders fill again at their next renewals.
func decode(text string) (l limit.Ledger) {
	var j ledgerJSON
	if json.Unmarshal([]byte(text), &j) != nil {
		return l
	}
	for _, h := range j.Holds {
		l.Holds = append(l.Holds, limit.Hold{Holder: h[0], Count: int(h[1]), Until: stored.Stamp(h[2]).Time()})
	}
	for _, s := range j.Starts {
		l.Starts = append(l.Starts, limit.Start{Count: int(s[0]), Until: stored.Stamp(s[1]).Time()})
	}
	for _, w := range j.Waiters {
		l.Waiters = append(l.Waiters, limit.Waiter{Who: w.Who, Since: w.Since.Time(), Until: w.Until.Time()})
	}
	return l
}

// swapOf gives the write of a draft. A ledger that nobody writes again is removed a lease after it has emptied.
func (k *Keeper) swapOf(d *draft) store.Swap {
	swap := store.Swap{Row: store.Row{ID: idOf(d.bound), Version: k.Link.Random.Version()}, Replaces: d.version}
	until := d.next.Until()
	if until == 0 && d.version != 0 {
		swap.Remove = true
		return swap
	}
	until = max(until, k.Link.Clock.Now()).Add(time.Duration(k.Link.Timing))
	swap.State, swap.Queue, swap.Due = encode(&d.next), stored.LedgerQueue, stored.Micros(until)
	return swap
}

func load(ctx context.Context, l *link.Link, bounds []limit.Bound) (rows []link.Copy, _ error) {
	for chunk := range slices.Chunk(bounds, link.MaxRows) {
		ids := make([]store.ID, len(chunk))
		for i, b := range chunk {
			ids[i] = idOf(b)
		}
		more, err := l.LoadAll(ctx, ids)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

// expire frees a silent holder's places only when its claims would be taken over too. Those under a
// rate are void by then in any case.
func expire(ledger *limit.Ledger, rule limit.Rule, l *link.Link) {
	now := l.Clock.Now()
	ledger.Expire(now)
	if rule.IsRate() || l.Watch.SilenceCounts() {
		ledger.ExpireHolds(now)
	}
}

// Full tells of each bound whether it has no place for that task's or method's work. A rate's place that has
// only just come free does not count, since the work that waits has yet to ask for it.
func Full(ctx context.Context, l *link.Link, who string, bounds []limit.Bound) ([]bool, error) {
	rows, err := load(ctx, l, bounds)
	full := make([]bool, len(bounds))
	for i, row := range rows {
		ledger := decode(row.State)
		wasFull := ledger.UsedUpAt(l.Clock.Now().Add(-l.Timing.RetryEvery()), bounds[i].Rule)
		expire(&ledger, bounds[i].Rule, l)
		request := limit.Request{Who: who, Bounds: bounds[i : i+1], Want: 1}
		full[i] = wasFull || limit.Admit(request, []*limit.Ledger{&ledger}, l.Clock.Now(), 0).Granted == 0
	}
	return full, err
}
