package check

import (
	"fmt"
	"time"

	"github.com/springtime/springtime/trigger"
)

// A Schedule describes a trigger so simply that its occurrences are plain arithmetic.
type Schedule struct {
	Kind   Kind
	Period time.Duration
	// Offset is the first point of a grid, an initial delay, or the time of a single run.
	Offset  time.Duration
	Misfire trigger.Misfire
	// After names the task that a follower follows.
	After string
}

// Kind is the family of a [Schedule].
type Kind string

// The kinds of schedule.
const (
	Cron     Kind = "cron"
	RateAt   Kind = "rate with a start"
	Custom   Kind = "custom"
	Rate     Kind = "rate"
	Delay    Kind = "delay"
	At       Kind = "once at"
	After    Kind = "once after"
	Disabled Kind = "disabled"
	Follower Kind = "follower"
	Method   Kind = "method of instances"
)

func (s Schedule) String() string {
	if s.Kind == Follower {
		return "{after " + s.After + "}"
	}
	return fmt.Sprintf("{%s %v+%v %s}", s.Kind, s.Period, s.Offset, s.Misfire)
}

// Once reports that the schedule has a single occurrence.
func (s Schedule) Once() bool { return s.Kind == At || s.Kind == After }

// fixed reports that the occurrences are known beforehand: Offset, and then every Period.
func (s Schedule) fixed() bool { return s.Kind == Cron || s.Kind == RateAt || s.Kind == Custom }

// grid reports that occurrences are a period apart, however the runs go.
func (s Schedule) grid() bool { return s.fixed() || s.Kind == Rate }

// gives reports whether t can be an occurrence.
func (s Schedule) gives(t time.Duration) bool {
	switch {
	case s.fixed():
		return (t-s.Offset)%s.Period == 0
	case s.Kind == At:
		return t == s.Offset
	}
	return s.Kind != Disabled
}
