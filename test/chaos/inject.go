package main

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"
)

// pastTheLease is how long the faults last that should cost a lease.
const pastTheLease = lease * 3 / 2

// inject tries a step until the log shows its effect, since on a busy machine the run
// may end first. After a failure of the whole store it lets the tasks catch up, so that
// the next fault cannot excuse what this one did. A try that met a hiccup counts for less.
func (f *fleet) inject(ctx context.Context, s step) error {
	for tries, undisturbed := 0, 0; tries < 10 && undisturbed < 3; tries++ {
		began := time.Now()
		h, err := f.history()
		if err != nil {
			return err
		}
		faults, effects := len(h.faults), h.effects(s.kind)
		if err := f.apply(ctx, s); err != nil {
			return err
		}
		if h, err = f.history(); err != nil {
			return err
		}
		if slices.ContainsFunc(h.faults[faults:], fault.isOutage) {
			if err := f.catchUp(ctx, time.Now()); err != nil {
				return err
			}
		}
		if h, err = f.history(); err != nil || h.effects(s.kind) > effects {
			return err
		}
		if h.stoodStill(began, time.Now()) == 0 {
			undisturbed++
		}
	}
	return nil
}

func (f *fleet) apply(ctx context.Context, s step) error {
	// A process that starts needs the store.
	if err := f.await(ctx, "the workers to start", f.allReady); err != nil {
		return err
	}
	if prepare := storeFaults()[s.kind]; prepare != nil {
		fail, err := prepare(ctx, f)
		if err == nil {
			_, err = f.awaitTarget(ctx, s)
		}
		if err != nil {
			return err
		}
		return fail()
	}
	c, err := f.awaitTarget(ctx, s)
	if err != nil {
		return err
	}
	switch s.kind {
	case terminated:
		return f.restart(ctx, c, c.Old)
	case killed:
		_ = f.during(entry{Kind: killed, Process: c.process}, func() error { c.kill(); return nil })
		return f.start(c.Worker, c.Old)
	case poisoned:
		return f.poison(ctx, c)
	case frozen:
		defer pause(ctx, inTransit/2) // for the run to end
		return f.freeze(ctx, c)
	case shortCut:
		for range 3 {
			if err := f.disconnect(ctx, shortCut, c, time.Duration(20+f.random.IntN(180))*time.Millisecond); err != nil {
				return err
			}
			pause(ctx, time.Duration(300+f.random.IntN(200))*time.Millisecond)
		}
		return nil
	}
	return f.disconnect(ctx, s.kind, c, pastTheLease)
}

// awaitTarget gives the process that holds the step's task, once the fleet can take a fault.
func (f *fleet) awaitTarget(ctx context.Context, s step) (target *child, err error) {
	needed := lease * 11 / 10
	if slices.Contains([]kind{terminated, killed, poisoned, frozen, shortCut}, s.kind) {
		needed = 400 * time.Millisecond
	}
	work := everyTrigger()[s.task].duration
	err = f.await(ctx, "a run of "+s.task+" to hit", func(h *history) bool {
		if !f.allReady(h) || h.nearlyGivenUp() {
			return false
		}
		return slices.ContainsFunc(h.byTask[s.task], func(r *run) bool {
			target = f.children[r.process.Worker]
			return target.process == r.process && r.ended.IsZero() && r.crash == nil && time.Until(r.began.Add(work)) > needed
		})
	})
	return target, err
}

// nearlyGivenUp reports an occurrence on its third run. One that is cut off four times
// is given up, as it should be.
func (h *history) nearlyGivenUp() bool {
	return slices.ContainsFunc(h.tasks(), func(task string) bool {
		runs := h.byTask[task]
		latest := runs[len(runs)-1]
		return len(runs) > 2 && !latest.completed && !latest.isPoison() && runs[len(runs)-3].scheduled.Equal(latest.scheduled)
	})
}

// during notes a fault for as long as it really took.
func (f *fleet) during(e entry, fault func() error) error {
	e.At = time.Now()
	err := fault()
	e.Until = time.Now()
	f.log.note(e)
	return err
}

func (f *fleet) restart(ctx context.Context, c *child, old bool) error {
	if err := f.during(entry{Kind: terminated, Process: c.process}, func() error { return c.terminate(ctx) }); err != nil {
		return err
	}
	return f.start(c.Worker, old)
}

func (f *fleet) freeze(ctx context.Context, c *child) error {
	return f.during(entry{Kind: frozen, Process: c.process}, func() (err error) {
		at := time.Now()
		if err := c.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		// Frozen with SQLite's write lock, it takes the store away from the others.
		var blocked bool
		if file, ok := f.store.(*sqliteFile); ok {
			pause(ctx, inTransit)
			blocked, err = file.blocked()
		}
		pause(ctx, pastTheLease-time.Since(at))
		if blocked {
			f.log.note(entry{At: at, Until: time.Now(), Kind: storeDown})
		}
		return errors.Join(err, c.cmd.Process.Signal(syscall.SIGCONT))
	})
}

// disconnect parts a process from the store. SQLite can only be taken from all at once.
func (f *fleet) disconnect(ctx context.Context, k kind, c *child, d time.Duration) error {
	r, ok := f.store.(*remote)
	if !ok {
		return f.takeDown(ctx, k, d)
	}
	return f.during(entry{Kind: k, Process: c.process}, func() error {
		for _, p := range r.proxies[c.Worker] {
			if k == hung {
				defer p.hang()()
			} else {
				defer p.cut()()
			}
		}
		pause(ctx, d)
		return nil
	})
}
