package main

import (
	"context"
	"slices"
	"strings"
	"time"
)

// This file has what the workloads share whose runs are asked for: backfills and instances.

// ask notes a request once the store has it.
func (r *recorder) ask(task string, request func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), lease)
	defer cancel()
	if request(ctx) == nil {
		r.note(entry{Kind: asked, Task: task})
	}
}

// mayBeErased reports whether the store can have lost what came of work that was due or asked for at t.
func (h *history) mayBeErased(t time.Time) bool {
	return slices.ContainsFunc(h.faults, func(f fault) bool {
		return f.isLossy() && t.Before(f.Until.Add(recovery)) && t.After(f.LostFrom.Add(-recovery))
	})
}

// owed gives the requests for the tasks under a prefix that were stored before an instant, and kept.
func (h *history) owed(prefix string, before time.Time) []entry {
	return slices.DeleteFunc(slices.Clone(h.asks), func(e entry) bool {
		return !strings.HasPrefix(e.Task, prefix) || !e.At.Before(before) || h.mayBeErased(e.At)
	})
}

// neverCompleted names those of the owed tasks that have had no run to its end.
func (h *history) neverCompleted(prefix string, before time.Time) (tasks []string) {
	for _, ask := range h.owed(prefix, before) {
		if !slices.ContainsFunc(h.byTask[ask.Task], func(r *run) bool { return r.completed }) {
			tasks = append(tasks, ask.Task)
		}
	}
	return tasks
}

func (h *history) tasksUnder(prefix string) []string {
	return slices.DeleteFunc(h.tasks(), func(task string) bool { return !strings.HasPrefix(task, prefix) })
}

// checkKept is checkOccurrence for each of a task's, but for one that the end of the trial left unfinished.
func (c *checker) checkKept(task string) {
	for _, o := range c.occurrencesOf(task) {
		if o.completed() || o.last().began.Before(c.faultsOver) {
			c.checkOccurrence(o, false, false)
		}
	}
}
