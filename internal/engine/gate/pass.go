package gate

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/limit"
)

// A Pass is one run's place in each of its bounds. A nil pass is that of a run without limits.
type Pass struct {
	keeper *Keeper
	bounds []limit.Bound
	// gates are those in which it still has a place. They are guarded by the keeper's lock.
	gates []*gate
	// since is a moment before the store counted all its places.
	since time.Time
}

// Covers reports that it was given for just those bounds.
func (p *Pass) Covers(bounds []limit.Bound) bool { return p != nil && slices.Equal(p.bounds, bounds) }

// beginWithin is how long a pass is good for. A rate's ledger counts on that.
func (k *Keeper) beginWithin() time.Duration { return time.Duration(k.Link.Timing) / 2 }

// margin is added to a rate's period, since a run reaches the user's code a little after it begins.
func margin(rule limit.Rule) time.Duration { return min(rule.Period/100, 50*time.Millisecond) }

// Begin counts the attempt under its rates. It reports false if the pass is too old, as after a freeze.
func (p *Pass) Begin() bool {
	if p == nil {
		return true
	}
	k := p.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	now := k.Link.Clock.Latest()
	if time.Since(p.since) > k.beginWithin() {
		return false
	}
	var held []*gate
	for _, g := range p.gates {
		if rule := g.bound.Rule; rule.IsRate() {
			g.held--
			g.begun.AddStart(limit.Start{Count: 1, Until: now.Add(rule.Period + margin(rule))}, rule)
			k.settleSoon(g)
		} else {
			held = append(held, g)
		}
	}
	p.gates = held
	return true
}

// Since gives the earlier of that time and the one from which the pass's places last for a lease.
func (p *Pass) Since(since time.Time) time.Time {
	if p == nil {
		return since
	}
	p.keeper.mu.Lock()
	defer p.keeper.mu.Unlock()
	for _, g := range p.gates {
		if g.sentAt.Before(since) {
			since = g.sentAt
		}
	}
	return since
}

// Renew has the store count the pass's places afresh, unless it has just done so.
func (p *Pass) Renew() error {
	if p == nil {
		return nil
	}
	p.keeper.mu.Lock()
	gates := slices.Clone(p.gates)
	p.keeper.mu.Unlock()
	return p.keeper.run(&errand{renews: gates})
}

// End gives back its places, and tells in which ledgers. It may be called again.
func (p *Pass) End() (freed []limit.Key) {
	if p == nil {
		return nil
	}
	p.keeper.mu.Lock()
	defer p.keeper.mu.Unlock()
	for _, g := range p.gates {
		g.held--
		g.spare++
		p.keeper.settleSoon(g)
		freed = append(freed, g.bound.Key())
	}
	p.gates = nil
	return freed
}
