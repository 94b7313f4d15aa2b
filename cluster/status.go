package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

const (
	// loneReads is how many calls of Status a second each read their own row. More are a
	// listing, which reads all rows at once, and not again for listingAge.
	loneReads  = 20
	listingAge = time.Second
	statusWait = 2 * time.Second
)

// statusReads paces the reads that Status makes. It is guarded by the scheduler's lock.
type statusReads struct {
	since time.Time // the start of the second in which count were made
	count int
	// listing is the latest read of all rows.
	listing *listing
	// stalledAt is when a read last took longer than statusWait.
	stalledAt time.Time
}

type listing struct {
	done    chan struct{}
	endedAt time.Time
	err     error
}

// Status is cluster-wide. While the store is away it gives what was last seen, and says so.
func (f future) Status() scheduling.Status {
	s := f.s
	current := f.ended() && !f.mayBeRetried() || s.freshen(f.task)
	s.mu.Lock()
	row, d, cancelled, finished := f.seen, f.definition, f.cancelled && !f.shared, f.finished
	s.mu.Unlock()
	own := trigger.Describe(d.Trigger)
	status := scheduling.Status{Schedule: own, Declared: own, State: scheduling.StateNew}
	if e, err := f.open(row); err == nil && e.state.Exists() {
		status = stored.Status(f.name, &e.Step, e.state.History)
		status.Schedule, status.Declared = e.describe(e.state.InForce()), e.describe(e.state.Declared().Schedule)
		status.Rescheduled, status.Limited = e.state.Override != nil, e.limitWait()
	}
	if finished && status.State == scheduling.StateNew { // Its row has been removed since.
		status.State = scheduling.StateFinished
	}
	if cancelled {
		status.State, status.Next, status.Overdue = scheduling.StateCancelled, time.Time{}, 0
	}
	if !current {
		status.StaleSince = s.wall().Add(-time.Since(row.At)).Round(0)
	}
	return status
}

// mayBeRetried reports a task that has finished with a failure, which another replica may yet make good, or is doing so.
func (t *task) mayBeRetried() bool {
	t.s.mu.Lock()
	finished, row := t.finished && !t.s.stopped, t.seen
	t.s.mu.Unlock()
	if !finished {
		return false
	}
	state, err := decode(row)
	return err == nil && (len(state.Plan.Failures()) > 0 || !state.Plan.Ended())
}

// freshen sees that the copy of t's row is a second old at most, and reports whether it could.
func (s *Scheduler) freshen(t *task) bool {
	if s.link.ReadFailure() != nil {
		return false
	}
	s.mu.Lock()
	reads := &s.statusReads
	if time.Since(reads.since) >= time.Second {
		reads.since, reads.count = time.Now(), 0
	}
	reads.count++
	lone, stalled := reads.count <= loneReads || s.tasks[t.name] != t, time.Since(reads.stalledAt) < listingAge
	s.mu.Unlock()
	if stalled {
		return false // a listing must not wait that long for every task
	}

	ctx, cancel := context.WithTimeout(context.Background(), statusWait)
	defer cancel()
	err := drain.Await(ctx, t.enrolled)
	if err == nil && lone {
		err = link.Await(ctx, func() error { return s.refresh(ctx, []*task{t}) })
	} else if err == nil {
		l := s.list()
		if err = drain.Await(ctx, l.done); err == nil {
			err = l.err
		}
	}
	if ctx.Err() != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		reads.stalledAt = time.Now()
	}
	return err == nil
}

// list gives a read of all rows that is under way or has just ended, and starts one if need be.
func (s *Scheduler) list() *listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.statusReads.listing; l != nil && (!drain.Closed(l.done) || l.err == nil && time.Since(l.endedAt) < listingAge) {
		return l
	}
	l, tasks := &listing{done: make(chan struct{})}, slices.Collect(maps.Values(s.tasks))
	s.statusReads.listing = l
	go func() {
		defer close(l.done)
		l.err = s.refresh(context.Background(), tasks)
		l.endedAt = time.Now()
	}()
	return l
}

// read opens the task's row as the store has it now.
func (t *task) read(ctx context.Context) (*edit, error) {
	var row link.Copy
	if err := link.Await(ctx, func() (err error) { row, err = t.follow(); return err }); err != nil {
		return nil, taskError(t.name, err)
	}
	e, err := t.open(row)
	return e, taskError(t.name, err)
}

// History is cluster-wide, and has the latest ten records. Of an error it keeps the
// first 500 characters of the text.
func (f future) History(ctx context.Context) ([]scheduling.Record, error) {
	e, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	records, err := e.state.History.Records()
	return stored.Convert.Records(f.name, "", records, e.Zone), taskError(f.name, err)
}

// Running lists the runs in flight on every replica.
func (f future) Running(ctx context.Context) ([]scheduling.Record, error) {
	e, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	records, err := f.runsIn(ctx, e)
	return records, taskError(f.name, err)
}

func (f future) BatchState(ctx context.Context) (*plan.State, error) {
	e, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	return e.State, nil
}
