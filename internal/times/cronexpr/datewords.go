package cronexpr

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/times/words"
)

// DateWords describes the dates, showing whether the day fields are ANDed or ORed.
func (s *Schedule) DateWords() string {
	of, in := " of every month", ""
	if s.months != allMonths {
		months := words.Join(words.Runs(uint64(s.months), monthField.name), "and")
		of, in = " of "+months, " in "+months
	}
	plain, counted := s.weekdayWords()
	anyWeekday := s.weekdays&allWeekdays == allWeekdays
	switch {
	case s.days == allDays && anyWeekday:
		return "every day" + in
	case anyWeekday:
		return "on " + s.dayWords() + of
	case s.days != allDays && !s.eitherDay:
		return "on " + s.dayWords() + of + ", but only if that day is " + words.Join(append(plain, counted...), "or")
	}

	var parts []string
	if s.eitherDay {
		parts = append(parts, "on "+s.dayWords()+of)
	}
	switch {
	case len(plain) == 1 && strings.Contains(plain[0], " to ") && !s.eitherDay:
		parts = append(parts, plain[0]+in)
	case len(plain) > 0:
		parts = append(parts, "every "+words.Join(plain, "and")+in)
	}
	if len(counted) > 0 {
		parts = append(parts, "on "+words.Join(counted, "and")+of)
	}
	return strings.Join(parts, ", and also ")
}

func (s *Schedule) dayWords() string {
	days := words.Runs(uint64(s.days), words.Ordinal)
	if len(days) > 0 {
		days[0] = "the " + days[0]
	}
	for _, date := range words.Members(uint64(s.nearest &^ 1)) {
		days = append(days, "the weekday nearest the "+words.Ordinal(date))
	}
	for _, bit := range words.Members(uint64(s.fromEnd)) {
		if bit == 31 {
			days = append(days, "the last day")
		} else {
			days = append(days, "the "+words.Ordinal(32-bit)+"-to-last day")
		}
	}
	if s.rare != nil {
		for _, bit := range words.Members(uint64(s.rare.nearestFromEnd)) {
			days = append(days, "the weekday nearest the "+words.Ordinal(32-bit)+"-to-last day")
		}
	}
	if s.nearest&1 != 0 {
		days = append(days, "the last weekday")
	}
	if len(days) == 0 {
		return "no date"
	}
	return words.Join(days, "and")
}

// weekdayWords names the weekdays that match every week, and those counted with # or L.
func (s *Schedule) weekdayWords() (plain, counted []string) {
	w := s.weekdays
	weekly := w & (w >> 7) & (w >> 14) & (w >> 21) & (w >> 28) & oneWeek
	for week, name := range []string{"first", "second", "third", "fourth", "fifth", "last"} {
		for _, day := range words.Members(w >> (7 * week) & oneWeek &^ weekly) {
			counted = append(counted, "the "+name+" "+weekdayField.name(day))
		}
	}
	return words.Weekdays(weekly), counted
}

func yearWords(years []int) string {
	first, last := years[0], years[len(years)-1]
	if step := words.Stride(years); step != 0 && len(years) > 2 {
		return fmt.Sprintf("%s from %d to %d", words.Every(step, "year"), first, last)
	}
	names := make([]string, len(years))
	for i, year := range years {
		names[i] = strconv.Itoa(year)
	}
	return words.Join(names, "and")
}
