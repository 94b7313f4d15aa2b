package scheduling

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
)

// An instance waits for its time in the same queue as the tasks. Once it is due it moves to its
// method's line, so that it holds up no task and no other method while it may not begin.

// joinLine moves an instance that is due from the queue to its method's line. Manual runs go first.
func (w *waiting) joinLine(r *ReschedulingRunnable) {
	w.remove(r)
	in := r.instance()
	if in.method.line.Len() == 0 {
		w.lines = append(w.lines, in.method)
	}
	at := uint64(in.standing.Due)
	if in.standing.Urgent {
		at = 0
	}
	r.place = inLine
	in.method.line.Push(&r.entry, at)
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
	m := r.method()
	m.line.Remove(&r.entry)
	if m.line.Len() == 0 {
		w.lines = without(w.lines, m)
	}
}

// firstInLine gives the instance that a free worker should take, or nil if none may begin.
func (p *PoolScheduler) firstInLine() *ReschedulingRunnable {
	free := instance.Workers(p.size) - p.instanceWorkers
	for _, m := range p.waiting.lines {
		if m.mayBegin(free) {
			return m.line.First().Value
		}
	}
	return nil
}

// mayBegin reports that the first in the method's line may begin, if that many workers are free.
func (m *poolMethod) mayBegin(free int) bool {
	bounds := m.task.Instances
	return !bounds.Inert && bounds.Room(m.workers, free) > 0 && (!m.state.Paused() || m.line.First().Value.instance().standing.Urgent)
}

// keptWaiting gives the first method that has no worker for its line only because others hold them, or nil.
func (p *PoolScheduler) keptWaiting() *poolMethod {
	if p.workers < p.size && p.instanceWorkers < instance.Workers(p.size) {
		return nil
	}
	for _, m := range p.waiting.lines {
		if m.workers == 0 && m.mayBegin(1) {
			return m
		}
	}
	return nil
}

// lendWorker counts a worker as the method's, and gives the other methods their turns before its next.
func (p *PoolScheduler) lendWorker(m *poolMethod) {
	p.instanceWorkers++
	m.workers++
	p.waiting.lines = append(without(p.waiting.lines, m), m)
}

func (p *PoolScheduler) takeWorkerBack(m *poolMethod, now *instant) {
	m.servedAt = now.wall
	p.instanceWorkers--
	m.workers--
}

// without removes an element that the list has once.
func without[T comparable](list []T, element T) []T {
	i := slices.Index(list, element)
	return slices.Delete(list, i, i+1)
}
