package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/workday"
)

// A Dialect says which wall times a cron expression matches.
type Dialect string

const (
	// DialectSpring is the default: six fields as in Spring, and five as in crontab.
	// Seven are read as in Quartz, provided that no weekday is a number.
	DialectSpring Dialect = ""
	// DialectQuartz counts weekdays from Sunday as 1, and lets ranges wrap around.
	DialectQuartz Dialect = "quartz"
	// DialectRobfig is that of robfig/cron v3, with or without seconds.
	DialectRobfig Dialect = "robfig"
	// DialectRRule marks the [Description] of an [RRule]. [InDialect] does not take it.
	DialectRRule Dialect = "rrule"
)

// Cron fires when the wall clock matches expr: six fields in Spring's dialect,
// five in crontab's, seven in Quartz's, EventBridge's cron(…), or a macro such as
// @daily. "@every 90s" is a fixed rate whose first run is one period away, and
// EventBridge's "rate(5 minutes)" one whose first run is at once.
//
// It takes [In], [InDialect], [FollowClock], [OnMisfire], [RunAtStart] and [MinInterval], and these,
// which apply in this order: [Every], [OnCalendar] with [OnDayOff] and [Offset], then
// [StartAt] and [EndAt].
//
// A fixed time that daylight saving skips fires once, just after the gap, and one
// that it repeats fires the first time only.
func Cron(expr string, opts ...Option) (Trigger, error) {
	t, err := newCron(expr, opts)
	if err != nil {
		return nil, fmt.Errorf("trigger: cron %.200q: %w", expr, err)
	}
	return t, nil
}

func newCron(expr string, opts []Option) (Trigger, error) {
	s, misfire, err := collect(opts, optIn|optDialect|optFollowClock|optMisfire|optRunAtStart|optDates|optBounds|optMinInterval, MisfireSkip)
	if err != nil {
		return nil, err
	}
	schedule, err := cronexpr.Dialect(s.dialect).Parse(expr, s.zone, s.given&optFollowClock != 0)
	switch {
	case err != nil:
		return nil, err
	case schedule.Every() > 0:
		return rateOf(schedule, s, misfire)
	case s.dialect == DialectSpring && s.given&(optRunAtStart|optDates|optBounds) == 0:
		return s.checkedCron(&cron{schedule: schedule, misfire: misfire}, schedule)
	}
	return newRefinedCron(schedule, s, misfire)
}

// checkedCron returns t, unless MinInterval refuses it. The schedule is t's, before a calendar moves it.
func (s *settings) checkedCron(t Trigger, schedule *cronexpr.Schedule) (Trigger, error) {
	zone := schedule.Location()
	err := s.checkGaps(t, zone, func(gap, end int64) (wall.Pair, bool) {
		from := int64(recentPast)
		if !s.startAt.IsZero() {
			from = wall.Of(s.startAt.In(zone))
		}
		return wall.Closer(schedule, from, end, gap, true)
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// rateOf makes the trigger of @every or rate(…).
func rateOf(schedule *cronexpr.Schedule, s settings, misfire misfireCode) (Trigger, error) {
	if s.given&optDates != 0 {
		return nil, errors.New("it is a fixed rate, which has no dates for a calendar or every to choose from; write the fields out")
	}
	if err := s.checkPeriod(schedule.Every()); err != nil {
		return nil, err
	}
	if s.given&optMisfire == 0 {
		misfire = codeOnce
	}
	if s.given&optStartAt == 0 {
		s.initialDelay = schedule.FirstDelay()
	}
	return (*fixedRate)(s.periodic(schedule.Every(), misfire)), nil
}

type cron struct {
	schedule *cronexpr.Schedule
	misfire  misfireCode
}

func (t *cron) Next(c Context) (time.Time, bool) {
	return t.schedule.Next(t.misfire.countFrom(&c))
}

// A refinedCron has options that a plain one, which may exist a million times, has no room for.
type refinedCron struct {
	cron
	settings settings
}

func newRefinedCron(schedule *cronexpr.Schedule, s settings, misfire misfireCode) (Trigger, error) {
	if s.given&optEvery != 0 {
		dates, err := s.thinned(schedule)
		if err != nil {
			return nil, err
		}
		schedule = schedule.On(dates)
	}
	moved := schedule
	if s.given&optCalendar != 0 {
		s.roll = cmp.Or(s.roll, RollSkip)
		moved = schedule.On(s.mover(schedule.NextDate, schedule.Location()).Next)
	}
	return s.checkedCron(&refinedCron{cron{moved, misfire}, s}, schedule)
}

var (
	_ wall.Trigger   = (*cron)(nil)
	_ workday.Holder = (*refinedCron)(nil)
)

func (t *refinedCron) Next(c Context) (time.Time, bool) {
	from := t.misfire.countFrom(&c)
	if start := t.settings.startAt; !start.IsZero() && from.Before(start) {
		from = start.Add(-1)
	}
	next, ok := t.schedule.Next(from)
	if !ok {
		return time.Time{}, false
	}
	return until(t.settings.endAt, next)
}

func (t *refinedCron) Workdays() workday.Workdays { return t.settings.calendar }

func (t *cron) Moved(occurrence time.Time) string { return t.schedule.Moved(occurrence) }

// until gives next, or ends the task if that is after an end that is set.
func until(end, next time.Time) (time.Time, bool) {
	if !end.IsZero() && next.After(end) {
		return time.Time{}, false
	}
	return next, true
}
