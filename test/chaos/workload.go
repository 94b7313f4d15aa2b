package main

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// A workload is a part of the application, with the rules that hold for it alone.
//
// In the log, a task is any series of runs that has one holder at a time, so a workload
// may note each key or shard as a task. The rules for holders, repeats and reports then
// hold for it with no more code.
type workload interface {
	// provide adds its components, in a worker. They do their work through the recorder.
	provide(*postprocessor.PostProcessor, *recorder) error
	// check holds a whole trial to the workload's own rules.
	check(*checker)
	// behind names the tasks that have yet to show that they outlived an instant.
	behind(h *history, since time.Time) []string
}

// workloads gives the application.
func workloads(engine string) []workload {
	all := []workload{everyTrigger(), newCrowd(), changedSchedule{}}
	if engine == "river" { // River has neither batches nor instances.
		return all
	}
	return append(all, batches{}, instances{}, poison{}, limited{})
}

func (h *history) behind(all []workload, since time.Time) (tasks []string) {
	for _, w := range all {
		tasks = append(tasks, w.behind(h, since)...)
	}
	return tasks
}

// work is what a run does.
type work struct {
	duration time.Duration
	// ignoresContext has it go on when its context is cancelled, so that its result is late.
	ignoresContext bool
}

// A recorder writes a worker's runs, and the errors that its scheduler reports, to the log.
type recorder struct {
	self process
	log  logFile
	runs atomic.Int64
}

func (r *recorder) note(e entry) {
	e.Process = r.self
	r.log.note(e)
}

// ConfigureTasks adds the observer of errors.
func (r *recorder) ConfigureTasks(tasks *registrar.ScheduledTaskRegistrar) error {
	return tasks.Observe(func(e scheduling.Event) {
		if e.Kind == scheduling.EventError {
			r.note(entry{Kind: reported, Task: e.Task, Error: e.Err.Error()})
		}
	})
}

// do is the body of a run, which it notes under the name of a task.
func (r *recorder) do(ctx context.Context, task string, w work) error {
	run, _ := scheduling.RunFrom(ctx)
	token, _ := cluster.TokenFrom(ctx)
	id := r.runs.Add(1)
	r.note(entry{Kind: began, Run: id, Task: task, Scheduled: run.Scheduled, Token: token})

	done := time.After(w.duration)
	select {
	case <-done:
	case <-ctx.Done():
		r.note(entry{Kind: cancelled, Run: id, Error: context.Cause(ctx).Error()})
		if !w.ignoresContext {
			r.note(entry{Kind: ended, Run: id})
			return context.Cause(ctx)
		}
		<-done
	}
	r.note(entry{Kind: ended, Run: id, Completed: true})
	return nil
}
