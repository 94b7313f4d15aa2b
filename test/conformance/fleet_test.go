package conformance

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
)

var quiet = slog.New(slog.DiscardHandler)

// A fleet is one case on one subject: its replicas, and all that they did.
type fleet struct {
	*testing.T
	*traits
	Virtual bool
	// began is when the case started: 2000-01-01 00:00 UTC in virtual time.
	began time.Time

	starter  starter
	replicas []*replica

	mu       sync.Mutex
	started  []run
	reported []scheduling.Event
	handled  []error
}

// A run is an attempt as the task saw it.
type run struct {
	scheduling.Run
	start   time.Time
	replica *replica
	token   int64
}

func newFleet(t *testing.T, s *subject) *fleet {
	f := &fleet{T: t, traits: &s.traits, Virtual: s.Virtual}
	f.starter = s.open(f)
	f.began = time.Now().Truncate(time.Millisecond)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.trace())
		}
		var stopping sync.WaitGroup
		for _, r := range f.replicas {
			r.mend()
			stopping.Go(func() { _ = r.stop() })
		}
		stopping.Wait()
		if f.Virtual {
			time.Sleep(time.Minute) // A bubble must outlast its goroutines.
		}
	})
	return f
}

// hooks note what happens to a task on r.
func (f *fleet) hooks(r *replica) *scheduling.Hooks {
	return &scheduling.Hooks{
		Logger: quiet,
		Middleware: []scheduling.Middleware{func(ctx context.Context, _ scheduling.Run, next func(context.Context) error) error {
			seen := run{Run: runOf(ctx), start: time.Now(), replica: r}
			seen.token, _ = cluster.TokenFrom(ctx)
			f.locked(func() { f.started = append(f.started, seen) })
			return next(ctx)
		}},
		Observers: []scheduling.Observer{func(e scheduling.Event) {
			f.locked(func() { f.reported = append(f.reported, e) })
		}},
		ErrorHandler: func(_ context.Context, _ scheduling.Run, err error) {
			f.locked(func() { f.handled = append(f.handled, err) })
		},
	}
}

func (f *fleet) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// runs gives the attempts that have begun, in that order.
func (f *fleet) runs() (runs []run) {
	f.locked(func() { runs = slices.Clone(f.started) })
	return runs
}

func (f *fleet) runsWhere(keep func(run) bool) []run {
	return slices.DeleteFunc(f.runs(), func(r run) bool { return !keep(r) })
}

func (f *fleet) events(kind scheduling.EventKind) (events []scheduling.Event) {
	f.locked(func() { events = slices.Clone(f.reported) })
	return slices.DeleteFunc(events, func(e scheduling.Event) bool { return e.Kind != kind })
}

// dropped counts the occurrences that were reported as dropped for a reason.
func (f *fleet) dropped(reason scheduling.DropReason) (count int) {
	for _, e := range f.events(scheduling.EventDropped) {
		if e.Reason == reason {
			count += e.Count
		}
	}
	return count
}

// failures gives what the error handlers were told.
func (f *fleet) failures() (errs []error) {
	f.locked(func() { errs = slices.Clone(f.handled) })
	return errs
}

// at is the instant that long after the case began.
func (f *fleet) at(d time.Duration) time.Time { return f.began.Add(d) }

// logical gives how long after the case began each run was scheduled.
func (f *fleet) logical() []time.Duration {
	return each(f.runs(), func(r run) time.Duration { return r.Scheduled.Sub(f.began) })
}

// starts gives how long after the case began each run started.
func (f *fleet) starts() []time.Duration {
	return each(f.runs(), func(r run) time.Duration { return r.start.Sub(f.began) })
}

func (f *fleet) attempts() []int { return each(f.runs(), func(r run) int { return r.Attempt }) }

// trace tells the beginning of what happened, for a case that failed.
func (f *fleet) trace() string {
	const most = 25
	var text strings.Builder
	f.locked(func() {
		for _, r := range f.started[:min(most, len(f.started))] {
			fmt.Fprintf(&text, "\n%v: %s runs %s for %v, attempt %d, manual %t",
				r.start.Sub(f.began), r.replica.name, r.Name, r.Scheduled.Sub(f.began), r.Attempt, r.Manual)
		}
		for _, e := range f.reported[:min(most, len(f.reported))] {
			fmt.Fprintf(&text, "\n%v: %s %s", e.Time.Sub(f.began), e.Task, e.Kind)
			if e.Kind == scheduling.EventDropped {
				fmt.Fprintf(&text, " %d from %v: %s", e.Count, e.Scheduled.Sub(f.began), e.Reason)
			} else if e.Err != nil {
				fmt.Fprintf(&text, ": %.200v", e.Err)
			}
		}
	})
	return text.String()
}

func each[T, U any](items []T, pick func(T) U) (picked []U) {
	for _, item := range items {
		picked = append(picked, pick(item))
	}
	return picked
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
