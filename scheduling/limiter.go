package scheduling

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/plan"
)

// This file is how a pool keeps limits. Its ledgers are in memory, and go by elapsed time.

const (
	// askAgainAfter is how often work that waits for a run to end says that it still does.
	askAgainAfter = time.Second
	// thePool is the one holder in a pool's ledgers.
	thePool = 1
)

// A ticket is that of a task, or of a line.
type ticket = limit.Ticket[limited]

type limited struct {
	task *ReschedulingRunnable
	line *line
	// asked is its latest request.
	asked limit.Request
}

type limiter struct {
	ledgers map[limit.Key]*limit.Ledger
	// sweepAt is the number of ledgers at which the empty ones are removed.
	sweepAt int
	room    limit.Room[limited]
	// tasks has the tickets of those that wait. A line has its own.
	tasks map[*ReschedulingRunnable]*ticket
}

// admit takes a place in each of r's limits, and gives them. Otherwise it has r, or its whole line, wait.
func (p *PoolScheduler) admit(r *ReschedulingRunnable, now instant) (_ []limit.Bound, admitted bool) {
	w, t := &p.waiting, p.waiting.limits.ticketOf(r)
	request := limit.Request{Who: strconv.FormatUint(r.entry.Order, 10), Want: 1, Patience: askAgainAfter, Refusals: t.Refusals}
	group, l := "", t.Work.line
	if l != nil {
		request.Who, request.Urgent, group = l.method.id, l.urgent, l.group
	}
	request.Bounds = limit.Bounds(r.settings.limits, request.Who, nil, group)
	t.Work.asked = request
	switch {
	case !w.limits.room.QueuesUp(t, request.Bounds) && w.limits.ask(t, now.steady):
		delete(w.limits.tasks, r)
		return request.Bounds, true
	case l != nil:
		w.removeTurn(l)
	default:
		w.hold(r)
	}
	return nil, false
}

func (m *limiter) ticketOf(r *ReschedulingRunnable) *ticket {
	if in := r.instance(); in != nil {
		return &in.line.ticket
	}
	if m.tasks[r] == nil {
		m.tasks[r] = &ticket{Work: limited{task: r}}
	}
	return m.tasks[r]
}

// ask reports that the ticket's request is granted. Otherwise the ticket waits.
func (m *limiter) ask(t *ticket, now plan.Time) bool {
	m.sweep(now)
	request := t.Work.asked
	ledgers := make([]*limit.Ledger, len(request.Bounds))
	for i, b := range request.Bounds {
		if m.ledgers[b.Key()] == nil {
			m.ledgers[b.Key()] = &limit.Ledger{}
		}
		ledgers[i] = m.ledgers[b.Key()]
		ledgers[i].Expire(now)
	}
	answer := limit.Admit(request, ledgers, now, askAgainAfter)
	if answer.Granted == 0 {
		m.room.Wait(t, answer)
		return false
	}
	m.room.Leave(t)
	for _, b := range request.Bounds {
		m.hold(b, 1)
	}
	return true
}

// sweep removes the ledgers that have become empty, each time their number has doubled.
func (m *limiter) sweep(now plan.Time) {
	const fewest = 64
	if len(m.ledgers) >= m.sweepAt {
		maps.DeleteFunc(m.ledgers, func(_ limit.Key, l *limit.Ledger) bool { return l.Until() <= now })
		m.sweepAt = max(2*len(m.ledgers), fewest)
	}
}

// hold takes places, or gives them back if n is negative.
func (m *limiter) hold(b limit.Bound, n int) {
	l := m.ledgers[b.Key()]
	l.Set(limit.Hold{Holder: thePool, Count: l.Held(thePool).Count + n, Until: plan.Never})
}

// begin counts an attempt under its rates, and gives the bounds in which it still holds a place.
func (m *limiter) begin(bounds []limit.Bound, now plan.Time) (held []limit.Bound) {
	for _, b := range bounds {
		if !b.IsRate() {
			held = append(held, b)
			continue
		}
		m.hold(b, -1)
		m.ledgers[b.Key()].AddStart(limit.Start{Count: 1, Until: now.Add(b.Period)}, b.Rule)
	}
	return held
}

func (m *limiter) release(bounds []limit.Bound) {
	for _, b := range bounds {
		m.hold(b, -1)
		m.room.Freed(b.Key())
	}
}

// withdraw ends a ticket's wait, and gives up the places that are kept for it.
func (m *limiter) withdraw(t *ticket) {
	if !t.Refused() {
		return
	}
	m.room.Leave(t)
	for _, b := range t.Work.asked.Bounds {
		if l := m.ledgers[b.Key()]; l != nil {
			l.Withdraw(t.Work.asked.Waiter())
			m.room.Freed(b.Key())
		}
	}
}

// forget follows a change to a task, after which it asks afresh if it is still due.
func (m *limiter) forget(r *ReschedulingRunnable) {
	if t := m.tasks[r]; t != nil {
		m.withdraw(t)
		delete(m.tasks, r)
	}
}

// wakeLimited puts back the work whose limit may have room. It gives the wait until more may.
func (p *PoolScheduler) wakeLimited(now instant) time.Duration {
	w := &p.waiting
	for _, t := range w.limits.room.Wake(now.steady, 1, askAgainAfter) {
		if l := t.Work.line; l != nil {
			w.addTurn(l)
		} else {
			w.put(t.Work.task, p.clock.skew)
		}
	}
	if w.limits.room.Empty() {
		return longestWait
	}
	return w.limits.room.NextAlarm().Sub(now.steady)
}

// wakeLines has all the method's lines ask afresh, since its limits may have changed.
func (m *poolMethod) wakeLines() {
	w := &m.pool.waiting
	for _, l := range m.lines {
		if l.ticket.Waiting() {
			w.addTurn(l)
		}
		w.limits.withdraw(&l.ticket)
	}
}

// limitWait is for the status of a task. The lock is held.
func (r *ReschedulingRunnable) limitWait(now plan.Time) LimitWait {
	if p, ok := r.runner.dispatcher.(*PoolScheduler); ok && p.waiting.limits.tasks[r] != nil {
		return LimitWait{Limit: p.waiting.limits.tasks[r].Latest.String(), Waiting: max(r.ensureProgress().FreeShards(now), 1)}
	}
	return LimitWait{}
}

// limitWait is for the status of a method. The lock is held.
func (m *poolMethod) limitWait(now instant) (most LimitWait) {
	if len(m.settings.limits) == 0 || m.state.Paused() {
		return most
	}
	m.pool.waiting.fillLines(now, m.pool.clock.skew)
	m.pool.attend(now)
	waits := map[limit.Rule]LimitWait{}
	for _, l := range m.lines {
		if !l.ticket.Refused() {
			continue
		}
		rule := l.ticket.Latest.Rule
		wait := waits[rule]
		wait.Waiting += l.instances.Len()
		if rule.PerGroup {
			wait.Groups = append(wait.Groups, l.group)
		}
		waits[rule] = wait
	}
	for _, rule := range m.settings.limits {
		if wait := waits[rule]; wait.Waiting > most.Waiting {
			slices.Sort(wait.Groups)
			groups := slices.Compact(wait.Groups)
			most = LimitWait{rule.String(), min(wait.Waiting, MaxCount), groups[:min(len(groups), limit.ShownGroups)]}
		}
	}
	return most
}
