package main

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	lease   = 2 * time.Second
	workers = 3
)

// Tasks is the application that each worker runs.
type Tasks struct {
	_ scheduling.Scheduled `method:"Work" name:"cron" cron:"* * * * * *" misfire:"all"`
	_ scheduling.Scheduled `method:"Work" name:"rate" fixedRate:"400ms" misfire:"all"`
	_ scheduling.Scheduled `method:"Work" name:"skip" fixedRate:"1500ms" misfire:"all" onCrash:"skip"`
	_ scheduling.Scheduled `method:"Work" name:"delay" fixedDelay:"800ms"`
	_ scheduling.Scheduled `method:"Work" name:"long" fixedDelay:"300ms"`
	_ scheduling.Scheduled `method:"Work" name:"early" initialDelay:"500ms"`
	_ scheduling.Scheduled `method:"Work" name:"late" initialDelay:"4s"`

	self    process
	journal journal
	runs    atomic.Int64
}

// A spec is what a task does, and what the ledger expects of it. One with neither
// next nor delay runs once.
type spec struct {
	work time.Duration
	// stubborn work goes on when its context is cancelled, and so has a late result.
	stubborn bool
	next     func(time.Time) time.Time
	delay    time.Duration
	skip     bool
}

var specs = map[string]spec{
	"cron":   {work: 100 * time.Millisecond, next: every(time.Second)},
	"rate":   {work: 20 * time.Millisecond, next: every(400 * time.Millisecond)},
	"skip":   {work: 600 * time.Millisecond, next: every(1500 * time.Millisecond), skip: true},
	"custom": {work: 20 * time.Millisecond, next: limp},
	"delay":  {work: 800 * time.Millisecond, delay: 800 * time.Millisecond, stubborn: true},
	"long":   {work: lease * 5 / 4, delay: 300 * time.Millisecond},
	"early":  {work: 100 * time.Millisecond},
	"late":   {work: time.Second},
}

func every(period time.Duration) func(time.Time) time.Time {
	return func(t time.Time) time.Time { return t.Add(period) }
}

// limp steps to 300 ms past each second, and from there to the next second.
func limp(t time.Time) time.Time {
	if second := t.Truncate(time.Second); !second.Equal(t) {
		return second.Add(time.Second)
	}
	return t.Add(300 * time.Millisecond)
}

// ConfigureTasks adds the task that no tag can declare.
func (t *Tasks) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) error {
	return r.AddTriggerTask("custom", t.Work, trigger.Func(func(c trigger.Context) (time.Time, bool) {
		if c.LastScheduled.IsZero() {
			return c.Now.Truncate(time.Second).Add(time.Second), true
		}
		return limp(c.LastScheduled), true
	}))
}

// Work takes as long as the task's spec says, and tells the ledger.
func (t *Tasks) Work(ctx context.Context) error {
	run, _ := scheduling.RunFrom(ctx)
	token, _ := cluster.TokenFrom(ctx)
	id, spec := t.runs.Add(1), specs[run.Name]
	t.journal.note(entry{Kind: began, Process: t.self, Run: id, Task: run.Name, Scheduled: run.Scheduled, Token: token})

	done := time.After(spec.work)
	select {
	case <-done:
	case <-ctx.Done():
		t.journal.note(entry{Kind: cancelled, Process: t.self, Run: id})
		if !spec.stubborn {
			t.journal.note(entry{Kind: ended, Process: t.self, Run: id})
			return context.Cause(ctx)
		}
		<-done
	}
	t.journal.note(entry{Kind: ended, Process: t.self, Run: id, Completed: true})
	return nil
}
