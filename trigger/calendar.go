package trigger

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Calendar tells workdays from days off. rickar/cal's BusinessCalendar is one.
// It is asked about noon of a date in the schedule's zone, from any
// goroutine, and must give the same answers on every replica.
//
// A calendar whose data ends can say so with a further method, which gives a time on
// the last date that it knows. The registrar then warns as that date comes near.
//
//	KnownUntil() time.Time
type Calendar interface{ IsWorkday(time.Time) bool }

// Days lists what [NewCalendar] makes a calendar of. Dates are written 2006-01-02.
type Days struct {
	// Weekend is the days off of every week. Empty means that there are none.
	Weekend []time.Weekday
	// Off is the holidays.
	Off []string
	// Working is the dates that are workdays although they fall on the weekend.
	Working []string
	// KnownUntil, if set, is the last date that the lists cover. After it, only
	// the weekend is off.
	KnownUntil string
}

// NewCalendar makes a calendar of a weekend, days off and extra working days.
func NewCalendar(days Days) (Calendar, error) {
	c, err := newListed(days)
	if err != nil {
		return nil, fmt.Errorf("trigger: calendar: %w", err)
	}
	return c, nil
}

type listed struct {
	weekend [7]bool
	works   map[time.Time]bool // the exceptions, by their midnight in UTC
	until   time.Time
}

func newListed(days Days) (*listed, error) {
	c := &listed{works: map[time.Time]bool{}}
	for _, day := range days.Weekend {
		if day < time.Sunday || day > time.Saturday {
			return nil, fmt.Errorf("weekend day %d is no weekday; use time.Sunday to time.Saturday", day)
		}
		c.weekend[day] = true
	}
	if c.weekend == [7]bool{true, true, true, true, true, true, true} && len(days.Working) == 0 {
		return nil, errors.New("it has no workday; shorten the weekend, or list working days")
	}
	err := errors.Join(c.add(days.Off, false), c.add(days.Working, true))
	if err == nil && days.KnownUntil != "" {
		c.until, err = parseDate(days.KnownUntil)
	}
	return c, err
}

func (c *listed) add(dates []string, works bool) error {
	for _, text := range dates {
		date, err := parseDate(text)
		if err != nil {
			return err
		}
		if other, ok := c.works[date]; ok && other != works {
			return fmt.Errorf("%s is both a day off and a working day; remove one", text)
		}
		c.works[date] = works
	}
	return nil
}

func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, strings.TrimSpace(text))
	if err != nil {
		return date, fmt.Errorf("%.40q is not a date; write it like 2027-12-31", text)
	}
	return date, nil
}

func (c *listed) IsWorkday(t time.Time) bool {
	year, month, day := t.Date()
	if works, ok := c.works[time.Date(year, month, day, 0, 0, 0, 0, time.UTC)]; ok {
		return works
	}
	return !c.weekend[t.Weekday()]
}

// KnownUntil is zero if the data has no stated end.
func (c *listed) KnownUntil() time.Time { return c.until }
