package trigger_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/trigger"
)

func TestParseTakesEveryKindOfText(t *testing.T) {
	for text, want := range map[string]string{
		" 30 2 * * mon\r\n":     "cron 30 2 * * mon in UTC",
		"\ufeff@Daily":          "cron @Daily in UTC",
		"@every 90m":            "fixedRate 1h30m0s, first after 1h30m0s",
		"cron(0 6 ? * MON *)":   "cron cron(0 6 ? * MON *) in UTC",
		"rate(2 hours)":         "fixedRate 2h0m0s",
		"freq=daily; byhour=9;": "rrule FREQ=DAILY;BYHOUR=9 in UTC",
		"RRULE:FREQ=HOURLY\r\n": "rrule FREQ=HOURLY in UTC",
	} {
		parsed, err := trigger.Parse(text, trigger.In(time.UTC), trigger.MinInterval(time.Hour))
		require.NoError(t, err, text)
		assert.Equal(t, want, trigger.Describe(parsed).String())
	}
	rule, err := trigger.Parse("FREQ=DAILY", trigger.InDialect(trigger.DialectQuartz))
	require.NoError(t, err)
	assert.True(t, trigger.Describe(rule).IsRule())
}

func TestParseSpeaksToWhoeverTyped(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "this is not a schedule; write a cron expression such as",
		"-":                         "this is not a schedule",
		"every second Tuesday at 9": "this is not a schedule",
		"0 25 * * *":                "hour 25 is outside 0-23",
		"0 22-2 * * *":              "hour range 22-2 runs backwards; to wrap around, write 22-23,0-2",
		"0 0 30 2 *":                "no date has day of month 30",
		"H 9 * * *":                 `minute "H" is not valid; write a number`,
		"@reboot":                   "@reboot is not a schedule; use @hourly",
		"at(2027-01-01T09:00:00)":   "is one run",
		"0 0 9 ? * 2 2030":          "write weekdays as names",
		"FREQ=WEEKLY":               "the rule does not say on which day",
		"@every 1ms":                "it runs every 1 millisecond, and runs must be at least 1 hour 30 minutes apart; make it less frequent",
		"FREQ=DAILY;BYHOUR=9,10":    "it runs at 09:00 and 10:00, which are 1 hour apart, and runs must be at least 1 hour 30 minutes apart",
		"0 0 0,23 1,29 2,3 *":       "it runs at 23:00 on 29 February and 00:00 on 1 March, which are 1 hour apart",
	} {
		_, err := trigger.Parse(text, trigger.MinInterval(90*time.Minute))
		require.ErrorContains(t, err, want, text)
		assert.NotRegexp(t, `trigger|dialect|jitter|initialDelay|disable|MinInterval|[sS]tartAt`, err.Error())
	}
}

