package cluster_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/storetest"
)

// memory is the least that a store can be, so that the examples need no server.
// The scheduler itself is tested on real stores, in the module under test/.
type memory struct {
	mu   sync.Mutex
	rows map[[2]string]cluster.Row
}

func newStore() cluster.Store { return &memory{rows: map[[2]string]cluster.Row{}} }

func TestTheExamplesStoreKeepsTheContract(t *testing.T) {
	store := newStore()
	storetest.Run(t, func(*testing.T) cluster.Store { return store })
}

func (m *memory) Poll(_ context.Context, namespace string, limit int, skip []string) (cluster.Poll, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := cluster.Poll{Now: time.Now()}
	for key, row := range m.rows {
		switch {
		case key[0] != namespace || row.Due.IsZero():
		case row.Due.After(p.Now):
			if p.Next.IsZero() || row.Due.Before(p.Next) {
				p.Next = row.Due
			}
		case !slices.Contains(skip, row.Name):
			p.Rows = append(p.Rows, row)
		}
	}
	slices.SortFunc(p.Rows, func(a, b cluster.Row) int { return a.Due.Compare(b.Due) })
	p.Rows = p.Rows[:min(limit, len(p.Rows))]
	return p, nil
}

func (m *memory) Load(_ context.Context, namespace string, names []string) (rows []cluster.Row, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		if row, ok := m.rows[[2]string{namespace, name}]; ok {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (m *memory) Swap(_ context.Context, namespace string, swaps []cluster.Swap) ([]bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	written := make([]bool, len(swaps))
	for i, s := range swaps {
		key := [2]string{namespace, s.Name}
		if old, ok := m.rows[key]; !ok || old.Version == s.Replaces || old.Version == s.Version {
			m.rows[key], written[i] = s.Row, true
		}
	}
	return written, nil
}

func (m *memory) Delete(_ context.Context, namespace, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.rows, [2]string{namespace, name})
	return nil
}
