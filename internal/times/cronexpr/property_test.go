package cronexpr_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/zone/zonetest"
)

var everyTransition = flag.Bool("every-transition", false, "scan around each transition of each zone, not a sample")

func TestNextAgreesWithAScanOfTheCalendar(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		m := model{
			orStar(r, secondUnit.random(r)), orStar(r, minuteUnit.random(r)), orStar(r, hourUnit.random(r)),
			orStar(r, randomDay(r)), orStar(r, monthUnit.random(r)), orStar(r, randomWeekday(r)),
		}
		from := time.Date(1890+r.IntN(520), 1, 1, 0, 0, r.IntN(366*86400), r.IntN(2)*r.IntN(1e9), time.UTC)
		want, comes := m.scanCalendar(from)
		s, err := cronexpr.Parse(m.String(), time.UTC, false)
		if !comes {
			require.ErrorContains(t, err, "no date has", m)
			continue
		}
		require.NoError(t, err, m)
		got, _ := s.Next(from)
		require.Equal(t, want, got, "%v after %v", m, from)
	}
}

// scanCalendar looks 41 years ahead, as 29 February can miss a weekday for 40.
func (m model) scanCalendar(after time.Time) (time.Time, bool) {
	const day = 24 * time.Hour
	for w, end := after.Truncate(time.Second).Add(time.Second), after.AddDate(41, 0, 0); w.Before(end); {
		switch {
		case !m.matchesDate(w):
			w = w.Truncate(day).Add(day)
		case !m[2].matches(w) || !m[1].matches(w):
			w = w.Truncate(time.Minute).Add(time.Minute)
		case !m[0].matches(w):
			w = w.Add(time.Second)
		default:
			return w, true
		}
	}
	return time.Time{}, false
}

// A transition is a change of a zone's offset by shift.
type transition struct {
	at     time.Time
	before wall // what the clock would have shown
	shift  time.Duration
}

func transitions(loc *time.Location) []transition {
	var list []transition
	for at := time.Date(1840, 1, 1, 0, 0, 0, 0, loc); at.Year() < 2042; {
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(at) {
			end = at.Add(24 * time.Hour)
		}
		_, before := end.Add(-time.Second).Zone()
		if _, after := end.Zone(); after != before {
			list = append(list, transition{end, end.UTC().Add(time.Duration(before) * time.Second), time.Duration(after-before) * time.Second})
		}
		at = end
	}
	return list
}

// step is the resolution that a scan needs: local mean times have odd seconds.
func (tr transition) step() time.Duration {
	if tr.at.Unix()%60 != 0 || tr.before.Second() != 0 || tr.shift%time.Minute != 0 {
		return time.Second
	}
	return time.Minute
}

func TestNextAgreesWithAScanOfEveryZone(t *testing.T) {
	type kind struct{ clock, shift time.Duration }
	r := rand.New(rand.NewPCG(3, 4))
	seen := map[kind]bool{}
	for _, slim := range zonetest.All(t) {
		system, err := time.LoadLocation(slim.String())
		require.NoError(t, err)
		for _, loc := range []*time.Location{slim, system} {
			// The sample is each zone's last two transitions and a random one,
			// and one of each kind that the database has.
			list := transitions(loc)
			lucky := r.IntN(len(list) + 1)
			for i, tr := range list {
				k := kind{tr.before.Sub(tr.before.Truncate(24 * time.Hour)), tr.shift}
				sampled := i >= len(list)-2 || i == lucky || !seen[k]
				if *everyTransition || sampled && (tr.step() == time.Minute || r.IntN(50) == 0) {
					seen[k] = true
					checkAround(t, r, loc, tr)
				}
			}
		}
	}
}

func TestNextAroundZoneDataQuirks(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, loc := range zonetest.All(t) {
		switch loc.String() {
		case "America/Ciudad_Juarez", "America/Nuuk", "America/Indiana/Winamac":
			// Their rule takes over from the list at an instant that is not one of the rule's.
			for _, tr := range transitions(loc) {
				if year := tr.at.Year(); year == 2007 || 2022 <= year && year <= 2024 {
					for range 10 {
						checkAround(t, r, loc, tr)
					}
				}
			}
		case "Europe/Berlin", "Australia/Sydney", "America/Santiago":
			// ZoneBounds invents a boundary at each new year, a day early in a leap year.
			for _, date := range []int{31, 32, 33} {
				at := time.Date(2040, 12, date, 0, 0, 0, 0, time.UTC)
				for range 10 {
					checkAround(t, r, loc, transition{at, ticks(loc, at, at.Add(1), time.Minute)[0].shows, 0})
				}
			}
		}
	}
}

// checkAround compares Next with a scan, for expressions aimed at a transition.
func checkAround(t *testing.T, r *rand.Rand, loc *time.Location, tr transition) {
	t.Helper()
	step, margin := tr.step(), tr.shift.Abs()+20*time.Minute
	start := tr.at.Add(-margin)
	clock := ticks(loc, start, tr.at.Add(margin), step)
	target := func() wall {
		edges := []time.Duration{0, tr.shift, -step, tr.shift - step, tr.shift / 2, time.Duration(r.Int64N(int64(margin))) - margin/2}
		return tr.before.Add(edges[r.IntN(len(edges))].Truncate(step))
	}
	for _, followClock := range []bool{false, false, r.IntN(2) == 0} {
		a, b := target(), target()
		m := model{secondUnit.exactly(a.Second()), minuteUnit.exactly(a.Minute()), hourUnit.exactly(a.Hour()), star, star, star}
		switch r.IntN(6) {
		case 3:
			m[1], m[2] = star, star
		case 0:
			m[1], m[2] = anyOf(m[1], minuteUnit.exactly(b.Minute())), anyOf(m[2], hourUnit.exactly(b.Hour()))
		case 1:
			m[1] = minuteUnit.random(r)
		case 2:
			m[2] = orStar(r, anyOf(m[2], hourUnit.random(r)))
		}
		from := start.Add(-time.Nanosecond)
		if r.IntN(2) == 0 {
			// One date a year makes Next cross other transitions on its way here.
			m[3], m[4] = dayUnit.exactly(a.Day()), monthUnit.exactly(int(a.Month()))
			from = from.AddDate(0, 0, -r.IntN(360))
		}
		s, err := cronexpr.Parse(m.String(), loc, followClock)
		require.NoError(t, err)

		fires := m.scan(clock, step, followClock)
		end := clock[len(clock)-1].at
		var got []time.Time
		for at := from; ; {
			next, ok := s.Next(at)
			if !ok || !next.After(at) {
				require.Failf(t, "Next did not advance", "%v in %v after %v: %v", m, loc, at, next)
			}
			if at = next; at.After(end) {
				break
			}
			if !at.Before(start) {
				got = append(got, at)
			}
		}
		if !slices.EqualFunc(fires, got, time.Time.Equal) {
			require.Equal(t, fires, got, "%v in %v around %v, followClock %v", m, loc, tr.at, followClock)
		}

		// A search may also begin between two fire times, as after a restart.
		for _, at := range []time.Time{tr.at.Add(-time.Nanosecond), tr.at, clock[r.IntN(len(clock))].at} {
			next, _ := s.Next(at)
			i := slices.IndexFunc(fires, at.Before)
			if i < 0 && !next.After(end) || i >= 0 && !next.Equal(fires[i]) {
				require.Failf(t, "wrong fire time", "%v in %v after %v: %v, want one of %v", m, loc, at, next, fires)
			}
		}
	}
}
