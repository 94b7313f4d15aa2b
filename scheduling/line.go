package scheduling

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/queue"
)

// An instance waits for its time in the same queue as the tasks. Once it is due it moves to a line of its
// method, so that it holds up no task, no other method and no other group while it may not begin.

// A line has the due instances of one group. It exists only while it has any, unless it is for those without a group.
type line struct {
	lineKey
	method    *poolMethod
	instances queue.Heap[*ReschedulingRunnable]
	// turn is its entry in the method's turns, unless it waits for a limit. Its order is new each time it is served.
	turn   queue.Entry[*line]
	ticket ticket
}

// A lineKey tells a method's lines apart. Manual runs have lines of their own, which go first.
type lineKey struct {
	group  string
	urgent bool
}

func (in *instancePart) lineKey() lineKey { return lineKey{in.group, in.standing.Urgent} }

func (l *line) first() *ReschedulingRunnable { return l.instances.First().Value }

// joinLine moves an instance that is due from the queue to its line.
func (w *waiting) joinLine(r *ReschedulingRunnable) {
	w.remove(r)
	in := r.instance()
	m := in.method
	l := m.lines[in.lineKey()]
	if l == nil {
		l = &line{lineKey: in.lineKey(), method: m}
		m.lines[l.lineKey] = l
	}
	if l.instances.Len() == 0 {
		l.ticket.Work.line, l.ticket.Party = l, m.id
		l.turn.Value, l.turn.Order = l, w.nextTurn()
		w.addTurn(l)
	}
	r.place, in.line = inLine, l
	l.instances.Push(&r.entry, uint64(in.standing.Due))
	m.inLine++
}

// fillLines has every instance that is due join its line, even those behind a task that waits for a worker.
func (w *waiting) fillLines(now instant, skew time.Duration) {
	var tasks []*ReschedulingRunnable
	for r, _ := firstOf(&w.wall, now.wall); r != nil; r, _ = firstOf(&w.wall, now.wall) {
		if r.place == inWallAsInstance {
			w.joinLine(r)
		} else {
			w.remove(r)
			tasks = append(tasks, r)
		}
	}
	for _, r := range tasks {
		w.put(r, skew)
	}
}

func (w *waiting) leaveLine(r *ReschedulingRunnable) {
	in := r.instance()
	l := in.line
	in.line = nil
	l.instances.Remove(&r.entry)
	l.method.inLine--
	if l.instances.Len() > 0 {
		return
	}
	if !l.ticket.Waiting() {
		w.removeTurn(l)
	}
	w.limits.withdraw(&l.ticket)
	l.ticket = ticket{}
	if l.group != "" {
		delete(l.method.lines, l.lineKey)
	}
}

func (w *waiting) nextTurn() uint64 {
	w.turns++
	return w.turns
}

func (w *waiting) addTurn(l *line) {
	m := l.method
	if m.turns.Len() == 0 {
		w.methods = append(w.methods, m)
	}
	rank := uint64(1)
	if l.urgent {
		rank = 0
	}
	m.turns.Push(&l.turn, rank)
}

func (w *waiting) removeTurn(l *line) {
	m := l.method
	m.turns.Remove(&l.turn)
	if m.turns.Len() == 0 {
		w.methods = without(w.methods, m)
	}
}

// firstInLine gives the instance that a free worker should take, or nil if none may begin.
func (p *PoolScheduler) firstInLine() *ReschedulingRunnable {
	free := instance.Workers(p.size) - p.instanceWorkers
	for _, m := range p.waiting.methods {
		if m.mayBegin(free) {
			return m.nextLine().first()
		}
	}
	return nil
}

// nextLine gives the line whose turn it is. There must be one.
func (m *poolMethod) nextLine() *line { return m.turns.First().Value }

// mayBegin reports that the first in the method's next line may begin, if that many workers are free.
func (m *poolMethod) mayBegin(free int) bool {
	bounds := m.task.Instances
	return !bounds.Inert && m.regrouping == 0 && bounds.Room(m.workers, free) > 0 && (!m.state.Paused() || m.nextLine().urgent)
}

// keptWaiting gives the first method that has no worker for its lines only because others hold them, or nil.
func (p *PoolScheduler) keptWaiting() *poolMethod {
	if p.workers < p.size && p.instanceWorkers < instance.Workers(p.size) {
		return nil
	}
	for _, m := range p.waiting.methods {
		if m.workers == 0 && m.mayBegin(1) {
			return m
		}
	}
	return nil
}

// lendWorker counts a worker as the line's, and gives the other lines and methods their turns before its next.
func (p *PoolScheduler) lendWorker(l *line) {
	w, m := &p.waiting, l.method
	p.instanceWorkers++
	m.workers++
	w.removeTurn(l)
	l.turn.Order = w.nextTurn()
	w.addTurn(l)
	w.methods = append(without(w.methods, m), m)
}

func (p *PoolScheduler) takeWorkerBack(m *poolMethod, now *instant) {
	m.servedAt = now.wall
	p.instanceWorkers--
	m.workers--
}

// regroup follows a change of the field that the method's instances are grouped by.
func (m *poolMethod) regroup() {
	p := m.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for r := range m.all() {
		in, method := r.instance(), m.task.Instances
		data, group := in.data, ""
		p.unlocked(&now, func() { group = method.GroupOf(data) })
		if in.data == data {
			in.group = group
		}
		if r.place == inLine {
			p.requeue(r)
		}
	}
	m.regrouping--
	p.attend(now)
}

// without removes an element that the list has once.
func without[T comparable](list []T, element T) []T {
	i := slices.Index(list, element)
	return slices.Delete(list, i, i+1)
}
