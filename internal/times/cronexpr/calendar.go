package cronexpr

import (
	"math/bits"

	"github.com/springtime/springtime/internal/times/wall"
)

const (
	secondsPerDay = wall.Day
	daysPerEra    = 146097 // 400 years, after which dates and weekdays repeat

	// epochDays numbers 1970-01-01 from a 1 March that begins an era, so long
	// ago that all day numbers are positive and division needs no sign fix-up.
	epochDays    = 719468 + daysPerEra<<22
	epochWeekday = 3 // day zero is a Wednesday

	allSixty  = wall.AllSixty
	allHours  = wall.AllHours
	allDays   = 1<<32 - 2
	allMonths = 1<<13 - 2

	// everyWeek times a set of weekdays repeats it for the five weeks of a month.
	everyWeek   = 1 | 1<<7 | 1<<14 | 1<<21 | 1<<28
	oneWeek     = 1<<7 - 1
	allWeekdays = oneWeek * everyWeek
	lastWeek    = 35 // where the L weekdays start
)

// NextWall returns the first matching wall time at or after from, or one past wall.Never.
func (s *Schedule) NextWall(from int64) int64 {
	elapsed := uint64(from + epochDays*secondsPerDay)
	day, clock := elapsed/secondsPerDay, uint32(elapsed%secondsPerDay)
	clock, ok := s.times().Next(clock)
	if !ok {
		day, clock = day+1, s.times().First()
	}
	next := day
	switch s.weekly {
	case oneWeek:
	case 0:
		if s.rare == nil {
			next = s.nextDay(day)
		} else {
			next = s.nextRareDay(day)
		}
	default:
		next += uint64(lowest(uint64(s.weekly) * everyWeek >> ((day + epochWeekday) % 7)))
	}
	if next != day {
		day, clock = next, s.times().First()
	}
	return (int64(day)-epochDays)*secondsPerDay + int64(clock)
}

func (s *Schedule) times() wall.Times {
	return wall.Times{Hours: uint64(s.hours), Minutes: s.minutes, Seconds: s.seconds}
}

func lowest(set uint64) uint32 { return uint32(bits.TrailingZeros64(set)) }

// nextDay returns the first matching day number at or after day.
// It ends because Parse refuses a date that never comes.
func (s *Schedule) nextDay(day uint64) uint64 {
	year, month, date := civil(day)
	first := day - uint64(date) + 1
	for {
		length := monthLength(year, month)
		if s.months>>(month&15)&1 != 0 {
			if dates := s.dates(length, uint32((first+epochWeekday)%7)) >> (date & 63); dates != 0 {
				return first + uint64(date+lowest(dates)) - 1
			}
		}
		first += uint64(length)
		date = 1
		month++
		if month > 12 {
			year, month = year+1, 1
		}
	}
}

// civil returns the date of a day number. The year counts from the start of its
// era, which is enough to tell a leap year.
func civil(day uint64) (year, month, date uint32) {
	// Years that start in March end with the leap day, so centuries, years and
	// months each have a mean length that one division undoes.
	quarters := uint32(day%daysPerEra)*4 + 3
	century := quarters / daysPerEra
	quarters = quarters%daysPerEra | 3
	year = century*100 + quarters/1461
	fifths := quarters%1461/4*5 + 2
	month, date = fifths/153+3, fifths%153/5+1
	if month > 12 {
		return year + 1, month - 12, date
	}
	return year, month, date
}

func monthLength(year, month uint32) uint32 {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// dates returns the matching dates of a month with the given length and first weekday.
func (s *Schedule) dates(length, firstWeekday uint32) uint64 {
	month := uint64(2)<<(length&63) - 2
	byDate := uint64(s.days) | uint64(s.fromEnd)>>((31-length)&63)
	if s.nearest != 0 {
		byDate |= nearestWeekdays(uint64(s.nearest), length, firstWeekday)
	}
	if s.rare != nil && s.rare.nearestFromEnd != 0 {
		byDate |= nearestWeekdays(uint64(s.rare.nearestFromEnd)>>(31-length)&^1, length, firstWeekday)
	}
	weeks := rotateWeeks(s.weekdays, firstWeekday)
	lastSeven := month &^ (month >> 7)
	byWeekday := (weeks&allWeekdays)<<1 | (weeks>>lastWeek*everyWeek)<<1&lastSeven
	if s.eitherDay {
		return (byDate | byWeekday) & month
	}
	return byDate & byWeekday & month
}

// rotateWeeks turns each group of seven bits to start at the given weekday, so
// that bit n is the nth day, from zero, of a month that starts on it.
func rotateWeeks(weekdays uint64, first uint32) uint64 {
	const groups = everyWeek | 1<<lastWeek
	low := uint64(oneWeek) >> (first & 7) * groups
	return weekdays>>(first&7)&low | weekdays<<((7-first)&7)&(oneWeek*groups&^low)
}

// nearestWeekdays moves the W dates off weekends, without leaving the month.
func nearestWeekdays(wanted uint64, length, firstWeekday uint32) uint64 {
	last := uint64(1) << length
	wanted = (wanted | wanted&1*last) & (last<<1 - 2)
	saturdays := uint64(everyWeek) << (7 - firstWeekday)
	sundays := saturdays<<1 | saturdays>>6
	moved := wanted&^(saturdays|sundays) | wanted&saturdays>>1 | wanted&sundays<<1
	if moved&1 != 0 {
		moved |= 1 << 3
	}
	if moved&(last<<1) != 0 {
		moved |= last >> 2
	}
	return moved
}

// comes reports whether any date matches. Every month starts on every weekday
// in some year, as does a February of 29 days.
func (s *Schedule) comes() bool {
	const common, leap = 1, 4
	for month := uint32(1); month <= 12; month++ {
		if s.months>>month&1 == 0 {
			continue
		}
		for weekday := range uint32(7) {
			if s.dates(monthLength(common, month), weekday)|s.dates(monthLength(leap, month), weekday) != 0 {
				return true
			}
		}
	}
	return false
}
