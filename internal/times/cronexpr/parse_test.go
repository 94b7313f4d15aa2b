package cronexpr_test

import (
	"math"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/cronexpr"
)

func mustParse(tb testing.TB, expr string) *cronexpr.Schedule {
	tb.Helper()
	s, err := cronexpr.Parse(expr, nil, false)
	require.NoError(tb, err, expr)
	return s
}

// datesInMarch returns the dates on which expr fires in March 2026, which starts on a Sunday.
func datesInMarch(t *testing.T, expr string, upTo int) []int {
	t.Helper()
	s := mustParse(t, "TZ=UTC "+expr)
	var dates []int
	for at, _ := s.Next(time.Date(2026, 2, 28, 23, 59, 59, 0, time.UTC)); at.Month() == time.March && at.Day() <= upTo; at, _ = s.Next(at) {
		dates = append(dates, at.Day())
	}
	return dates
}

func TestWeekdaysInEachDialect(t *testing.T) {
	week := []int{1, 2, 3, 4, 5, 6, 7}
	for field, want := range map[string]struct{ spring, crontab []int }{
		"0":        {[]int{1}, []int{1}},
		"7":        {[]int{1}, []int{1}},
		"Sunday":   {[]int{1}, []int{1}},
		"*/3":      {[]int{1, 2, 5}, []int{1, 4, 7}},
		"SUN/2":    {[]int{1}, []int{1, 3, 5, 7}},
		"MON/2":    {[]int{1, 2, 4, 6}, []int{2, 4, 6}},
		"0-SUN":    {week, []int{1}},
		"0-7":      {week, week},
		"sat-SUN":  {[]int{1, 7}, []int{1, 7}},
		"7-2":      {[]int{1, 2, 3}, []int{1, 2, 3}},
		"+1-+5/+2": {[]int{2, 4, 6}, []int{2, 4, 6}},
		"?,5L":     {week, week},
		"1#6,2":    {[]int{3}, []int{3}},
	} {
		assert.Equal(t, want.spring, datesInMarch(t, "0 0 0 * * "+field, 7), "Spring %s", field)
		assert.Equal(t, want.crontab, datesInMarch(t, "0 0 * * "+field, 7), "crontab %s", field)
	}
	assert.Equal(t, []int{1}, datesInMarch(t, "0 0 * * 7-7", 7))
	assert.Equal(t, week, datesInMarch(t, "0 0 * * SUN-7", 7))
}

func TestDayFieldsCombine(t *testing.T) {
	for expr, want := range map[string][]int{
		"0 0 0 1-7 * MON":  {2},
		"0 0 1,15 * MON":   {1, 2, 9, 15, 16, 23, 30},
		"0 0 */2 * MON":    {9, 23},
		"0 0 1-7 * */2":    {1, 3, 5, 7},
		"0 0 ? * MON":      {2, 9, 16, 23, 30},
		"0 0 L * MON#1":    {2, 31},
		"0 0 0 l-31,5 * ?": {5},
	} {
		assert.Equal(t, want, datesInMarch(t, expr, 31), expr)
	}
	assert.Len(t, datesInMarch(t, "0 0 1-31 * MON", 31), 31)
}

func TestAccessors(t *testing.T) {
	for expr, want := range map[string][3]string{
		" 0  30\t2 * *\u00a0mon\n":                    {"0 30 2 * * mon", "Spring", time.Local.String()},
		"cron_tz=asia/tokyo 30 2 * * *":               {"30 2 * * *", "crontab", "Asia/Tokyo"},
		`TZ = "GMT+8"  @Daily`:                        {"@Daily", "macro", "UTC+08:00"},
		"TZ=UTC CRON_TZ=Etc/UTC @EVERY 1H 30M":        {"@EVERY 1H 30M", "every", "UTC"},
		"TZ=Asia/Kolkata TZ=Asia/Calcutta @every 5 s": {"@every 5 s", "every", "Asia/Kolkata"},
	} {
		s := mustParse(t, expr)
		assert.Equal(t, want, [3]string{s.String(), s.Dialect(), s.Location().String()})
		assert.False(t, s.FollowsClock())
	}
	assert.Equal(t, 1500*time.Millisecond, mustParse(t, "@every 1500ms").Every())
	assert.Zero(t, mustParse(t, "@hourly").Every())

	s, err := cronexpr.Parse("TZ=+08:00 @daily", time.FixedZone("east", 8*3600), true)
	require.NoError(t, err)
	assert.True(t, s.FollowsClock())
}

