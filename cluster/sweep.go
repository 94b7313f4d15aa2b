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
	began := time.Now()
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

	silent := func(c *plan.Claim) bool {
		_, own := unanswered[c.ID]
		return silenceCounts && c.ID != 0 && !own && c.Expires == 0 && c.Until <= now && renewed[c.ID] <= now
	}
	judge := func(e *edit, fenced map[int64]*plan.Remains) error {
		result := errUnchanged
		if !e.row.Due.After(now.In(nil)) {
			result = nil // It may be here for no claim at all, and must then move on.
		}
		for _, turn := range slices.Clone(e.Turns) {
			id := turn.Claim.ID
			_, own := unanswered[id]
			remains, tried := fenced[id]
			switch {
			case own:
				e.Release(id)
				result = nil
			case !turn.Claimed() || turn.Claim.Until > now:
			case renewed[id] > now:
				e.Turn(id).Claim.Until = renewed[id]
			case turn.Claim.Expires != 0:
			case remains != nil:
				e.Expire(id, remains)
			case tried: // Its transaction may yet commit.
				e.Turn(id).Claim.Until = e.Now.Add(s.link.Timing.RenewEvery())
			}
		}
		if _, own := unanswered[e.row.Version]; own {
			return nil
		}
		return result
	}
	fencer := n.newFencer(time.Since(began))
	var writes sync.WaitGroup
	for _, row := range rows {
		writes.Go(func() {
			s.mu.Lock()
			e := n.entryOf(row)
			s.mu.Unlock()
			fenced := fencer.fence(e, silent)
			r := &request{change: func(e *edit) error { return judge(e, fenced) }}
			if err := e.try(r); errors.Is(err, errDamaged) { // After any other error the next sweep finds it again.
				e.putAsideDamaged(err)
			}
			go e.report(r)
		})
	}
	writes.Wait()
	return len(rows) == query.Limit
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
