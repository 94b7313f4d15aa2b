package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/gate"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file has work wait for its limits. No run takes a turn without a pass. The poller gets those of
// instances before it claims them, so a backlog that waits is not touched. Any other run asks for itself.
// If it is refused, its row is put off, and a declared task then waits with a ticket on that replica.

// fewestWoken is how many of those that wait for one limit ask again even in a small pool. Only a task that
// asks has a place kept for it, and those ahead of it here may go on being served by other replicas.
const fewestWoken = 32

// A ticket is that of a declared task, or of a line.
type ticket = limit.Ticket[limited]

type limited struct {
	task *task
	line *line
	// since is when it was first refused.
	since time.Time
}

// waitingRoom is the poller's part in limits. It is guarded by the scheduler's lock.
type waitingRoom struct {
	limit.Room[limited]
	// freed has the ledgers in which runs have given back a place. The poller takes them in between
	// its own requests, so that a refusal on its way cannot hide one.
	freed []limit.Key
	// woken has the declared tasks that are to ask again when a worker is free.
	woken []*task
	// origin is that of the room's times, which are elapsed ones.
	origin time.Time
}

func (w *waitingRoom) now() plan.Time { return plan.TimeOf(w.origin).Add(time.Since(w.origin)) }

// askFor readies a request of the ticket's work. It gives nil if the ticket waits behind others. The lock is held.
func (p *poller) askFor(k *ticket, group string, want int) *gate.Ask {
	t, pollEvery := k.Work.task, p.s.link.Timing.PollEvery()
	bounds := limit.Bounds(t.definition.Limits, t.name, t.definition.Formerly, group)
	if !k.Refused() {
		k.Work.since = time.Now()
	}
	if k.Waiting() || p.limits.QueuesUp(k, bounds) {
		return nil
	}
	// Nothing tells when another replica's run ends. The longer it has lasted, the less often is it worth asking.
	patience := min(max(time.Since(k.Work.since)/4, pollEvery/20), pollEvery)
	return &gate.Ask{Request: limit.Request{Who: t.name, Bounds: bounds, Want: want, Patience: patience, Refusals: k.Refusals}}
}

// follow has a ticket wait or leave, as its request was answered. The lock is held.
func (p *poller) follow(k *ticket, answer limit.Answer) {
	if answer.Granted > 0 {
		p.limits.Leave(k)
		return
	}
	answer.RetryAt = p.limits.now().Add(answer.RetryAt.Sub(p.s.link.Clock.Now()))
	p.limits.Wait(k, answer)
}

// endPass gives back a run's places, or those of one that never was. The lock is held.
func (p *poller) endPass(pass *gate.Pass) {
	freed := pass.End()
	if len(freed) == 0 {
		return
	}
	p.limits.freed = append(p.limits.freed, freed...)
	if !p.limits.Empty() {
		lease.Signal(p.wake)
	}
}

// wakeLimited readies the work whose limits may have room, and gives the wait until more may. The lock is held.
func (p *poller) wakeLimited() time.Duration {
	w, pollEvery := &p.limits, p.s.link.Timing.PollEvery()
	for _, key := range w.freed {
		w.Freed(key)
	}
	w.freed = nil
	for _, k := range w.Wake(w.now(), max(p.s.size, fewestWoken), pollEvery) {
		if l := k.Work.line; l != nil {
			p.wakeLine(l)
		} else if !slices.Contains(w.woken, k.Work.task) {
			w.woken = append(w.woken, k.Work.task)
		}
	}
	if w.Empty() {
		return pollEvery
	}
	return w.NextAlarm().Sub(w.now())
}

// admitWoken starts a run for each woken task that gets a pass, as far as there are workers. The runs
// take their turns by a swap.
func (p *poller) admitWoken() {
	s, w := p.s, &p.limits
	var tasks []*task
	var asks []*gate.Ask
	s.mu.Lock()
	for free := p.freeWorkers(); len(asks) < free && len(w.woken) > 0; w.woken = w.woken[1:] {
		if t := w.woken[0]; t.ticket.Refused() {
			if ask := p.askFor(&t.ticket, "", 1); ask != nil {
				tasks, asks = append(tasks, t), append(asks, ask)
			}
		}
	}
	s.reserved += len(asks)
	s.mu.Unlock()

	s.gates.Ask(asks...)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserved -= len(asks)
	for i, t := range tasks {
		if t.ticket.Refused() { // Otherwise it was cancelled or changed meanwhile.
			p.follow(&t.ticket, asks[i].Answer)
		}
		for _, pass := range asks[i].Passes {
			if t.liveLocked() {
				t.start(&run{claim: s.link.Random.Version(), pass: pass}, time.Now())
			} else {
				p.endPass(pass)
			}
		}
	}
	s.endIfIdle()
}

