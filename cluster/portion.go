package cluster

import (
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/gate"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// This file divides one claim among the lines whose turn it is, as far as their limits allow.

// A portion is one line's part of a claim.
type portion struct {
	*line
	size int
	// ask is nil for a method without limits.
	ask *gate.Ask
	// claimed counts the rows that it got, of which the first was due at earliest.
	claimed  int
	earliest plan.Time
}

// A division is all the portions of a claim. It is nil for a queue that is claimed as it comes.
type division struct {
	p      *poller
	q      *queue
	method *instance.Method
	// byGroup is set if the claim names its groups.
	byGroup  bool
	portions []*portion
}

// heldBack reports a queue from which nothing may be claimed until a limit has room. The lock is held.
func (q *queue) heldBack() bool { return q.followsPause() && q.method.method.whole.ticket.Waiting() }

// divide shares out that much room. The lock is held.
func (p *poller) divide(q *queue, room int) *division {
	t := q.method
	if !q.followsPause() {
		return nil
	}
	d, m := &division{p: p, q: q, method: t.definition.Instances, byGroup: t.grouped()}, &t.method.lines
	add := func(l *line, size int) bool {
		one := &portion{line: l, size: size}
		if len(t.definition.Limits) > 0 {
			if one.ask = p.askFor(&l.ticket, l.group, size); one.ask == nil {
				return false
			}
		}
		d.portions = append(d.portions, one)
		return true
	}
	switch {
	case d.byGroup && q.kind == lineQueue:
		for _, rule := range t.definition.Limits {
			if !rule.PerGroup { // The first line must not get all that the limit allows.
				room = min(room, rule.Max)
			}
		}
		for room > 0 && len(m.turns) > 0 {
			l, size := m.turns[0], max(room/len(m.turns), 1)
			m.turns = m.turns[1:]
			if add(l, size) {
				room -= size
			}
		}
	case !d.byGroup && len(t.definition.Limits) > 0:
		add(&m.whole, room)
	default:
		return nil
	}
	return d
}

// admit gets the passes, and cuts the request down to them.
func (d *division) admit(request *store.ClaimRequest) {
	if d == nil {
		return
	}
	var asks []*gate.Ask
	for _, one := range d.portions {
		if one.ask != nil {
			asks = append(asks, one.ask)
		}
	}
	d.p.s.gates.Ask(asks...)
	request.Limit = 0
	for _, one := range d.portions {
		if one.ask != nil {
			one.size = one.ask.Answer.Granted
		}
		request.Limit += one.size
		if d.byGroup && one.size > 0 {
			request.Groups = append(request.Groups, store.GroupClaim{Group: one.group, Limit: one.size, From: one.from})
		}
	}
}

// passesFor counts the claimed rows, and gives each its pass. One whose group is no longer that which
// it waited under gets none, and its run asks for itself.
func (d *division) passesFor(rows []link.Copy, states []*stored.State) []*gate.Pass {
	passes := make([]*gate.Pass, len(rows))
	if d == nil {
		return passes
	}
	byGroup := make(map[string]*portion, len(d.portions))
	for _, one := range d.portions {
		byGroup[one.group] = one
	}
	for i, row := range rows {
		one := byGroup[d.method.GroupOf(row.Data)]
		if one == nil {
			continue
		}
		if one.ask != nil && one.claimed < one.size {
			passes[i] = one.ask.Passes[one.claimed]
		}
		one.claimed++
		one.earliest = plan.Earliest(one.earliest, earliestDue(states[i:i+1]))
	}
	return passes
}

// conclude gives back the passes that got no row, and has each line wait for its next turn or its limit.
// Full is set if the claim got all that it asked for. It reports whether more may be claimed. The lock is held.
func (d *division) conclude(full bool) (more bool) {
	if d == nil {
		return full
	}
	p, t := d.p, d.q.method
	m := &t.method.lines
	for _, one := range d.portions {
		current := one.line == &m.whole || m.byGroup[one.group] == one.line
		if one.ask != nil {
			for _, pass := range one.ask.Passes[min(one.claimed, one.size):] {
				p.endPass(pass)
			}
			if current && t.liveLocked() && t.definition.Instances == d.method {
				p.follow(&one.ticket, one.ask.Answer)
			}
		}
		switch {
		case !d.byGroup || !current:
		case one.ticket.Waiting():
			if one.ticket.Latest.PerGroup { // It keeps no other group from being listed.
				m.noteServed(one.line)
			}
		// With more groups than one listing holds, a line that has had its turn is found again in the next round.
		case !full && one.claimed < one.size || m.after != "" && m.unserved > 1:
			p.forgetLine(one.line)
		default:
			m.noteServed(one.line)
			one.from = stored.Micros(one.earliest)
			m.turns = append(m.turns, one.line)
		}
	}
	if !d.byGroup {
		return full || m.whole.ticket.Waiting()
	}
	if m.after != "" && len(m.turns) == 0 {
		d.q.note(stored.Micros(p.s.link.Clock.Now().Add(max(m.betweenListings, p.s.link.Timing.Linger()))))
	}
	return len(m.turns) > 0 || !d.q.listed
}
