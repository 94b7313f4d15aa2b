package trigger

import "time"

// Context is what a trigger knows when it is asked. The Last fields are zero
// before the first run.
type Context struct{ Now, LastScheduled, LastStart, LastCompletion time.Time }

// A Trigger gives the time of a task's next run. A false ok ends the task.
//
// A scheduler asks once at the start and once after each occurrence, never
// concurrently for one task. A time in the past runs at once, provided that it
// is later than LastScheduled.
type Trigger interface {
	Next(Context) (next time.Time, ok bool)
}

// Func adapts a function to [Trigger].
type Func func(Context) (next time.Time, ok bool)

// Next calls f.
func (f Func) Next(c Context) (next time.Time, ok bool) { return f(c) }

// FromSchedule adapts a robfig/cron Schedule, or anything with its method.
// The zero time ends the task, and what passes during a run is skipped.
func FromSchedule(schedule interface{ Next(time.Time) time.Time }) Trigger {
	return Func(func(c Context) (time.Time, bool) {
		next := schedule.Next(codeSkip.countFrom(&c))
		return next, !next.IsZero()
	})
}
