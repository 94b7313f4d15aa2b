package trigger

import (
	"errors"
	"fmt"
	"math/bits"
	"time"
)

// An Option adjusts a trigger. One that does not apply to it is an error.
type Option func(settings) settings

type settings struct {
	given        optionSet
	zone         *time.Location
	initialDelay time.Duration
	startAt      time.Time
	misfire      Misfire
}

type optionSet uint8

const (
	optIn optionSet = 1 << iota
	optFollowClock
	optInitialDelay
	optStartAt
	optMisfire
	optFromStart
)

// In sets a cron expression's zone. The default is [time.Local].
func In(zone *time.Location) Option {
	return func(s settings) settings { s.given |= optIn; s.zone = zone; return s }
}

// FollowClock makes a cron expression fire at each instant whose wall time
// matches, as Spring does: a time that daylight saving skips does not fire, and
// one that it repeats fires twice.
func FollowClock() Option {
	return func(s settings) settings { s.given |= optFollowClock; return s }
}

// InitialDelay postpones the first run of a fixed rate or delay.
func InitialDelay(delay time.Duration) Option {
	return func(s settings) settings { s.given |= optInitialDelay; s.initialDelay = delay; return s }
}

// StartAt puts the first run of a fixed rate or delay at an instant. If that has
// passed it runs at once, except under [MisfireSkip], which waits for the grid.
func StartAt(first time.Time) Option {
	return func(s settings) settings { s.given |= optStartAt; s.startAt = first; return s }
}

// OnMisfire sets the misfire policy of a cron expression or a fixed rate.
func OnMisfire(policy Misfire) Option {
	return func(s settings) settings { s.given |= optMisfire; s.misfire = policy; return s }
}

// FromStart counts a fixed delay from the start of the last run instead of its
// end, as java.util.Timer.schedule does.
func FromStart() Option {
	return func(s settings) settings { s.given |= optFromStart; return s }
}

func collect(opts []Option, allowed optionSet, misfire Misfire) (settings, misfireCode, error) {
	s := settings{misfire: misfire}
	for _, opt := range opts {
		if opt != nil {
			s = opt(s)
		}
	}
	code, known := s.misfire.code()
	var err error
	switch stray := s.given &^ allowed; {
	case stray != 0:
		names := [...]string{"In", "FollowClock", "InitialDelay", "StartAt", "OnMisfire", "FromStart"}
		err = fmt.Errorf("option %s does not apply to it; remove the option", names[bits.TrailingZeros8(uint8(stray))])
	case !known:
		err = fmt.Errorf("unknown misfire policy %q; use MisfireSkip, MisfireOnce or MisfireAll", s.misfire)
	case s.given&optIn != 0 && s.zone == nil:
		err = errors.New("the zone is nil; pass a location to In, or leave In out for local time")
	case s.initialDelay < 0:
		err = fmt.Errorf("initial delay %v is negative; use 0 or more", s.initialDelay)
	case s.given&optStartAt != 0 && s.startAt.IsZero():
		err = errors.New("the start is the zero time; pass an instant to StartAt, or leave it out")
	case s.given&optStartAt != 0 && s.given&optInitialDelay != 0:
		err = errors.New("both StartAt and InitialDelay set the first run; keep one")
	}
	return s, code, err
}
