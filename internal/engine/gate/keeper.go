// Package gate keeps limits across replicas. The ledger of each bound is a row in the store, and
// package limit has the rules.
//
// A replica writes into a ledger how many places it holds, and hands those out to its runs as passes.
// For a moment after each write it may use them again without another, so a limit that does not bind
// costs a few writes a second. A place lasts for a lease, and is renewed with the lease of its run.
package gate

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/link"
)

// A Keeper has one replica's places in all ledgers. Set its exported fields before the first call.
type Keeper struct {
	Link *link.Link
	// Go starts the goroutine that gives places back, which ends with Lifetime at the latest.
	Go       func(func())
	Lifetime context.Context

	// errands keeps the calls to the store apart.
	errands link.Combiner[*errand]

	mu     sync.Mutex
	holder int64
	gates  map[limit.Key]*gate
	// unsettled has the gates whose rows count places that are not in use.
	unsettled map[*gate]struct{}
	settling  bool
	// sweepAt is the number of gates at which the idle ones are forgotten.
	sweepAt int
}

// A gate is what a replica knows and has of one ledger. It is guarded by the keeper's lock.
type gate struct {
	bound limit.Bound
	// ledger is the latest copy, and version that of its row. Until it is known, there is taken to be none.
	ledger  limit.Ledger
	version int64
	known   bool
	// sentAt is a moment before the store last counted this replica's hold afresh.
	sentAt time.Time
	// Of the places in that hold, passes have held, and spare are free for more. The rest are in begun.
	held, spare int
	begun       limit.Ledger
	// handedOut counts the passes since the last write.
	handedOut int
}

// An Ask is a request, and then what came of it.
type Ask struct {
	Request limit.Request
	Answer  limit.Answer
	Passes  []*Pass
	gates   []*gate
}

// freshFor is how long after a write a replica may go by it.
func (k *Keeper) freshFor() time.Duration { return k.Link.Timing.PollEvery() / 10 }

// Ask answers each, with one read and one write for all unless other replicas get in between. If the
// store fails, those that it has not answered are refused for a short while.
func (k *Keeper) Ask(asks ...*Ask) {
	var open []*Ask
	k.mu.Lock()
	for _, a := range asks {
		if !k.grantSpare(a) {
			open = append(open, a)
		}
	}
	k.mu.Unlock()
	if len(open) > 0 {
		_ = k.run(&errand{asks: open}) // The link reports a failure.
	}
}

// grantSpare answers from the places that this replica has, if nobody else waits for them. The lock is held.
func (k *Keeper) grantSpare(a *Ask) bool {
	a.gates = k.gatesOf(a.Request.Bounds)
	granted := a.Request.Want
	for _, g := range a.gates {
		taken := g.ledger.Taken()
		worthAsking := 2*g.spare < a.Request.Want && taken < g.bound.Max
		if len(g.ledger.Waiters) > 0 || taken > g.bound.Max || worthAsking || time.Since(g.sentAt) >= k.freshFor() {
			return false
		}
		granted = min(granted, g.spare)
	}
	k.handOut(a, granted)
	return granted > 0
}

// handOut makes passes of spare places. The lock is held.
func (k *Keeper) handOut(a *Ask, n int) {
	since := time.Now()
	for _, g := range a.gates {
		g.spare -= n
		g.held += n
		g.handedOut += n
		if g.sentAt.Before(since) {
			since = g.sentAt
		}
	}
	a.Answer = limit.Answer{Granted: n}
	for range n {
		a.Passes = append(a.Passes, &Pass{keeper: k, bounds: a.Request.Bounds, gates: a.gates, since: since})
	}
}

// gatesOf makes those that are missing. The lock is held.
func (k *Keeper) gatesOf(bounds []limit.Bound) []*gate {
	if k.gates == nil {
		k.holder, k.gates, k.unsettled = k.Link.Random.Version(), map[limit.Key]*gate{}, map[*gate]struct{}{}
	}
	gates := make([]*gate, len(bounds))
	for i, b := range bounds {
		if k.gates[b.Key()] == nil {
			k.gates[b.Key()] = &gate{}
		}
		gates[i] = k.gates[b.Key()]
		gates[i].bound = b
	}
	return gates
}

// sweep forgets the idle gates, each time their number has doubled. The lock is held, between two errands.
func (k *Keeper) sweep() {
	if len(k.gates) >= k.sweepAt {
		maps.DeleteFunc(k.gates, func(_ limit.Key, g *gate) bool {
			_, unsettled := k.unsettled[g]
			return g.held == 0 && !unsettled
		})
		k.sweepAt = max(2*len(k.gates), 4*link.MaxRows)
	}
}

// settleSoon sees that the gate's row is brought up to date. The lock is held.
func (k *Keeper) settleSoon(g *gate) {
	k.unsettled[g] = struct{}{}
	if !k.settling {
		k.settling = true
		k.Go(k.settle)
	}
}

// settle gives back what is not in use. After a lease of failures it stops, since the holds then end by themselves.
func (k *Keeper) settle() {
	wroteAt := time.Now()
	for more := true; more; {
		live := lease.Sleep(k.Lifetime, k.freshFor(), nil)
		if live && k.run(&errand{settles: true}) == nil {
			wroteAt = time.Now()
		}
		k.mu.Lock()
		more = live && len(k.unsettled) > 0 && time.Since(wroteAt) < time.Duration(k.Link.Timing)
		k.settling = more
		k.mu.Unlock()
	}
}
