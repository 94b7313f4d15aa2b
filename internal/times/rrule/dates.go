package rrule

import (
	"math/bits"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

const (
	allMonths   = 1<<13 - 2
	allWeekdays = 1<<7 - 1
	// everyWeek times a set of weekdays repeats it for six weeks.
	everyWeek = 1 | 1<<7 | 1<<14 | 1<<21 | 1<<28 | 1<<35
)

// A dateFilter holds the BY parts that name dates. RFC 5545 lets each of them either expand or
// limit a period, but both come to the same: the dates of the period that pass every part.
type dateFilter struct {
	months                     uint64
	monthDays, yearDays, weeks ordinals
	weekdays                   weekdays
	weekStart                  time.Weekday
	// countInYear makes 20MO the 20th Monday of the year, not of the month.
	countInYear bool
}

// A month is what a filter needs to know of one.
type month struct {
	number             time.Month
	first              int64 // its first date
	length             int
	before, yearLength int // the days of its year before it, and in all
}

func monthOf(date int64) month {
	t := time.Unix(date*wall.Day, 0).UTC()
	year, number, day := t.Date()
	m := month{number: number, first: date - int64(day) + 1, before: t.YearDay() - day, yearLength: 365}
	m.length = [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[number-1]
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		m.yearLength++
		if number == time.February {
			m.length++
		}
	}
	return m
}

func weekdayOf(date int64) int { return int(wall.Mod(date+int64(time.Thursday), 7)) }

// in gives the days of a month that pass, as bits from 0.
func (f *dateFilter) in(m month) uint64 {
	if f.months>>m.number&1 == 0 {
		return 0
	}
	days := (f.weekdays.plain*everyWeek>>weekdayOf(m.first) | f.countedIn(m)) & (1<<m.length - 1)
	if f.monthDays != nil {
		days &= f.monthDays.window(0, m.length, m.length)
	}
	if f.yearDays != nil {
		days &= f.yearDays.window(m.before, m.length, m.yearLength)
	}
	if f.weeks != nil && days != 0 {
		days &= f.weeksIn(m)
	}
	return days
}

// countedIn gives the days of a month that a weekday with a number names.
func (f *dateFilter) countedIn(m month) (days uint64) {
	before, length := 0, m.length
	if f.countInYear {
		before, length = m.before, m.yearLength
	}
	for weekday, numbers := range f.weekdays.counted {
		for day := (weekday + 7 - weekdayOf(m.first)) % 7; day < m.length && numbers != nil; day += 7 {
			earlier, later := (before+day)/7, (length-1-before-day)/7
			if numbers.chooses(earlier, earlier+1+later) {
				days |= 1 << day
			}
		}
	}
	return days
}

// weeksIn gives the days of a month that lie in the weeks of BYWEEKNO.
func (f *dateFilter) weeksIn(m month) (days uint64) {
	for date := f.weekOf(m.first); date < m.first+int64(m.length); date += 7 {
		if f.hasWeek(date) {
			days |= allWeekdays << (date + 7 - m.first) >> 7
		}
	}
	return days
}

// weekOf gives the first date of a date's week.
func (f *dateFilter) weekOf(date int64) int64 {
	return date - int64(weekdayOf(date)+7-int(f.weekStart))%7
}

// weekYear gives the year to which a date's week belongs: the one that has its middle day.
func (f *dateFilter) weekYear(date int64) int {
	year, _, _ := wall.Civil(f.weekOf(date) + 3)
	return year
}

// hasWeek reports whether BYWEEKNO names a date's week.
func (f *dateFilter) hasWeek(date int64) bool {
	middle := f.weekOf(date) + 3
	m := monthOf(middle)
	day := m.before + int(middle-m.first)
	earlier, later := day/7, (m.yearLength-1-day)/7
	return f.weeks.chooses(earlier, earlier+1+later)
}

// A dateCursor finds the dates that pass a filter. It keeps the month that it was last asked about.
type dateCursor struct {
	filter     *dateFilter
	first, end int64 // of that month
	days       uint64
}

// next gives the first date at or after from that passes, if there is one before limit.
func (c *dateCursor) next(from, limit int64) (int64, bool) {
	for ; from < limit; from = c.end {
		if from < c.first || from >= c.end {
			m := monthOf(from)
			c.first, c.end, c.days = m.first, m.first+int64(m.length), c.filter.in(m)
		}
		if days := c.days >> (from - c.first); days != 0 {
			date := from + int64(bits.TrailingZeros64(days))
			return date, date < limit
		}
	}
	return 0, false
}
