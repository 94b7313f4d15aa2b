package words

import "strings"

const (
	allSixty = 1<<60 - 1
	allHours = 1<<24 - 1
)

// Times are the times of day whose hour, minute and second are each in a set.
type Times struct{ Hours, Minutes, Seconds uint64 }

// On says the times together with the words for their dates.
func (t Times) On(dates string) string {
	times, listed := t.words()
	switch {
	case listed:
		return times + " " + dates
	case dates != "every day":
		return times + ", " + dates
	}
	return times
}

// words describes the times of a day, and reports whether it lists each one.
func (t Times) words() (text string, listed bool) {
	seconds, minutes, hours := Members(t.Seconds), Members(t.Minutes), Members(t.Hours)
	hourly := len(seconds) == 1 && len(minutes) == 1
	if len(seconds)*len(minutes)*len(hours) <= 4 || hourly && Stride(hours) == 0 {
		var times []string
		for _, hour := range hours {
			for _, minute := range minutes {
				for _, second := range seconds {
					times = append(times, Clock(hour, minute, second))
				}
			}
		}
		return "at " + Join(times, "and"), true
	}

	window := Clock(hours[0], minutes[0], seconds[0]) + " to " +
		Clock(hours[len(hours)-1], minutes[len(minutes)-1], seconds[len(seconds)-1])
	var rate string
	switch {
	case hourly && len(hours) < 24:
		return Every(Stride(hours), "hour") + ", " + window, false
	case hourly && t.Seconds == 1 && t.Minutes == 1:
		return "every hour, on the hour", false
	case t.Seconds == 1 && cycle(minutes) != 0:
		rate = Every(cycle(minutes), "minute")
	case len(minutes) == 60 && cycle(seconds) != 0:
		rate = Every(cycle(seconds), "second")
	}
	switch {
	case rate == "":
		return t.fieldWords(), false
	case len(hours) == 24:
		return rate, false
	case len(hours) == 1 || Stride(hours) == 1:
		return rate + ", " + window, false
	}
	return rate + " during " + Numbered("hour", t.Hours), false
}

// fieldWords describes any times of day, field by field.
func (t Times) fieldWords() string {
	var parts []string
	switch {
	case t.Seconds == allSixty:
		parts = append(parts, "every second")
	case t.Seconds != 1:
		parts = append(parts, Numbered("second", t.Seconds))
	}
	if t.Minutes == allSixty {
		parts = append(parts, "every minute")
	} else {
		parts = append(parts, Numbered("minute", t.Minutes))
	}
	switch {
	case t.Hours != allHours:
		parts = append(parts, Numbered("hour", t.Hours))
	case t.Minutes != allSixty:
		parts = append(parts, "every hour")
	}
	if t.Seconds == allSixty {
		return strings.Join(parts, " of ")
	}
	return "at " + strings.Join(parts, " of ")
}
