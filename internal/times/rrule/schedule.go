package rrule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/springtime/springtime/internal/times/wall"
)

// A Schedule is a recurrence with its zone and its start. It is immutable.
// Its instants are Unix seconds, and its lists are sorted.
type Schedule struct {
	text    string
	start   time.Time
	clock   wall.Clock
	pattern *pattern // nil if there are only added dates
	// The pattern counts from the instant first to the instant last.
	first, last int64
	firstWall   int64 // the start as written

	added, excluded []int64
	excludedDates   []int64

	moved *movedPattern // nil without a calendar
}

// Schedule places the recurrence in a zone and gives it a start. Either may be zero, and must
// otherwise agree with the text. The zone is by default that of the start, and else time.Local.
// With followClock, even a fixed time is skipped and repeated with the clock.
func (r *Recurrence) Schedule(zone *time.Location, start time.Time, followClock bool) (*Schedule, error) {
	o, err := r.origin(zone, start)
	if err != nil {
		return nil, err
	}
	s := &Schedule{text: r.text(o.zone), start: o.start, clock: wall.Clock{Zone: o.zone, Fixed: !followClock}}
	s.first, s.firstWall, s.last = o.start.Unix(), o.wall, wall.MaxInstant
	if o.start.IsZero() {
		s.first = wall.Reached(o.zone, o.wall)
	}
	if r.rule != nil {
		err = s.follow(r.rule, o)
	}
	s.listDates(r, o)
	if err != nil {
		s.pattern = nil // which leaves the added dates
	}
	if _, ok := s.next(-wall.MaxInstant); !ok {
		return nil, cmp.Or(err, errors.New("EXDATE takes away every occurrence; remove some of its dates"))
	}
	return s, nil
}

// follow sets the rule's pattern and its end. The error says that the rule has no occurrence.
func (s *Schedule) follow(r *rule, o origin) error {
	s.pattern = newPattern(r, o.wall)
	s.clock.Fixed = s.clock.Fixed && !r.followsClock()
	first, ok := int64(0), s.pattern.possible()
	if ok {
		first, ok = s.clock.Next(s.pattern, s.first)
	}
	if !ok {
		return errors.New("the rule never occurs, since no date and time fits all of its parts; correct one of them")
	}
	switch {
	case r.count > 0:
		s.last = s.countOut(first, r.count)
	case r.until != nil && r.until.wholeDay:
		s.last = wall.Reached(o.zone, r.until.wall+wall.Day) - 1
	case r.until != nil:
		s.last = r.until.in(o.zone).Unix()
	}
	if s.last < first {
		return fmt.Errorf("the rule never occurs, since UNTIL is before its first time, %s; correct UNTIL or the start", s.instant(first).Format(plainLayout))
	}
	return nil
}

// followsClock is cron's test: the rule leaves the second, minute or hour open, or names every hour.
func (r *rule) followsClock() bool {
	open := r.freq == secondly && r.seconds == nil || r.freq <= minutely && r.minutes == nil || r.freq <= hourly && r.hours == nil
	return open && r.step() < wall.Day || len(r.hours) == 24
}

// countOut gives the last of count occurrences. It counts instants, so that a change of the clock
// does not change their number, and it follows them for 400 years.
func (s *Schedule) countOut(first int64, count int) int64 {
	last := first
	for range count - 1 {
		next, ok := s.clock.Next(s.pattern, last+1)
		if !ok || next > first+wall.Horizon {
			break
		}
		last = next
	}
	return last
}

// listDates works out the instants of RDATE and EXDATE.
func (s *Schedule) listDates(r *Recurrence, o origin) {
	_, clock := wall.Split(o.wall)
	if r.rule != nil && r.rule.freq >= daily {
		clock = int64(s.pattern.times.First())
	}
	if r.rule == nil && !o.start.IsZero() {
		s.added = append(s.added, s.first)
	}
	for _, date := range r.added {
		if date.wholeDay {
			date.wall += clock
		}
		s.added = append(s.added, date.in(o.zone).Unix())
	}
	for _, date := range r.excluded {
		if date.wholeDay {
			s.excludedDates = append(s.excludedDates, date.wall/wall.Day)
		} else {
			s.excluded = append(s.excluded, date.in(o.zone).Unix())
		}
	}
	slices.Sort(s.excluded)
	slices.Sort(s.excludedDates)
	slices.Sort(s.added)
	s.added = slices.DeleteFunc(slices.Compact(s.added), func(t int64) bool {
		return has(s.excluded, t) || has(s.excludedDates, wall.DateOf(s.instant(t)))
	})
}

func has(list []int64, n int64) bool {
	_, found := slices.BinarySearch(list, n)
	return found
}

func (s *Schedule) instant(t int64) time.Time { return time.Unix(t, 0).In(s.clock.Zone) }

// Next returns the first occurrence later than after, in the schedule's zone.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	from := min(max(after.Unix(), -wall.MaxInstant), wall.MaxInstant) + 1
	next, ok := s.next(from)
	if !ok {
		return time.Time{}, false
	}
	return s.instant(next), true
}

// next gives the first occurrence at or after from.
func (s *Schedule) next(from int64) (int64, bool) {
	if s.moved != nil {
		return s.clock.Next(s.moved, from)
	}
	next, ok := s.nextOfRule(from)
	if i, _ := slices.BinarySearch(s.added, from); i < len(s.added) && (!ok || s.added[i] < next) {
		return s.added[i], true
	}
	return next, ok
}

// nextOfRule is next without the added dates.
func (s *Schedule) nextOfRule(from int64) (int64, bool) {
	for from = max(from, s.first); s.pattern != nil && from <= s.last; {
		next, ok := s.clock.Next(s.pattern, from)
		if !ok || next > s.last {
			break
		}
		from = next + 1
		if date := wall.DateOf(s.instant(next)); has(s.excludedDates, date) {
			from = max(from, wall.Reached(s.clock.Zone, (date+1)*wall.Day))
		} else if !has(s.excluded, next) {
			return next, true
		}
	}
	return 0, false
}

// Moved says how a change of the clock affected a time that Next returned.
// It returns "" if none did.
func (s *Schedule) Moved(t time.Time) string {
	if s.moved != nil {
		return s.clock.Moved(s.moved, t)
	}
	return s.clock.Moved(s, t)
}

// String returns text that makes the same schedule, given its Location and its Start.
func (s *Schedule) String() string { return s.text }

// Location returns the zone in which the rule is read.
func (s *Schedule) Location() *time.Location { return s.clock.Zone }

// Start returns the start in whole seconds, or the zero time if there is none.
func (s *Schedule) Start() time.Time { return s.start }
