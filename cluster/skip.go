package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
)

// This file is about the due rows that a replica cannot claim, and keeps them out of the way
// of those that it can.

// maxSkip is the most names that a poll is asked to pass over.
const maxSkip = 256

// skipped lists the rows to pass over for now. The lock is held.
func (p *poller) skipped() []string {
	now := time.Now()
	maps.DeleteFunc(p.skip, func(_ string, until time.Time) bool { return !until.After(now) })
	return slices.Collect(maps.Keys(p.skip))
}

// reconsider ends the passing over of a row. The lock is held.
func (p *poller) reconsider(name string) {
	if _, skipped := p.skip[name]; skipped {
		delete(p.skip, name)
		p.pollIn(0)
	}
}

// claimEnded reconsiders a row that came due again while this replica still held it. The lock is held.
func (p *poller) claimEnded(t *task) {
	if t.blockedSince.IsZero() {
		p.reconsider(t.name)
	}
}

// passOver follows a claim that got no turn. If the row is still due, polls leave it alone for
// a while, and the task's hooks hear of it if that goes on.
func (t *task) passOver(err error) {
	s, timing := t.s, t.s.client.timing
	s.mu.Lock()
	stillDue := !t.seen.Due.IsZero() && s.client.clock.until(t.seen.Due) <= 0
	if err == nil && (!stillDue || t.seen.written) {
		t.blockedSince = time.Time{}
		s.mu.Unlock()
		return
	}
	if t.blockedSince.IsZero() {
		t.blockedSince = time.Now()
	}
	blocked, row, d := time.Since(t.blockedSince), t.seen, t.definition
	// Most often another replica is about to write the row, so the first waits are short.
	wait := min(max(blocked, timing.RetryEvery()/8), timing.PollEvery())
	t.session.poller.skip[t.name] = time.Now().Add(wait)
	t.session.poller.pollIn(wait)
	s.mu.Unlock()

	switch {
	case lasting(err), errors.Is(err, errLocked) && blocked > timing.CallTimeout():
		t.complain(err)
	case err == nil && blocked > s.lease:
		if st, err := decode(row, d, 0); err == nil && d.TriggerFor(st.schedule()) == nil {
			t.complain(fmt.Errorf("it is due, but this replica cannot follow the stored schedule %q, and no other has run it; "+
				"start one that can, or reset the task", d.Describe(st.schedule())))
		}
	}
}

// pollByName is poll for when too many rows of other tasks are due to pass over them all. It
// goes by what this replica last saw of its own rows, and so costs nothing for the others.
// A row of another share waits a moment for its own replica, unless this one wrote it: the other
// may not have seen that write.
func (p *poller) pollByName(free int) (wait time.Duration, err error) {
	s := p.s
	if time.Since(p.clockedAt) >= s.client.timing.PollEvery() {
		if _, _, err := s.client.poll(p.session.ctx, 0, nil, Share{}); err != nil {
			return 0, err
		}
		p.clockedAt = time.Now()
	}
	share := p.session.members().share()
	var due []copyOfRow
	now := s.client.clock.now().In(nil)
	next := now.Add(s.client.timing.PollEvery())
	s.mu.Lock()
	for t := range p.listUpcoming(now) {
		_, skipped := p.skip[t.name]
		at := t.seen.Due
		if !t.seen.written && !share.has(t.seen.Row) {
			at = at.Add(p.helpAfter())
		}
		switch {
		case t.seen.Due.IsZero() || skipped || s.tasks[t.name] != t || !drain.Closed(t.enrolled):
		case at.After(now):
			if at.Before(next) {
				next = at
			}
		default:
			due = append(due, t.seen)
		}
	}
	s.mu.Unlock()
	slices.SortFunc(due, func(a, b copyOfRow) int { return a.Due.Compare(b.Due) })
	more := p.claim(due[:min(len(due), free+1)], share, true) || len(due) > free
	return p.waitUnless(more, s.client.clock.until(next)), nil
}

// listUpcoming spares most polls a look at every task. The lock is held.
func (p *poller) listUpcoming(now time.Time) map[*task]struct{} {
	pollEvery := p.s.client.timing.PollEvery()
	if p.upcoming != nil && time.Since(p.listedAt) < pollEvery {
		return p.upcoming
	}
	p.upcoming, p.listedAt = map[*task]struct{}{}, time.Now()
	soon := now.Add(2 * pollEvery)
	for _, t := range p.s.tasks {
		if !t.seen.Due.IsZero() && t.seen.Due.Before(soon) {
			p.upcoming[t] = struct{}{}
		}
	}
	return p.upcoming
}
