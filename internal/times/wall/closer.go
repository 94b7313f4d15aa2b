package wall

const (
	// closerSpan is how far Closer looks. Dates and weekdays come round within 40 years.
	closerSpan = Horizon / 10
	// longestPeriod is a year of 53 weeks.
	longestPeriod = 53 * 7 * Day
	// closerSteps covers every second of a day, and every day of closerSpan.
	closerSteps = 150_000
)

// A Pair is two wall times, the earlier first.
type Pair [2]int64

// Closer finds two times of p, between from and to, that are less than gap seconds apart.
// If alike is set, the days whose first time is the same have all their times in common,
// and only one such day is walked through.
func Closer(p Pattern, from, to, gap int64, alike bool) (Pair, bool) {
	previous := p.NextWall(from)
	if previous >= min(to, Never) {
		return Pair{}, false
	}
	// The first period may be cut short by from, and the next may be far off, so the span counts from that one.
	to = min(to, p.NextWall(previous+longestPeriod)+closerSpan, Never-1)
	_, firstClock := Split(previous)
	lastClocks := map[int64]int64{} // by the day's first
	for step := 0; step < closerSteps && previous < to; step++ {
		next := p.NextWall(previous + 1)
		if next-previous < gap && next <= to {
			return Pair{previous, next}, true
		}
		date, clock := Split(next)
		if previousDate, previousClock := Split(previous); alike && previousDate != date {
			lastClocks[firstClock] = previousClock
			firstClock = clock
			if last, known := lastClocks[clock]; known {
				next = date*Day + last
			}
		}
		previous = next
	}
	return Pair{}, false
}