func TestErrorsNameFieldValueAndFix(t *testing.T) {
	for expr, want := range map[string]string{
		"0 30 25 * * *":                "hour 25 is outside 0-23",
		"99999999999999999999 * * * *": "minute 99999999999999999999 is outside 0-59",
		"0 0 22-2 * * *":               "hour range 22-2 runs backwards; to wrap around, write 22-23,0-2",
		"0 0 0 * * FRI-MON":            "weekday range FRI-MON runs backwards; to wrap around, write 5-7,1",
		"0 0 * * 6-0":                  "write 6-7",
		"0 0 0 * * SUN-SUN":            "weekday SUN-SUN is every day to Spring and one day to crontab; write * or SUN",
		"0 0 * * sun-sun":              "write * or SUN",
		"0 0 0 * * 7-7":                "write * or SUN",
		"0 0 0 30 2 *":                 `no date has day of month 30, month 2 and weekday *; correct one, or write "-" to disable the task`,
		"0 0 12 ? * 2 2030":            "set dialect to quartz",
		"0 0 9 * * MON, FRI":           "remove the blanks beside commas",
		"1,,2 * * * *":                 `minute "1,,2" has an empty item`,
		"*-5 * * * *":                  `minute "*-5" is not valid; write a number in 0-59`,
		"*/0 * * * *":                  `minute "*/0" needs a whole number from 1 after the slash`,
		"0 0 ? * * *":                  `hour "?" is not valid; ? stands alone`,
		"H/15 * * * *":                 "set jitter",
		"0 0 0 L-0 * *":                "the last day is L",
		"0 0 0 32W * *":                "day of month 32 is outside 1-31",
		"0 0 0 * * 5#0":                "needs a number in 1-5 after #",
		"0 0 0 * JA *":                 `month "JA" is not valid; write a number in 1-12, a name (JAN)`,
		"* * * *":                      "there are 4 fields; write six",
		"daily":                        "there is 1 field",
		"TZ=UTC":                       "there are no fields",
		"-":                            `"-" disables a task`,
		"@reboot":                      "use initialDelay alone",
		"@nightly":                     `macro "@nightly" is unknown`,
		"@daily 5":                     `remove "5"`,
		"@every":                       "needs a duration such as",
		"@every 1d":                    "the largest unit is h",
		"@every 1 5s":                  "needs a duration such as",
		"@every 0s":                    "above zero",
		"TZ=UTC TZ=Asia/Tokyo @daily":  `the zone is given twice, as "UTC" and as "Asia/Tokyo"; remove one`,
		strings.Repeat("1,", 1<<20):    "the limit is 4096",
	} {
		_, err := cronexpr.Parse(expr, nil, false)
		assert.ErrorContains(t, err, want)
	}
	_, err := cronexpr.Parse("TZ=Europe/London @daily", time.UTC, false)
	assert.ErrorContains(t, err, "given twice")
}

func TestNextEnds(t *testing.T) {
	// New York skips this hour every year.
	_, ok := mustParse(t, "TZ=America/New_York 0 * 2 ? 3 SUN#2").Next(time.Unix(1.7e9, 0))
	assert.False(t, ok)
	_, ok = mustParse(t, "@daily").Next(time.Unix(math.MaxInt64, 0))
	assert.False(t, ok)

	next, _ := mustParse(t, "TZ=UTC 0 0 0 29 2 MON").Next(time.Date(2072, 3, 1, 0, 0, 0, 0, time.UTC))
	assert.Equal(t, time.Date(2112, 2, 29, 0, 0, 0, 0, time.UTC), next)
	next, _ = mustParse(t, "TZ=UTC @monthly").Next(time.Time{})
	assert.Equal(t, time.Date(1, 2, 1, 0, 0, 0, 0, time.UTC), next)
}

func TestSecondsFollowAnOffsetWithOddSeconds(t *testing.T) {
	next, _ := mustParse(t, "TZ=+05:45:30 0 * * * * *").Next(time.Unix(1.8e9, 0))
	assert.Equal(t, int64(1.8e9+30), next.Unix())
}

func TestScheduleIsSmallAndNextAllocatesNothing(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(cronexpr.Schedule{}), uintptr(80))
	for _, expr := range []string{"TZ=UTC * * * * * *", "TZ=Europe/Berlin 0 30 2 LW 3 *", "TZ=Europe/Berlin */5 * * * 1"} {
		s := mustParse(t, expr)
		assert.Zero(t, testing.AllocsPerRun(10, func() { s.Next(time.Unix(4e9, 0)) }), expr)
	}
}
