package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/native"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A methodFuture is the future of a method. The controls that differ are those which concern all its instances together.
type methodFuture struct{ future }

var _ interface {
	native.SharedController
	instance.Set
} = methodFuture{}

// Shared gives a controller that Cancel does not end.
func (f methodFuture) Shared() native.Controller { return methodFuture{future{f.task, true}} }

// changePause tells of an event if the change reports one.
func (f methodFuture) changePause(ctx context.Context, kind plan.Kind, change func(*plan.Method, plan.Time) bool) error {
	return f.control(ctx, func(e *edit) error {
		if change(&e.state.Method, e.Now) {
			e.Events = append(e.Events, plan.Event{Kind: kind})
		}
		return nil
	})
}

func (f methodFuture) Pause(ctx context.Context) error { return f.PauseWithReason(ctx, "") }

// PauseWithReason returns once no replica will claim by what it read before the pause.
func (f methodFuture) PauseWithReason(ctx context.Context, reason string) error {
	err := f.changePause(ctx, plan.EventPaused, func(m *plan.Method, now plan.Time) bool { return m.Pause(reason, now) })
	if err == nil {
		lease.Sleep(ctx, methodAge, nil)
	}
	return err
}

func (f methodFuture) Resume(ctx context.Context) error { return f.resume(ctx, (*plan.Method).Resume) }

// ResumeAndCatchUp has each instance take the pause for downtime.
func (f methodFuture) ResumeAndCatchUp(ctx context.Context) error {
	return f.resume(ctx, func(m *plan.Method, _ plan.Time) bool { return m.ResumeAndCatchUp() })
}

func (f methodFuture) resume(ctx context.Context, change func(*plan.Method, plan.Time) bool) error {
	err := f.changePause(ctx, plan.EventResumed, change)
	f.s.mu.Lock()
	defer f.s.mu.Unlock()
	f.session.poller.peekIn(0)
	return err
}

func (f methodFuture) RunNow(context.Context) error { return taskError(f.name, instance.ErrRunAll) }

func (f methodFuture) Reschedule(context.Context, trigger.Trigger) error {
	return taskError(f.name, instance.ErrNoSchedule)
}

func (f methodFuture) Retry(context.Context) error { return taskError(f.name, instance.ErrRetryAll) }

func (f methodFuture) Backfill(context.Context, []time.Time) error {
	return taskError(f.name, instance.ErrBackfillAll)
}

func (f methodFuture) CancelBackfill(ctx context.Context) error { return f.Backfill(ctx, nil) }

func (f methodFuture) BatchState(ctx context.Context) (*plan.State, error) {
	return nil, f.Backfill(ctx, nil)
}

// Interrupt reaches a run on another replica at its next renewal.
func (f methodFuture) Interrupt(ctx context.Context) error {
	if err := f.readMethod(ctx, 0); err != nil { // Another name may have taken its instances over.
		return taskError(f.name, err)
	}
	running, err := f.running(ctx)
	results, found := make(chan error), false
	for _, e := range running {
		n := f.entryFor(e.row.Key)
		go func() { results <- n.interrupt(func(change func(*edit) error) error { return n.request(ctx, change) }) }()
	}
	for range running {
		if result := <-results; !errors.Is(result, scheduling.ErrNotRunning) {
			found, err = true, cmp.Or(err, result)
		}
	}
	if !found {
		err = cmp.Or(err, scheduling.ErrNotRunning)
	}
	return taskError(f.name, err)
}

// running opens the instances that have a run in flight on any replica, under any of the method's names.
func (t *task) running(ctx context.Context) (edits []*edit, _ error) {
	for _, name := range t.names() {
		rows, err := t.s.link.Queued(ctx, store.QueueQuery{Queue: store.Running, Name: name, Limit: 100 * link.MaxRows})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if e, err := t.open(row); err == nil && row.Key != "" && e.Active() > 0 {
				edits = append(edits, e)
			}
		}
	}
	return edits, nil
}

// Running lists the runs in flight on every replica.
func (f methodFuture) Running(ctx context.Context) (records []scheduling.Record, _ error) {
	running, err := f.running(ctx)
	if err == nil {
		records, err = f.runsIn(ctx, running...)
	}
	slices.SortFunc(records, func(a, b scheduling.Record) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Key, b.Key)) })
	return records, taskError(f.name, err)
}

// History is cluster-wide, and has the latest ten records of all the instances.
func (f methodFuture) History(ctx context.Context) ([]scheduling.Record, error) {
	if err := link.Await(ctx, f.flush); err != nil {
		return nil, taskError(f.name, err)
	}
	e, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	return stored.Convert.MethodHistory(f.name, &e.state.Summary), nil
}

// Status is cluster-wide, and has other replicas' runs within a second of their end. While the
// store is away it gives the counts that were last seen, and says so.
func (f methodFuture) Status() scheduling.Status {
	s, ended := f.s, f.ended()
	backlog, current := backlog{}, ended
	if !ended && s.link.ReadFailure() == nil {
		backlog, current = f.look()
	}
	s.mu.Lock()
	row := f.seen
	if ended {
		backlog.active = f.working
	}
	s.mu.Unlock()
	state, err := decode(row)
	if err != nil {
		state = &stored.State{}
	}
	shared := &state.Method
	status := stored.Convert.MethodStatus(f.name, shared, &state.Summary, backlog.active, ended)
	status.RunningSince = backlog.runningSince.In(nil)
	switch {
	case ended:
	case !current:
		status.StaleSince = s.wall().Add(-time.Since(row.At)).Round(0)
	case !shared.Paused():
		status.Limited = backlog.limited
		status.Next, status.Overdue = backlog.next, shared.Overdue(backlog.owedSince, s.link.Clock.Now())
	}
	return status
}

// A backlog is what the store has of a method's instances at one moment.
type backlog struct {
	active       int
	runningSince plan.Time
	next         time.Time
	// owedSince is the earliest time since which any has waited for a worker or owed a success.
	owedSince plan.Time
	limited   scheduling.LimitWait
}

// look reads the method's row, and what its status needs of its instances.
func (t *task) look() (b backlog, current bool) {
	ctx, cancel := context.WithTimeout(context.Background(), statusWait)
	defer cancel()
	l := t.s.link
	if link.Await(ctx, t.flush) != nil && l.ReadFailure() != nil || t.readMethod(ctx, 0) != nil {
		return backlog{}, false
	}
	first, err := l.Peek(ctx, []string{stored.WaitingQueue(t.name), store.Running, stored.LineQueue(t.name)})
	if err != nil {
		return backlog{}, false
	}
	var owed time.Time
	err = l.Read(ctx, func(ctx context.Context) (err error) {
		owed, err = l.Store.Owed(ctx, l.Namespace, t.name)
		return err
	})
	var running []*edit
	if err == nil && !first[1].IsZero() {
		running, err = t.running(ctx)
	}
	next := plan.Earliest(plan.TimeOf(first[0]), plan.TimeOf(first[2]))
	b = backlog{active: len(running), next: next.In(nil), owedSince: plan.Earliest(next, plan.TimeOf(owed))}
	if err == nil && next != 0 && next <= l.Clock.Now() {
		b.limited, err = t.limitWait(ctx)
	}
	for _, e := range running {
		b.runningSince = plan.Earliest(b.runningSince, e.RunningSince())
		b.owedSince = plan.Earliest(b.owedSince, e.Now.Add(-e.Overdue()))
	}
	return b, err == nil
}