func TestMinInterval(t *testing.T) {
	start := trigger.StartAt(berlinAt(t, "2027-01-01 09:00:00"))
	rolled := []trigger.Option{trigger.OnCalendar("", mondayToFriday), trigger.OnDayOff(trigger.RollFollowing)}
	for _, c := range []struct {
		text    string
		closest time.Duration
		opts    []trigger.Option
	}{
		{"@every 5m", 5 * time.Minute, nil},
		{"* * * * * *", time.Second, nil},
		{"*/7 * * * *", 4 * time.Minute, nil},
		{"CRON_TZ=Europe/Berlin 30 2 * * *", 24 * time.Hour, nil},
		{"0 9 * * *", 72 * time.Hour, []trigger.Option{start, trigger.Every(3, trigger.Day)}},
		{"0 9 * * SAT,TUE", 24 * time.Hour, rolled},
		{"FREQ=WEEKLY;BYDAY=SA,TU", 24 * time.Hour, rolled},
		{"FREQ=MONTHLY", 28 * 24 * time.Hour, []trigger.Option{start}},
		{"FREQ=SECONDLY;INTERVAL=61", 61 * time.Second, []trigger.Option{start}},
		{"DTSTART:19771231T235959 RRULE:FREQ=YEARLY;INTERVAL=50;BYSECOND=57,59", 2 * time.Second, nil},
		{"FREQ=MINUTELY;BYMINUTE=0,30", 30 * time.Minute, nil},
		{"FREQ=DAILY RDATE:20991231T085950", 10 * time.Second, []trigger.Option{start}},
		{"FREQ=DAILY RDATE:20991231T090010", 10 * time.Second, []trigger.Option{start}},
		{"FREQ=DAILY;BYHOUR=0,9,23;COUNT=2", 14 * time.Hour, []trigger.Option{start}},
		{"FREQ=DAILY;BYHOUR=0,9,23", 14 * time.Hour, []trigger.Option{start, trigger.EndAt(berlinAt(t, "2027-01-01 23:30:00"))}},
	} {
		_, err := trigger.Parse(c.text, append(c.opts, trigger.MinInterval(c.closest))...)
		assert.NoError(t, err, c.text)
		_, err = trigger.Parse(c.text, append(c.opts, trigger.MinInterval(c.closest+1))...)
		assert.ErrorContains(t, err, "must be at least", c.text)
	}
	_, err := trigger.FixedDelay(time.Second, trigger.MinInterval(time.Minute))
	assert.ErrorContains(t, err, "it runs every 1 second")
	_, err = trigger.Cron("@daily", trigger.MinInterval(-1))
	assert.ErrorContains(t, err, "negative")
}

func TestMinIntervalFindsTheClosestOfAllOccurrences(t *testing.T) {
	r := rand.New(rand.NewPCG(24, 1))
	start := utcDate(2027, 1, 1)
	bounds := []trigger.Option{trigger.In(time.UTC), trigger.StartAt(start), trigger.EndAt(start.AddDate(2, 0, 0))}
	for range 150 {
		hours, minutes := fmt.Sprintf("%d,%d", r.IntN(24), r.IntN(24)), fmt.Sprintf("%d,%d", r.IntN(60), r.IntN(60))
		text := []string{
			fmt.Sprintf("%d %s %d,%d,L * *", r.IntN(60), hours, 1+r.IntN(31), 1+r.IntN(31)),
			fmt.Sprintf("FREQ=MINUTELY;INTERVAL=%d;BYHOUR=%s", 30+r.IntN(200), hours),
			fmt.Sprintf("FREQ=HOURLY;INTERVAL=%d;BYMINUTE=%s;BYHOUR=%s;BYSETPOS=-1", 1+r.IntN(30), minutes, hours),
			fmt.Sprintf("FREQ=MONTHLY;BYDAY=MO,SU;BYHOUR=%s;BYSETPOS=1,%d,-%d", hours, 1+r.IntN(18), 1+r.IntN(18)),
		}[r.IntN(4)]
		unchecked, err := trigger.Parse(text, bounds...)
		if err != nil {
			require.ErrorContains(t, err, "never occurs")
			continue
		}
		times, closest := timesAfter(unchecked, start.Add(-1), 1e6), 1000*24*time.Hour
		for i := 1; i < len(times); i++ {
			closest = min(closest, times[i].Sub(times[i-1]))
		}
		_, err = trigger.Parse(text, append(bounds, trigger.MinInterval(closest))...)
		require.NoError(t, err, text)
		_, err = trigger.Parse(text, append(bounds, trigger.MinInterval(closest+time.Second))...)
		require.Error(t, err, text)
	}
}

func BenchmarkParseWithMinInterval(b *testing.B) {
	for _, text := range []string{"*/5 * * * *", "FREQ=DAILY;BYHOUR=9", "FREQ=SECONDLY;INTERVAL=61"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				_, err := trigger.Parse(text, trigger.StartAt(utcDate(2027, 1, 1)), trigger.MinInterval(time.Minute))
				require.NoError(b, err)
			}
		})
	}
}
