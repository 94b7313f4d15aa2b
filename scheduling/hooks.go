package scheduling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"
)

// Hooks watch and wrap tasks. They are called from many goroutines, on the
// scheduler's time, so they should be quick; a panic in one is contained.
// Do not change them once a task that uses them is scheduled.
type Hooks struct {
	// Middleware wraps each attempt; the first is outermost.
	Middleware []Middleware
	Observers  []Observer
	// ErrorHandler replaces the default, which logs the error with any stack.
	ErrorHandler ErrorHandler
	// Logger replaces [slog.Default].
	Logger *slog.Logger
}

// Middleware wraps an attempt. It calls next, with ctx or one derived from it.
// A panic in the task comes back from next as a [*PanicError].
type Middleware func(ctx context.Context, run Run, next func(context.Context) error) error

// An ErrorHandler hears of each failed attempt, and of each [EventError], whose
// run has only a name and any key. The name is empty for what concerns all tasks, such as a store's outage.
type ErrorHandler func(ctx context.Context, run Run, err error)

// An Observer hears of what happens to a task other than its runs.
type Observer func(Event)

// An Event is something that happened to a task. Fields that do not apply to its
// kind are zero.
type Event struct {
	Kind EventKind
	Task string
	// Key is that of the instance, if the event concerns one of [Instances].
	Key  string
	Time time.Time
	// Scheduled is the occurrence that is retried or has failed, or the first that was dropped.
	Scheduled time.Time
	// Reason and Count are those of a drop.
	Reason DropReason
	Count  int
	// Blocker is the task that holds the worker that a starved task waits for.
	Blocker string
	Err     error
}

// EventKind is what an [Event] tells of.
type EventKind string

// The kinds of event.
const (
	EventDropped     EventKind = "dropped"
	EventRetrying    EventKind = "retrying"
	EventFailed      EventKind = "failed" // an occurrence has failed for good
	EventStarved     EventKind = "starved"
	EventPaused      EventKind = "paused"
	EventResumed     EventKind = "resumed"
	EventRescheduled EventKind = "rescheduled"
	EventCancelled   EventKind = "cancelled"
	EventFinished    EventKind = "finished"
	// EventError is a failure outside any run, as of a trigger or a store.
	EventError EventKind = "error"
)

// Report tells the task's hooks of an event. It is for schedulers that use
// [Task.Execute]. The task's name and, if it is zero, the time are filled in.
func (t Task) Report(e Event) {
	e.Task = t.Name
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	cmp.Or(t.Hooks, &Hooks{}).report(cmp.Or(t.Context, context.Background()), e)
}

// with puts a task's hooks inside a scheduler's.
func (h *Hooks) with(inner *Hooks) *Hooks {
	merged := &Hooks{
		Middleware:   slices.Concat(h.Middleware, inner.Middleware),
		Observers:    slices.Concat(h.Observers, inner.Observers),
		ErrorHandler: inner.ErrorHandler,
		Logger:       cmp.Or(inner.Logger, h.Logger),
	}
	switch {
	case inner.ErrorHandler == nil:
		merged.ErrorHandler = h.ErrorHandler
	case h.ErrorHandler != nil:
		merged.ErrorHandler = func(ctx context.Context, run Run, err error) {
			defer h.ErrorHandler(ctx, run, err)
			inner.ErrorHandler(ctx, run, err)
		}
	}
	return merged
}

func (h *Hooks) logger() *slog.Logger { return cmp.Or(h.Logger, slog.Default()) }

// hears reports whether report would do anything with such an event.
func (h *Hooks) hears(kind EventKind, reason DropReason) bool {
	return len(h.Observers) > 0 || kind == EventError || reason == DropLate
}

func (h *Hooks) report(ctx context.Context, e Event) {
	switch {
	case e.Kind == EventError:
		h.handle(ctx, Run{Name: e.Task, Key: e.Key}, e.Err)
	case e.Reason == DropLate:
		logger := h.logger().With("task", e.Task)
		if e.Key != "" {
			logger = logger.With("key", e.Key)
		}
		logger.WarnContext(ctx, "scheduled run dropped: it would start later than maxLateness", "scheduled", e.Scheduled)
	}
	for _, observe := range h.Observers {
		func() {
			defer h.contain("observer", e.Task)
			observe(e)
		}()
	}
}

func (h *Hooks) handle(ctx context.Context, run Run, err error) {
	defer h.contain("error handler", run.Name)
	ctx = context.WithoutCancel(ctx)
	if h.ErrorHandler != nil {
		h.ErrorHandler(ctx, run, err)
		return
	}
	message, attrs := "scheduled task failed", slices.Insert(run.attrs(), 1, slog.Any("error", err))
	if run.Attempt == 0 {
		message = "scheduling error" // No run has failed.
		if run.Name == "" {
			attrs = attrs[1:]
		}
	}
	if panicked := (*PanicError)(nil); errors.As(err, &panicked) {
		attrs = append(attrs, slog.String("stack", string(panicked.Stack)))
	}
	h.logger().LogAttrs(ctx, slog.LevelError, message, attrs...)
}

// contain must be deferred directly.
func (h *Hooks) contain(hook, task string) {
	if p := recover(); p != nil {
		h.logger().Error("scheduling hook panicked", "hook", hook, "task", task, "panic", fmt.Sprint(p), "stack", string(debug.Stack()))
	}
}
