package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/plan"
)

// methodAge is how old a copy of a method's row may be for a claim to go by it.
const methodAge = 50 * time.Millisecond

// A method is what a task has besides if it is a method of instances. Its own row holds their
// common pause, and the sum of their runs.
type method struct {
	// flushes keeps additions to the sum apart, and guards adding, which is one that may have been written.
	flushes link.Combiner[*error]
	adding  *request

	// The rest is guarded by the scheduler's lock.
	// shared is that of the newest copy of the row. It is replaced, and never changed.
	shared *plan.Method
	// summary has yet to be added to the row, and flushing is set while that is seen to.
	summary  instance.Summary
	flushing bool
	pace     pace
	lines
}

// readMethod reads the method's row, unless this replica's copy is younger than that.
func (t *task) readMethod(ctx context.Context, age time.Duration) error {
	if seen := t.lastSeen(); seen.Order != 0 && time.Since(seen.At) < age {
		return nil
	}
	return t.s.refresh(ctx, []*task{t})
}

// count has an instance's records added to the method's row, which is written for that once a second at most.
func (t *task) count(key string, records []plan.Record) {
	if len(records) == 0 {
		return
	}
	s, m := t.s, t.method
	s.mu.Lock()
	defer s.mu.Unlock()
	m.summary.Add(key, records, instance.KeptRecords)
	if m.flushing {
		return
	}
	m.flushing = true
	s.background.Go(func() {
		for more := true; more; {
			err := t.flush()
			last := drain.Closed(t.done)
			lease.Sleep(s.lifetime, s.link.Timing.PollEvery(), t.done)
			s.mu.Lock()
			more = (err != nil && !last || err == nil && len(m.summary.History) > 0) && s.lifetime.Err() == nil
			m.flushing = more
			s.mu.Unlock()
		}
	})
}

// flush adds what this replica has counted to the method's row. It does so once, even if an answer is lost.
func (t *task) flush() (err error) {
	m := t.method
	m.flushes.Do(&err, func(results []*error) {
		err := t.addSummary()
		if err == nil {
			err = t.addSummary() // The first may only have made up for an earlier failure.
		}
		for _, result := range results {
			*result = err
		}
	})
	return err
}

func (t *task) addSummary() error {
	m := t.method
	if m.adding == nil {
		t.s.mu.Lock()
		summary := m.summary
		m.summary = instance.Summary{}
		t.s.mu.Unlock()
		if len(summary.History) == 0 {
			return nil
		}
		m.adding = &request{once: true, change: func(e *edit) error {
			e.state.Summary.Merge(&summary, instance.KeptRecords)
			return nil
		}}
	}
	err := t.tryOnce(m.adding)
	if err == nil || errors.Is(err, errDamaged) {
		m.adding = nil
	}
	return err
}
