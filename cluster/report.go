package cluster

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/springtime/springtime/scheduling"
)

const (
	remindEvery = time.Minute
	// notableSkew is how wrong a replica's clock must be to deserve a warning.
	notableSkew = 5 * time.Second
)

// report tells a task's hooks of events, on a goroutine that they are free to end.
func (s *Scheduler) report(task scheduling.Task, events ...scheduling.Event) {
	for _, e := range events {
		e.Time = s.wall()
		var hooks sync.WaitGroup
		hooks.Go(func() { task.Report(e) })
		hooks.Wait()
	}
}

func (s *Scheduler) reportError(task scheduling.Task, err error) {
	s.report(task, scheduling.Event{Kind: scheduling.EventError, Err: taskError(task.Name, err)})
}

// audience gives each distinct set of hooks once, so that what concerns all tasks is
// not told ten thousand times.
func (s *Scheduler) audience() map[*scheduling.Hooks]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	hooks := map[*scheduling.Hooks]bool{}
	for _, t := range s.tasks {
		hooks[t.definition.Hooks] = true
	}
	for _, f := range s.flights {
		hooks[f.task.definition.Hooks] = true
	}
	return hooks
}

// storeFailed reports the start of an outage, and then once a minute.
func (s *Scheduler) storeFailed(err error) {
	s.mu.Lock()
	now := time.Now()
	news := now.Sub(s.failedAt) > s.pollEvery()+s.callTimeout() || now.Sub(s.reportedAt) > remindEvery
	if s.failedAt = now; news {
		s.reportedAt = now
	}
	s.mu.Unlock()
	if !news {
		return
	}
	err = fmt.Errorf("cluster: no run starts on this replica while %w", err)
	for hooks := range s.audience() {
		// A slow handler must not hold up the calls that renew leases.
		go s.report(scheduling.Task{Hooks: hooks}, scheduling.Event{Kind: scheduling.EventError, Err: err})
	}
}

// failing reports that the store failed a moment ago.
func (s *Scheduler) failing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.failedAt) < 2*s.retryEvery()
}

func (s *Scheduler) warnOfSkew() {
	skew := s.wall().Sub(s.link.now())
	if skew.Abs() < notableSkew {
		return
	}
	for hooks := range s.audience() {
		cmp.Or(cmp.Or(hooks, &scheduling.Hooks{}).Logger, slog.Default()).Warn(
			"this replica's clock differs from the store's, which decides when tasks run", "ahead", skew.Round(time.Second))
	}
}
