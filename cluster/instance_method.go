package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/scheduling"
)

// A method is this replica's part in a method of instances. It holds only those that it has claimed.
type method struct {
	s     *Scheduler
	store InstanceStore
	name  string
	began time.Time
	// poller is nil if this replica is to run none.
	poller *instancePoller
	done   chan struct{}
	swaps  combiner[*instanceWrite]
	// syncs keeps changes to the method's row apart, and guards adding.
	syncs combiner[*methodRequest]
	// adding is a summary that may have been added to the row, and addingID its id or 0.
	adding   instance.Summary
	addingID int32

	// The rest is guarded by the scheduler's lock.
	definition *stored.Definition
	// row is the newest copy, which was asked for at rowAt. It is replaced, never changed.
	row      *methodRow
	rowOrder uint64
	rowAt    time.Time
	// summary is what has yet to be added to the row, and flushing is set while that is seen to.
	summary  instance.Summary
	flushing bool
	// runs have a claim, and working counts the workers that they or a claim on its way hold.
	runs         map[*instanceRun]struct{}
	working      int
	cancelled    bool
	complainedAt time.Time
}

// CheckInstances reports why the scheduler cannot run [scheduling.Instances].
func (s *Scheduler) CheckInstances() error {
	if _, ok := s.client.store.(InstanceStore); !ok {
		return fmt.Errorf("%w: the store %T cannot keep Instances, since it is no cluster.InstanceStore; use one from package sqlstore or redisstore",
			errors.ErrUnsupported, s.client.store)
	}
	return nil
}

// scheduleInstances waits for the store, unlike the rest of Schedule. A Put within a transaction
// may hold the database's only connection, so whatever else it needs must be done by then.
func (s *Scheduler) scheduleInstances(d *stored.Definition) (scheduling.Future, error) {
	if err := cmp.Or(s.CheckInstances(), checkName("name", methodPrefix+d.Name)); err != nil {
		return nil, taskError(d.Name, err)
	}
	m := &method{
		s: s, store: s.client.store.(InstanceStore), name: d.Name, began: time.Now(), done: make(chan struct{}),
		definition: d, row: &methodRow{}, runs: map[*instanceRun]struct{}{},
	}
	ctx, cancel := context.WithTimeout(s.lifetime, max(time.Minute, s.lease))
	defer cancel()
	err := m.store.PrepareInstances(ctx)
	if err == nil {
		_, _, err = s.client.poll(ctx, 0, nil, Share{})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopped:
		err = fmt.Errorf("%w; make a new one", scheduling.ErrShutdown)
	case s.tasks[m.name] != nil || slices.ContainsFunc(s.methods, func(other *method) bool { return other.name == m.name && !other.cancelled }):
		err = errors.New("the name is used twice; give each task its own")
	}
	if err != nil {
		return nil, taskError(m.name, err)
	}
	if s.methods = append(s.methods, m); !m.bounds().Standby {
		m.poller = s.instancePoller()
		m.poller.peekIn(0)
	}
	return methodFuture{method: m}, nil
}

// stopInstances cancels the methods of a scheduler that has stopped, and gives what to wait for.
func (s *Scheduler) stopInstances() (runs []drain.Run) {
	s.mu.Lock()
	methods := slices.Clone(s.methods)
	s.mu.Unlock()
	for _, m := range methods {
		m.Cancel()
		runs = append(runs, drain.Run{Name: m.name, Grace: s.grace, Done: m.done, Cancel: func(cause error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			for r := range m.runs {
				r.cancel(cause)
			}
		}})
	}
	return runs
}

// bounds is called with the lock held.
func (m *method) bounds() instance.Method { return m.definition.Trigger.(instance.Method) }

func (m *method) basis() basis {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	return basis{Definition: m.definition, pause: m.row.pause()}
}

func (m *method) live() bool {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	return !m.cancelled
}

// Cancel withdraws this replica from running the instances. It can still put them.
func (m *method) Cancel() bool {
	m.s.mu.Lock()
	first := !m.cancelled
	m.cancelled = true
	m.closeIfOver()
	m.s.mu.Unlock()
	if first {
		m.tell(scheduling.Event{Kind: scheduling.EventCancelled})
	}
	return first
}

func (m *method) Done() <-chan struct{} { return m.done }

// closeIfOver is called with the lock held.
func (m *method) closeIfOver() {
	if s := m.s; m.cancelled && m.working+len(m.runs) == 0 && !drain.Closed(m.done) {
		close(m.done)
		if m.flushing && m.poller != nil {
			s.sessions.Go(func() { _ = m.sync(nil) }) // Shutdown waits a little for this
		}
		s.methods = slices.DeleteFunc(s.methods, func(other *method) bool { return other == m })
		s.endIfIdle()
	}
}

func (m *method) tell(events ...scheduling.Event) {
	stored.Report(m.basis().Task, m.s.wall(), events...)
}

// complain tells of trouble that goes on. It does not wait for the hooks.
func (m *method) complain(err error) {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	if time.Since(m.complainedAt) >= remindEvery {
		m.complainedAt = time.Now()
		go m.tell(scheduling.Event{Kind: scheduling.EventError, Err: taskError(m.name, err)})
	}
}
