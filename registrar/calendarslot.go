package registrar

import (
	"fmt"
	"hash/fnv"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/springtime/springtime/internal/declare/nearest"
	"github.com/springtime/springtime/internal/times/schedule"
	"github.com/springtime/springtime/internal/times/workday"
	"github.com/springtime/springtime/trigger"
)

// calendarNotice is how long before a calendar's data ends the warnings begin.
const calendarNotice = 60 * 24 * time.Hour

// calendars are a registrar's. They do without its lock, because schedulers call
// them under their own.
type calendars struct {
	slots  sync.Map // of *calendarSlot, by name
	warned sync.Map // of time.Time, by the name of a calendar or, if it has none, of its task
}

// A calendarSlot is a calendar's name, which triggers can hold before the calendar is
// set and after it is replaced.
type calendarSlot struct {
	name string
	// set comes from SetCalendar, and given from a task's own trigger.
	set, given atomic.Pointer[trigger.Calendar]
}

func (s *calendarSlot) current() trigger.Calendar {
	if calendar := s.set.Load(); calendar != nil {
		return *calendar
	}
	if calendar := s.given.Load(); calendar != nil {
		return *calendar
	}
	return nil
}

func (s *calendarSlot) IsWorkday(t time.Time) bool {
	calendar := s.current()
	if calendar == nil {
		panic(fmt.Sprintf("calendar %q is not set; call SetCalendar", s.name))
	}
	return workday.Ask(calendar, t)
}

func (s *calendarSlot) KnownUntil() time.Time { return knownUntil(s.current()) }

// A finiteCalendar knows its holidays only up to a date.
type finiteCalendar interface{ KnownUntil() time.Time }

func knownUntil(calendar trigger.Calendar) time.Time {
	if finite, ok := calendar.(finiteCalendar); ok {
		return finite.KnownUntil()
	}
	return time.Time{}
}

func (c *calendars) slot(name string) *calendarSlot {
	slot, _ := c.slots.LoadOrStore(name, &calendarSlot{name: name})
	return slot.(*calendarSlot)
}

// find is the lookup that schedulers get.
func (c *calendars) find(name string) (trigger.Calendar, bool) {
	if slot, ok := c.slots.Load(name); ok && slot.(*calendarSlot).current() != nil {
		return slot.(*calendarSlot), true
	}
	return nil, false
}

// adopt ties a trigger that has only a calendar's name to that name's slot, and
// notes the calendar of one that brings its own.
func (c *calendars) adopt(t trigger.Trigger) trigger.Trigger {
	name := trigger.Describe(t).Calendar
	if name == "" {
		return t
	}
	own := schedule.CalendarOf(t)
	if _, tied := own.(*calendarSlot); own != nil && !tied {
		c.slot(name).given.Store(&own)
		return t
	}
	// A trigger's own description always makes a trigger.
	t, _ = schedule.Remake(trigger.Describe(t), func(name string) (trigger.Calendar, bool) { return c.slot(name), true })
	return t
}

// check reports a task's calendar that is missing or gives no next time, and warns of
// one whose data is about to end.
func (c *calendars) check(task string, t trigger.Trigger) error {
	if slot, ok := schedule.CalendarOf(t).(*calendarSlot); ok && slot.current() == nil {
		return taskError(task, c.missing(slot.name))
	}
	if err := schedule.Check(t, time.Now()); err != nil {
		return taskError(task, err)
	}
	c.warn(task, t)
	return nil
}

func (c *calendars) missing(name string) error {
	known := map[string]bool{}
	for key, slot := range c.slots.Range {
		known[key.(string)] = slot.(*calendarSlot).current() != nil
	}
	maps.DeleteFunc(known, func(_ string, set bool) bool { return !set })
	if fix := nearest.Match(name, slices.Sorted(maps.Keys(known))); fix != "" {
		return fmt.Errorf("calendar %q: none has that name (did you mean %q?)", name, fix)
	}
	return fmt.Errorf("calendar %q: none has that name; give its constructor to the post-processor's Provide with that dig.Name "+
		"(dig's own also needs dig.As(new(trigger.Calendar)); with fx, Include it), or call SetCalendar", name)
}

// warn logs, once a day for each calendar, that its data ends soon or before t next fires.
func (c *calendars) warn(task string, t trigger.Trigger) {
	until := knownUntil(schedule.CalendarOf(t))
	if until.IsZero() {
		return
	}
	now, d := time.Now(), trigger.Describe(t)
	end := time.Date(until.Year(), until.Month(), until.Day()+1, 0, 0, 0, 0, d.Zone)
	next, more, err := schedule.Next(t, trigger.Context{Now: now})
	if err == nil && (!more || !d.EndAt.IsZero() && d.EndAt.Before(end) || end.Sub(now) > calendarNotice && next.Before(end)) {
		return
	}
	key := [2]string{d.Calendar, ""}
	if d.Calendar == "" {
		key[1] = task
	}
	if last, ok := c.warned.LoadOrStore(key, now); !ok || now.Sub(last.(time.Time)) >= 24*time.Hour && c.warned.CompareAndSwap(key, last, now) {
		slog.Warn("a calendar's data ends, and later holidays are unknown; extend it",
			"calendar", d.Calendar, "knownUntil", until.Format(time.DateOnly), "task", task)
	}
}

// days gives a hash of all the calendars' workdays in this year and the next, or nothing if there is none.
func (c *calendars) days() string {
	var sum uint64
	first := time.Date(time.Now().Year(), 1, 1, 12, 0, 0, 0, time.UTC)
	c.slots.Range(func(_, slot any) bool {
		sum += slot.(*calendarSlot).hash(first, first.AddDate(2, 0, 0))
		return true
	})
	if sum == 0 {
		return ""
	}
	return strconv.FormatUint(sum, 36)
}

func (s *calendarSlot) hash(from, to time.Time) (sum uint64) {
	h := fnv.New64a()
	defer func() {
		_ = recover() // A calendar that fails is reported when a schedule asks it.
		sum = h.Sum64()
	}()
	h.Write([]byte(s.name))
	for day := from; day.Before(to); day = day.AddDate(0, 0, 1) {
		h.Write(strconv.AppendBool(nil, s.IsWorkday(day)))
	}
	return 0
}
