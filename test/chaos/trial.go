package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// A step is a fault, aimed at whichever process is in the middle of a task.
type step struct {
	kind kind
	task string
}

// plan gives the steps of each round in a random order. Signals take turns among
// the slow tasks; only the longest can show what losing the store does to a lease.
func (o options) plan() (steps []step) {
	random := rand.New(rand.NewPCG(o.seed, 0))
	signals, slow := []kind{terminated, killed, frozen}, []string{"long", "skip", "delay"}
	for round := range o.rounds {
		var next []step
		for _, k := range o.faults {
			if i := slices.Index(signals, k); i >= 0 {
				next = append(next, step{k, slow[(round+i)%len(slow)]})
			} else if k != deployed {
				next = append(next, step{k, "long"})
			}
		}
		random.Shuffle(len(next), func(i, j int) { next[i], next[j] = next[j], next[i] })
		steps = append(steps, next...)
	}
	return steps
}

func (o options) has(k kind) bool { return o.rounds > 0 && slices.Contains(o.faults, k) }

// wanted gives the faults that must take effect.
func (o options) wanted() []kind {
	wanted := slices.DeleteFunc(slices.Clone(o.faults), func(k kind) bool { return !o.has(k) })
	if o.has(deployed) {
		wanted = append(wanted, rolledBack)
	}
	if o.engine != "river" {
		wanted = append(wanted, skewed)
	}
	return wanted
}

// try makes one trial and writes its summary. Violations are an error too.
func (o options) try(outer context.Context, out io.Writer) error {
	start := time.Now()
	temp, err := os.MkdirTemp("", "springtime-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	ctx, abort := context.WithCancelCause(outer)
	defer abort(nil)
	f, err := o.newFleet(ctx, temp, abort)
	if err != nil {
		return err
	}
	failure := func() error {
		defer f.close()
		defer f.watchMachine()()
		return f.run(ctx)
	}()
	if outer.Err() != nil {
		return context.Cause(outer)
	}

	c := checker{workloads: f.workloads, fenced: o.engine != "river", wanted: o.wanted()}
	if c.history, err = f.history(); err != nil {
		return err
	}
	if f.audit != nil {
		f.audit.check(&c)
	}
	found := c.violations()
	fmt.Fprintf(out, "%s, seed %d, %v lease, %v\n", o.engine, o.seed, lease, time.Since(start).Round(time.Second))
	if f.audit != nil {
		fmt.Fprintf(out, "  ledger    %v\n", f.audit)
	}
	c.summarise(out, found)
	if len(found) > 0 {
		c.listFaults(out)
		failure = errors.Join(failure, fmt.Errorf("the log shows %d violations", len(found)))
	}
	return failure
}

// run starts the workers, injects the faults, lets the tasks catch up and shuts down.
// With a deploy, the old version runs before and after the rounds.
func (f *fleet) run(ctx context.Context) error {
	if err := f.createLedger(ctx); err != nil {
		return err
	}
	for worker := range workers {
		if err := f.start(worker, f.has(deployed)); err != nil {
			return err
		}
	}
	if err := f.roll(ctx, deployed); err != nil {
		return err
	}
	for _, s := range f.plan() {
		if err := f.inject(ctx, s); err != nil {
			return err
		}
	}
	if err := f.roll(ctx, rolledBack); err != nil {
		return err
	}
	over := time.Now()
	f.log.note(entry{At: over, Kind: faultsOver})
	if err := f.catchUp(ctx, over); err != nil {
		return err
	}
	if err := errors.Join(f.awaitLedger(ctx, over), f.terminate(ctx)); err != nil {
		return err
	}
	audit, err := f.readLedger(ctx)
	if err == nil {
		f.audit = audit
	}
	return err
}

// roll replaces the processes one at a time, by the new version or by the old. While
// there are some of each, one is killed and one frozen, so that their claims are taken over.
func (f *fleet) roll(ctx context.Context, k kind) error {
	if !f.has(deployed) {
		return nil
	}
	if err := f.catchUp(ctx, time.Time{}); err != nil {
		return err
	}
	err := f.during(entry{Kind: k}, func() error {
		for worker := range workers {
			if err := f.await(ctx, "the workers to start", f.allReady); err != nil {
				return err
			}
			if err := f.restart(ctx, f.children[worker], k == rolledBack); err != nil {
				return err
			}
			if worker < workers-1 {
				if err := f.inject(ctx, step{[]kind{killed, frozen}[worker%2], "long"}); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.catchUp(ctx, time.Now())
}

// catchUp waits until every process is ready, and every task has shown that it outlived an instant.
func (f *fleet) catchUp(ctx context.Context, since time.Time) error {
	var behind []string
	err := f.await(ctx, "the tasks to catch up", func(h *history) bool {
		behind = h.behind(f.workloads, since)
		return len(behind) == 0 && f.allReady(h)
	})
	if err != nil {
		return fmt.Errorf("%w; behind are %q", err, behind)
	}
	return nil
}
