// Package drain ends the runs that are in flight at a shutdown: it waits, then
// cancels, then waits a little more.
package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultGrace is how long runs may go on after a shutdown begins.
	DefaultGrace = 20 * time.Second
	// lastWait is how long a cancelled run is given to return.
	lastWait = time.Second
)

// A Run is a task that may be in flight.
type Run struct {
	Name   string
	Grace  time.Duration
	Done   <-chan struct{}
	Cancel func(cause error)
	// Shared reports that another replica repeats the run, if it is cancelled and returns.
	Shared bool
}

// Wait gives each run its grace, shortened by ctx, and cancels those that outlast
// it. The error names them, and has no package prefix.
func Wait(ctx context.Context, runs []Run) error {
	start := time.Now()
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.Grace, b.Grace) })
	var cancelled []Run
	for _, run := range runs {
		if !ends(ctx, run, start.Add(run.Grace)) {
			run.Cancel(errors.New("the shutdown grace period is over"))
			cancelled = append(cancelled, run)
		}
	}
	if len(cancelled) == 0 {
		return nil
	}

	deadline := time.Now().Add(lastWait)
	notes, lost := make([]string, len(cancelled)), false
	for i, run := range cancelled {
		notes[i] = fmt.Sprintf("task %q had to be cancelled", run.Name)
		lost = lost || !run.Shared
		if !ends(context.WithoutCancel(ctx), run, deadline) {
			lost = true
			notes[i] = fmt.Sprintf("task %q was cancelled and still runs (make it return when its context ends)", run.Name)
		}
	}
	err := fmt.Errorf("%s: %w", strings.Join(notes, "; "), cmp.Or(ctx.Err(), context.DeadlineExceeded))
	if !lost {
		return handover{err}
	}
	return err
}

func ends(ctx context.Context, run Run, deadline time.Time) bool {
	if !Closed(run.Done) {
		timer := time.NewTimer(time.Until(deadline))
		defer timer.Stop()
		select {
		case <-run.Done:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return Closed(run.Done)
}

// Closed reports whether done is closed, without waiting.
func Closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Await waits until done is closed, and fails if ctx ends first.
func Await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
	}
	if Closed(done) {
		return nil
	}
	return context.Cause(ctx)
}
