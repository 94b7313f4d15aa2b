package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/internal/stack"
	"github.com/springtime/springtime/scheduling"
)

// An instanceRun is this replica's hold on an instance, from its claim until after the write that
// gives that up.
type instanceRun struct {
	*method
	row    InstanceRow // as it was claimed
	basis  basis       // of the claim
	ctx    context.Context
	cancel context.CancelCauseFunc
	lease  lease.Lease
	// patience is how long its result may wait to be written with others.
	patience time.Duration
}

// start gives a claimed row one of the workers that the method holds. The lock is held.
func (m *method) start(row InstanceRow, b basis, asked time.Time, patience time.Duration) {
	r := &instanceRun{method: m, row: row, basis: b, patience: patience}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.lease.Timing, r.lease.Since, r.lease.Renew = m.s.client.timing, asked, m.renew
	m.runs[r] = struct{}{}
	go r.run()
}

func (r *instanceRun) run() {
	stack.Grow()
	s, e := r.s, r.basis.open(r.row)
	turn, now := e.turn, plan.TimeOf(r.row.Claim.Start)
	end := func(e *instanceEdit) {
		e.step(r.method.basis(), now, func(s *instance.Step) { s.Release(r.row.Claim.ID) })
	}
	// A claim whose answer was slow may have been taken over by now.
	if turn.Claimed() && r.live() && time.Since(r.lease.Since) <= s.lease/2 {
		result := r.attempt(turn, e.token, e.state.Plan.Zone)
		now = result.Start.Add(result.Duration)
		end = func(e *instanceEdit) {
			if !e.followed() {
				e.records = append(e.records, instance.RecordOf(turn, result))
			}
			e.step(r.method.basis(), max(now, s.client.clock.now()), func(s *instance.Step) { s.End(turn, result) })
		}
	}
	s.mu.Lock()
	r.poller.hold(r.method, -1) // the next claim need not wait for this result
	s.mu.Unlock()

	r.finish(e, end)
	r.cancel(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(r.runs, r); len(r.runs) == s.size+maxRows-1 {
		r.poller.workerFreed()
	}
	r.closeIfOver()
}

func (r *instanceRun) attempt(turn plan.Turn, token int64, zone *time.Location) plan.Result {
	start := max(r.s.client.clock.now(), turn.Claim.Start)
	run := scheduling.Run{
		Key: r.row.Key, Scheduled: turn.Scheduled.In(zone), Previous: turn.Previous.In(zone), Attempt: turn.Attempt(),
		Lateness: start.Sub(turn.Due), Manual: turn.Origin == plan.FromRunNow,
	}
	ctx := instance.WithData(context.WithValue(r.ctx, tokenKey{}, token), r.row.Data)
	return r.lease.Attempt(ctx, r.basis.Task, run, start, func() bool { return !r.live() })
}

// finish ends the claim, however long the store is away or a transaction has the row locked.
func (r *instanceRun) finish(e *instanceEdit, end func(*instanceEdit)) {
	s, timing := r.s, r.s.client.timing
	dropped, told := slices.Clone(e.records), slices.Clone(e.events)
	for wait, unsure := time.Millisecond, false; ; {
		end(e)
		swap := e.unclaimed(s.client.clock.now())
		written, err := r.swap(swap, r.patience)
		if !written && err == nil && r.patience > 0 {
			// A rival's claim briefly locks rows that it then passes over. In a backlog that is the
			// likely cause, and a place in the next write costs much less than a read.
			written, err = r.swap(swap, r.patience)
		}
		unsure = unsure || err != nil
		row := e.row
		if !written && err == nil {
			if loaded, err := r.load(context.Background(), row.Key); err == nil {
				row = loaded
			}
		}
		switch gone := row.Phase != PhaseClaimed || row.Claim.ID != r.row.Claim.ID; {
		case written || gone && unsure:
			r.publish(e, swap)
			return
		case gone:
			r.tellOf(r.row.Key, scheduling.Event{Kind: scheduling.EventError, Err: fmt.Errorf("the result of its run is refused: %w", ErrLeaseLost)})
			return
		case row.Version == e.row.Version:
			if asked := time.Now(); asked.Sub(r.lease.Since) >= timing.RenewEvery() && r.renew(s.lifetime) == nil {
				r.lease.Since = asked
			}
			if wait = min(2*wait, timing.RetryEvery()); !lease.Sleep(s.lifetime, wait, nil) {
				return
			}
		}
		if e = r.basis.open(row); e.begun != r.row.Claim.ID && row.Generation != r.row.Generation {
			// After a Put or a Delete the row no longer shows what the claim passed over.
			e.records, e.events = slices.Concat(dropped, e.records), slices.Concat(told, e.events)
		}
	}
}

// renew counts afresh the leases of all the claims that this replica has on the method's instances.
func (m *method) renew(ctx context.Context) error {
	return await(ctx, func() error {
		return m.sync(func(row *methodRow) {
			held := m.heldClaims()
			earliest, latest := m.s.client.clock.read()
			row.Leases = slices.DeleteFunc(row.Leases, func(l claimLease) bool { return held[l.Claim] || l.Expires.Time() < earliest })
			for _, id := range slices.Sorted(maps.Keys(held)) {
				row.Leases = append(row.Leases, claimLease{id, stored.StampOf(latest.Add(m.s.lease))})
			}
		})
	})
}

func (m *method) heldClaims() map[int64]bool {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	held := map[int64]bool{}
	for r := range m.runs {
		held[r.row.Claim.ID] = true
	}
	return held
}

type unansweredClaim struct {
	*method
	at time.Time
}

// forgetUnanswered follows a look for them. One that the store has not written by a lease later never will be.
func (p *instancePoller) forgetUnanswered() {
	maps.DeleteFunc(p.unanswered, func(_ int64, c unansweredClaim) bool { return time.Since(c.at) > p.s.lease })
}

// recover frees the claimed rows that nobody is running: those whose holders are taken for dead, and
// those of this replica's own claims that got no answer, which count as no attempt.
func (p *instancePoller) recover(m *method) error {
	s, ctx := p.s, p.session.ctx
	live, now := m.heldClaims(), s.client.clock.now()
	rows, err := m.claimedRows(ctx)
	if err == nil {
		err = s.readMethods(ctx, []*method{m}, 0)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	for _, l := range m.row.Leases {
		live[l.Claim] = live[l.Claim] || l.Expires.Time() > now
	}
	s.mu.Unlock()

	b, silent := m.basis(), s.client.watch.SilenceCounts()
	var writes sync.WaitGroup
	defer writes.Wait()
	for _, row := range rows {
		_, own := p.unanswered[row.Claim.ID]
		if !own && (!silent || live[row.Claim.ID] || plan.TimeOf(row.Due) > now) {
			continue
		}
		writes.Go(func() {
			e := b.open(row)
			e.step(b, now, func(s *instance.Step) {
				if own {
					s.Release(row.Claim.ID)
				}
				s.ExpireClaims()
			})
			swap := e.unclaimed(now)
			if written, _ := m.swap(swap, 0); written { // else the next look finds it again
				go m.publish(e, swap)
			}
		})
	}
	return nil
}
