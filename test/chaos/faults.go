package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"
)

// pastTheLease is how long the faults last that should cost a lease.
const pastTheLease = lease * 3 / 2

// A blow is a fault, aimed at whichever process is in the middle of a task.
type blow struct {
	kind kind
	task string
}

// plan gives the blows of each round in a random order. Signals take turns among
// the slow tasks; only the longest can show what losing the store does to a lease.
func (o options) plan() (blows []blow) {
	random := rand.New(rand.NewPCG(o.seed, 0))
	slow := []string{"long", "skip", "delay"}
	for round := range o.rounds {
		var next []blow
		for i, k := range []kind{terminated, killed, frozen} {
			next = append(next, blow{k, slow[(round+i)%len(slow)]})
		}
		next = append(next, blow{outage, "long"}, blow{blip, "long"})
		if o.engine != "sqlite" {
			next = append(next, blow{[]kind{hung, cut}[round%2], "long"})
		}
		random.Shuffle(len(next), func(i, j int) { next[i], next[j] = next[j], next[i] })
		blows = append(blows, next...)
	}
	return blows
}

// deal strikes until the ledger shows the effect, since on a busy machine the run
// may end first.
func (f *fleet) deal(ctx context.Context, b blow, random *rand.Rand) error {
	for range 3 {
		var target *child
		var before int
		if err := f.await(ctx, "a run of "+b.task+" to hit", func(h *history) bool {
			target, before = f.aim(h, b), h.struck(b.kind)
			return target != nil
		}); err != nil {
			return err
		}
		if err := f.strike(ctx, b.kind, target, random); err != nil {
			return err
		}
		if b.kind == frozen {
			pause(ctx, inTransit/2) // for the run to end
		}
		if h, err := f.history(); err != nil || h.struck(b.kind) > before {
			return err
		}
	}
	return nil
}

// aim gives the process that holds the blow's task, once the fleet can take a blow.
func (f *fleet) aim(h *history, b blow) *child {
	if !f.allReady(h) {
		return nil
	}
	for task, spec := range specs {
		// A run that is cut off four times is given up, as it should be.
		if all := h.occurrencesOf(task); len(all) > 0 && !spec.skip && len(all[len(all)-1]) > 2 && !all[len(all)-1].completed() {
			return nil
		}
	}
	needed := 400 * time.Millisecond
	if b.kind == outage || b.kind == cut || b.kind == hung {
		needed = lease * 11 / 10
	}
	for _, r := range h.runsOf(b.task) {
		if c := f.children[r.process.Worker]; c.process == r.process && r.ended.IsZero() && r.crash == nil &&
			time.Until(r.began.Add(specs[b.task].work)) > needed {
			return c
		}
	}
	return nil
}

func (f *fleet) allReady(h *history) bool {
	return !slices.ContainsFunc(f.children[:], func(c *child) bool { return !h.ready[c.process] })
}

func (f *fleet) strike(ctx context.Context, k kind, c *child, random *rand.Rand) error {
	switch k {
	case terminated:
		if err := f.during(k, c.process, func() error { return c.terminate(ctx) }); err != nil {
			return err
		}
		return f.start(c.Worker)
	case killed:
		_ = f.during(k, c.process, func() error { c.kill(); return nil })
		return f.start(c.Worker)
	case frozen:
		return f.freeze(ctx, c)
	case outage:
		return f.takeDown(ctx, k, pastTheLease)
	case blip:
		for range 3 {
			if err := f.disconnect(ctx, k, c, time.Duration(20+random.IntN(180))*time.Millisecond); err != nil {
				return err
			}
			pause(ctx, time.Duration(300+random.IntN(200))*time.Millisecond)
		}
		return nil
	}
	return f.disconnect(ctx, k, c, pastTheLease)
}

// during notes a fault for as long as it really took.
func (f *fleet) during(k kind, p process, fault func() error) error {
	at := time.Now()
	err := fault()
	f.journal.note(entry{At: at, Until: time.Now(), Kind: k, Process: p})
	return err
}

func (f *fleet) freeze(ctx context.Context, c *child) error {
	return f.during(frozen, c.process, func() (err error) {
		at := time.Now()
		if err := c.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		// Frozen with SQLite's write lock, it takes the store away from the others.
		var blocked bool
		if file, ok := f.store.(*file); ok {
			pause(ctx, inTransit)
			blocked, err = file.blocked()
		}
		pause(ctx, pastTheLease-time.Since(at))
		if blocked {
			f.journal.note(entry{At: at, Until: time.Now(), Kind: outage})
		}
		return errors.Join(err, c.cmd.Process.Signal(syscall.SIGCONT))
	})
}

func (f *fleet) takeDown(ctx context.Context, k kind, d time.Duration) error {
	return f.during(k, process{}, func() error {
		if err := f.store.down(); err != nil {
			return err
		}
		// Ctrl-C may have reached the server too.
		if pause(ctx, d); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return f.store.up()
	})
}

// disconnect parts a process from the store. SQLite can only be taken from all at once.
func (f *fleet) disconnect(ctx context.Context, k kind, c *child, d time.Duration) error {
	r, ok := f.store.(*remote)
	if !ok {
		return f.takeDown(ctx, k, d)
	}
	part := r.proxies[c.Worker].cut
	if k == hung {
		part = r.proxies[c.Worker].hang
	}
	return f.during(k, c.process, func() error {
		defer part()()
		pause(ctx, d)
		return nil
	})
}
