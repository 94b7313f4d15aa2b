package springriver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
)

// GracePeriod is how long runs may go on at a shutdown.
func (s *Scheduler) GracePeriod() time.Duration { return s.grace }

// Shutdown withdraws this process from every task and waits for its runs. When the
// grace period or ctx ends it cancels them, and returns an error that names them.
// It does not stop the River client.
func (s *Scheduler) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.shutDown = true
	futures, stop := maps.Clone(s.futures), s.stop
	s.mu.Unlock()

	var runs []drain.Run
	for _, name := range slices.Sorted(maps.Keys(futures)) {
		f := futures[name]
		f.Cancel()
		runs = append(runs, drain.Run{Name: name, Grace: s.grace, Done: f.done, Cancel: f.abort})
	}
	// The poll goes on meanwhile, so that an Interrupt still reaches the runs.
	err := drain.Wait(ctx, runs)
	if stop != nil {
		s.mu.Lock()
		stop()
		s.mu.Unlock()
	}
	if err != nil {
		return fmt.Errorf("springriver: %w", err)
	}
	// A hook that blocks the poll must not hold up the shutdown past ctx.
	stopped := make(chan struct{})
	go func() { s.background.Wait(); close(stopped) }()
	_ = drain.Await(ctx, stopped)
	return nil
}

// inBackground starts work that Shutdown waits for, unless it is too late for that.
func (s *Scheduler) inBackground(work func(context.Context)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		go work(s.ctx)
		return
	}
	s.background.Go(func() { work(s.ctx) })
}
