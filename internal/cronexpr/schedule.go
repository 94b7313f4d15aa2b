// Package cronexpr parses cron expressions, in Spring's six-field dialect and
// crontab's five-field one, and finds the instants that they name.
//
// The search has two layers. The calendar finds the next matching wall time
// with bit masks and knows nothing of zones; Next maps wall times to instants,
// one span of constant UTC offset at a time.
package cronexpr

import "time"

type dialect uint8

const (
	spring dialect = iota
	crontab
	macro
	every
)

// A Schedule is a parsed expression in a zone. It is immutable.
type Schedule struct {
	text   string
	loc    *time.Location
	period time.Duration // of @every, which leaves the sets empty

	// In each set, bit n stands for the value n unless noted.
	seconds  uint64
	minutes  uint64
	weekdays uint64 // seven bits from Sunday for each of #1 to #5, then seven for L
	hours    uint32
	days     uint32
	fromEnd  uint32 // bit 31-n is L-n
	nearest  uint32 // bit n is nW; bit 0 is LW
	months   uint16
	weekly   uint8 // the weekdays from Sunday if they alone decide the date, else zero

	dialect     dialect
	eitherDay   bool // the day fields are ORed
	minutely    bool // every minute matches, and the zone's minutes begin when UTC's do
	fixedTime   bool // a skipped time fires after the gap, a repeated one once
	followClock bool // as given to Parse
}

// Every returns the period of an @every expression, and zero for any other.
func (s *Schedule) Every() time.Duration { return s.period }

// Location returns the zone in which the expression is read.
func (s *Schedule) Location() *time.Location { return s.loc }

// String returns the expression as given, with single blanks and no zone prefix.
func (s *Schedule) String() string { return s.text }

// FollowsClock reports whether Parse was told to follow the clock.
func (s *Schedule) FollowsClock() bool { return s.followClock }

// Dialect returns "Spring", "crontab", "macro" or "every".
func (s *Schedule) Dialect() string {
	return [...]string{spring: "Spring", crontab: "crontab", macro: "macro", every: "every"}[s.dialect]
}
