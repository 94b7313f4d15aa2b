package workday

import (
	"time"

	"github.com/springtime/springtime/internal/times/cronexpr"
)

// horizon, 400 years, ends the search for a date in a period that is kept.
const horizon = 146097

// EveryDays keeps the dates in every nth block of length days, counting from start.
func EveryDays(dates cronexpr.Dates, start int64, length, n int) cronexpr.Dates {
	return keep(dates, func(date int64) int64 {
		cycle := int64(length * n)
		if into := mod(date-start, cycle); into >= int64(length) {
			return date + cycle - into
		}
		return date
	})
}

// EveryMonths keeps the dates in every nth month, counting from that of start.
func EveryMonths(dates cronexpr.Dates, start int64, n int) cronexpr.Dates {
	first := monthOf(start)
	return keep(dates, func(date int64) int64 {
		if ahead := mod(first-monthOf(date), int64(n)); ahead != 0 {
			year, month, _ := cronexpr.Civil(date)
			return cronexpr.DateOf(time.Date(year, month+time.Month(ahead), 1, 0, 0, 0, 0, time.UTC))
		}
		return date
	})
}

// keep intersects dates with a set for which kept gives the first member at or after a date.
func keep(dates cronexpr.Dates, kept func(int64) int64) cronexpr.Dates {
	return func(from int64) (int64, bool) {
		for limit := from + horizon; from < limit; {
			date, ok := dates(from)
			if !ok {
				break
			}
			if from = kept(date); from == date {
				return date, true
			}
		}
		return 0, false
	}
}

func monthOf(date int64) int64 {
	year, month, _ := cronexpr.Civil(date)
	return int64(year)*12 + int64(month)
}

// mod is never negative, so that the periods carry on before the start.
func mod(a, b int64) int64 { return (a%b + b) % b }
