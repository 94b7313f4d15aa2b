package rrule

import (
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/times/words"
)

const mondayToFriday = 0b0111110

// dateWords describes the dates, with the interval if that is of days or more.
func (p *pattern) dateWords() string {
	text := p.dayWords()
	if p.interval > 1 && p.freq >= daily {
		each, nth := "every "+p.freq.unit(), "every "+words.Ordinal(int(p.interval))+" "+p.freq.unit()
		switch {
		case strings.Contains(text, each):
			text = strings.Replace(text, each, nth, 1)
		case p.freq == daily:
			text += ", on " + nth
		default:
			text += ", in " + nth
		}
	}
	severalDays := len(words.Members(p.dates.weekdays.plain)) > 1
	if p.dates.weekStart != time.Monday && (p.dates.weeks != nil || p.freq == weekly && severalDays && (p.interval > 1 || p.positions != nil)) {
		text += ", with weeks that begin on " + p.dates.weekStart.String()
	}
	return text
}

// dayWords names the days by the part that says most about them, and adds the others as conditions.
func (p *pattern) dayWords() string {
	f := &p.dates
	ofMonths, inMonths := " of every month", ""
	if f.months != allMonths {
		months := words.Join(words.Runs(f.months, func(n int) string { return time.Month(n).String() }), "and")
		ofMonths, inMonths = " of "+months, " in "+months
	}
	plain, counted := words.Weekdays(f.weekdays.plain), f.countedWords()
	anyWeekday := f.weekdays.plain == allWeekdays
	var conditions []string
	if !anyWeekday {
		conditions = append(conditions, words.Join(slices.Concat(plain, counted), "or"))
	}
	switch {
	case f.weeks != nil:
		days := "every day"
		if !anyWeekday {
			days = "on " + words.Join(plain, "and")
		}
		return days + " of " + f.weekWords() + " of every year" + onlyIf(f.dayConditions(f.yearDays), inMonths)
	case f.yearDays != nil:
		conditions = append(conditions, f.dayConditions(nil)...)
		return "on " + words.Join(f.yearDays.words(), "and") + " day of every year" + onlyIf(conditions, inMonths)
	case f.monthDays != nil:
		if f.countInYear && counted != nil && !anyWeekday {
			conditions[0] += " of the year"
		}
		return "on " + words.Join(f.monthDayWords(), "and") + ofMonths + onlyIf(conditions, "")
	case p.choosesWeekday():
		return "on " + words.Join(p.positions.words(), "and") + " " + weekdayNoun(f.weekdays.plain) + ofMonths
	case anyWeekday:
		return "every day" + inMonths
	case counted != nil:
		if f.countInYear {
			ofMonths = " of every year"
		}
		for _, day := range plain {
			counted = append(counted, "every "+day)
		}
		return "on " + words.Join(counted, "and") + ofMonths
	case p.freq == weekly && p.interval > 1:
		return "on " + words.Join(plain, "and") + " of every week" + inMonths
	case len(plain) == 1 && strings.Contains(plain[0], " to "):
		return plain[0] + inMonths
	}
	return "every " + words.Join(plain, "and") + inMonths
}

// choosesWeekday reports whether BYSETPOS only counts weekdays in a month, as in "the last weekday".
func (p *pattern) choosesWeekday() bool {
	return p.positions != nil && p.freq == monthly && countTimes(p.times) == 1 && p.dates.monthDays == nil && p.dates.weekdays.counted == nil
}

func weekdayNoun(set uint64) string {
	switch set {
	case allWeekdays:
		return "day"
	case mondayToFriday:
		return "weekday"
	}
	var names []string
	for _, day := range words.Members(set) {
		names = append(names, time.Weekday(day).String())
	}
	return words.Join(names, "or")
}

func onlyIf(conditions []string, inMonths string) string {
	if inMonths != "" {
		conditions = append(conditions, inMonths[1:])
	}
	if conditions == nil {
		return ""
	}
	return ", but only if that day is " + strings.Join(conditions, ", and is ")
}

// dayConditions words BYMONTHDAY, and those days of the year, for onlyIf.
func (f *dateFilter) dayConditions(yearDays ordinals) (conditions []string) {
	if f.monthDays != nil {
		conditions = append(conditions, words.Join(f.monthDayWords(), "or")+" of its month")
	}
	if yearDays != nil {
		conditions = append(conditions, words.Join(yearDays.words(), "or")+" of its year")
	}
	return conditions
}

func (f *dateFilter) monthDayWords() []string {
	fromStart, fromEnd := f.monthDays.split()
	days := words.Runs(fromStart.set(0), words.Ordinal)
	if len(days) > 0 {
		days[0] = "the " + days[0]
	}
	for _, day := range fromEnd.words() {
		days = append(days, day+" day")
	}
	return days
}

func (f *dateFilter) weekWords() string {
	fromStart, fromEnd := f.weeks.split()
	var weeks []string
	if len(fromStart) > 0 {
		weeks = append(weeks, words.Numbered("week", fromStart.set(0)))
	}
	for _, week := range fromEnd.words() {
		weeks = append(weeks, week+" week")
	}
	return words.Join(weeks, "and")
}

func (f *dateFilter) countedWords() (names []string) {
	for day, numbers := range f.weekdays.counted {
		for _, number := range numbers.words() {
			names = append(names, number+" "+time.Weekday(day).String())
		}
	}
	return names
}

// words writes each number like "the second", "the 20th", "the 2nd-to-last" or "the last".
func (o ordinals) words() (names []string) {
	fromStart, fromEnd := o.split()
	for _, n := range slices.Concat(fromStart, fromEnd) {
		switch {
		case n == -1:
			names = append(names, "the last")
		case n < 0:
			names = append(names, "the "+words.Ordinal(-n)+"-to-last")
		case n <= 5:
			names = append(names, "the "+[...]string{"first", "second", "third", "fourth", "fifth"}[n-1])
		default:
			names = append(names, "the "+words.Ordinal(n))
		}
	}
	return names
}
