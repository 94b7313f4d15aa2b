package inside

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/springtime/springtime/internal/engine/drain"
	"github.com/springtime/springtime/internal/engine/instance"
)

var errNoTransactions = fmt.Errorf("%w: the pool keeps its runs in memory, so it cannot join a transaction; "+
	"leave the option out, or use a cluster scheduler over that database", errors.ErrUnsupported)

// A Memory is the host of an attempt on the pool, or in the test kit.
type Memory struct {
	LazyReporter
	ignoreTx bool
	stopping chan struct{}

	mu               sync.Mutex
	checkpoint       string
	completed, ended bool
}

// NewMemory makes one that starts from a checkpoint, which may be empty. With ignoreTx it makes a
// write that names a transaction at once, where it would otherwise refuse it.
func NewMemory(checkpoint string, ignoreTx bool) *Memory {
	return &Memory{checkpoint: checkpoint, ignoreTx: ignoreTx, stopping: make(chan struct{})}
}

func (m *Memory) write(o instance.Options, change func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case o.Tx != nil && !m.ignoreTx:
		return errNoTransactions
	case m.ended:
		return ErrEnded
	case m.completed:
		return ErrCompleted
	}
	change()
	return nil
}

// Checkpoint implements [Host].
func (m *Memory) Checkpoint(_ context.Context, state string, o instance.Options) error {
	return m.write(o, func() { m.checkpoint = state })
}

// Complete implements [Host].
func (m *Memory) Complete(_ context.Context, o instance.Options) error {
	return m.write(o, func() { m.completed = true })
}

// LastCheckpoint implements [Host].
func (m *Memory) LastCheckpoint(context.Context) (string, error) { return m.Saved(), nil }

// Saved gives the latest checkpoint.
func (m *Memory) Saved() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.checkpoint
}

// Stopping implements [Host].
func (m *Memory) Stopping() <-chan struct{} { return m.stopping }

// Stop closes Stopping, unless it is closed.
func (m *Memory) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !drain.Closed(m.stopping) {
		close(m.stopping)
	}
}

// End refuses all further writes, and reports whether the attempt was completed.
func (m *Memory) End() (completed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ended = true
	return m.completed
}
