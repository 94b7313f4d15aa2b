package cluster

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/roster"
	"github.com/springtime/springtime/internal/plan"
)

// sweepOnRequest looks at the claims whose leases may have ended, whenever the poller finds one.
func (n *session) sweepOnRequest() {
	for {
		select {
		case <-n.sweeps:
		case <-n.ctx.Done():
			return
		}
		if n.sweep() {
			lease.Signal(n.sweeps)
		}
		lease.Sleep(n.ctx, n.s.link.Timing.RetryEvery(), nil)
	}
}

// sweep notes in each such row how long its claims are now leased, or that their holder is taken
// for dead. The row is then due, and the next claim of it records the crash. The sweep also gives up this
// replica's claims that got no answer, which count as no attempt. It reports whether more may be left.
func (n *session) sweep() (more bool) {
	s := n.s
	s.mu.Lock()
	// One that the store has not written a lease after the last failure never will be.
	if s.link.WriteFailure() == nil {
		defer n.forgetUnanswered(time.Now().Add(-s.lease))
	}
	unanswered := maps.Clone(n.unanswered)
	s.mu.Unlock()

	now, silenceCounts := s.link.Clock.Now(), s.link.Watch.SilenceCounts()
	query := store.QueueQuery{Queue: store.Running, Until: now.In(nil).Truncate(time.Microsecond), Limit: link.MaxRows}
	if len(unanswered) > 0 {
		query.Until, query.Limit = time.Time{}, 10*link.MaxRows
	} else if !silenceCounts {
		return false
	}
	rows, err := s.link.Queued(n.ctx, query)
	if err != nil || len(rows) == 0 { // The link reports a failure.
		return false
	}
	renewed, err := roster.Renewed(n.ctx, s.link)
	if err != nil {
		return false
	}
	for _, claim := range s.heldClaims() {
		renewed[claim] = max(renewed[claim], now.Add(s.link.Timing.RenewEvery()))
	}

	judge := func(e *edit) error {
		result := errUnchanged
		if !e.row.Due.After(now.In(nil)) {
			result = nil // It may be here for no claim at all, and must then move on.
		}
		for _, turn := range slices.Clone(e.Turns) {
			id := turn.Claim.ID
			if _, own := unanswered[id]; own {
				e.Release(id)
				result = nil
			} else if turn.Claimed() && turn.Claim.Until <= now {
				judgeClaim(&e.Turn(id).Claim, renewed[id], now, silenceCounts)
			}
		}
		if _, own := unanswered[e.row.Version]; own {
			return nil
		}
		return result
	}
	var writes sync.WaitGroup
	for _, row := range rows {
		writes.Go(func() {
			s.mu.Lock()
			e := n.entryOf(row)
			s.mu.Unlock()
			r := &request{change: judge}
			if err := e.try(r); errors.Is(err, errDamaged) { // After any other error the next sweep finds it again.
				e.putAsideDamaged(err)
			}
			go e.report(r)
		})
	}
	writes.Wait()
	return len(rows) == query.Limit
}

func judgeClaim(c *plan.Claim, renewedUntil, now plan.Time, silenceCounts bool) {
	switch {
	case renewedUntil > now:
		c.Until = renewedUntil
	case silenceCounts && c.Expires == 0:
		c.Expires = now
	}
}

func (n *session) forgetUnanswered(before time.Time) {
	n.s.mu.Lock()
	defer n.s.mu.Unlock()
	maps.DeleteFunc(n.unanswered, func(_ int64, at time.Time) bool { return at.Before(before) })
}

// heldClaims lists this replica's claims, each once.
func (s *Scheduler) heldClaims() (claims []int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.runs {
		claims = append(claims, r.claim)
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}
