package cronexpr

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Words returns the schedule in English, without its zone.
func (s *Schedule) Words() string {
	if period := s.Every(); period != 0 {
		text := period.String()
		for _, unit := range []string{"m0s", "h0m"} {
			if strings.HasSuffix(text, unit) {
				text = text[:len(text)-2]
			}
		}
		return "every " + text
	}
	return s.WordsOn(s.DateWords())
}

// WordsOn is Words with other words for the dates.
func (s *Schedule) WordsOn(dates string) string {
	times, listed := s.timeWords()
	switch {
	case listed:
		times += " " + dates
	case dates != "every day":
		times += ", " + dates
	}
	if s.HasYears() {
		times += ", in " + yearWords(s.rare.years)
	}
	return times
}

// timeWords describes the times of a day, and reports whether it lists each one.
func (s *Schedule) timeWords() (text string, listed bool) {
	seconds, minutes, hours := members(s.seconds), members(s.minutes), members(uint64(s.hours))
	hourly := len(seconds) == 1 && len(minutes) == 1
	if len(seconds)*len(minutes)*len(hours) <= 4 || hourly && stride(hours) == 0 {
		var times []string
		for _, hour := range hours {
			for _, minute := range minutes {
				for _, second := range seconds {
					times = append(times, clockText(hour, minute, second))
				}
			}
		}
		return "at " + join(times, "and"), true
	}

	window := clockText(hours[0], minutes[0], seconds[0]) + " to " +
		clockText(hours[len(hours)-1], minutes[len(minutes)-1], seconds[len(seconds)-1])
	var rate string
	switch {
	case hourly && len(hours) < 24:
		return everyText(stride(hours), "hour") + ", " + window, false
	case hourly && s.seconds == 1 && s.minutes == 1:
		return "every hour, on the hour", false
	case s.seconds == 1 && cycle(minutes) != 0:
		rate = everyText(cycle(minutes), "minute")
	case len(minutes) == 60 && cycle(seconds) != 0:
		rate = everyText(cycle(seconds), "second")
	}
	switch {
	case rate == "":
		return s.fieldWords(), false
	case len(hours) == 24:
		return rate, false
	case len(hours) == 1 || stride(hours) == 1:
		return rate + ", " + window, false
	}
	return rate + " during " + numbered("hour", uint64(s.hours)), false
}

// fieldWords describes any times of day, field by field.
func (s *Schedule) fieldWords() string {
	var parts []string
	switch {
	case s.seconds == allSixty:
		parts = append(parts, "every second")
	case s.seconds != 1:
		parts = append(parts, numbered("second", s.seconds))
	}
	if s.minutes == allSixty {
		parts = append(parts, "every minute")
	} else {
		parts = append(parts, numbered("minute", s.minutes))
	}
	switch {
	case s.hours != allHours:
		parts = append(parts, numbered("hour", uint64(s.hours)))
	case s.minutes != allSixty:
		parts = append(parts, "every hour")
	}
	if s.seconds == allSixty {
		return strings.Join(parts, " of ")
	}
	return "at " + strings.Join(parts, " of ")
}

func members(set uint64) []int {
	var list []int
	for ; set != 0; set &= set - 1 {
		list = append(list, bits.TrailingZeros64(set))
	}
	return list
}

// stride returns the distance between evenly spaced values, or zero.
func stride(values []int) int {
	if len(values) < 2 {
		return 0
	}
	step := values[1] - values[0]
	for i, v := range values {
		if v != values[0]+i*step {
			return 0
		}
	}
	return step
}

// cycle returns the stride of values that start at zero and stay even across
// the turn of 60, or zero: */7 is not "every 7 minutes".
func cycle(values []int) int {
	if step := stride(values); step*len(values) == 60 && values[0] == 0 {
		return step
	}
	return 0
}

// runs names the members of a set, and three or more in a row as "a to b".
func runs(set uint64, name func(int) string) []string {
	var items []string
	for set != 0 {
		first := bits.TrailingZeros64(set)
		last := first
		if length := bits.TrailingZeros64(^(set >> first)); length >= 3 {
			last += length - 1
			items = append(items, name(first)+" to "+name(last))
		} else {
			items = append(items, name(first))
		}
		set &^= 2<<last - 1
	}
	return items
}

func numbered(unit string, set uint64) string {
	if bits.OnesCount64(set) > 1 {
		unit += "s"
	}
	return unit + " " + join(runs(set, strconv.Itoa), "and")
}

func everyText(n int, unit string) string {
	if n == 1 {
		return "every " + unit
	}
	return fmt.Sprintf("every %d %ss", n, unit)
}

func join(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// Ordinal writes n as 1st, 2nd and so on.
func Ordinal(n int) string {
	suffix := "th"
	if unit := n % 10; n/10 != 1 && 1 <= unit && unit <= 3 {
		suffix = [...]string{"st", "nd", "rd"}[unit-1]
	}
	return strconv.Itoa(n) + suffix
}

func clockText(hour, minute, second int) string {
	if second == 0 {
		return fmt.Sprintf("%02d:%02d", hour, minute)
	}
	return fmt.Sprintf("%02d:%02d:%02d", hour, minute, second)
}
