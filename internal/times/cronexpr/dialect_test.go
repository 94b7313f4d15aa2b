package cronexpr_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/cronexpr"
)

func TestReadsAsSpringWould(t *testing.T) {
	for dialect, cases := range map[cronexpr.Dialect]map[string]string{
		cronexpr.Default: {
			"0 0/5 * * * ? *":          "0 */5 * * * *",
			"0 0 22-1 ? * FRI#3 *":     "0 0 0,1,22,23 * * FRI#3",
			"cron(0 6 * * ? *)":        "0 0 6 * * *",
			"CRON( 30 9 ? * 2-6 * )":   "0 30 9 * * MON-FRI",
			`"0 0 0 * * ?"`:            "@daily",
			"0 0 0 * * ? # nightly":    "@daily",
			"'0 0 0 * * ?'\t#1":        "@daily",
			"0 0 0 * * FRI#2 # 2 days": "0 0 0 * * FRI#2",
		},
		cronexpr.Quartz: {
			"0 0 6 ? * 2-6":         "0 0 6 * * MON-FRI",
			"0 0 6 * * 1":           "0 0 6 * * SUN",
			"0 0 6 ? * l":           "0 0 6 * * SAT",
			"0 0 6 ? * 1L":          "0 0 6 * * SUNL",
			"0 0 6 ? * 7#2":         "0 0 6 * * SAT#2",
			"0 0 6 ? * */2":         "0 0 6 * * SUN,TUE,THU,SAT",
			"0 0 6 ? * SUN-SUN":     "0 0 6 * * SUN",
			"0 0 22-6/3 * * ?":      "0 0 22,1,4 * * *",
			"0 0 0 30-2/2 11-1 ?":   "0 0 0 30,1 11,12,1 *",
			"5/0 /20 1 L-0 * ?":     "5 0,20,40 1 L * *",
			"0 0 0 L-0W * ?":        "0 0 0 LW * *",
			"@weekly":               "0 0 0 * * SUN",
			"cron(0 6 ? * 6L *)":    "0 0 6 * * FRIL",
			"0 0 0 ? * FRI-MON * #": "0 0 0 * * 5-7,1",
		},
		cronexpr.Robfig: {
			"0 0 9 1-7 * MON": "0 9 1-7 * MON",
			"0 0 9 ? * */2":   "0 0 9 * * 0,2,4,6",
			"? 9 * * *":       "0 * 9 * * *",
			"@every 1500ms":   "@every 1s",
			"@Daily":          "@daily",
		},
	} {
		for expr, same := range cases {
			s, err := dialect.Parse(expr, nil, false)
			if assert.NoError(t, err, expr) {
				assert.True(t, s.MatchesAs(mustParse(t, same)), "%s is %s", expr, s.Words())
			}
		}
	}
	assert.False(t, mustParse(t, "0 0 9 1-7 * MON").MatchesAs(mustParse(t, "0 9 1-7 * MON")))
}

func TestWeekdayNearestADayFromTheEnd(t *testing.T) {
	// The 28th of March 2026 is a Saturday.
	assert.Equal(t, []int{27}, datesInMarch(t, "0 0 0 L-3W * ? *", 31))
	assert.Equal(t, []int{30}, datesInMarch(t, "0 0 0 L-2W * ? *", 31))
}

func TestEventBridgeIsInUTCUnlessThereIsAZone(t *testing.T) {
	assert.Same(t, time.UTC, mustParse(t, "cron(0 6 * * ? *)").Location())
	assert.Equal(t, "Asia/Tokyo", mustParse(t, "TZ=Asia/Tokyo cron(0 6 * * ? *)").Location().String())
	rate := mustParse(t, "rate(1 Day)")
	assert.Equal(t, 24*time.Hour, rate.Every())
	assert.Zero(t, rate.FirstDelay())
}

