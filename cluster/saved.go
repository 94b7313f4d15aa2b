package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file has what others than its own attempt do with what a run has saved.

const (
	// shortestFence is the least time that a fence is given. It is brief, since other claims wait for it.
	shortestFence = 500 * time.Millisecond
	// fencesAtOnce bounds the connections that a sweep takes.
	fencesAtOnce = 8
)

func (e *edit) attemptOf(turn *plan.Turn) saved.Attempt {
	return saved.Attempt{Ref: saved.Ref{Owner: e.row.ID, Work: turn.Work()}, Claim: turn.Claim.ID}
}

// A fencer shuts out the holders whose leases have ended, for one sweep. Nobody can tell whether such
// a holder has a transaction open, so this is done for each.
type fencer struct {
	ctx     context.Context
	link    *link.Link
	timeout time.Duration
	places  chan struct{}
}

// newFencer takes the time that the sweep's reads took, by which it allows for a slow store.
func (n *session) newFencer(reads time.Duration) *fencer {
	return &fencer{ctx: n.ctx, link: n.s.link, timeout: shortestFence + 4*reads, places: make(chan struct{}, fencesAtOnce)}
}

// fence gives what each of the chosen claims in an entry's row has left. That is nil for one whose
// transaction is still open, or if the store fails.
func (f *fencer) fence(n *entry, chosen func(*plan.Claim) bool) map[int64]*plan.Remains {
	e, err := n.task.open(n.lastSeen())
	if err != nil {
		return nil
	}
	var fences sync.WaitGroup
	remains := make([]*plan.Remains, len(e.Turns))
	for i := range e.Turns {
		switch turn := &e.Turns[i]; {
		case !chosen(&turn.Claim):
		case turn.Claim.ID == e.state.ForgottenClaim: // Nothing may be stored of it, and nothing will run its work again.
			remains[i] = &plan.Remains{}
		default:
			fences.Go(func() { remains[i] = f.fenceOne(n, e.attemptOf(turn), e.Now.Sub(turn.Claim.Start)) })
		}
	}
	fences.Wait()
	byClaim := map[int64]*plan.Remains{}
	for i := range e.Turns {
		if claim := &e.Turns[i].Claim; chosen(claim) {
			byClaim[claim.ID] = remains[i]
		}
	}
	return byClaim
}

func (f *fencer) fenceOne(n *entry, attempt saved.Attempt, age time.Duration) *plan.Remains {
	f.places <- struct{}{}
	defer func() { <-f.places }()
	lease.Signal(n.task.session.saves)
	row, err := saved.Fence(f.ctx, f.link, attempt.Ref, attempt.Claim, f.timeout)
	if errors.Is(err, link.ErrLocked) {
		n.complain(fmt.Errorf("the run that began %v ago has lost its lease, but seems to have a transaction open with Checkpoint or Complete, "+
			"so it is not made again yet; end that process, or have the database end idle transactions", age.Round(time.Second)))
	}
	if err != nil {
		return nil
	}
	remains := &plan.Remains{Completed: row.Completed}
	if reports, err := saved.Reports(f.ctx, f.link, []saved.Attempt{attempt}); err == nil {
		remains.Report = reports[0]
	}
	return remains
}

// tidySaved removes what runs have saved, once it is no longer needed. It makes no call until this replica has
// written such a row, or has found their queue.
func (n *session) tidySaved() {
	l := n.s.link
	for {
		select {
		case <-n.saves:
		case <-n.ctx.Done():
			return
		}
		for soon := true; soon && lease.Sleep(n.ctx, n.s.lease, nil); {
			first, err := l.Peek(n.ctx, []string{saved.Queue})
			if err != nil {
				continue // The link reports it, as it does below.
			}
			soon = !first[0].IsZero() && l.Clock.Until(first[0]) < searchEvery
			if soon && l.Clock.Until(first[0]) <= 0 {
				_ = saved.Tidy(n.ctx, l)
			}
		}
	}
}

// removeSaved follows a Put or a Delete that has ended those works. It is part of the same transaction, if there is one.
func (c caller) removeSaved(refs []saved.Ref) error {
	for _, ref := range refs {
		ids := []store.ID{ref.ID()}
		if c.tx == nil { // Only a crash leaves a report, and MySQL would lock the gap where there is none.
			ids = append(ids, ref.ReportID())
		}
		rows, err := c.get(ids...)
		for i := 0; err == nil && i < len(rows); i++ {
			_, err = c.Swap(c.link.Removal(link.Copy{Row: rows[i]}), 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// endedOf gives those of the works that the edit has ended.
func (e *edit) endedOf(works []plan.Work) (ended []saved.Ref) {
	for _, work := range works {
		if !e.Needs(work) {
			ended = append(ended, saved.Ref{Owner: e.row.ID, Work: work})
		}
	}
	return ended
}

// runsIn gives a record, with its report, for each attempt that the rows have in flight.
func (t *task) runsIn(ctx context.Context, edits ...*edit) (records []scheduling.Record, _ error) {
	var attempts []saved.Attempt
	for _, e := range edits {
		for i := range e.Turns {
			if turn := &e.Turns[i]; turn.Claimed() {
				attempts = append(attempts, e.attemptOf(turn))
				records = append(records, stored.Convert.Record(t.name, e.row.Key, turn.Running(nil), e.Zone))
			}
		}
	}
	reports, err := saved.Reports(ctx, t.s.link, attempts)
	for i, report := range reports {
		records[i].Report = (*scheduling.Report)(report)
	}
	return records, err
}

// renamedState gives the state of an instance's row for its move to that name.
func renamedState(row link.Copy, name string) string {
	state, err := decode(row)
	if err != nil || len(state.Plan.Turns)+len(state.Plan.Failures()) == 0 {
		return row.State
	}
	state.Plan.MixNonces(saved.Renaming(row.Name, name))
	return state.Encode()
}
