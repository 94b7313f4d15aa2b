package cronexpr_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWords(t *testing.T) {
	for expr, want := range map[string]string{
		"0 30 2 * * *":            "at 02:30 every day",
		"15 0 6,18 * * *":         "at 06:00:15 and 18:00:15 every day",
		"* * * * * *":             "every second",
		"*/10 * 9 * * *":          "every 10 seconds, 09:00 to 09:59:50",
		"* * * * *":               "every minute",
		"0 */15 9-17 * * MON-FRI": "every 15 minutes, 09:00 to 17:45, Monday to Friday",
		"*/20 8,12-14 * * *":      "every 20 minutes during hours 8 and 12 to 14",
		"*/25 * * * *":            "at minutes 0, 25 and 50 of every hour",
		"30 * * * * *":            "at second 30 of every minute",
		"* 5 3 * * *":             "every second of minute 5 of hour 3",
		"@hourly":                 "every hour, on the hour",
		"30 */2 * * *":            "every 2 hours, 00:30 to 22:30",
		"@weekly":                 "at 00:00 every Sunday",
		"@yearly":                 "at 00:00 on the 1st of January",
		"0 9 * * SAT,SUN":         "at 09:00 every Saturday and Sunday",
		"0 9 * * 0-4":             "at 09:00 Sunday to Thursday",
		"0 9 * 6-8 *":             "at 09:00 every day in June to August",
		"0 0 9 1-7 * MON":         "at 09:00 on the 1st to 7th of every month, but only if that day is Monday",
		"0 9 1-7 * MON":           "at 09:00 on the 1st to 7th of every month, and also every Monday",
		"0 9 2,13 3 FRI":          "at 09:00 on the 2nd and 13th of March, and also every Friday in March",
		"0 0 0 L * *":             "at 00:00 on the last day of every month",
		"0 0 0 L-3 * *":           "at 00:00 on the 4th-to-last day of every month",
		"0 0 0 15W,LW * *":        "at 00:00 on the weekday nearest the 15th and the last weekday of every month",
		"0 0 0 ? * 1,5#2,SUNL":    "at 00:00 every Monday, and also on the second Friday and the last Sunday of every month",
		"@every 90m":              "every 1h30m",
		"@every 1h":               "every 1h",
		"@every 1500ms":           "every 1.5s",
	} {
		assert.Equal(t, want, mustParse(t, expr).Words(), expr)
	}
}

func TestMoved(t *testing.T) {
	for _, tc := range []struct{ expr, from, want string }{
		{"TZ=Europe/Berlin 30 2 * * *", "2026-03-28T00:00:00Z", ""},
		{"TZ=Europe/Berlin 30 2 * * *", "2026-03-29T00:00:00Z", "moved from 02:30, which the clock skips"},
		{"TZ=Europe/Berlin 0 2,3 * * *", "2026-03-29T00:00:00Z", "also stands for 02:00, which the clock skips"},
		{"TZ=Europe/Berlin 0 3 * * *", "2026-03-29T00:00:00Z", ""},
		{"TZ=Europe/Berlin 0 * * * *", "2026-03-29T00:00:00Z", ""},
		{"TZ=Europe/Berlin 30 2 * * *", "2026-10-25T00:00:00Z", "first of two: the clock repeats 02:30, and only this one fires"},
		{"TZ=Europe/Berlin 30 * * * *", "2026-10-25T00:00:00Z", "first of two: the clock repeats 02:30, and both fire"},
		{"TZ=Europe/Berlin 30 * * * *", "2026-10-25T01:00:00Z", "repeat: the clock shows 02:30 for the second time"},
		{"TZ=Europe/Berlin @every 30m", "2026-10-25T01:00:00Z", ""},
		{"TZ=Pacific/Apia 0 12 * * *", "2011-12-30T00:00:00Z", "moved from 12:00 on 30 December, which the clock skips"},
	} {
		from, err := time.Parse(time.RFC3339, tc.from)
		require.NoError(t, err)
		s := mustParse(t, tc.expr)
		next, _ := s.Next(from)
		assert.Equal(t, tc.want, s.Moved(next), "%s after %s", tc.expr, tc.from)
	}
}
