package words

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// Members lists the values in a set, where bit n stands for the value n.
func Members(set uint64) []int {
	var list []int
	for ; set != 0; set &= set - 1 {
		list = append(list, bits.TrailingZeros64(set))
	}
	return list
}

// Stride returns the distance between evenly spaced values, or zero.
func Stride(values []int) int {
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
	if step := Stride(values); step*len(values) == 60 && values[0] == 0 {
		return step
	}
	return 0
}

// Runs names the members of a set, and three or more in a row as "a to b".
func Runs(set uint64, name func(int) string) []string {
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

// Numbered writes a set of values of one unit, as in "hours 9 and 17".
func Numbered(unit string, set uint64) string {
	if bits.OnesCount64(set) > 1 {
		unit += "s"
	}
	return unit + " " + Join(Runs(set, strconv.Itoa), "and")
}

// Every writes "every hour" or "every 3 hours".
func Every(n int, unit string) string {
	if n == 1 {
		return "every " + unit
	}
	return fmt.Sprintf("every %d %ss", n, unit)
}

// Join writes "a, b and c".
func Join(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// Ordinal writes n as 1st, 2nd and so on.
func Ordinal(n int) string {
	suffix := "th"
	if unit := n % 10; n/10%10 != 1 && 1 <= unit && unit <= 3 {
		suffix = [...]string{"st", "nd", "rd"}[unit-1]
	}
	return strconv.Itoa(n) + suffix
}

// Clock writes a time of day, without its second if that is zero.
func Clock(hour, minute, second int) string {
	if second == 0 {
		return fmt.Sprintf("%02d:%02d", hour, minute)
	}
	return fmt.Sprintf("%02d:%02d:%02d", hour, minute, second)
}

// Weekdays names a set of weekdays, where bit 0 stands for Sunday.
func Weekdays(set uint64) []string {
	// Sunday ends the week, unless it leads into Monday and follows no Saturday.
	if set&1 != 0 && set&(1<<time.Monday|1<<time.Saturday) != 1<<time.Monday {
		set ^= 1 | 1<<7
	}
	return Runs(set, func(day int) string { return time.Weekday(day % 7).String() })
}
