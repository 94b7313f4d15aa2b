package cluster

import (
	"math/rand/v2"
	"slices"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/scheduling"
)

// This file is how a method's own row changes.

// keptSummaries is how many ids of summaries a method's row remembers.
const keptSummaries = 32

// count has an instance's records added to the method's row, which is written for that once a
// second at most. The lock is held.
func (m *method) count(key string, records []plan.Record) {
	if m.summary.Add(key, records, instance.KeptRecords); m.flushing || len(records) == 0 {
		return
	}
	m.flushing = true
	go func() {
		for more := true; more; {
			err := m.sync(nil)
			lease.Sleep(m.s.lifetime, m.s.client.timing.PollEvery(), m.done)
			m.s.mu.Lock()
			more = (err != nil || len(m.summary.History) > 0) && !drain.Closed(m.done)
			m.flushing = more
			m.s.mu.Unlock()
		}
	}()
}

type methodRequest struct {
	change func(*methodRow)
	err    error
}

// sync reads the method's row, and writes it with what this replica has counted and with a change,
// which may be nil. The change may be made on several copies before one is stored.
func (m *method) sync(change func(*methodRow)) error {
	mine := &methodRequest{change: change}
	m.syncs.do(mine, func(requests []*methodRequest) {
		err := retryLocked(m.s.lifetime, func() error { return m.write(requests) })
		for _, r := range requests {
			r.err = err
		}
	})
	return mine.err
}

func (m *method) write(requests []*methodRequest) error {
	c := m.s.client
	for refused := int64(-1); ; {
		row, err := c.load(methodPrefix + m.name)
		if err != nil {
			return err
		}
		r, unknown, err := decodeMethod(row.Row)
		if err != nil {
			return err
		}
		before := stored.Encode(r, unknown)
		m.addSummary(r)
		for _, request := range requests {
			if request.change != nil {
				request.change(r)
			}
		}
		if next := (Row{Name: row.Name, Version: newVersion(), Data: stored.Encode(r, unknown)}); next.Data != before {
			if row.Version == refused {
				return errLocked
			}
			written, err := c.swap(AnnexedSwap{Swap: Swap{Row: next, Replaces: row.Version}}, 0)
			if err != nil {
				return err
			}
			if refused = row.Version; !written {
				continue
			}
			row.order = c.copyOf(next).order
		}
		m.addingID = 0
		m.observe(row, r)
		return nil
	}
}

// addSummary adds each summary once, even if the answer to a write was lost.
func (m *method) addSummary(r *methodRow) {
	if m.addingID == 0 || slices.Contains(r.Added, m.addingID) {
		m.s.mu.Lock()
		m.adding, m.summary, m.addingID = m.summary, instance.Summary{}, 1+rand.Int32N(1<<30)
		m.s.mu.Unlock()
	}
	if len(m.adding.History) > 0 {
		r.add(&m.adding)
		r.Added = instance.Keep(r.Added, keptSummaries, m.addingID)
	}
}

// observe takes in a copy of the method's row.
func (m *method) observe(row copyOfRow, r *methodRow) {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	if row.order > m.rowOrder {
		m.row, m.rowOrder, m.rowAt = r, row.order, row.at
	}
	for run := range m.runs {
		if slices.Contains(r.Interrupted, run.row.Claim.ID) {
			run.cancel(scheduling.ErrInterrupted)
		}
	}
}
