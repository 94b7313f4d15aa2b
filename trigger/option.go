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
	endAt        time.Time
	misfire      Misfire
	dialect      Dialect
	calendarName string
	calendar     Calendar
	roll         Roll
	offset       int
	every        Interval
	minInterval  time.Duration
}

type optionSet uint16

const (
	optIn optionSet = 1 << iota
	optFollowClock
	optInitialDelay
	optStartAt
	optMisfire
	optFromStart
	optEndAt
	optRunAtStart
	optDialect
	optCalendar
	optRoll
	optOffset
	optEvery
	optMinInterval

	optBounds = optStartAt | optEndAt
	optDates  = optCalendar | optRoll | optOffset | optEvery
)

// In sets the zone of a cron expression or a rule. The default is [time.Local].
func In(zone *time.Location) Option {
	return func(s settings) settings { s.given |= optIn; s.zone = zone; return s }
}

// InDialect sets the dialect in which a cron expression is read.
func InDialect(dialect Dialect) Option {
	return func(s settings) settings { s.given |= optDialect; s.dialect = dialect; return s }
}

// FollowClock makes a cron expression or a rule fire at each instant whose wall time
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
// passed, a delay runs at once and a rate waits for its grid. But a rate runs at once under
// [MisfireAll], and under [MisfireOnce] within its first period.
// For a cron expression it is the first instant at which an occurrence may fall,
// and for a rule it is DTSTART, in whole seconds.
func StartAt(first time.Time) Option {
	return func(s settings) settings { s.given |= optStartAt; s.startAt = first; return s }
}

// EndAt is the last instant at which an occurrence of a cron expression, a rule, a fixed rate
// or a fixed delay may fall. After it the task has ended.
func EndAt(last time.Time) Option {
	return func(s settings) settings { s.given |= optEndAt; s.endAt = last; return s }
}

// RunAtStart asks the scheduler for one run when the task is scheduled, besides those
// of its cron expression, rule, rate or delay. Replicas that share the task leave it out if such a
// run began in the last ten minutes. It makes no difference to Next.
func RunAtStart() Option {
	return func(s settings) settings { s.given |= optRunAtStart; return s }
}

// OnMisfire sets the misfire policy of a cron expression, a rule or a fixed rate.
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
		names := [...]string{
			"In", "FollowClock", "InitialDelay", "StartAt", "OnMisfire", "FromStart",
			"EndAt", "RunAtStart", "InDialect", "OnCalendar", "OnDayOff", "Offset", "Every", "MinInterval",
		}
		err = fmt.Errorf("option %s does not apply to it; remove the option", names[bits.TrailingZeros16(uint16(stray))])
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
	case s.given&optEndAt != 0 && s.endAt.IsZero():
		err = errors.New("the end is the zero time; pass an instant to EndAt, or leave it out")
	case s.minInterval < 0:
		err = fmt.Errorf("MinInterval %v is negative; use 0 or more", s.minInterval)
	case s.dialect == DialectRRule:
		err = errors.New("a rule is no dialect of cron; give it to RRule or Parse, without InDialect")
	case s.dialect != DialectSpring && s.dialect != DialectQuartz && s.dialect != DialectRobfig:
		err = fmt.Errorf("unknown dialect %q; use DialectSpring, DialectQuartz or DialectRobfig", s.dialect)
	case s.given&optDates != 0:
		err = s.checkDates()
	}
	if err == nil {
		err = s.checkBounds()
	}
	return s, code, err
}

func (s *settings) checkBounds() error {
	if !s.startAt.IsZero() && !s.endAt.IsZero() && s.endAt.Before(s.startAt) {
		return fmt.Errorf("the end %s is before the start %s; correct one", s.endAt.Format(time.RFC3339), s.startAt.Format(time.RFC3339))
	}
	return nil
}
