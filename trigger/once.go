package trigger

import (
	"errors"
	"fmt"
	"time"
)

// Now fires once, as soon as the task is scheduled. It is After(0), for background work.
func Now() Trigger { return after(0) }

// After fires once, delay after the task is scheduled.
func After(delay time.Duration) (Trigger, error) {
	if delay < 0 {
		return nil, fmt.Errorf("trigger: one run after %v: the delay is negative; use 0 or more", delay)
	}
	return after(delay), nil
}

// At fires once, at an instant on the wall clock; at once if that has passed.
func At(instant time.Time) (Trigger, error) {
	if instant.IsZero() {
		return nil, errors.New("trigger: one run at the zero time: pass an instant, or use Now() to run at once")
	}
	return at(instant), nil
}

type after time.Duration

func (a after) Next(c Context) (time.Time, bool) {
	return at(c.Now.Add(time.Duration(a))).Next(c)
}

type at time.Time

func (a at) Next(c Context) (time.Time, bool) {
	if !c.LastScheduled.IsZero() {
		return time.Time{}, false
	}
	return time.Time(a), true
}
