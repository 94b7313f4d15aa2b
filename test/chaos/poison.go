package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	poisonPrefix, healthyPrefix = "poison/", "healthy/"
	// healthyJobs is how many are due together with each that kills its process.
	healthyJobs = 5
	// poisonRuns is a run and its three reruns.
	poisonRuns = 4
	// poisonStatus is the exit status of a process that such a job has ended.
	poisonStatus = 13
)

// poison is a workload in which a process, when it gets SIGUSR1, puts a few instances for one moment.
// One of them ends each process that runs it, and all the others must succeed.
type poison struct {
	recorder *recorder
	// The data says whether a job is the one.
	field *scheduling.Instances[bool]
}

func (poison) provide(pp *postprocessor.PostProcessor, r *recorder) error {
	return pp.Provide(func() *poison { return &poison{r, new(scheduling.Instances[bool])} })
}

// ConfigureTasks adds the method, and waits for the signal.
func (w *poison) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, syscall.SIGUSR1)
	go func() {
		for n := 0; ; n++ {
			<-requests
			w.putJobs(fmt.Sprint(w.recorder.self, "/", n))
		}
	}()
	return r.Add(registrar.InstancesTask[bool]{Name: "poison", Instances: w.field, Run: w.run})
}

func (w *poison) putJobs(group string) {
	due := time.Now().Add(lease / 2)
	put := func(key string, kills bool) {
		w.recorder.ask(key, func(ctx context.Context) error {
			at, err := trigger.At(due)
			if err != nil {
				return err
			}
			return w.field.Put(ctx, key, at, kills)
		})
	}
	for i := range healthyJobs {
		put(fmt.Sprint(healthyPrefix, group, "/", i), false)
	}
	put(poisonPrefix+group, true)
}

func (w *poison) run(ctx context.Context, kills bool) error {
	run, _ := scheduling.RunFrom(ctx)
	if !kills {
		return w.recorder.do(ctx, run.Key, work{duration: 400 * time.Millisecond})
	}
	time.AfterFunc(100*time.Millisecond, func() { // The others have begun by then.
		now := time.Now()
		w.recorder.note(entry{At: now, Until: now.Add(inTransit), Kind: poisoned})
		os.Exit(poisonStatus)
	})
	return w.recorder.do(ctx, run.Key, work{duration: waitLimit, ignoresContext: true})
}

func (poison) behind(h *history, since time.Time) []string {
	return h.neverCompleted(healthyPrefix, since)
}

func (poison) check(c *checker) {
	for _, key := range c.tasksUnder(healthyPrefix) {
		c.checkKept(key)
	}
	for _, key := range c.tasksUnder(poisonPrefix) {
		if runs := c.byTask[key]; len(runs) > poisonRuns {
			c.fail(repeated, "%s, though it had killed %d processes", runs[poisonRuns], poisonRuns)
		}
	}
}

// poison has a process put the jobs, and replaces each that dies until the one job has had its runs
// and the others have succeeded.
func (f *fleet) poison(ctx context.Context, c *child) error {
	if err := c.cmd.Process.Signal(syscall.SIGUSR1); err != nil {
		return err
	}
	for range poisonRuns {
		var dead int
		err := f.await(ctx, "a job to kill its process", func(*history) bool {
			dead = slices.IndexFunc(f.children[:], func(c *child) bool { return c.poisoned.Load() })
			return dead >= 0
		})
		if err != nil {
			return err
		}
		if err := f.start(dead, f.children[dead].Old); err != nil {
			return err
		}
	}
	return f.catchUp(ctx, time.Now())
}

func (r *run) isPoison() bool { return strings.HasPrefix(r.task, poisonPrefix) }
