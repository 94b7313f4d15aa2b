package workday

import (
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// EveryDays keeps the dates in every nth block of length days, counting from start.
func EveryDays(dates wall.Dates, start int64, length, n int) wall.Dates {
	return keep(dates, func(date int64) int64 {
		cycle := int64(length * n)
		if into := wall.Mod(date-start, cycle); into >= int64(length) {
			return date + cycle - into
		}
		return date
	})
}

// EveryMonths keeps the dates in every nth month, counting from that of start.
func EveryMonths(dates wall.Dates, start int64, n int) wall.Dates {
	first := monthOf(start)
	return keep(dates, func(date int64) int64 {
		if ahead := wall.Mod(first-monthOf(date), int64(n)); ahead != 0 {
			year, month, _ := wall.Civil(date)
			return wall.Date(year, month+time.Month(ahead), 1)
		}
		return date
	})
}

// keep intersects dates with a set for which kept gives the first member at or after a date.
func keep(dates wall.Dates, kept func(int64) int64) wall.Dates {
	return func(from int64) (int64, bool) {
		for limit := from + wall.Horizon/wall.Day; from < limit; {
			date, ok := dates(from)
			if !ok {
				break
			}
			from = kept(date)
			if from == date {
				return date, true
			}
		}
		return 0, false
	}
}

func monthOf(date int64) int64 {
	year, month, _ := wall.Civil(date)
	return int64(year)*12 + int64(month)
}
