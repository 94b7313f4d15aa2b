package cronexpr_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The model generates an expression together with its meaning, so that the
// property tests share neither a parser nor date arithmetic with the package.

// A wall is a clock reading, held as a time in UTC.
type wall = time.Time

// A rule is the text of a field or term and the readings that it matches.
type rule struct {
	text    string
	matches func(wall) bool
}

var star = rule{"*", func(wall) bool { return true }}

func anyOf(rules ...rule) rule {
	var texts []string
	for _, r := range rules {
		texts = append(texts, r.text)
	}
	return rule{strings.Join(texts, ","), func(w wall) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return r.matches(w) })
	}}
}

type unit struct {
	low, high int
	of        func(wall) int
}

var (
	minuteUnit  = unit{0, 59, wall.Minute}
	secondUnit  = unit{0, 59, wall.Second}
	hourUnit    = unit{0, 23, wall.Hour}
	dayUnit     = unit{1, 31, wall.Day}
	monthUnit   = unit{1, 12, func(w wall) int { return int(w.Month()) }}
	weekdayUnit = unit{1, 7, func(w wall) int { return (int(w.Weekday())+6)%7 + 1 }}
)

func (u unit) stepping(text string, from, to, step int) rule {
	return rule{text, func(w wall) bool {
		n := u.of(w)
		return from <= n && n <= to && (n-from)%step == 0
	}}
}

func (u unit) exactly(n int) rule { return u.stepping(fmt.Sprint(n), n, n, 1) }

func (u unit) random(r *rand.Rand) rule {
	from := u.low + r.IntN(u.high-u.low)
	to := from + r.IntN(u.high-from+1)
	step := 2 + r.IntN(u.high/2)
	switch r.IntN(7) {
	case 0:
		return u.stepping(fmt.Sprintf("*/%d", step), u.low, u.high, step)
	case 1:
		return u.stepping(fmt.Sprintf("%d/%d", from, step), from, u.high, step)
	case 2:
		return u.stepping(fmt.Sprintf("%d-%d", from, to), from, to, 1)
	case 3:
		return u.stepping(fmt.Sprintf("%d-%d/%d", from, to, step), from, to, step)
	case 4:
		return anyOf(u.random(r), u.random(r))
	}
	return u.exactly(to)
}

func daysIn(w wall) int { return time.Date(w.Year(), w.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() }

// isNearestWeekday reports whether no Monday to Friday of w's month is closer to date than w.
func isNearestWeekday(w wall, date int) bool {
	for _, day := range []int{date, date - 1, date + 1, date - 2, date + 2} {
		if 1 <= day && day <= daysIn(w) && weekdayUnit.of(w.AddDate(0, 0, day-w.Day())) <= 5 {
			return date <= daysIn(w) && day == w.Day()
		}
	}
	return false
}

func randomDay(r *rand.Rand) rule {
	n := []int{1, 2, 28, 29, 30, 31, 1 + r.IntN(31), 1 + r.IntN(31)}[r.IntN(8)]
	switch r.IntN(7) {
	case 0:
		return rule{"L", func(w wall) bool { return w.Day() == daysIn(w) }}
	case 1:
		return rule{fmt.Sprint("L-", n), func(w wall) bool { return w.Day() == daysIn(w)-n }}
	case 2:
		return rule{fmt.Sprint(n, "W"), func(w wall) bool { return isNearestWeekday(w, n) }}
	case 3:
		return rule{"LW", func(w wall) bool { return isNearestWeekday(w, daysIn(w)) }}
	case 4:
		return anyOf(randomDay(r), randomDay(r))
	}
	return dayUnit.random(r)
}

func randomWeekday(r *rand.Rand) rule {
	day, week := r.IntN(8), 1+r.IntN(5)
	is := func(w wall) bool { return int(w.Weekday()) == day%7 }
	switch r.IntN(5) {
	case 0:
		return rule{fmt.Sprint(day, "L"), func(w wall) bool { return is(w) && w.Day()+7 > daysIn(w) }}
	case 1:
		return rule{fmt.Sprint(day, "#", week), func(w wall) bool { return is(w) && (w.Day()+6)/7 == week }}
	case 2:
		return anyOf(randomWeekday(r), randomWeekday(r))
	}
	return weekdayUnit.random(r)
}

func orStar(r *rand.Rand, restricted rule) rule {
	if r.IntN(3) == 0 {
		return star
	}
	return restricted
}

// A model is the six fields of a Spring expression.
type model [6]rule

func (m model) String() string {
	return fmt.Sprint(m[0].text, " ", m[1].text, " ", m[2].text, " ", m[3].text, " ", m[4].text, " ", m[5].text)
}

func (m model) matchesClock(w wall) bool {
	return m[2].matches(w) && m[1].matches(w) && m[0].matches(w)
}
func (m model) matchesDate(w wall) bool { return m[4].matches(w) && m[5].matches(w) && m[3].matches(w) }
func (m model) matches(w wall) bool     { return m.matchesClock(w) && m.matchesDate(w) }

func (m model) fixedTime() bool {
	if strings.ContainsAny(m[0].text+m[1].text+m[2].text, "*/") {
		return false
	}
	for hour := range 24 {
		if !m[2].matches(time.Date(2000, 1, 1, hour, 0, 0, 0, time.UTC)) {
			return true
		}
	}
	return false
}

// A tick is an instant and what a zone's clock shows at it.
type tick struct {
	at    time.Time
	shows wall
}

func ticks(loc *time.Location, from, to time.Time, step time.Duration) []tick {
	list := make([]tick, 0, to.Sub(from)/step+1)
	for at := from.In(loc); at.Before(to); at = at.Add(step) {
		_, offset := at.Zone()
		list = append(list, tick{at, at.UTC().Add(time.Duration(offset) * time.Second)})
	}
	return list
}

// scan watches the clock and returns the instants at which m fires.
func (m model) scan(clock []tick, step time.Duration, followClock bool) []time.Time {
	var fires []time.Time
	fixed := !followClock && m.fixedTime()
	unseen := clock[0].shows
	for _, tick := range clock {
		fire := !fixed && m.matches(tick.shows)
		for ; fixed && !unseen.After(tick.shows); unseen = unseen.Add(step) {
			fire = fire || m.matches(unseen)
		}
		if fire {
			fires = append(fires, tick.at)
		}
	}
	return fires
}
