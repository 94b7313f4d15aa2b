// Package inside is what passes between a run and its scheduler while the run goes on. The functions
// that users call are in package scheduling, and each scheduler gives them a [Host].
package inside

import (
	"context"
	"errors"
	"fmt"

	"github.com/springtime/springtime/internal/engine/instance"
)

var (
	// ErrCompleted is the error for a write that comes after the occurrence was completed.
	ErrCompleted = errors.New("the occurrence has been completed already; roll back, and return")
	// ErrEnded is the error for a write with the context of an attempt that has returned.
	ErrEnded = errors.New("the run whose context this is has ended; make the call before the method returns")
)

// A Host is a scheduler as one attempt sees it. It is called from any of that attempt's goroutines.
type Host interface {
	// Checkpoint stores JSON that has been checked.
	Checkpoint(ctx context.Context, state string, o instance.Options) error
	// LastCheckpoint gives the empty string if there is none.
	LastCheckpoint(ctx context.Context) (string, error)
	Complete(ctx context.Context, o instance.Options) error
	// Stopping is closed once this process is giving the task up.
	Stopping() <-chan struct{}
	// Reporter is made at the first call.
	Reporter() *Reporter
}

// HostKey is the key of a [Host] among a context's values.
type HostKey struct{}

// WithHost readies a context for scheduling.Task.Execute.
func WithHost(ctx context.Context, host Host) context.Context {
	return context.WithValue(ctx, HostKey{}, host)
}

// A Bare is the host of a scheduler that keeps neither checkpoints nor completions.
type Bare struct {
	// Scheduler names it in errors.
	Scheduler string
	// Stop may be nil.
	Stop <-chan struct{}
	LazyReporter
}

func (b *Bare) refusal() error {
	return fmt.Errorf("%w: %s keeps nothing of a run in flight; put the task on the pool or on a cluster scheduler", errors.ErrUnsupported, b.Scheduler)
}

// Checkpoint implements [Host].
func (b *Bare) Checkpoint(context.Context, string, instance.Options) error { return b.refusal() }

// LastCheckpoint implements [Host].
func (b *Bare) LastCheckpoint(context.Context) (string, error) { return "", b.refusal() }

// Complete implements [Host].
func (b *Bare) Complete(context.Context, instance.Options) error { return b.refusal() }

// Stopping implements [Host].
func (b *Bare) Stopping() <-chan struct{} { return b.Stop }
