package harness

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/scheduling"
)

// A Log is all that the tasks of a fleet did and reported, on any kind of scheduler.
type Log struct {
	mu       sync.Mutex
	runs     []Run
	events   []scheduling.Event
	failures []error
}

// A Run is an attempt as its task saw it.
type Run struct {
	scheduling.Run
	Start time.Time
	On    *Replica
	// Token is zero on a scheduler without fencing tokens.
	Token int64
}

// Hooks note what happens to a task on that replica. They have one middleware and one observer.
func (l *Log) Hooks(on *Replica) *scheduling.Hooks {
	return &scheduling.Hooks{
		Logger: slog.New(slog.DiscardHandler),
		Middleware: []scheduling.Middleware{func(ctx context.Context, _ scheduling.Run, next func(context.Context) error) error {
			run := Run{Start: time.Now(), On: on}
			run.Run, _ = scheduling.RunFrom(ctx)
			run.Token, _ = cluster.TokenFrom(ctx)
			add(l, &l.runs, run)
			return next(ctx)
		}},
		Observers:    []scheduling.Observer{func(e scheduling.Event) { add(l, &l.events, e) }},
		ErrorHandler: func(_ context.Context, _ scheduling.Run, err error) { add(l, &l.failures, err) },
	}
}

// Runs gives the attempts that have begun, in that order.
func (l *Log) Runs() []Run { return read(l, &l.runs) }

// Events gives what the observers were told.
func (l *Log) Events() []scheduling.Event { return read(l, &l.events) }

// Failures gives what the error handlers were told.
func (l *Log) Failures() []error { return read(l, &l.failures) }

// Trace tells the beginning of what happened, with times that count from began.
func (l *Log) Trace(began time.Time) string {
	const most = 25
	var text strings.Builder
	runs, events := l.Runs(), l.Events()
	for _, r := range runs[:min(most, len(runs))] {
		fmt.Fprintf(&text, "\n%v: %s runs %s for %v, attempt %d, manual %t",
			r.Start.Sub(began), r.On.Name, strings.TrimSpace(r.Name+" "+r.Key), r.Scheduled.Sub(began), r.Attempt, r.Manual)
	}
	for _, e := range events[:min(most, len(events))] {
		fmt.Fprintf(&text, "\n%v: %s %s", e.Time.Sub(began), strings.TrimSpace(e.Task+" "+e.Key), e.Kind)
		if e.Kind == scheduling.EventDropped {
			fmt.Fprintf(&text, " %d from %v: %s", e.Count, e.Scheduled.Sub(began), e.Reason)
		} else if e.Err != nil {
			fmt.Fprintf(&text, ": %.200v", e.Err)
		}
	}
	return text.String()
}

func add[T any](l *Log, list *[]T, item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*list = append(*list, item)
}

func read[T any](l *Log, list *[]T) []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(*list)
}
