package trigger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

// A scan finds a schedule's times the slow way: it tries each date, and moves it
// forward by the rules as they are written. Dates are midnights in UTC.
type scan struct {
	clock       string // the first three fields
	dates       string // the other three
	matches     func(date time.Time) bool
	works       func(date time.Time) bool
	zone        *time.Location
	followClock bool
	roll        trigger.Roll
	offset      int
	every       trigger.Interval
	start, end  time.Time
}

func civilDate(t time.Time) time.Time { return utcDate(t.Date()) }

func (s *scan) kept(date time.Time) bool {
	if s.every.Count == 0 {
		return true
	}
	first := civilDate(s.start.In(s.zone))
	// Whole cycles are added so that no count is negative.
	days := int(date.Sub(first).Hours()/24) + 7000*s.every.Count
	months := (date.Year()-first.Year())*12 + int(date.Month()-first.Month())
	return map[trigger.Unit]int{trigger.Day: days, trigger.Week: days / 7, trigger.Month: months}[s.every.Unit]%s.every.Count == 0
}

func (s *scan) workdayFrom(date time.Time, step int) time.Time {
	for !s.works(date) {
		date = date.AddDate(0, 0, step)
	}
	return date
}

func (s *scan) move(date time.Time) (time.Time, bool) {
	next := s.workdayFrom(date, 1)
	switch {
	case s.roll == trigger.RollSkip && !s.works(date):
		return date, false
	case s.roll == trigger.RollPreceding, s.roll == trigger.RollModifiedFollowing && next.Month() != date.Month():
		next = s.workdayFrom(date, -1)
	}
	for range s.offset {
		next = s.workdayFrom(next.AddDate(0, 0, 1), 1)
	}
	for range -s.offset {
		next = s.workdayFrom(next.AddDate(0, 0, -1), -1)
	}
	return next, true
}

func (s *scan) zoneOptions() []trigger.Option {
	if s.followClock {
		return []trigger.Option{trigger.In(s.zone), trigger.FollowClock()}
	}
	return []trigger.Option{trigger.In(s.zone)}
}

// times lists the occurrences in (from, to]. Plain cron, which has a scan of its own,
// turns each date's wall times into instants.
func (s *scan) times(t *testing.T, from, to time.Time) (times []time.Time) {
	for date := civilDate(from).AddDate(0, 0, -150); date.Before(to.AddDate(0, 0, 150)); date = date.AddDate(0, 0, 1) {
		if !s.matches(date) || !s.kept(date) {
			continue
		}
		moved, ok := s.move(date)
		if !ok {
			continue
		}
		day := newCron(t, fmt.Sprintf("%s %d %d *", s.clock, moved.Day(), moved.Month()), s.zoneOptions()...)
		for at := moved.AddDate(0, 0, -2); ; {
			if at, ok = day.Next(trigger.Context{Now: at}); !ok || at.After(moved.AddDate(0, 0, 3)) {
				break
			}
			if at.After(from) && !at.After(to) && !at.Before(s.start) && (s.end.IsZero() || !at.After(s.end)) {
				times = append(times, at)
			}
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

func (s *scan) trigger(t *testing.T) trigger.Trigger {
	opts := append(s.zoneOptions(), trigger.OnDayOff(s.roll), trigger.Offset(s.offset), trigger.OnCalendar("", calendarFunc(func(at time.Time) bool {
		if at.Location() != s.zone {
			t.Errorf("the calendar was asked in %v", at.Location())
		}
		return s.works(civilDate(at))
	})))
	if !s.start.IsZero() {
		opts = append(opts, trigger.StartAt(s.start))
	}
	if !s.end.IsZero() {
		opts = append(opts, trigger.EndAt(s.end))
	}
	if s.every.Count > 0 {
		opts = append(opts, trigger.Every(s.every.Count, s.every.Unit))
	}
	return newCron(t, s.clock+" "+s.dates, opts...)
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomScan(t *testing.T, r *rand.Rand, from time.Time) *scan {
	zone, err := time.LoadLocation(oneOf(r, "UTC", "America/New_York", "Europe/Berlin", "America/Sao_Paulo", "America/Havana",
		"America/Nuuk", "Australia/Lord_Howe", "Africa/Cairo", "Pacific/Kiritimati", "Pacific/Pago_Pago"))
	require.NoError(t, err)
	s := &scan{
		zone: zone, followClock: r.IntN(3) == 0, offset: r.IntN(2) * (r.IntN(15) - 7),
		clock: oneOf(r, "0 30 2", "0 0 0", "0 30 0,1,23", "59 59 23", "0 15 */6", "0 */40 1-2"),
		roll:  oneOf(r, trigger.RollSkip, trigger.RollFollowing, trigger.RollPreceding, trigger.RollModifiedFollowing),
	}
	day, weekday := 1+r.IntN(31), time.Weekday(r.IntN(7))
	switch r.IntN(4) {
	case 0:
		s.dates, s.matches = "* * *", func(time.Time) bool { return true }
	case 1:
		s.dates, s.matches = "L * *", func(d time.Time) bool { return d.AddDate(0, 0, 1).Day() == 1 }
	case 2:
		s.dates, s.matches = fmt.Sprintf("1,%d * *", day), func(d time.Time) bool { return d.Day() == 1 || d.Day() == day }
	default:
		s.dates, s.matches = "* * "+weekday.String(), func(d time.Time) bool { return d.Weekday() == weekday }
	}

	// Any day of the week may be a workday, so that moves land on changes of the clock.
	seed, percent, closed := r.Uint64(), 20+r.Uint64N(70), from.AddDate(0, 0, r.IntN(300))
	closure := time.Duration(r.IntN(45)) * 24 * time.Hour
	s.works = func(date time.Time) bool {
		since := date.Sub(closed)
		return (since < 0 || since > closure) && rand.NewPCG(seed, uint64(date.Unix())).Uint64()%100 < 100-percent/2
	}
	if r.IntN(2) == 0 {
		s.start = from.Add(time.Duration(r.IntN(4000)-2000) * time.Hour)
		if r.IntN(4) > 0 {
			s.every = trigger.Interval{Count: 1 + r.IntN(5), Unit: oneOf(r, trigger.Day, trigger.Week, trigger.Month)}
		}
	}
	if r.IntN(4) == 0 {
		s.end = from.Add(time.Duration(2000+r.IntN(6000)) * time.Hour)
	}
	return s
}

func TestNextAgreesWithADayByDayScan(t *testing.T) {
	compared := 0
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 14))
		from := time.Unix(1.45e9+r.Int64N(5e8), 0)
		to := from.AddDate(1, 0, 0)
		s := randomScan(t, r, from)
		cron := s.trigger(t)
		last := from
		for _, want := range s.times(t, from, to) {
			// The middle is often between an occurrence and the day that it moves to.
			for _, now := range []time.Time{last, last.Add(time.Duration(r.Int64N(int64(want.Sub(last))))), want.Add(-1)} {
				if got, _ := cron.Next(trigger.Context{Now: now}); !got.Equal(want) {
					t.Fatalf("seed %d, %v: after %v came %v, not %v", seed, trigger.Describe(cron), now, got, want)
				}
			}
			last = want
			compared++
		}
		next, ok := cron.Next(trigger.Context{Now: last})
		require.Equal(t, s.end.IsZero(), ok, "seed %d", seed)
		require.True(t, !ok || next.After(to), "seed %d, %v: %v is one too many", seed, trigger.Describe(cron), next)
	}
	require.Greater(t, compared, 10_000)
}
