package gate

import (
	"context"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/link"
)

// This file changes ledgers in the store: read them, decide on drafts, swap those, and begin again
// with whatever another replica wrote first.

// mostRounds bounds that, so that a replica which keeps losing lets its other work go on.
const mostRounds = 8

// An errand is something that needs the store. Those that arrive together are made together.
type errand struct {
	asks    []*Ask
	renews  []*gate
	settles bool
	err     error
}

// A draft is what a round makes of one ledger.
type draft struct {
	*gate
	// before is the ledger as it was read, and next as it is to be.
	before, next limit.Ledger
	// starts are those that it took from the gate, and gained the places that it adds.
	starts []limit.Start
	gained int
	// renews is set if the hold is to be counted afresh, even if nothing else changes.
	renews bool
	// changes is set if it is to be written, and holds once it is known to be what the store has.
	changes, holds bool
	swap           store.Swap
}

func (k *Keeper) run(e *errand) error {
	k.errands.Do(e, func(all []*errand) {
		err := k.exchange(all)
		for _, one := range all {
			one.err = err
		}
	})
	return e.err
}

// A round is the work that is left of some errands.
type round struct {
	asks []*Ask
	// writes are the gates to write in any case, and reads those to read first.
	writes, reads []*gate
	drafts        map[*gate]*draft
	sentAt        time.Time
}

func (k *Keeper) exchange(errands []*errand) (err error) {
	r := k.firstRound(errands)
	for n := 0; len(r.asks)+len(r.writes) > 0 && err == nil; n++ {
		if n == mostRounds {
			err = link.ErrLocked
			break
		}
		if n > 1 { // Rivals that go on in step would go on colliding.
			lease.Sleep(context.Background(), time.Duration(k.Link.Random.Uint64()%uint64(time.Millisecond<<(n-2))), nil)
		}
		if err = k.read(r.reads); err == nil {
			drafts := k.decide(r)
			err = k.write(drafts)
			r = k.conclude(r, drafts, err)
		}
	}
	retryAt := k.Link.Clock.Now().Add(k.Link.Timing.RetryEvery())
	for _, a := range r.asks {
		a.Answer = limit.Answer{RetryAt: retryAt, Refusals: a.Request.Refusals}
		if !a.Answer.Refused() {
			a.Answer.Latest = a.Request.Bounds[0]
		}
	}
	return err
}

func (k *Keeper) firstRound(errands []*errand) *round {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.sweep()
	r := &round{}
	for _, e := range errands {
		for _, g := range e.renews {
			if time.Since(g.sentAt) >= k.Link.Timing.PollEvery() {
				r.writes = append(r.writes, g)
			}
		}
		if e.settles {
			for g := range k.unsettled {
				// A busy gate's next request settles it in the same write.
				if age := time.Since(g.sentAt); age >= 2*k.freshFor() || age >= k.freshFor() && g.handedOut <= 1 {
					r.writes = append(r.writes, g)
				}
			}
		}
		for _, a := range e.asks {
			if k.grantSpare(a) { // The errands before this one may have brought enough.
				continue
			}
			r.asks = append(r.asks, a)
			for _, g := range a.gates {
				if k.worthReading(g, a) {
					r.reads = append(r.reads, g)
				}
			}
		}
	}
	return r
}

// worthReading is false if the copy has room and shows no rival, since the swap will tell whether it is current, and if
// this replica's own runs fill the limit.
func (k *Keeper) worthReading(g *gate, a *Ask) bool {
	if !g.known {
		return g.bound.IsRate() || a.Request.Refused()
	}
	shared := slices.ContainsFunc(g.ledger.Holds, func(h limit.Hold) bool { return h.Holder != k.holder })
	others := g.ledger.Taken() - g.ledger.Held(k.holder).Count + g.begun.Taken()
	return g.held < g.bound.Max && (others+g.held >= g.bound.Max || shared || len(g.ledger.Waiters) > 0)
}

func (k *Keeper) read(gates []*gate) error {
	var distinct []*gate
	var bounds []limit.Bound
	k.mu.Lock()
	seen := map[*gate]bool{}
	for _, g := range gates {
		if !seen[g] {
			seen[g], distinct, bounds = true, append(distinct, g), append(bounds, g.bound)
		}
	}
	k.mu.Unlock()
	rows, err := load(context.Background(), k.Link, bounds)
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, row := range rows {
		g := distinct[i]
		g.ledger, g.version, g.known = decode(row.State), row.Version, true
	}
	return err
}

