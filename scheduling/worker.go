package scheduling

import (
	"time"

	"github.com/springtime/springtime/internal/engine/limit"
	"github.com/springtime/springtime/internal/plan"
)

const (
	// starvedAfter is how long a due task may wait for a worker without a warning.
	starvedAfter = time.Second
	warnEvery    = time.Minute
	// shortestSleep keeps a busy pool from waking for each task. Setting the timer and starting a
	// goroutine take longer than many a wait, and Go's timers are only good to a millisecond anyway.
	shortestSleep = 200 * time.Microsecond
)

// work is a worker: it runs tasks until none is due. It is called with the lock, and releases it.
func (p *PoolScheduler) work(now instant) {
	defer func() { // also after a runtime.Goexit in a task
		p.workers--
		p.attend(now)
		p.mu.Unlock()
	}()
	var c claim
	for p.workers <= p.size {
		r, _ := p.next(now)
		if r == nil {
			return
		}
		p.prefetcher.read(&p.waiting)
		p.serve(r, &c, &now)
	}
}

// next is [waiting.first], but gives an instance that may begin if no task is due.
func (p *PoolScheduler) next(now instant) (*ReschedulingRunnable, time.Duration) {
	untilRoom := longestWait
	if !p.waiting.limits.room.Empty() {
		untilRoom = p.wakeLimited(now)
	}
	r, wait := p.waiting.first(now)
	if r == nil && len(p.waiting.methods) > 0 {
		r = p.firstInLine()
	}
	return r, min(wait, untilRoom)
}

// serve claims the work that is due and runs it, unless a limit holds it back.
func (p *PoolScheduler) serve(r *ReschedulingRunnable, c *claim, now *instant) {
	var held []limit.Bound
	if r.settings.limits != nil {
		var admitted bool
		if held, admitted = p.admit(r, *now); !admitted {
			return
		}
		defer func() { p.waiting.limits.release(held) }()
	}
	if r.place == inLine {
		l := r.instance().line
		p.lendWorker(l)
		defer p.takeWorkerBack(l.method, now)
	}
	if r.claim(c, now) {
		held = p.waiting.limits.begin(held, now.steady)
		c.run(now)
	}
}

// attend starts a worker if something is due and there is room, and otherwise sets the timer.
func (p *PoolScheduler) attend(now instant) {
	if p.starting || p.waiting.idle() {
		return
	}
	full := p.workers >= p.size
	if full && p.wakeAt <= max(now.steady+plan.Time(starvedAfter), p.quietUntil) {
		return // The timer will look for starvation soon enough.
	}
	r, wait := p.next(now)
	switch {
	case full:
		// Whichever worker ends first takes the task; the timer only watches for starvation.
		wait = max(wait+starvedAfter, p.fullSince.Sub(now.steady)+starvedAfter, p.quietUntil.Sub(now.steady))
	case r != nil:
		p.addWorker(now)
		p.starting = true
		go func() {
			p.mu.Lock()
			p.starting = false
			p.work(p.now())
		}()
		return
	}
	if p.keptWaiting() != nil {
		wait = min(wait, max(starvedAfter, p.quietUntil.Sub(now.steady)))
	} else if p.waiting.queued() == 0 && p.waiting.limits.room.Empty() {
		return // Those in line wait for a worker or a control, and not for a time.
	}
	if p.waiting.wall.Len() > 0 && !p.clock.single() {
		wait = min(wait, wallPoll)
	}
	// A timer that is too early costs less than resetting it for each task.
	if at := now.steady.Add(wait); at < p.wakeAt {
		p.wakeAt = at
		wait = at.Sub(p.clock.read().steady) // now may date from before a slow trigger
		if !p.clock.virtual {
			wait = max(wait, shortestSleep)
		}
		if p.timer == nil {
			p.timer = time.AfterFunc(wait, p.wake)
		} else {
			p.timer.Reset(wait)
		}
	}
}

func (p *PoolScheduler) disarm() {
	if p.wakeAt != plan.Never {
		p.wakeAt = plan.Never
		p.timer.Stop()
	}
}

func (p *PoolScheduler) addWorker(now instant) {
	p.workers++
	p.fullSince = now.steady
}

// wake is the timer's function. Its goroutine becomes a worker if there is room.
func (p *PoolScheduler) wake() {
	p.mu.Lock()
	p.wakeAt = plan.Never
	now := p.now()
	p.warnIfLineStarved(&now)
	if p.workers < p.size {
		p.addWorker(now)
		p.work(now)
		return
	}
	defer p.mu.Unlock()
	p.warnIfStarved(&now)
	p.attend(now)
}