func TestErrorsOfTheDialects(t *testing.T) {
	for dialect, cases := range map[cronexpr.Dialect]map[string]string{
		cronexpr.Default: {
			"0 6 * * ? *":               "EventBridge's six (minute hour day-of-month month weekday year), write cron(0 6 * * ? *)",
			"0 18 ? * MON-FRI 2030":     "write cron(0 18 ? * MON-FRI 2030)",
			"0 0 22-6/3 * * ?":          "write 22,1,4, or set dialect to quartz",
			"0 0 0 ? * 6-2":             "write 6-7,1-2 (where 1 is Monday)",
			"0 0 0 ? * */2 *":           "set dialect to quartz",
			"0 0 0 ? * 6#3 *":           "set dialect to quartz",
			"0 0 0 * * FRI #2":          "write FRI#2 without blanks",
			"cron(0 6 * * ?)":           "there are 5 fields; write EventBridge's six",
			"cron(0 6 * * ? *":          `ends with ")"`,
			"cron(0 6 1 * MON *)":       "EventBridge takes a day of month (1) or a weekday (MON), not both",
			"rate(5 seconds)":           "minutes, hours or days",
			"rate(0 minutes)":           "a whole number from 1",
			"rate(999999999999 days)":   "292 years",
			"at(2030-01-01T00:00:00)":   "use trigger.At",
			"0 0 0 29 2 ? 2027":         "year 2027 has no such date",
			"0 0 0 * * ? 2031-2027":     "runs backwards",
			"0 0 0 * * ? 30":            "year 30 is outside 1970-2199",
			"0 0 0 * * ? 2030 midnight": "there are 8 fields",
		},
		cronexpr.Quartz: {
			"0 6 * * ? *":         "write cron(0 6 * * ? *)",
			"0 6 * * 1":           "set dialect to spring for crontab's five",
			"0 0 6 ? * 0":         "weekday 0 is outside 1-7, which are Sunday to Saturday here",
			"0 0 6 ? * MON-FRI/2": "which Quartz ignores",
			"0 0 6 1-7 * MON":     "not both",
		},
		cronexpr.Robfig: {
			"TZ=UTC":           "there are no fields",
			"CRON_TZ=":         "is empty",
			"TZ=UTC TZ=UTC":    "there are no fields",
			"0 0 L * *":        "robfig/cron refuses it",
			"0 0 * * 7":        "robfig/cron refuses it",
			", 0 * * *":        "has an empty item",
			"0 0 30 2 *":       "no date has",
			"0 0 0 * * ? 2030": "there are 7 fields",
		},
	} {
		for expr, want := range cases {
			_, err := dialect.Parse(expr, nil, false)
			assert.ErrorContains(t, err, want, expr)
		}
	}
}

// robfigField writes any list that robfig/cron's grammar has.
func robfigField(r *rand.Rand, low, high int) string {
	terms := make([]string, 1+r.IntN(2)*r.IntN(3))
	for i := range terms {
		a := low + r.IntN(high-low+1)
		terms[i] = []string{"*", "?", fmt.Sprint(a), fmt.Sprintf("%d-%d", a, a+r.IntN(high-a+1))}[r.IntN(4)]
		if r.IntN(3) == 0 {
			terms[i] += fmt.Sprint("/", 1+r.IntN(7))
		}
	}
	return strings.Join(terms, ",")
}

func TestRobfigDialectAgreesWithRobfig(t *testing.T) {
	r := rand.New(rand.NewPCG(14, 15))
	zones := []string{"UTC", "Asia/Kathmandu", "Europe/Berlin", "America/New_York", "Australia/Sydney"}
	compared := 0
	for range 5000 {
		fields := []string{
			robfigField(r, 0, 59), robfigField(r, 0, 59), robfigField(r, 0, 23),
			robfigField(r, 1, 31), robfigField(r, 1, 12), robfigField(r, 0, 6),
		}
		expr := "CRON_TZ=" + zones[r.IntN(len(zones))] + " " + strings.Join(fields[r.IntN(2):], " ")
		theirs, err := robfigParser().Parse(expr)
		require.NoError(t, err, expr)
		at := time.Unix(1.6e9+r.Int64N(4e8), r.Int64N(1e9))
		ours, err := cronexpr.Robfig.Parse(expr, nil, true)
		if err != nil {
			require.Zero(t, theirs.Next(at), "%s: %v", expr, err)
			continue
		}
		if _, change := at.In(ours.Location()).ZoneBounds(); !change.IsZero() && r.IntN(2) == 0 {
			at = change.Add(-time.Duration(r.Int64N(int64(2 * time.Hour))))
		}
		for range 4 {
			want := theirs.Next(at)
			if want.IsZero() {
				break // it gives up after five years
			}
			got, _ := ours.Next(at)
			require.True(t, want.Equal(got), "%s from %v: %v, not %v", expr, at, got, want)
			at = got
			compared++
		}
	}
	assert.Greater(t, compared, 19_000)
}
