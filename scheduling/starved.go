package scheduling

import (
	"slices"
	"time"
)

// warnIfStarved warns if the first task has waited too long for a worker.
func (p *PoolScheduler) warnIfStarved(now *instant) {
	r, wait := p.waiting.first(*now)
	if r == nil || -wait < starvedAfter || now.steady.Sub(p.fullSince) < starvedAfter || now.steady < p.quietUntil {
		return
	}
	p.quietUntil = now.steady.Add(warnEvery)
	if len(p.running) > 0 && !r.setBack {
		p.tellStarved(now, r, p.running[0].task.name, -wait)
	}
}

// warnIfLineStarved warns if a method's instances have had no worker for too long.
func (p *PoolScheduler) warnIfLineStarved(now *instant) {
	m := p.keptWaiting()
	if m == nil || now.steady < p.quietUntil || len(p.running) == 0 {
		return
	}
	r := m.nextLine().first()
	waited := now.wall.Sub(max(r.instance().standing.Due, m.servedAt))
	if waited < starvedAfter {
		return
	}
	p.quietUntil = now.steady.Add(warnEvery)
	// Instances share their workers, so the oldest of them is to blame before any task.
	blocker := max(slices.IndexFunc(p.running, func(c *claim) bool { return c.task.instance() != nil }), 0)
	p.tellStarved(now, r, p.running[blocker].task.name, waited)
}

func (p *PoolScheduler) tellStarved(now *instant, r *ReschedulingRunnable, blocker string, waited time.Duration) {
	settings, size := r.settings, p.size
	p.unlocked(now, func() {
		settings.hooks.logger().WarnContext(settings.parent, "scheduled task is kept waiting by another; "+
			"raise the pool size with the property scheduling.pool.size or scheduling.WithPoolSize",
			"task", r.name, "blocker", blocker, "waiting", waited.Round(time.Millisecond), "poolSize", size)
		p.report(r.name, settings, Event{Kind: EventStarved, Blocker: blocker})
	})
}
