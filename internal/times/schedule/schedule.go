// Package schedule holds what schedulers and tools need to know of a trigger
// beyond the public API.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
	"github.com/springtime/springtime/internal/times/workday"
	"github.com/springtime/springtime/trigger"
)

// Calendars looks a calendar up by its name.
type Calendars = func(name string) (trigger.Calendar, bool)

// CalendarOf returns t's calendar: nil if it has none, or only a name for one.
func CalendarOf(t trigger.Trigger) trigger.Calendar {
	if holder, ok := t.(workday.Holder); ok {
		return holder.Workdays()
	}
	return nil
}

// Unnamed reports whether d has a calendar without a name, which no store can keep.
func Unnamed(d trigger.Description) bool { return d.Roll != "" && d.Calendar == "" }

// Unbound reports whether t has only the name of its calendar, and so cannot be asked.
func Unbound(t trigger.Trigger) bool { return trigger.Describe(t).Roll != "" && CalendarOf(t) == nil }

// Bind gives an Unbound trigger its calendar, and returns any other as it is.
// The lookup may be nil.
func Bind(t trigger.Trigger, calendars Calendars) (trigger.Trigger, error) {
	if !Unbound(t) {
		return t, nil
	}
	return Remake(trigger.Describe(t), calendars)
}

// Remake makes the trigger that d describes. The lookup may be nil. Its errors are
// meant to follow the name of a task.
func Remake(d trigger.Description, calendars Calendars) (trigger.Trigger, error) {
	if calendars == nil {
		calendars = func(string) (trigger.Calendar, bool) { return nil, false }
	}
	t, err := d.TriggerWith(calendars)
	return t, cmp.Or(errors.Unwrap(err), err)
}

// ByName is a lookup that leaves every trigger Unbound.
func ByName(string) (trigger.Calendar, bool) { return nil, true }

// CalendarError returns what a trigger panicked with if that says that its calendar
// has no next workday, which is a plain error and needs no stack. Otherwise it is nil.
func CalendarError(recovered any) error {
	if err, ok := recovered.(*workday.Error); ok {
		return err
	}
	return nil
}

// Next asks t, and returns a panic as an error.
func Next(t trigger.Trigger, c trigger.Context) (next time.Time, ok bool, err error) {
	defer catch(&err)
	next, ok = t.Next(c)
	return next, ok, nil
}

// Check reports a calendar that gives t no next time after now. It asks no other trigger.
func Check(t trigger.Trigger, now time.Time) (err error) {
	d := trigger.Describe(t)
	if d.Roll == "" || !d.EndAt.IsZero() && d.EndAt.Before(now) {
		return nil
	}
	defer catch(&err)
	if _, ok := t.Next(trigger.Context{Now: now}); ok {
		return nil
	}
	// An end within the search hides a calendar that has no workday at all.
	isWorkday := func(day time.Time) bool { return workday.Ask(CalendarOf(t), day) }
	calendar := workday.Calendar{Name: d.Calendar, IsWorkday: isWorkday, Zone: d.Zone}
	return calendar.Check(wall.DateOf(now.AddDate(-1, 0, 0)))
}

func catch(err *error) {
	if p := recover(); p != nil {
		*err = cmp.Or(CalendarError(p), fmt.Errorf("the trigger panicked: %v", p))
	}
}

// Moved says how a change of the clock affected an occurrence of t, or "" if none did.
func Moved(t trigger.Trigger, occurrence time.Time) string {
	if onClock, ok := t.(wall.Trigger); ok {
		return onClock.Moved(occurrence)
	}
	return ""
}