// stopWaiting follows the end of a task, or a change of its limits or groups. The lock is held.
func (t *task) stopWaiting() {
	p := t.session.poller
	p.limits.Leave(&t.ticket)
	if t.method != nil {
		p.forgetLines(t, func(*line) bool { return true })
		p.limits.Leave(&t.method.whole.ticket)
		p.peekIn(0)
	}
}

// askForPass gets the run a pass, or a refusal, if it needs one and has none.
func (r *run) askForPass() {
	t, s := r.task, r.task.s
	d := t.defined()
	if r.pass != nil || r.givesBack || len(d.Limits) == 0 || r.from == failedQueue || !t.live() {
		return
	}
	k, group := &t.ticket, ""
	if r.id.Key != "" {
		k, group = &ticket{Work: limited{task: t}, Party: t.name + "\x00"}, d.Instances.GroupOf(r.lastSeen().Data)
	}
	s.mu.Lock()
	ask := t.session.poller.askFor(k, group, 1)
	if ask == nil {
		r.refusal = limit.Answer{Refusals: k.Refusals}
		lease.Signal(t.session.poller.wake)
	}
	s.mu.Unlock()
	if ask == nil {
		return
	}
	if r.id.Key != "" {
		ask.Request.Urgent, ask.Request.Patience = r.from == urgentQueue, s.link.Timing.RetryEvery()
	}
	s.gates.Ask(ask)
	if len(ask.Passes) == 0 {
		r.refusal = ask.Answer
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.pass = ask.Passes[0]
	t.session.poller.limits.Leave(k)
}

// waitsForLimit reports that the run lacks the pass that it needs. It then puts off whatever is due.
func (r *run) waitsForLimit(e *edit) bool {
	if len(e.definition.Limits) == 0 || r.pass.Covers(e.bounds()) {
		return false
	}
	e.CatchUp()
	e.DropPassed()
	switch {
	case !e.isDue() || !r.refusal.Refused():
	case e.row.Key == "":
		// The ticket brings the run. The row only comes up again in case this replica dies.
		e.state.WaitsFor, e.notBefore = r.refusal.Latest.String(), e.Now.Add(r.task.s.lease)
	case e.Conclude().Urgent:
		e.notBefore = plan.Earliest(r.refusal.RetryAt, e.Now.Add(r.task.s.link.Timing.PollEvery()))
	}
	return true
}

// bounds gives those that the row's work has now. Its group or the limits may have changed since it was claimed.
func (e *edit) bounds() []limit.Bound {
	d, group := e.definition, ""
	if slices.ContainsFunc(d.Limits, limit.Rule.IsPerGroup) {
		group = d.Instances.GroupOf(e.row.Data)
	}
	return limit.Bounds(d.Limits, d.Name, d.Formerly, group)
}

func (e *edit) isDue() bool {
	due := e.Due(false)
	return due != 0 && due <= e.Now
}

// observeWait keeps a declared task's ticket in step with a newer copy of its row. The lock is held.
func (t *task) observeWait(e *edit) {
	if e.state.WaitsFor == "" && t.ticket.Waiting() && t.taking == 0 {
		t.session.poller.limits.Leave(&t.ticket)
	}
	t.waitsFor = e.state.WaitsFor
}

// takeTicket follows the write of a declared task's run that was refused. The lock is held.
func (r *run) takeTicket() {
	t, p := r.task, r.task.session.poller
	switch {
	case r.id.Key != "" || !r.refusal.Refused():
	case t.waitsFor == "" || !t.liveLocked():
		p.limits.Leave(&t.ticket)
	case !t.ticket.Waiting():
		// It asks again at once, since a place may have come free during the write.
		p.limits.Wait(&t.ticket, limit.Answer{RetryAt: p.limits.now(), Refusals: r.refusal.Refusals})
		lease.Signal(p.wake)
	}
}

// limitWait tells what the task's due work waits for.
func (e *edit) limitWait() scheduling.LimitWait {
	if e.state.WaitsFor == "" || !e.isDue() {
		return scheduling.LimitWait{}
	}
	return scheduling.LimitWait{Limit: e.state.WaitsFor, Waiting: max(e.FreeShards(e.Now), 1)}
}

// sameLimits reports that work which waits under the one definition would wait alike under the other.
func sameLimits(a, b *stored.Definition) bool {
	groupBy := func(d *stored.Definition) string { return cmp.Or(d.Instances, &instance.Method{}).GroupBy }
	return a.Limit == b.Limit && groupBy(a) == groupBy(b)
}
