package trigger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/rrule"
	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/workday"
)

// ruleOptions are the options that RRule takes.
const ruleOptions = optIn | optFollowClock | optMisfire | optRunAtStart | optBounds | optCalendar | optRoll | optOffset | optMinInterval

// RRule fires by a recurrence rule of RFC 5545, such as "FREQ=MONTHLY;BYDAY=2TU". The text may
// also be a calendar's lines, DTSTART, RRULE, RDATE and EXDATE, alone or in an exported event.
//
// The start is DTSTART or [StartAt], and the zone is DTSTART's or [In]; what is given twice must
// agree. Without either, the zone is that of StartAt's time, or else [time.Local]. The rule takes
// from the start what it does not say, such as the time of day. The start is an occurrence only
// if the rule matches it. A rule that needs no more from it than midnight may go without one.
//
// It also takes [FollowClock], [OnMisfire], [RunAtStart] and [MinInterval], and these, which apply to
// the rule's occurrences in this order: [OnCalendar] with [OnDayOff] and [Offset], then [EndAt].
// Daylight saving is as for [Cron].
func RRule(text string, opts ...Option) (Trigger, error) {
	t, err := newRule(text, opts, ruleOptions)
	if err != nil {
		return nil, fmt.Errorf("trigger: rrule %.200q: %w", text, err)
	}
	return t, nil
}

func newRule(text string, opts []Option, allowed optionSet) (Trigger, error) {
	s, misfire, err := collect(opts, allowed, MisfireSkip)
	if err != nil {
		return nil, err
	}
	recurrence, err := rrule.Parse(text)
	if err != nil {
		return nil, err
	}
	schedule, err := recurrence.Schedule(s.zone, s.startAt, s.given&optFollowClock != 0)
	if err != nil {
		return nil, err
	}
	s.dialect, s.zone, s.startAt = DialectRRule, schedule.Location(), schedule.Start()
	if err := s.checkBounds(); err != nil {
		return nil, err
	}
	if s.given&optCalendar != 0 {
		s.roll = cmp.Or(s.roll, RollSkip)
		schedule = schedule.On(s.mover(schedule.NextDate, s.zone))
	}
	t := &rule{schedule, misfire, s}
	if err := s.checkGaps(t, s.zone, schedule.Closer); err != nil {
		return nil, err
	}
	return t, nil
}

type rule struct {
	schedule *rrule.Schedule
	misfire  misfireCode
	settings settings
}

var (
	_ wall.Trigger   = (*rule)(nil)
	_ workday.Holder = (*rule)(nil)
)

func (t *rule) Next(c Context) (time.Time, bool) {
	next, ok := t.schedule.Next(t.misfire.countFrom(&c))
	if !ok {
		return time.Time{}, false
	}
	return until(t.settings.endAt, next)
}

func (t *rule) Moved(occurrence time.Time) string { return t.schedule.Moved(occurrence) }

func (t *rule) Workdays() workday.Workdays { return t.settings.calendar }

func (t *rule) describe(d *Description) {
	d.Kind, d.Expression, d.Zone = KindCron, t.schedule.String(), t.schedule.Location()
	d.FollowClock, d.Misfire = t.settings.given&optFollowClock != 0, t.misfire.policy()
}
