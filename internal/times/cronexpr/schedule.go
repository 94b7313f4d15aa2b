// Package cronexpr parses cron expressions, in the dialects of Spring, crontab,
// Quartz, EventBridge and robfig/cron, and finds the instants that they name.
//
// The search has two layers. The calendar finds the next matching wall time
// with bit masks and knows nothing of zones; package wall maps wall times to instants.
package cronexpr

import (
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// A Dialect is a reading that a user can ask for.
type Dialect string

// The dialects. The default reads five fields as crontab, six as Spring and seven
// as Quartz. EventBridge's cron(…) and rate(…) mean the same in all three.
const (
	Default Dialect = ""
	Quartz  Dialect = "quartz"
	Robfig  Dialect = "robfig"
)

// A syntax is the set of rules by which an expression was read.
type syntax uint8

const (
	spring syntax = iota
	crontab
	macro
	every
	quartz
	eventBridge
	rate
	robfig
)

// A Schedule is a parsed expression in a zone. It is immutable.
type Schedule struct {
	text string
	loc  *time.Location
	rare *rare // nil for most expressions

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

	syntax      syntax
	eitherDay   bool // the day fields are ORed
	minutely    bool // every minute matches, and the zone's minutes begin when UTC's do
	fixedTime   bool // a skipped time fires after the gap, a repeated one once
	followClock bool // as given to Parse
}

// rare holds what few schedules have, so that the others stay small and quick.
type rare struct {
	period         time.Duration // of @every or rate(…), which leave the sets empty
	years          []int         // ascending; nil for every year
	nearestFromEnd uint32        // bit 31-n is L-nW
	dates          wall.Dates    // if set, it stands in for the three date fields and the years
}

// needRare returns s.rare, which it makes if there is none.
func (s *Schedule) needRare() *rare {
	if s.rare == nil {
		s.rare = &rare{}
	}
	return s.rare
}

// Every returns the period of @every or rate(…), and zero for any other expression.
func (s *Schedule) Every() time.Duration {
	if s.rare == nil {
		return 0
	}
	return s.rare.period
}

// FirstDelay returns how long after the start such a period first fires: one
// period for @every, and no time for rate(…), as in EventBridge.
func (s *Schedule) FirstDelay() time.Duration {
	if s.syntax == rate {
		return 0
	}
	return s.Every()
}

// Location returns the zone in which the expression is read.
func (s *Schedule) Location() *time.Location { return s.loc }

// String returns the expression as given, with single blanks and no zone prefix.
func (s *Schedule) String() string { return s.text }

// FollowsClock reports whether Parse was told to follow the clock.
func (s *Schedule) FollowsClock() bool { return s.followClock }

// Dialect names the rules by which the expression was read, such as "Spring" or "crontab".
func (s *Schedule) Dialect() string {
	return [...]string{
		spring: "Spring", crontab: "crontab", macro: "macro", every: "every",
		quartz: "Quartz", eventBridge: "EventBridge", rate: "rate", robfig: "robfig/cron",
	}[s.syntax]
}
