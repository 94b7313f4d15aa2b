package springtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/springtime/springtime/scheduling"
)

// A recorder keeps every record, where a scheduler's history has only the latest.
type recorder struct {
	limit int
	full  chan struct{} // closed once there are more records than the limit

	mu      sync.Mutex
	records []scheduling.Record
}

func (r *recorder) add(record scheduling.Record) (index int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.records) == r.limit {
		close(r.full)
	}
	r.records = append(r.records, record)
	return len(r.records) - 1
}

func (r *recorder) observe(e scheduling.Event) {
	if e.Kind == scheduling.EventDropped {
		r.add(scheduling.Record{
			Run: scheduling.Run{Name: e.Task, Key: e.Key, Scheduled: e.Scheduled}, Start: e.Time,
			Outcome: scheduling.OutcomeDropped, Reason: e.Reason, Count: e.Count,
		})
	}
}

func (r *recorder) around(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
	record := scheduling.Record{Run: run, Start: time.Now()}
	record.Previous = time.Time{} // as in every record
	index := r.add(record)
	// These remain if next does not return, as after runtime.Goexit.
	record.Outcome, record.Err = scheduling.OutcomePanicked, &scheduling.PanicError{}
	defer func() {
		record.Duration = time.Since(record.Start)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.records[index] = record
	}()
	err := next(ctx)
	record.Outcome, record.Err = outcome(ctx, err), err
	if record.Outcome == scheduling.OutcomeSnoozed {
		record.Err = nil // as in every history
	}
	return err
}

func outcome(ctx context.Context, err error) scheduling.Outcome {
	switch _, snoozed := scheduling.Snoozed(err); {
	case err == nil:
		return scheduling.OutcomeSucceeded
	case isPanic(err):
		return scheduling.OutcomePanicked
	case snoozed:
		return scheduling.OutcomeSnoozed
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return scheduling.OutcomeTimedOut
	case ctx.Err() != nil:
		return scheduling.OutcomeInterrupted
	default:
		return scheduling.OutcomeFailed
	}
}

func isPanic(err error) bool {
	// A task may return a nil pointer whose Unwrap panics; that is a plain failure.
	defer func() { _ = recover() }()
	return errors.As(err, new(*scheduling.PanicError))
}

func (r *recorder) result() ([]scheduling.Record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.records) <= r.limit {
		return slices.Clip(r.records), nil
	}
	counts, busiest := map[string]int{}, ""
	for _, record := range r.records {
		counts[record.Name]++
		if counts[record.Name] > counts[busiest] {
			busiest = record.Name
		}
	}
	return nil, fmt.Errorf("there are more than %d records by %v, most of them of task %q; choose a shorter range, or slow that task with a property",
		r.limit, r.records[r.limit].Start, busiest)
}
