// Package workday thins and moves the dates of a schedule: every Nth
// week, off holidays, and by a number of workdays. It knows nothing of clocks or
// zones. A date is a number of days since 1970-01-01.
package workday

import (
	"fmt"
	"iter"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// MaxDaysOff ends a search through days off: ten years of them in a row.
const MaxDaysOff = 3660

// A Roll says what becomes of a date that is a day off.
type Roll string

// The rolls.
const (
	Skip              Roll = "skip"
	Following         Roll = "following"
	Preceding         Roll = "preceding"
	ModifiedFollowing Roll = "modifiedFollowing"
)

// An Error says that a calendar cannot give a next date. A trigger has no other way
// to fail, so it panics with one, and the scheduler reports it.
type Error struct{ Calendar, Problem string }

func (e *Error) Error() string {
	if e.Calendar == "" {
		return "the calendar " + e.Problem
	}
	return fmt.Sprintf("calendar %q %s", e.Calendar, e.Problem)
}

// Workdays is a trigger.Calendar, for the packages that trigger imports.
type Workdays interface{ IsWorkday(time.Time) bool }

// A Holder is a trigger that may have a calendar, which its description only names.
type Holder interface {
	// Workdays returns nil if the trigger has no calendar, or only the name of one.
	Workdays() Workdays
}

// A Calendar tells the workdays among the dates of a zone.
type Calendar struct {
	Name      string
	IsWorkday func(time.Time) bool
	Zone      *time.Location
}

// works asks about noon, which every date has, unlike midnight.
func (c *Calendar) works(date int64) bool {
	year, month, day := wall.Civil(date)
	return c.IsWorkday(time.Date(year, month, day, 12, 0, 0, 0, c.Zone))
}

// walk returns the nth workday after date, or before it if n is negative. If the
// workdays run out, it returns false and the date at which it gave up.
func (c *Calendar) walk(date int64, n int) (int64, bool) {
	step := int64(1)
	if n < 0 {
		step, n = -1, -n
	}
	for off := 0; n > 0; {
		date += step
		if c.works(date) {
			n, off = n-1, 0
			continue
		}
		off++
		if off == MaxDaysOff {
			return date, false
		}
	}
	return date, true
}

// Check reports a calendar that has no workday on or after a date.
func (c *Calendar) Check(from int64) error {
	if _, ok := c.walk(from-1, 1); !ok {
		return c.noWorkday(from)
	}
	return nil
}

func (c *Calendar) noWorkday(near int64) *Error {
	return &Error{c.Name, "has no workday for ten years from " + dateText(near) + "; give it some, or extend its data"}
}

func dateText(date int64) string {
	year, month, day := wall.Civil(date)
	return fmt.Sprintf("%04d-%02d-%02d", year, month, day)
}

// A Mover rolls dates off days off, and then moves them by Offset workdays.
type Mover struct {
	Calendar
	Dates  wall.Dates
	Roll   Roll
	Offset int
	// Last is the last date that matters. The calendar may run out after it.
	Last int64
}

// Next is the wall.Dates of the moved dates. It panics with an *Error if the
// calendar runs out of workdays.
//
// Moving keeps dates in order, so the answer comes from the earliest date that
// lands at or after from, which may itself lie before from.
func (m *Mover) Next(from int64) (int64, bool) {
	if from > m.Last {
		return 0, false
	}
	date, ok := m.earliest(from)
	if !ok {
		return m.giveUp(date, m.noWorkday(date-MaxDaysOff+1))
	}
	date, ok = m.Dates(date)
	for skipped := 0; ok && m.Roll == Skip && !m.works(date); skipped++ {
		if skipped == MaxDaysOff {
			return m.giveUp(date, &Error{m.Name, "has no workday on any date of the expression from " + dateText(from) +
				" on; set roll to move them, or extend the calendar's data"})
		}
		date, ok = m.Dates(date + 1)
	}
	if !ok {
		return 0, false
	}
	moved, ok := m.move(date)
	if !ok {
		return m.giveUp(max(date, moved), m.noWorkday(min(date, moved)))
	}
	return moved, true
}

// Sources yields the dates that land on one which Next gave.
func (m *Mover) Sources(landing int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		first, _ := m.earliest(landing)
		for date, ok := m.Dates(first); ok; date, ok = m.Dates(date + 1) {
			if m.Roll == Skip && !m.works(date) {
				return
			}
			if moved, ok := m.move(date); !ok || moved != landing || !yield(date) {
				return
			}
		}
	}
}

// move rolls a date, and then applies the offset. If the workdays run out, it fails as walk does.
func (m *Mover) move(date int64) (int64, bool) {
	rolled, ok := m.roll(date)
	if !ok {
		return rolled, false
	}
	return m.walk(rolled, m.Offset)
}

// giveUp ends a search that found no workday up to reached.
func (m *Mover) giveUp(reached int64, err *Error) (int64, bool) {
	if reached <= m.Last {
		panic(err)
	}
	return 0, false
}

// earliest returns the first date that lands at or after from, by undoing the offset
// and then the roll. If the workdays run out ahead, it fails as walk does.
func (m *Mover) earliest(from int64) (int64, bool) {
	workday, ok := m.walk(from-1, 1+max(-m.Offset, 0))
	if !ok {
		return workday, false
	}
	for range m.Offset {
		// A calendar need not reach back into the past.
		before, ok := m.walk(workday, -1)
		if !ok {
			break
		}
		workday = before
	}
	if m.Roll == Skip || m.Roll == Preceding {
		return workday, true
	}
	before, _ := m.walk(workday, -1)
	if m.Roll == ModifiedFollowing {
		_, _, day := wall.Civil(workday)
		before = max(before, workday-int64(day))
	}
	return before + 1, true
}

func (m *Mover) roll(date int64) (int64, bool) {
	switch {
	case m.Roll == Skip || m.works(date):
		return date, true
	case m.Roll == Following:
		return m.walk(date, 1)
	case m.Roll == ModifiedFollowing:
		for next := date + 1; monthOf(next) == monthOf(date); next++ {
			if m.works(next) {
				return next, true
			}
		}
	}
	return m.walk(date, -1)
}
