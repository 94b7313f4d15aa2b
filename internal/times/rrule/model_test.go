package rrule_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// This file follows RFC 5545 step by step, for rules of a week or more: it lists each period's
// days and times, and then applies BYSETPOS, the bounds and the dates. It shares no code with the search.

func (s sample) hasModel() bool {
	return s.freq == "WEEKLY" || s.freq == "MONTHLY" || s.freq == "YEARLY"
}

func (s sample) model(most int) []string {
	times := slices.Clone(s.added)
	for n, made := 0, 0; made < most+len(s.excluded); n += s.interval {
		first, end := s.period(n)
		if first.Year() > s.lastYear {
			break
		}
		for _, t := range s.within(first, end) {
			if t.Before(s.start) || !s.until.IsZero() && t.After(s.until) {
				continue
			}
			made++
			if s.count == 0 || made <= s.count {
				times = append(times, t)
			}
		}
	}
	texts := []string{}
	for _, t := range times {
		if t.Year() <= s.lastYear && !slices.Contains(s.excluded, t) {
			texts = append(texts, t.Format(stampLayout))
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	return texts[:min(len(texts), most)]
}

func midnight(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func daysBetween(a, b time.Time) int { return int(b.Sub(a) / (24 * time.Hour)) }

func (s sample) startOfWeek(day time.Time) time.Time {
	for day.Weekday() != s.weekStart {
		day = day.AddDate(0, 0, -1)
	}
	return day
}

// firstWeek gives the start of the first week that has at least four days in the year.
func (s sample) firstWeek(year int) time.Time {
	week := s.startOfWeek(midnight(year, 1, 1))
	if daysBetween(week, midnight(year, 1, 1)) > 3 {
		return week.AddDate(0, 0, 7)
	}
	return week
}

// inWeeks reports whether BYWEEKNO names the day's week, as a week of that year.
func (s sample) inWeeks(day time.Time, year int) bool {
	first, end := s.firstWeek(year), s.firstWeek(year+1)
	return !day.Before(first) && day.Before(end) && picks(s.by["BYWEEKNO"], daysBetween(first, day)/7, daysBetween(first, end)/7)
}

// period gives the first day of the nth period after the start's, and that of the next.
func (s sample) period(n int) (first, end time.Time) {
	year, month, day := s.start.Date()
	switch {
	case s.freq == "WEEKLY":
		first = s.startOfWeek(midnight(year, month, day+7*n))
		return first, first.AddDate(0, 0, 7)
	case s.freq == "MONTHLY":
		first = midnight(year, month+time.Month(n), 1)
		return first, first.AddDate(0, 1, 0)
	case s.by["BYWEEKNO"] == nil:
		return midnight(year+n, 1, 1), midnight(year+n+1, 1, 1)
	case s.inWeeks(s.start, year-1):
		year--
	case s.inWeeks(s.start, year+1):
		year++
	}
	return s.firstWeek(year + n), s.firstWeek(year + n + 1)
}

func (s sample) within(first, end time.Time) (set []time.Time) {
	or := func(name string, own int) []int {
		if s.by[name] == nil {
			return []int{own}
		}
		return slices.Compact(slices.Sorted(slices.Values(s.by[name])))
	}
	for day := first; day.Before(end); day = day.AddDate(0, 0, 1) {
		if !s.hasDay(day) || s.by["BYWEEKNO"] != nil && !s.inWeeks(day, first.AddDate(0, 1, 0).Year()) {
			continue
		}
		for _, hour := range or("BYHOUR", s.start.Hour()) {
			for _, minute := range or("BYMINUTE", s.start.Minute()) {
				for _, second := range or("BYSECOND", s.start.Second()) {
					set = append(set, day.Add(time.Duration(hour*3600+minute*60+second)*time.Second))
				}
			}
		}
	}
	var chosen []time.Time
	for i, t := range set {
		if picks(s.by["BYSETPOS"], i, len(set)) {
			chosen = append(chosen, t)
		}
	}
	return chosen
}

// picks reports whether a list is not given, or names the thing at index among total.
func picks(list []int, index, total int) bool {
	return list == nil || slices.Contains(list, index+1) || slices.Contains(list, index-total)
}

func (s sample) namesDays() bool {
	return s.days != nil || s.by["BYMONTHDAY"] != nil || s.by["BYYEARDAY"] != nil
}

func (s sample) hasDay(day time.Time) bool {
	monthLength, yearLength := midnight(day.Year(), day.Month()+1, 0).Day(), midnight(day.Year(), 12, 31).YearDay()
	switch {
	case !picks(s.by["BYMONTH"], int(day.Month())-1, 12),
		!picks(s.by["BYMONTHDAY"], day.Day()-1, monthLength),
		!picks(s.by["BYYEARDAY"], day.YearDay()-1, yearLength):
		return false
	case s.namesDays():
	case s.freq == "WEEKLY" || s.by["BYWEEKNO"] != nil:
		return day.Weekday() == s.start.Weekday()
	default:
		return day.Day() == s.start.Day() && (s.freq == "MONTHLY" || s.by["BYMONTH"] != nil || day.Month() == s.start.Month())
	}
	place, length := day.Day(), monthLength
	if s.freq == "YEARLY" && s.by["BYMONTH"] == nil {
		place, length = day.YearDay(), yearLength
	}
	return s.days == nil || slices.ContainsFunc(s.days, func(d weekday) bool {
		return d.day == day.Weekday() && (d.number == 0 || d.number == (place+6)/7 || -d.number == (length-place+7)/7)
	})
}

func TestRandomRulesFollowTheRFCsSteps(t *testing.T) {
	r := rand.New(rand.NewPCG(5545, 1))
	for range 400 {
		if s := randomSample(r); s.hasModel() {
			require.Equal(t, s.model(mostCompared), s.ours(t, time.UTC), s.text())
		}
	}
}
