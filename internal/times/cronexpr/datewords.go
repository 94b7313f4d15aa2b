package cronexpr

import (
	"fmt"
	"strconv"
	"strings"
)

// DateWords describes the dates, showing whether the day fields are ANDed or ORed.
func (s *Schedule) DateWords() string {
	of, in := " of every month", ""
	if s.months != allMonths {
		months := join(runs(uint64(s.months), monthField.name), "and")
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
		return "on " + s.dayWords() + of + ", but only if that day is " + join(append(plain, counted...), "or")
	}

	var parts []string
	if s.eitherDay {
		parts = append(parts, "on "+s.dayWords()+of)
	}
	switch {
	case len(plain) == 1 && strings.Contains(plain[0], " to ") && !s.eitherDay:
		parts = append(parts, plain[0]+in)
	case len(plain) > 0:
		parts = append(parts, "every "+join(plain, "and")+in)
	}
	if len(counted) > 0 {
		parts = append(parts, "on "+join(counted, "and")+of)
	}
	return strings.Join(parts, ", and also ")
}

func (s *Schedule) dayWords() string {
	days := runs(uint64(s.days), Ordinal)
	if len(days) > 0 {
		days[0] = "the " + days[0]
	}
	for _, date := range members(uint64(s.nearest &^ 1)) {
		days = append(days, "the weekday nearest the "+Ordinal(date))
	}
	for _, bit := range members(uint64(s.fromEnd)) {
		if bit == 31 {
			days = append(days, "the last day")
		} else {
			days = append(days, "the "+Ordinal(32-bit)+"-to-last day")
		}
	}
	if s.rare != nil {
		for _, bit := range members(uint64(s.rare.nearestFromEnd)) {
			days = append(days, "the weekday nearest the "+Ordinal(32-bit)+"-to-last day")
		}
	}
	if s.nearest&1 != 0 {
		days = append(days, "the last weekday")
	}
	if len(days) == 0 {
		return "no date"
	}
	return join(days, "and")
}

// weekdayWords names the weekdays that match every week, and those counted with # or L.
func (s *Schedule) weekdayWords() (plain, counted []string) {
	w := s.weekdays
	weekly := w & (w >> 7) & (w >> 14) & (w >> 21) & (w >> 28) & oneWeek
	for week, name := range []string{"first", "second", "third", "fourth", "fifth", "last"} {
		for _, day := range members(w >> (7 * week) & oneWeek &^ weekly) {
			counted = append(counted, "the "+name+" "+weekdayField.name(day))
		}
	}
	// Sunday ends the week, unless it leads into Monday and follows no Saturday.
	if weekly&1 != 0 && weekly&(1<<1|1<<6) != 1<<1 {
		weekly ^= 1 | 1<<sunday
	}
	return runs(weekly, weekdayField.name), counted
}

func yearWords(years []int) string {
	first, last := years[0], years[len(years)-1]
	if step := stride(years); step != 0 && len(years) > 2 {
		return fmt.Sprintf("%s from %d to %d", everyText(step, "year"), first, last)
	}
	names := make([]string, len(years))
	for i, year := range years {
		names[i] = strconv.Itoa(year)
	}
	return join(names, "and")
}
