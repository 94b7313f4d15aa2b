package scheduling

import "time"

const (
	// starvedAfter is how long a due task may wait for a worker without a warning.
	starvedAfter = int64(time.Second)
	warnEvery    = int64(time.Minute)
)

// head gives the task that is due first, and how long until then.
func (p *PoolScheduler) head(now instant) (r *ReschedulingRunnable, wait int64) {
	if p.steady.len() > 0 {
		s := p.steady.first()
		r, wait = s.task, s.at-now.steady
	}
	if p.wall.len() > 0 {
		s := p.wall.first()
		if w := s.at - now.wall; r == nil || w < wait || w == wait && s.task.seq < r.seq {
			r, wait = s.task, w
		}
	}
	return r, wait
}

// staff sees that someone will attend to the first waiting task: a new worker if
// it is due, or else the timer.
func (p *PoolScheduler) staff(now instant) {
	if p.starting {
		return
	}
	r, wait := p.head(now)
	switch {
	case r == nil:
		p.disarm()
		return
	case p.workers >= p.size:
		// Whichever worker ends first takes it; the timer only watches for starvation.
		wait = max(wait+starvedAfter, p.fullSince+starvedAfter-now.steady, p.quietUntil-now.steady)
	case wait <= 0:
		p.hire(now)
		p.starting = true
		go func() {
			p.mu.Lock()
			p.starting = false
			p.work()
		}()
		return
	case wait > aheadLead && p.unprepared >= herdSize:
		wait -= aheadLead
	}
	if p.wall.len() > 0 && !p.clock.single {
		wait = min(wait, wallPoll)
	}
	// A timer that is too early costs less than resetting it for each task.
	if at := now.steady + wait; at < p.wakeAt {
		p.wakeAt = at
		wait = at - p.clock.read().steady // now may date from before a slow trigger
		if p.timer == nil {
			p.timer = time.AfterFunc(time.Duration(wait), p.wake)
		} else {
			p.timer.Reset(time.Duration(wait))
		}
	}
}

func (p *PoolScheduler) disarm() {
	if p.wakeAt != never {
		p.wakeAt = never
		p.timer.Stop()
	}
}

func (p *PoolScheduler) hire(now instant) {
	p.workers++
	p.fullSince = now.steady
}

// wake is the timer's function. Its goroutine becomes a worker if there is room.
func (p *PoolScheduler) wake() {
	p.mu.Lock()
	p.wakeAt = never
	now := p.now()
	if p.workers < p.size {
		p.hire(now)
		p.work()
		return
	}
	warn := p.starvation(now)
	p.staff(now)
	p.mu.Unlock()
	if warn != nil {
		warn()
	}
}

// work runs tasks until none is due. It is called with the lock, and releases it.
func (p *PoolScheduler) work() {
	var t turn
	defer func() {
		if r := t.task; r != nil { // runtime.Goexit ended the turn
			p.mu.Lock()
			t.settle()
			p.place(r)
		}
		p.workers--
		p.staff(p.now())
		p.mu.Unlock()
	}()
	for p.workers <= p.size {
		// Reading the clocks is a good part of a firing: let one run's end be the next's start.
		now := t.end
		r, wait := (*ReschedulingRunnable)(nil), int64(0)
		if t.prompt {
			p.observe(now)
			r, wait = p.head(now)
		}
		if r == nil || wait > 0 {
			now = p.now()
			if r, wait = p.head(now); r == nil || wait > 0 {
				if p.prepareAhead(now, wait) {
					t.prompt = false
					continue
				}
				return
			}
		}
		t.begin(r, now)
		p.place(r)
		p.staff(now)
		p.mu.Unlock()
		t.perform()
		p.mu.Lock()
		t.settle()
		p.place(r)
	}
}

// starvation returns a warning to give once the lock is released, if the first
// task has waited too long for a worker.
func (p *PoolScheduler) starvation(now instant) func() {
	r, wait := p.head(now)
	if r == nil || -wait < starvedAfter || now.steady-p.fullSince < starvedAfter || now.steady < p.quietUntil {
		return nil
	}
	p.quietUntil = now.steady + warnEvery
	if len(p.flights) == 0 {
		return nil
	}
	// Flights are in the order begun, so the first has held its worker longest.
	events, blocker, size := r.reporter(), p.flights[0].task.name, p.size
	return func() {
		events.hooks.logger().WarnContext(events.ctx, "scheduled task is kept waiting by another; "+
			"raise the pool size with the property scheduling.pool.size or scheduling.WithPoolSize",
			"task", events.name, "blocker", blocker, "waiting", time.Duration(-wait).Round(time.Millisecond), "poolSize", size)
		events.report(Event{Kind: EventStarved, Blocker: blocker})
	}
}