// decide answers the round's asks on drafts, and gives those in a fixed order.
func (k *Keeper) decide(r *round) (drafts []*draft) {
	k.mu.Lock()
	defer k.mu.Unlock()
	r.sentAt, r.drafts = time.Now(), map[*gate]*draft{}
	now, latest := k.Link.Clock.Now(), k.Link.Clock.Latest()
	draftOf := func(g *gate) *draft {
		if r.drafts[g] == nil {
			r.drafts[g] = k.newDraft(g)
			drafts = append(drafts, r.drafts[g])
		}
		return r.drafts[g]
	}
	for _, g := range r.writes {
		draftOf(g).renews = true
	}
	for _, a := range r.asks {
		ledgers := make([]*limit.Ledger, len(a.gates))
		for i, g := range a.gates {
			ledgers[i] = &draftOf(g).next
		}
		a.Answer = limit.Admit(a.Request, ledgers, now, k.Link.Timing.PollEvery())
		for _, g := range a.gates {
			r.drafts[g].gain(k.holder, a.Answer.Granted)
		}
	}
	for _, d := range drafts {
		// Where there is plenty of room, it takes enough for the runs that are likely to follow.
		if d.gained > 0 && len(d.next.Waiters) == 0 {
			d.gain(k.holder, max(min(2*d.handedOut+8*d.gained, (d.bound.Max-d.next.Taken())/4), 0))
		}
		d.changes = d.renews || d.gained > 0 || !d.next.Equal(&d.before)
		if d.changes {
			hold := d.next.Held(k.holder)
			hold.Until = latest.Add(k.holdFor(d.bound.Rule))
			d.next.Set(hold)
			d.swap = k.swapOf(d)
		}
	}
	return drafts
}

// holdFor is how long a hold lasts. Under a rate it stands for attempts that may yet begin.
func (k *Keeper) holdFor(rule limit.Rule) time.Duration {
	if rule.IsRate() {
		return k.beginWithin() + rule.Period + margin(rule)
	}
	return time.Duration(k.Link.Timing)
}

// newDraft gives back the gate's spare places, and counts what it has begun. The lock is held.
func (k *Keeper) newDraft(g *gate) *draft {
	now := k.Link.Clock.Now()
	d := &draft{gate: g, before: g.ledger.Clone(), starts: g.begun.Starts}
	expire(&d.before, g.bound.Rule, k.Link)
	d.next = d.before.Clone()
	d.next.Rewind(now.Add(g.bound.Period + 2*time.Duration(k.Link.Timing)))
	for _, start := range d.starts {
		d.next.AddStart(start, g.bound.Rule)
	}
	d.next.Expire(now)
	hold := d.next.Held(k.holder)
	hold.Count = g.held
	d.next.Set(hold)
	g.spare, g.begun = 0, limit.Ledger{}
	return d
}

func (d *draft) gain(holder int64, n int) {
	hold := d.next.Held(holder)
	hold.Count += n
	d.next.Set(hold)
	d.gained += n
}

func (k *Keeper) write(drafts []*draft) error {
	var changed []*draft
	var swaps []store.Swap
	for _, d := range drafts {
		d.holds = !d.changes
		if d.changes {
			changed, swaps = append(changed, d), append(swaps, d.swap)
		}
	}
	written, err := k.Link.SwapAll(swaps)
	for i, ok := range written {
		changed[i].holds = ok
	}
	return err
}

// conclude hands out what was granted by drafts that all hold, and gives the round for the rest.
func (k *Keeper) conclude(r *round, drafts []*draft, failure error) *round {
	k.mu.Lock()
	defer k.mu.Unlock()
	next := &round{}
	for _, d := range drafts {
		switch {
		case !d.holds:
			d.begun.Starts = append(d.starts, d.begun.Starts...)
			next.reads = append(next.reads, d.gate)
			if d.renews {
				next.writes = append(next.writes, d.gate)
			}
			if failure != nil { // It may have been written all the same.
				k.settleSoon(d.gate)
			}
		case d.changes:
			d.ledger, d.version, d.known = d.next, d.swap.Version, true
			if d.swap.Remove {
				d.version = 0
			}
			d.sentAt, d.handedOut = r.sentAt, 0
			d.spare += d.gained
		}
	}
	for _, a := range r.asks {
		switch {
		case slices.ContainsFunc(a.gates, func(g *gate) bool { return !r.drafts[g].holds }):
			next.asks = append(next.asks, a)
		case a.Answer.Granted > 0:
			k.handOut(a, a.Answer.Granted)
		}
	}
	for _, d := range drafts {
		if d.spare > 0 {
			k.settleSoon(d.gate)
		} else if d.holds && d.changes && len(d.begun.Starts) == 0 {
			delete(k.unsettled, d.gate)
		}
	}
	return next
}
