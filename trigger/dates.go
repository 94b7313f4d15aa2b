package trigger

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/workday"
)

const (
	maxOffset = 366
	maxEvery  = 1000
)

// A Roll says what becomes of an occurrence that falls on a day off.
type Roll string

const (
	// RollSkip leaves it out. It is the default.
	RollSkip Roll = "skip"
	// RollFollowing moves it to the next workday.
	RollFollowing Roll = "following"
	// RollPreceding moves it to the workday before.
	RollPreceding Roll = "preceding"
	// RollModifiedFollowing moves it to the next workday, or to the one before if
	// the next is in another month.
	RollModifiedFollowing Roll = "modifiedFollowing"
)

// A Unit is a span of the calendar.
type Unit string

// The units of [Every].
const (
	Day   Unit = "day"
	Week  Unit = "week"
	Month Unit = "month"
)

// An Interval is what was given to [Every].
type Interval struct {
	Count int
	Unit  Unit
}

// String gives the interval as a tag has it, such as "2 weeks", and "" for the zero one.
func (i Interval) String() string {
	switch i.Count {
	case 0:
		return ""
	case 1:
		return "1 " + string(i.Unit)
	}
	return fmt.Sprintf("%d %ss", i.Count, i.Unit)
}

// OnCalendar keeps a cron expression or a rule to the workdays of a calendar. A store keeps
// only the name, which may be empty elsewhere.
//
// A nil calendar stands for the one that has the name on the registrar. Such a
// trigger is for the registrar alone: its own Next panics. So does that of a trigger
// whose calendar has no workday for ten years, which a scheduler reports as an error.
func OnCalendar(name string, calendar Calendar) Option {
	return func(s settings) settings {
		s.given |= optCalendar
		s.calendarName, s.calendar = name, calendar
		return s
	}
}

// OnDayOff says what becomes of an occurrence on a day off of [OnCalendar]. One that
// is moved keeps its wall time, and those that land together run once.
func OnDayOff(roll Roll) Option {
	return func(s settings) settings { s.given |= optRoll; s.roll = roll; return s }
}

// Offset moves each occurrence, after [OnDayOff], by up to 366 workdays either way.
func Offset(workdays int) Option {
	return func(s settings) settings { s.given |= optOffset; s.offset = workdays; return s }
}

// Every keeps a cron expression's occurrences in every count-th day, week or month
// from the date of [StartAt]. Weeks are blocks of seven days from that date. It
// applies before the calendar does.
func Every(count int, unit Unit) Option {
	return func(s settings) settings { s.given |= optEvery; s.every = Interval{count, unit}; return s }
}

func (s *settings) checkDates() error {
	switch value := reflect.ValueOf(s.calendar); {
	case s.given&optCalendar == 0 && s.given&(optRoll|optOffset) != 0:
		return errors.New("OnDayOff and Offset count workdays; add OnCalendar")
	case s.given&optCalendar != 0 && s.calendar == nil && s.calendarName == "",
		(value.Kind() == reflect.Pointer || value.Kind() == reflect.Func) && value.IsNil():
		return errors.New("the calendar is nil; pass one to OnCalendar")
	case s.given&optRoll != 0 && !slices.Contains([]Roll{RollSkip, RollFollowing, RollPreceding, RollModifiedFollowing}, s.roll):
		return fmt.Errorf("unknown roll %q; use RollSkip, RollFollowing, RollPreceding or RollModifiedFollowing", s.roll)
	case s.offset < -maxOffset || s.offset > maxOffset:
		return fmt.Errorf("offset %d is beyond the limit of %d workdays either way", s.offset, maxOffset)
	case s.given&optEvery == 0:
		return nil
	case s.every.Unit != Day && s.every.Unit != Week && s.every.Unit != Month:
		return fmt.Errorf("unknown unit %q; use Day, Week or Month", s.every.Unit)
	case s.every.Count < 1 || s.every.Count > maxEvery:
		return fmt.Errorf("every %d %ss is outside 1-%d", s.every.Count, s.every.Unit, maxEvery)
	case s.given&optStartAt == 0:
		return errors.New("there is no date for Every to count from; add StartAt")
	}
	return nil
}

// thinned returns the dates of the expression that Every keeps.
func (s *settings) thinned(schedule *cronexpr.Schedule) (wall.Dates, error) {
	dates := schedule.NextDate
	first := s.startAt.In(schedule.Location())
	switch start := wall.DateOf(first); s.every.Unit {
	case Day:
		dates = workday.EveryDays(dates, start, 1, s.every.Count)
	case Week:
		dates = workday.EveryDays(dates, start, 7, s.every.Count)
	case Month:
		dates = workday.EveryMonths(dates, start, s.every.Count)
	}
	if _, ok := dates(wall.DateOf(first)); !ok {
		return nil, fmt.Errorf("none of its dates comes every %s from %s; start on a date that it matches", s.every, first.Format(time.DateOnly))
	}
	return dates, nil
}

// mover moves dates by the calendar.
func (s *settings) mover(dates wall.Dates, zone *time.Location) *workday.Mover {
	mover := &workday.Mover{
		Calendar: workday.Calendar{Name: s.calendarName, Zone: zone},
		Dates:    dates, Roll: workday.Roll(s.roll), Offset: s.offset, Last: math.MaxInt64,
	}
	if s.calendar == nil {
		err := &workday.Error{Calendar: s.calendarName, Problem: "is only a name; add the task to a registrar that has it, or pass the calendar to OnCalendar"}
		mover.IsWorkday = func(time.Time) bool { panic(err) }
		return mover
	}
	mover.IsWorkday = func(t time.Time) bool { return workday.Ask(s.calendar, t) }
	if !s.endAt.IsZero() {
		// A clock that is set back over midnight shows a later date before the end.
		mover.Last = wall.DateOf(s.endAt.In(zone)) + 1
	}
	return mover
}
