package registrar

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/scheduling"
)

// Destroy cancels every task and waits for the runs in flight. When the grace
// period or ctx ends, it cancels their contexts, waits up to one second more, and
// returns an error that names them. It shuts down only a scheduler that it made.
//
// It is safe twice, concurrently, and before Start. A task that calls it should do
// so on a new goroutine, or it waits for itself.
func (r *ScheduledTaskRegistrar) Destroy(ctx context.Context) error {
	r.mu.Lock()
	if done := r.destroyed; done != nil {
		r.mu.Unlock()
		if err := drain.Await(ctx, done); err != nil {
			return fmt.Errorf("registrar: waiting for another Destroy: %w", err)
		}
		return nil
	}
	r.destroyed = make(chan struct{})
	defer close(r.destroyed)
	entries, pool := r.sorted(), r.pool
	r.mu.Unlock()

	err := r.retire(ctx, entries)
	if pool == nil {
		return err
	}
	if err != nil {
		// The grace is spent and what still runs has been named, so do not wait for it again.
		spent, cancel := context.WithCancel(ctx)
		cancel()
		go func() { _ = pool.Shutdown(spent) }()
		return err
	}
	return pool.Shutdown(ctx)
}

// Remove cancels the named tasks, drains them as Destroy does, and forgets them.
// A name that is not registered is passed over.
func (r *ScheduledTaskRegistrar) Remove(ctx context.Context, names ...string) error {
	var entries []*entry
	for _, name := range names {
		if v, ok := r.view(name); ok {
			entries = append(entries, v.entry)
		}
	}
	return errors.Join(r.remove(ctx, entries), r.updateChains(ctx))
}

func (r *ScheduledTaskRegistrar) remove(ctx context.Context, entries []*entry) error {
	err := r.retire(ctx, entries)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range entries {
		r.forget(e)
	}
	return err
}

// withdraw sees that no further run of e begins.
func (r *ScheduledTaskRegistrar) withdraw(e *entry) view {
	r.mu.Lock()
	e.cancelled = true
	v := r.viewOf(e)
	r.mu.Unlock()
	if v.future != nil {
		v.future.Cancel()
	}
	return v
}

// retire cancels all the entries, and only then waits for any.
func (r *ScheduledTaskRegistrar) retire(ctx context.Context, entries []*entry) error {
	views := make([]view, len(entries))
	for i, e := range entries {
		views[i] = r.withdraw(e)
	}
	var errs []error
	var runs []drain.Run
	for _, v := range views {
		v, err := r.settled(ctx, v)
		errs = append(errs, err)
		if v.future != nil {
			_, shared := v.future.(native.SharedController)
			runs = append(runs, drain.Run{
				Name: v.task.Name, Grace: r.graceOn(v.entry.on), Done: v.future.Done(), Cancel: v.entry.abort,
				Shared: shared && v.task.OnCrash == scheduling.CrashRerun,
			})
		}
	}
	if err := drain.Wait(ctx, runs); err != nil {
		errs = append(errs, fmt.Errorf("registrar: %w", err))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range entries {
		e.retired = true
	}
	return errors.Join(errs...)
}

func (r *ScheduledTaskRegistrar) graceOn(s scheduling.TaskScheduler) time.Duration {
	r.mu.Lock()
	grace := r.grace
	r.mu.Unlock()
	if grace != nil {
		return *grace
	}
	if s, ok := s.(scheduling.GraceGiver); ok {
		return s.GracePeriod()
	}
	return drain.DefaultGrace
}
