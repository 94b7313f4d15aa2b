// Package wall turns wall times into instants. It holds the one rule for daylight
// saving, which cron expressions and recurrence rules share.
//
// A wall time is a reading of a zone's clock, as seconds since 1970-01-01 00:00 on
// that clock, and a date is a number of days since then. Every wall day has 86,400 seconds.
package wall

import (
	"math/bits"
	"time"
)

const (
	// Day is the length of a day in wall time.
	Day = 86400

	// Horizon ends a search that finds nothing. It is 400 years, after which dates and weekdays repeat.
	Horizon = 146097 * Day

	// MaxInstant is a billion years from 1970. As a limit, it keeps the arithmetic from overflowing.
	MaxInstant = 1 << 55

	// Never is the wall time from which a match means that there is none.
	Never = 2 * MaxInstant
)

// A Pattern is a set of wall times.
type Pattern interface {
	// NextWall returns the first one at or after from, or else Never or more.
	NextWall(from int64) int64
}

// Dates gives the first date of a set at or after from, and false if there is none.
type Dates func(from int64) (date int64, ok bool)

// Of returns the wall time that t's own clock shows.
func Of(t time.Time) int64 {
	_, offset := t.Zone()
	return t.Unix() + int64(offset)
}

// Split returns the date of a wall time, and the seconds since its midnight.
func Split(wall int64) (date, clock int64) {
	clock = Mod(wall, Day)
	return (wall - clock) / Day, clock
}

// DateOf returns the date that t's own clock shows.
func DateOf(t time.Time) int64 {
	date, _ := Split(Of(t))
	return date
}

// Date is the inverse of Civil. A month or day out of range carries over.
func Date(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / Day
}

// Civil returns the year, month and day of a date.
func Civil(date int64) (year int, month time.Month, day int) {
	return time.Unix(date*Day, 0).UTC().Date()
}

// Mod is never negative, so that periods carry on before the one that they count from.
func Mod(a, b int64) int64 {
	rest := a % b
	if rest < 0 {
		return rest + b
	}
	return rest
}

// The sets of every second or minute, and of every hour.
const (
	AllSixty = 1<<60 - 1
	AllHours = 1<<24 - 1
)

// Times are the times of day whose hour, minute and second are each in a set, where
// bit n stands for the value n. No set is empty.
type Times struct{ Hours, Minutes, Seconds uint64 }

// First returns the earliest of the times, in seconds since midnight.
func (t Times) First() uint32 {
	return lowest(t.Hours)*3600 + lowest(t.Minutes)*60 + lowest(t.Seconds)
}

// Next returns the first of the times at or after clock.
func (t Times) Next(clock uint32) (uint32, bool) {
	hour, minute, second := clock/3600, clock/60%60, clock%60
	hours := t.Hours >> (hour & 63)
	if hours&1 != 0 {
		minutes, seconds := t.Minutes>>minute, t.Seconds>>second
		if minutes&1 != 0 && seconds != 0 {
			return clock + lowest(seconds), true
		}
		if later := minutes &^ 1; later != 0 {
			return clock - second + lowest(later)*60 + lowest(t.Seconds), true
		}
	}
	hours &^= 1
	return (hour+lowest(hours))*3600 + lowest(t.Minutes)*60 + lowest(t.Seconds), hours != 0
}

func lowest(set uint64) uint32 { return uint32(bits.TrailingZeros64(set)) }
