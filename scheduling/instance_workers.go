package scheduling

import (
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/plan"
)

// instanceWorkers lends a pool's workers to its methods of instances. It is guarded by the
// runner's lock.
type instanceWorkers struct {
	// methods are those that are not over, the one that was served longest ago first.
	methods []*poolMethod
	working int
	// starting is set while a worker has been started, and has yet to take an instance.
	starting bool
	timer    *time.Timer
	wakeAt   plan.Time // the wall time that the timer is for, or zero
}

// CheckInstances reports why the scheduler cannot run [Instances]. A pool always can.
func (*PoolScheduler) CheckInstances() error { return nil }

// attendInstances starts a worker if an instance is due and no task needs one, and otherwise
// sets the timer. Whatever frees a worker calls it again.
func (p *PoolScheduler) attendInstances(now instant) {
	w := &p.instances
	if w.starting || p.workers >= p.size || w.working >= instance.Workers(p.size) {
		return
	}
	if due, _ := p.waiting.first(now); due != nil {
		return // Its worker comes back here.
	}
	next := plan.Never
	for i, m := range w.methods {
		switch {
		case m.due == 0 || m.bounds.Room(m.working, 1) < 1:
		case m.due > now.wall:
			next = min(next, m.due)
		default:
			w.methods = append(slices.Delete(w.methods, i, i+1), m)
			p.addWorker(now)
			w.starting, w.working, m.working = true, w.working+1, m.working+1
			go m.work()
			return
		}
	}
	if next != plan.Never && (w.wakeAt == 0 || next < w.wakeAt) {
		if w.wakeAt = next; w.timer != nil {
			w.timer.Stop()
		}
		wait := min(next.Sub(now.wall), longestWait)
		if !p.clock.single() {
			wait = min(wait, wallPoll)
		}
		w.timer = time.AfterFunc(wait, func() { p.changeInstances(func() { w.wakeAt = 0 }) })
	}
}

// changeInstances makes a change under the lock, and sees to whatever may then begin.
func (p *PoolScheduler) changeInstances(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.attend(p.now())
}

// work is a worker that makes one attempt.
func (m *poolMethod) work() {
	p := m.pool
	defer p.changeInstances(func() {
		p.workers, p.instances.working, m.working = p.workers-1, p.instances.working-1, m.working-1
		m.closeIfOver()
	})
	if run := m.begin(); run != nil {
		m.finish(run, run.attempt())
	}
}

// closeIfOver is called with the runner's lock.
func (m *poolMethod) closeIfOver() {
	w := &m.pool.instances
	if i := slices.Index(w.methods, m); i >= 0 && m.ended && m.working == 0 {
		close(m.done)
		if w.methods = slices.Delete(w.methods, i, i+1); len(w.methods) == 0 && w.timer != nil {
			w.timer.Stop()
			w.wakeAt = 0
		}
	}
}
