package rrule

import (
	"math/bits"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

const (
	week = 7 * wall.Day
	// endOfTime is the first wall time after lastYear.
	endOfTime = 253402300800
)

// A pattern is the wall times of a rule, before its start and past its end as well.
type pattern struct {
	freq     frequency
	interval int64
	// anchor is the number of the start's period, from which every interval-th is kept.
	anchor    int64
	dates     dateFilter
	times     wall.Times
	positions ordinals
}

// newPattern fills in from the start what the rule leaves unsaid.
func newPattern(r *rule, start int64) *pattern {
	t := time.Unix(start, 0).UTC()
	// A unit below the frequency has the start's value, and any other may have any.
	unit := func(given ordinals, f frequency, own int, all uint64) uint64 {
		if f < r.freq {
			return given.set(1 << own)
		}
		return given.set(all)
	}
	p := &pattern{freq: r.freq, interval: r.interval, dates: newDateFilter(r, t), positions: r.positions, times: wall.Times{
		Hours:   unit(r.hours, hourly, t.Hour(), wall.AllHours),
		Minutes: unit(r.minutes, minutely, t.Minute(), wall.AllSixty),
		Seconds: unit(r.seconds, secondly, t.Second(), wall.AllSixty),
	}}
	p.anchor = p.periodOf(start)
	if r.weeks != nil && !p.dates.hasWeek(wall.DateOf(t)) {
		// A start around New Year stands for its week's year only if the rule has that week.
		p.anchor = int64(t.Year())
	}
	return p
}

func newDateFilter(r *rule, start time.Time) dateFilter {
	f := dateFilter{
		months: r.months.set(allMonths), monthDays: r.monthDays, yearDays: r.yearDays, weeks: r.weeks,
		weekdays: r.weekdays, weekStart: r.weekStart, countInYear: r.freq == yearly && r.months == nil,
	}
	switch {
	case r.namesDays():
	case r.freq == weekly || r.weeks != nil:
		f.weekdays.plain = 1 << start.Weekday()
	case r.freq == monthly:
		f.monthDays = ordinals{start.Day()}
	case r.freq == yearly:
		f.months, f.monthDays = r.months.set(1<<start.Month()), ordinals{start.Day()}
	}
	if !f.weekdays.given() {
		f.weekdays.plain = allWeekdays
	}
	return f
}

// periodOf numbers the period that holds a wall time. With BYWEEKNO a year is made of whole weeks.
func (p *pattern) periodOf(t int64) int64 {
	if p.freq <= weekly {
		t -= p.beginning(0)
		return (t - wall.Mod(t, p.freq.seconds())) / p.freq.seconds()
	}
	date, _ := wall.Split(t)
	year, month, _ := wall.Civil(date)
	switch {
	case p.freq == monthly:
		return int64(year)*12 + int64(month) - 1
	case p.dates.weeks != nil:
		return int64(p.dates.weekYear(date))
	}
	return int64(year)
}

// beginning gives the first wall time of a period.
func (p *pattern) beginning(period int64) int64 {
	switch {
	case p.freq < weekly:
		return period * p.freq.seconds()
	case p.freq == weekly:
		return period*week + p.dates.weekOf(0)*wall.Day
	case p.freq == monthly:
		return wall.Date(0, time.Month(period+1), 1) * wall.Day
	case p.dates.weeks != nil:
		// The first week with four days in the year is the one that has 4 January.
		return p.dates.weekOf(wall.Date(int(period), time.January, 4)) * wall.Day
	}
	return wall.Date(int(period), time.January, 1) * wall.Day
}

// NextWall implements wall.Pattern.
func (p *pattern) NextWall(from int64) int64 {
	return p.search(from, min(from+wall.Horizon, endOfTime))
}

// search leaps to the next period that is kept, then to the next time that the BY parts
// allow, and so on until the two meet. It gives up on the date of limit.
func (p *pattern) search(from, limit int64) int64 {
	dates := dateCursor{filter: &p.dates}
	lastDate, _ := wall.Split(limit)
	for from < limit {
		period := p.periodOf(from)
		if ahead := wall.Mod(p.anchor-period, p.interval); ahead != 0 {
			period += ahead
			from = p.beginning(period)
		}
		from = p.allowed(&dates, from, lastDate)
		end := p.beginning(period + 1)
		if from >= end {
			continue
		}
		if p.positions == nil {
			return from
		}
		if chosen, ok := p.choose(&dates, p.beginning(period), from, end); ok && chosen < endOfTime {
			return chosen
		}
		from = end
	}
	return wall.Never
}

// allowed gives the first wall time at or after from whose date and time of day pass.
func (p *pattern) allowed(dates *dateCursor, from, limit int64) int64 {
	date, clock := wall.Split(from)
	next, ok := p.times.Next(uint32(clock))
	if !ok {
		date, next = date+1, p.times.First()
	}
	passed, ok := dates.next(date, limit)
	if !ok {
		return wall.Never
	}
	if passed != date {
		next = p.times.First()
	}
	return passed*wall.Day + int64(next)
}

// choose gives the first time that BYSETPOS names in a period, at or after from, which is an allowed one.
// The period's times are each of its dates at each time of day, so it counts them without listing them.
func (p *pattern) choose(cursor *dateCursor, begin, from, end int64) (int64, bool) {
	first, _ := wall.Split(begin)
	last, _ := wall.Split(end - 1)
	dates := make([]int16, 0, 53*7) // as days after first
	for date, ok := cursor.next(first, last+1); ok; date, ok = cursor.next(date+1, last+1) {
		dates = append(dates, int16(date-first))
	}
	date, clock := wall.Split(from)
	times := p.timesInPeriod(clock)
	perDay := countTimes(times)
	index, ok := p.positions.next(slices.Index(dates, int16(date-first))*perDay+timesBefore(times, clock), len(dates)*perDay)
	if !ok {
		return 0, false
	}
	return (first+int64(dates[index/perDay]))*wall.Day + nthTime(times, index%perDay), true
}

// timesInPeriod narrows the times of day to the period around clock, if that is shorter than a day.
func (p *pattern) timesInPeriod(clock int64) wall.Times {
	times := p.times
	if p.freq <= hourly {
		times.Hours = 1 << (clock / 3600)
	}
	if p.freq <= minutely {
		times.Minutes = 1 << (clock / 60 % 60)
	}
	if p.freq == secondly {
		times.Seconds = 1 << (clock % 60)
	}
	return times
}

// possible rules out a pattern of short periods that never matches, for which a search of 400
// years would take too long. Which of its periods are kept, and what they hold, repeats with the week.
func (p *pattern) possible() bool {
	if p.freq >= weekly {
		return true
	}
	if _, ok := p.positions.next(0, countTimes(p.timesInPeriod(0))); !ok && p.positions != nil {
		return false
	}
	folded := *p
	folded.interval = gcd(p.interval, week/p.freq.seconds())
	folded.dates, folded.positions = dateFilter{months: allMonths, weekdays: p.dates.weekdays}, nil
	return folded.search(0, week) < wall.Never
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func countTimes(t wall.Times) int {
	return bits.OnesCount64(t.Hours) * bits.OnesCount64(t.Minutes) * bits.OnesCount64(t.Seconds)
}

// timesBefore counts the times that are earlier than clock, which is one of them.
func timesBefore(t wall.Times, clock int64) int {
	below := func(set uint64, value int64) int { return bits.OnesCount64(set & (1<<value - 1)) }
	minutes := below(t.Hours, clock/3600)*bits.OnesCount64(t.Minutes) + below(t.Minutes, clock/60%60)
	return minutes*bits.OnesCount64(t.Seconds) + below(t.Seconds, clock%60)
}

// nthTime is the inverse of timesBefore.
func nthTime(t wall.Times, n int) int64 {
	nth := func(set uint64, n int) int64 {
		for range n {
			set &= set - 1
		}
		return int64(bits.TrailingZeros64(set))
	}
	minutes, seconds := bits.OnesCount64(t.Minutes), bits.OnesCount64(t.Seconds)
	return nth(t.Hours, n/seconds/minutes)*3600 + nth(t.Minutes, n/seconds%minutes)*60 + nth(t.Seconds, n%seconds)
}
