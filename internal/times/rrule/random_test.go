package rrule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

var dayNames = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}

// A sample is a random rule. Its times are readings of the wall clock, held in UTC.
type sample struct {
	freq            string
	interval, count int
	start, until    time.Time
	weekStart       time.Weekday
	by              map[string][]int
	days            []weekday
	added, excluded []time.Time
	// lastYear is how far the sample is followed.
	lastYear int
}

type weekday struct {
	number int
	day    time.Weekday
}

func randomSample(r *rand.Rand) sample {
	freqs := []string{"SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "WEEKLY", "MONTHLY", "MONTHLY", "YEARLY", "YEARLY", "YEARLY"}
	s := sample{freq: freqs[r.IntN(len(freqs))], interval: 1, weekStart: time.Weekday(r.IntN(7)), by: map[string][]int{}}
	short, long := slices.Index(freqs, s.freq) < 3, s.freq == "MONTHLY" || s.freq == "YEARLY"
	one := func(in int) bool { return r.IntN(in) == 0 }
	s.start = time.Date(1995+r.IntN(110), 1, 1+r.IntN(365), 0, 0, r.IntN(86400), 0, time.UTC)
	s.lastYear = s.start.Year() + map[string]int{"HOURLY": 1, "DAILY": 4, "WEEKLY": 8, "MONTHLY": 15, "YEARLY": 40}[s.freq]
	if s.freq == "SECONDLY" { // dateutil steps through every second
		s.start = time.Date(s.start.Year(), 12, 22+r.IntN(9), 0, 0, r.IntN(86400), 0, time.UTC)
	}
	if one(2) {
		s.interval = 2 + r.IntN(5)
	} else if short && one(2) {
		s.interval = 2 + r.IntN(200)
	}
	add := func(given bool, name string, low, high int) {
		for i := r.IntN(4); given && i >= 0; i-- {
			n := low + r.IntN(high-low+1)
			if low < 0 && one(2) { // the ends are where implementations go wrong
				n = []int{1, 2, -1, -2, high, high - 1, low, low + 1}[r.IntN(8)]
			}
			if n != 0 || low == 0 {
				s.by[name] = append(s.by[name], n)
			}
		}
	}
	add(one(4), "BYMONTH", 1, 12)
	add(one(3) && s.freq == "YEARLY", "BYWEEKNO", -53, 53)
	add(one(7) && (short || s.freq == "YEARLY"), "BYYEARDAY", -366, 366)
	add(one(4) && s.freq != "WEEKLY", "BYMONTHDAY", -31, 31)
	add(one(3), "BYHOUR", 0, 23)
	add(one(4), "BYMINUTE", 0, 59)
	add(one(5), "BYSECOND", 0, 59)
	if one(2) {
		counted := long && s.by["BYWEEKNO"] == nil && one(2)
		for range 1 + r.IntN(5) {
			d := weekday{day: time.Weekday(r.IntN(7))}
			if counted && !one(20) {
				d.number = (1 + r.IntN(5)) * (1 - 2*r.IntN(2))
			}
			if s.freq == "YEARLY" && s.by["BYMONTH"] == nil && one(2) {
				d.number *= 1 + r.IntN(10)
			}
			s.days = append(s.days, d)
		}
	}
	add(one(4) && len(s.by)+len(s.days) > 0, "BYSETPOS", -8, 8)
	if short && s.by["BYSETPOS"] != nil { // or dateutil may try every period in vain
		s.by["BYSETPOS"] = append(s.by["BYSETPOS"], 1-2*r.IntN(2))
	}
	// near gives a time after the start that the rule has some chance of matching.
	near := func() time.Time {
		unit := map[string]time.Duration{"SECONDLY": time.Second, "MINUTELY": time.Minute, "HOURLY": time.Hour}[s.freq]
		if short {
			return s.start.Add(unit * time.Duration(r.IntN(30)*s.interval))
		}
		return s.start.AddDate(0, 0, r.IntN(map[bool]int{false: 40, true: 2000}[long]))
	}
	if one(4) {
		s.count = 1 + r.IntN(30)
	} else if one(5) {
		s.until = near()
	}
	for one(5) {
		s.excluded = append(s.excluded, near(), near(), near())
	}
	for one(12) {
		s.added = append(s.added, near())
	}
	return s
}

func (s sample) text() string {
	text := fmt.Sprintf("DTSTART:%s\nRRULE:FREQ=%s;INTERVAL=%d;WKST=%s", s.start.Format(stampLayout), s.freq, s.interval, dayNames[s.weekStart])
	if s.count > 0 {
		text += ";COUNT=" + strconv.Itoa(s.count)
	}
	if !s.until.IsZero() {
		text += ";UNTIL=" + s.until.Format(stampLayout)
	}
	for _, name := range []string{"BYMONTH", "BYWEEKNO", "BYYEARDAY", "BYMONTHDAY", "BYHOUR", "BYMINUTE", "BYSECOND", "BYSETPOS"} {
		if list := s.by[name]; list != nil {
			text += ";" + name + "=" + strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",")
		}
	}
	separator := ";BYDAY="
	for _, d := range s.days {
		text += separator + strings.TrimPrefix(strconv.Itoa(d.number), "0") + dayNames[d.day]
		separator = ","
	}
	for _, t := range s.added {
		text += "\nRDATE:" + t.Format(stampLayout)
	}
	for _, t := range s.excluded {
		text += "\nEXDATE:" + t.Format(stampLayout)
	}
	return text
}
