package registrar

import (
	"cmp"
	"context"
	"slices"

	"github.com/springtime/springtime/internal/engine/ctxjoin"
	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/hidden"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/scheduling"
)

// An entry is a task in the registrar, guarded by its lock.
type entry struct {
	definition
	order     int
	cancelled bool
	retired   bool // its runs have been drained

	// ready is set when scheduling begins, and closed once future is final.
	ready  chan struct{}
	on     scheduling.TaskScheduler
	future scheduling.Future
	ctx    context.Context
	abort  context.CancelCauseFunc
	// followers are those that its scheduler was last told of.
	followers []string
}

type entryKey struct{}

// bind readies a task for e's scheduler. The lock is held.
func (r *ScheduledTaskRegistrar) bind(e *entry, task scheduling.Task) scheduling.Task {
	run, own := task.Run, e.ctx
	e.followers = r.chains.followers[task.Name]
	task.Context, task.Hooks, task.Followers = own, r.hooks, e.followers
	task.Standby = r.standby != nil
	task.IgnoreTx = hidden.Of(r).IgnoreTx
	r.bindInstances(e, &task)
	if name, t := task.Name, task.Trigger; schedule.CalendarOf(t) != nil {
		// A process may well outlive a calendar's data.
		plain := run
		run = func(ctx context.Context) error {
			r.calendars.warn(name, t)
			return plain(ctx)
		}
	}
	task.Run = func(ctx context.Context) error {
		// A scheduler that ignores Task.Context must not cut the run off from Start's
		// values and from Destroy.
		if ctx.Value(entryKey{}) != e {
			var release func()
			ctx, release = ctxjoin.Join(ctx, own)
			defer release()
		}
		return run(ctx)
	}
	return task
}

// A view is a copy of an entry, to use without the lock.
type view struct {
	definition
	entry     *entry
	order     int
	cancelled bool
	destroyed bool // the registrar is
	ready     chan struct{}
	future    scheduling.Future
	followers []string
}

// withdrawn reports a task that Cancel has stopped in a process that goes on.
func (v view) withdrawn() bool { return v.cancelled && !v.destroyed }

func (r *ScheduledTaskRegistrar) viewOf(e *entry) view {
	v := view{definition: e.definition, entry: e, order: e.order, cancelled: e.cancelled, destroyed: r.destroyed != nil, ready: e.ready, future: e.future}
	v.task.Hooks, v.task.Standby, v.followers = r.hooks, r.standby != nil, r.chains.followers[e.task.Name]
	return v
}

func (r *ScheduledTaskRegistrar) view(name string) (view, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := r.entries[name]
	if !ok {
		return view{}, false
	}
	return r.viewOf(e), true
}

// views lists the tasks in the order added.
func (r *ScheduledTaskRegistrar) views() []view {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := r.sorted()
	views := make([]view, len(entries))
	for i, e := range entries {
		views[i] = r.viewOf(e)
	}
	return views
}

func (r *ScheduledTaskRegistrar) sorted() []*entry {
	entries := make([]*entry, 0, len(r.entries))
	for _, e := range r.entries {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.order, b.order) })
	return entries
}

// settled waits out the scheduling of the task, which may be running already.
func (r *ScheduledTaskRegistrar) settled(ctx context.Context, v view) (view, error) {
	if v.ready == nil || v.future != nil {
		return v, nil
	}
	if err := drain.Await(ctx, v.ready); err != nil {
		return v, taskError(v.task.Name, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.viewOf(v.entry), nil
}

func (v view) ended() bool {
	if v.future == nil {
		return v.cancelled && (v.ready == nil || drain.Closed(v.ready))
	}
	return (v.cancelled || !v.disabled) && drain.Closed(v.future.Done())
}

func (v view) status() scheduling.Status {
	s := scheduling.Status{State: scheduling.StateNew}
	if v.future != nil {
		s = v.future.Status()
	}
	if s.Schedule.Kind == "" || v.disabled {
		s.Schedule = v.schedule()
	}
	if s.Declared.Kind == "" || v.disabled {
		s.Declared, s.Rescheduled = v.schedule(), false
	}
	switch {
	case v.cancelled && s.State != scheduling.StateFinished:
		s.State = scheduling.StateCancelled
	case v.disabled:
		s.State, s.Overdue = scheduling.StateDisabled, 0
	}
	return s
}
