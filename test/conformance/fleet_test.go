package conformance

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/harness"
)

var quiet = slog.New(slog.DiscardHandler)

// A fleet is one case on one subject: its replicas, and all that they did.
type fleet struct {
	*testing.T
	*traits
	Virtual bool
	// began is when the case started: 2000-01-01 00:00 UTC in virtual time.
	began time.Time

	links    *harness.Fleet
	log      harness.Log
	starter  starter
	replicas []*replica
	// namespace is the cluster's, and memory the store of the subject of that name.
	namespace string
	memory    *harness.Memory
}

type run = harness.Run

func newFleet(t *testing.T, s *subject) *fleet {
	f := &fleet{T: t, traits: &s.traits, Virtual: s.Virtual, links: harness.NewFleet(rand.Uint64())}
	f.starter = s.open(f)
	f.began = time.Now().Truncate(time.Millisecond)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.log.Trace(f.began))
		}
		var stopping sync.WaitGroup
		for _, r := range f.replicas {
			r.Mend()
			stopping.Go(func() { _ = r.stop() })
		}
		stopping.Wait()
		if f.Virtual {
			time.Sleep(time.Minute) // A bubble must outlast its goroutines.
		}
	})
	return f
}

// runs gives the attempts that have begun, in that order.
func (f *fleet) runs() []run { return f.log.Runs() }

func (f *fleet) runsWhere(keep func(run) bool) []run {
	return slices.DeleteFunc(f.runs(), func(r run) bool { return !keep(r) })
}

func (f *fleet) events(kind scheduling.EventKind) []scheduling.Event {
	return slices.DeleteFunc(f.log.Events(), func(e scheduling.Event) bool { return e.Kind != kind })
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
func (f *fleet) failures() []error { return f.log.Failures() }

// reported gives the same as text.
// failuresButOrphans leaves out the reports of work that no live replica has.
func (f *fleet) failuresButOrphans() []error {
	return slices.DeleteFunc(f.failures(), func(err error) bool { return errors.Is(err, scheduling.ErrOrphaned) })
}

func (f *fleet) reported() string { return fmt.Sprint(f.failures()) }

// at is the instant that long after the case began.
func (f *fleet) at(d time.Duration) time.Time { return f.began.Add(d) }

// logical gives how long after the case began each run was scheduled.
func (f *fleet) logical() []time.Duration {
	return each(f.runs(), func(r run) time.Duration { return r.Scheduled.Sub(f.began) })
}

// starts gives how long after the case began each run started.
func (f *fleet) starts() []time.Duration {
	return each(f.runs(), func(r run) time.Duration { return r.Start.Sub(f.began) })
}

func (f *fleet) attempts() []int { return each(f.runs(), func(r run) int { return r.Attempt }) }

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
