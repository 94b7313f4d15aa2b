package simulate

import (
	"slices"
	"time"

	"github.com/springtime/springtime/test/harness"
	"github.com/springtime/springtime/test/simulate/check"
)

// A step is one thing that is done to the fleet, by way of one of its processes.
// It has a goroutine of its own, so steps overlap.
type step func(w *world, p *process, d dice)

func faults() []step {
	return []step{
		deploy, rollBack, reload, restart, restartAll, crash, crash, poison,
		failStore(check.Down), failStore(check.Hung), failStore(check.ReadOnly), failStore(check.Unanswered),
		failStore(check.Lossy), failStore(check.Slow),
		freeze, stepStoreClock, stepWallClock,
	}
}

// takeSteps uses a few kinds of step for each seed. With all kinds at once, some
// crash or pause would excuse nearly everything.
func (w *world) takeSteps() {
	steps := append(faults(), w.ownSteps...)
	w.dice.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	steps = steps[:oneOf(w.dice, 2, 3, 5, 8, len(steps))]
	if len(w.mainSteps) > 0 {
		steps = append(steps, oneOf(w.dice, w.mainSteps...))
	}
	if w.dice.chance(5) {
		steps = append(steps, restore) // It is rare, since it leaves only recovery to be checked.
	}
	gap := oneOf(w.dice, lease, 2*lease, 3*lease)
	for time.Sleep(w.dice.upTo(gap)); w.now() < disorder; time.Sleep(min(w.dice.upTo(gap), disorder-w.now())) {
		take, d := oneOf(w.dice, steps...), w.dice.fork()
		if live := w.live(); len(live) > 0 {
			w.steps.Go(func() { take(w, oneOf(d, live...), d) })
		}
	}
	time.Sleep(disorder - w.now())
}

func control(kind check.ControlKind) step {
	return func(w *world, p *process, d dice) {
		p.control(check.Control{Kind: kind, Task: oneOf(d, w.history.Tasks...)})
	}
}

func pause(w *world, p *process, d dice) {
	task := oneOf(d, w.history.Tasks...)
	p.control(check.Control{Kind: check.Pause, Task: task})
	w.wait(d.upTo(4 * lease))
	if live := w.live(); len(live) > 0 {
		oneOf(d, live...).control(check.Control{Kind: check.Resume, Task: task})
	}
}

// reschedule sometimes gives a task the schedule that it has, which should lose nothing.
func reschedule(w *world, p *process, d dice) {
	task := w.current()[d.IntN(recurring)]
	if task.schedule.Kind == check.Custom || d.chance(60) {
		task.schedule = w.newSchedule(d, false)
	}
	p.control(check.Control{Kind: check.Reschedule, Task: task.name, Schedule: task.schedule})
}

func deploy(w *world, _ *process, d dice) { w.roll(w.publish(w.nextRelease(d)), d) }

func rollBack(w *world, _ *process, d dice) { w.roll(w.publish(w.previous()), d) }

// roll replaces the processes one by one, and gives way to a later release.
func (w *world) roll(r release, d dice) {
	for _, p := range w.live() {
		if !slices.Equal(w.current(), r) || !p.retire() {
			continue
		}
		if d.chance(50) {
			w.start(r)
			p.stop()
		} else {
			p.stop()
			w.start(r)
		}
		w.wait(d.upTo(lease))
	}
}

// retire reports whether the caller is the one to stop and replace the process.
func (p *process) retire() (first bool) {
	p.w.locked(func() {
		first = p.Stopping == check.Forever
		if first {
			p.Stopping = p.w.now()
		}
	})
	return first
}

func reload(w *world, _ *process, d dice) { w.reloadAll(w.publish(w.nextRelease(d)), d) }

// disable sets a task to "-" for a while, on one process or on all.
func disable(w *world, p *process, d dice) {
	r := slices.Clone(w.current())
	r[d.IntN(recurring)].disabled = true
	if d.chance(30) {
		p.reload(r)
	} else {
		w.reloadAll(w.publish(r), d)
	}
	w.wait(lease + d.upTo(3*lease))
	w.reloadAll(w.publish(w.current().enabled()), d)
}

func (w *world) reloadAll(r release, d dice) {
	for _, p := range w.live() {
		w.steps.Go(func() { p.reload(r) })
		w.wait(d.upTo(time.Second))
	}
}

// restart brings a process back with the release that it had, which during a deploy may be the old one.
func restart(w *world, p *process, d dice) {
	if p.retire() {
		p.stop()
		w.replace(p, d)
	}
}

func restartAll(w *world, _ *process, d dice) {
	for _, p := range w.live() {
		own := d.fork()
		w.steps.Go(func() { restart(w, p, own) })
	}
}

func crash(w *world, p *process, d dice) {
	p.aim(d, func() {
		if p.retire() {
			p.kill()
			w.steps.Go(func() { w.replace(p, d) })
		}
	})
}

func (w *world) replace(p *process, d dice) {
	w.wait(d.upTo(2 * lease))
	var r release
	w.locked(func() { r = p.release })
	w.start(r)
}

func failStore(kind check.FaultKind) step {
	return func(w *world, p *process, d dice) {
		victim := oneOf(d, nil, nil, p)
		p.aim(d, func() { w.inject(kind, victim, faultLength(d)) })
	}
}

func freeze(w *world, p *process, d dice) {
	p.aim(d, func() { w.inject(check.Frozen, p, faultLength(d)) })
}

// faultLength is often too short to excuse anything, and often longer than a lease.
func faultLength(d dice) time.Duration {
	return oneOf(d, d.upTo(lease/3), d.upTo(lease), lease+d.upTo(lease))
}

func stepStoreClock(w *world, _ *process, d dice) {
	by := oneOf(d, -d.upTo(lease/2), d.upTo(lease/3), d.upTo(3*lease))
	w.stepStoreClock(by)
	if d.chance(25) {
		w.wait(d.upTo(lease))
		w.stepStoreClock(-by)
	}
}

func (w *world) stepStoreClock(by time.Duration) {
	if !closed(w.calm) {
		w.record(check.Fault{Kind: check.StoreStepped, By: by}, 0)
		w.store.StepClock(by)
	}
}

// restore loses the writes of the last seconds.
func restore(w *world, _ *process, d dice) {
	back := w.store.Snapshot()
	w.wait(d.upTo(3 * lease))
	w.record(check.Fault{Kind: check.Restored}, 0)
	oneOf(d, back, back, w.wipe)()
}

func stepWallClock(w *world, p *process, d dice) {
	by := oneOf[time.Duration](d, -1, 1) * d.upTo(2*time.Hour)
	w.record(check.Fault{Kind: check.WallStepped, Process: p.Name, By: by}, 0)
	p.replica.StepClock(by)
}

// aim calls strike at once or, half of the time, between the process's next write and
// its reply. Chance alone would seldom hit that moment.
func (p *process) aim(d dice, strike func()) {
	if d.chance(50) {
		harness.Sleep(lease/2, p.replica.NextWrite())
	}
	if !closed(p.w.calm) {
		strike()
	}
}
